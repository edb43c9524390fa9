// Package agenda keeps events and timers in a state.Store until their time comes.
// It sorts them into runs, which are stored once and merged as they fall due, so a
// backlog of hours costs disk and not memory.
package agenda

import (
	"math"

	"github.com/weirlab/weir/engine/keysort"
	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/wire"
)

// Fresh items are sorted once they are this many, or this large.
const maxFresh, maxFreshBytes = 1 << 13, 1 << 20

// idleBytes is the room for fresh items that an agenda keeps without using it.
const idleBytes = 1 << 10

// Cells is how many numbers the owner of an Agenda stores for it. They start at 0.
const Cells = 2

// An Agenda gives out items by their time, then by their order.
type Agenda struct {
	store  *state.Store
	sorter *keysort.Sorter
	// name starts the keys of the chunks that hold the runs.
	name []byte
	// count is the number of items in runs. nextChunk numbers the chunks.
	count, nextChunk *int64

	// fresh holds the items that are in no run yet, and starts lists them.
	fresh    []byte
	starts   []uint32
	earliest int64
	// sealedBytes is how much has gone through fresh since the last Save.
	sealedBytes int

	// parked orders the runs that are not active by the time of their next item.
	parked *state.Queue
	// parkedDue is no later than the first of those times.
	parkedDue int64
	// active is a heap of the runs that are being merged.
	active []*Run
	// small lists the runs that may be gathered, by how often they have been.
	small [][]place
	key   []byte
}

// Open returns an agenda whose keys start with name, or with state.QueueMark and
// name. Agendas on one goroutine may share a sorter.
func Open(store *state.Store, name []byte, cells []int64, sorter *keysort.Sorter) *Agenda {
	a := &Agenda{store: store, sorter: sorter, name: name, count: &cells[0], nextChunk: &cells[1], earliest: math.MaxInt64, parkedDue: math.MaxInt64}
	if a.parked = store.Queue(a.parkedPrefix()); *a.count > 0 {
		a.parkedDue = math.MinInt64
	}
	return a
}

// AppendHead starts an item. No order may be the start of another.
func AppendHead(dst []byte, time int64, order []byte) []byte {
	return append(wire.AppendOrdered(wire.AppendCount(dst, 8+len(order)), time), order...)
}

// Split returns what AppendHead wrote, and the rest of an item. With an empty
// order, it is no item.
func Split(item []byte) (time int64, order, body []byte) {
	r := wire.NewReader(item)
	if head := r.Bytes(); len(head) > 8 {
		return wire.Ordered(head), head[8:], r.Rest()
	}
	return 0, nil, nil
}

// Add copies an item that has a time.
func (a *Agenda) Add(time int64, item []byte) {
	a.starts = append(a.starts, uint32(len(a.fresh)))
	a.fresh = wire.AppendBytes(a.fresh, item)
	if a.earliest = min(a.earliest, time); len(a.starts) == maxFresh || len(a.fresh) > maxFreshBytes {
		a.seal()
	}
}

// Len returns the number of items.
func (a *Agenda) Len() int64 { return *a.count + int64(len(a.starts)) }

// IsUsed reports whether the agenda has ever stored anything.
func (a *Agenda) IsUsed() bool { return *a.nextChunk > 0 }

// First returns the run that is at the first item, if that is below a time.
func (a *Agenda) First(below int64) *Run {
	for {
		limit := below
		if len(a.active) > 0 && a.active[0].Time < below {
			limit = a.active[0].Time + 1
		}
		switch {
		case a.parkedDue < limit:
			a.activateBelow(limit)
		case a.earliest < limit:
			a.seal()
		case len(a.active) > 0 && a.active[0].Time < below:
			return a.active[0]
		default:
			return nil
		}
	}
}

// Pop removes the first item. Its bytes stay valid until the store's next Delta.
func (a *Agenda) Pop() {
	*a.count--
	top := a.active[0]
	if !top.Step() && !a.nextChunkOf(top) {
		last := len(a.active) - 1
		top, a.active[last] = a.active[last], nil
		if a.active = a.active[:last]; last == 0 {
			return
		}
	}
	i := 0
	for child := 1; child < len(a.active); child = 2*i + 1 {
		if child+1 < len(a.active) && a.active[child+1].isBefore(a.active[child]) {
			child++
		}
		if !a.active[child].isBefore(top) {
			break
		}
		a.active[i], i = a.active[child], child
	}
	a.active[i] = top
}

func (a *Agenda) push(r *Run) {
	a.active = append(a.active, r)
	for i := len(a.active) - 1; i > 0 && r.isBefore(a.active[(i-1)/2]); i = (i - 1) / 2 {
		a.active[i], a.active[(i-1)/2] = a.active[(i-1)/2], r
	}
}

// Peek visits about count of the first items below a time, in no order.
func (a *Agenda) Peek(count int, below int64, visit func(*Run)) {
	for len(a.active) < count && a.parkedDue < below {
		a.activateBelow(below)
	}
	for _, active := range a.active {
		ahead := *active
		for n := count/len(a.active) + 1; n > 0 && ahead.Time < below; n-- {
			if visit(&ahead); !ahead.Step() {
				break
			}
		}
	}
}

// Bound returns a time that is no later than the first item's.
func (a *Agenda) Bound() int64 {
	if len(a.active) > 0 {
		return min(a.earliest, a.parkedDue, a.active[0].Time)
	}
	return min(a.earliest, a.parkedDue)
}

// Due returns the time of the first item, or the greatest time if there is none.
func (a *Agenda) Due() int64 {
	a.firstParked()
	return a.Bound()
}

// Save puts all in the store. Call it before each Delta.
func (a *Agenda) Save() {
	a.seal()
	for _, r := range a.active {
		a.park(r.place())
	}
	// A worker may have thousands of agendas, so none keeps the room for a past burst.
	if cap(a.fresh) > 4*a.sealedBytes+idleBytes {
		a.fresh, a.starts = nil, nil
	}
	a.active, a.sealedBytes = nil, 0
	a.gather()
}
