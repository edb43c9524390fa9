package agenda

import (
	"bytes"
	"math"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/wire"
)

// A Run is a cursor on sorted items, which are stored in consecutive chunks.
type Run struct {
	// Time, Order and Body are those of the item at the cursor.
	Time        int64
	Order, Body []byte

	chunk, lastChunk int64
	items            []byte
	// The item starts at offset, and the one after it at end.
	offset, end int
	// seen is where the items end that Ahead has visited.
	seen int
}

// Step moves to the next item of the same chunk, and reports whether there is one.
// It is for a copy of a Run that First has returned.
func (r *Run) Step() bool {
	in := wire.NewReader(r.items[r.end:])
	r.Time, r.Order, r.Body = Split(in.Bytes())
	r.offset, r.end = r.end, r.end+in.Offset()
	return r.Order != nil
}

// IsSeen reports whether Ahead has visited the item at the cursor.
func (r *Run) IsSeen() bool { return r.offset < r.seen }

// Ahead visits up to count items from the cursor on, as far as they are below a time.
func (r *Run) Ahead(count int, below int64, visit func(order, body []byte)) {
	for ahead := *r; count > 0 && ahead.Time < below; count-- {
		visit(ahead.Order, ahead.Body)
		if r.seen = ahead.end; !ahead.Step() {
			return
		}
	}
}

func (r *Run) isBefore(other *Run) bool {
	if r.Time != other.Time {
		return r.Time < other.Time
	}
	return bytes.Compare(r.Order, other.Order) < 0
}

// A place is where a run that is not active goes on.
type place struct {
	time, chunk, lastChunk int64
	offset                 int
}

func (r *Run) place() place { return place{r.Time, r.chunk, r.lastChunk, r.offset} }

func (a *Agenda) chunkKey(number int64) []byte {
	a.key = wire.AppendRank(append(a.key[:0], a.name...), number)
	return a.key
}

func (a *Agenda) parkedPrefix() []byte {
	a.key = append(append(a.key[:0], state.QueueMark), a.name...)
	return a.key
}

func (a *Agenda) parkedKey(p place) []byte {
	key := wire.AppendRank(wire.AppendOrdered(a.parkedPrefix(), p.time), p.chunk)
	a.key = wire.AppendRank(wire.AppendRank(key, p.lastChunk-p.chunk), int64(p.offset))
	return a.key
}

func (a *Agenda) park(p place) {
	a.store.Insert(a.parkedKey(p), nil)
	a.parkedDue = min(a.parkedDue, p.time)
}

// firstParked returns the key of the first parked run, and makes parkedDue exact.
func (a *Agenda) firstParked() (key []byte, p place) {
	if a.parkedDue == math.MaxInt64 {
		return nil, p
	}
	if key = []byte(a.parked.First()); len(key) == 0 {
		a.parkedDue = math.MaxInt64
		return nil, p
	}
	r := wire.NewReader(key[1+len(a.name):])
	p.time, p.chunk = r.Ordered(), r.Rank()
	p.lastChunk, p.offset, a.parkedDue = p.chunk+r.Rank(), int(r.Rank()), p.time
	a.store.Check(&r)
	return key, p
}

// activateBelow activates the first parked run if its next item is below limit.
func (a *Agenda) activateBelow(limit int64) {
	if key, p := a.firstParked(); a.parkedDue < limit {
		a.store.Delete(key)
		a.activate(p)
	}
}

func (a *Agenda) activate(p place) {
	if r := (&Run{chunk: p.chunk, lastChunk: p.lastChunk, end: p.offset}); a.load(r) {
		a.push(r)
	}
}

func (a *Agenda) load(r *Run) bool {
	if r.items = a.store.Get(a.chunkKey(r.chunk)); uint(r.end) < uint(len(r.items)) && r.Step() {
		return true
	}
	a.store.Fail(wire.ErrCorrupt)
	return false
}

// nextChunkOf deletes the chunk that a run has used up, and reports whether it has another.
func (a *Agenda) nextChunkOf(r *Run) bool {
	if r.offset < len(r.items) {
		a.store.Fail(wire.ErrCorrupt)
	}
	if a.store.Delete(a.chunkKey(r.chunk)); r.chunk >= r.lastChunk {
		return false
	}
	r.chunk, r.end, r.seen = r.chunk+1, 0, 0
	return a.load(r)
}
