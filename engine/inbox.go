package engine

import (
	"bytes"
	"math"
	"slices"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/wire"
)

const (
	// runBytes is the size at which a sorted run is cut.
	runBytes = 128 << 10
	// Fresh items are sorted once they are this many, or this large.
	maxFresh, maxFreshBytes = 1 << 13, 4 << 20
)

// An inbox holds the items that wait at one station. It sorts them into runs,
// which are stored once and merged as the watermark reaches them, so a backlog
// of hours costs disk and not memory.
type inbox struct {
	shard *shard
	name  string
	// count is the number of items in runs. nextRun numbers the runs.
	count, nextRun *int64

	// fresh holds the items that are in no run yet, and unsorted lists them.
	fresh    []byte
	unsorted []freshItem
	earliest int64

	// parked orders the runs that are not active by the time of their next item.
	parked       *state.Queue
	parkedPrefix []byte
	// parkedDue is no later than the first of those times.
	parkedDue int64
	// active is a heap of the runs that are being merged.
	active []*run
}

type freshItem struct {
	time int64
	// The item, behind its length, is fresh[start:end], and sorts by fresh[order:end].
	start, order, end uint32
}

type run struct {
	number int64
	items  []byte
	// The next item starts at offset, and the one after it at end.
	offset, end int
	// prefetched is where the items end whose state has been prefetched.
	prefetched    int
	time          int64
	item, sortKey []byte
}

func (b *inbox) open(s *shard, name string, count, nextRun *int64) {
	*b = inbox{shard: s, name: name, count: count, nextRun: nextRun, earliest: Forever, parkedDue: Never}
	b.parkedPrefix = wire.AppendBytes([]byte{state.QueueMark, runMark}, name)
	b.parked = s.store.Queue(b.parkedPrefix)
}

func (b *inbox) add(time int64, item []byte) {
	start := len(b.fresh)
	b.fresh = wire.AppendBytes(b.fresh, item)
	r := wire.NewReader(item)
	r.Count()
	order := len(b.fresh) - len(r.Rest())
	b.unsorted = append(b.unsorted, freshItem{time, uint32(start), uint32(order), uint32(len(b.fresh))})
	b.earliest = min(b.earliest, time)
	if b.shard.pendingBytes += len(item); len(b.unsorted) == maxFresh || len(b.fresh) > maxFreshBytes {
		b.seal()
	}
}

// seal sorts the fresh items into runs.
func (b *inbox) seal() {
	if len(b.unsorted) == 0 {
		return
	}
	if *b.nextRun == 0 {
		b.shard.rememberLevel(b.name)
	}
	b.sort()
	s, order := b.shard, b.shard.sorted
	for len(order) > 0 {
		count, size := 0, 0
		for ; count < len(order) && size < runBytes; count++ {
			item := b.unsorted[order[count]%maxFresh]
			size += int(item.end - item.start)
		}
		b.park(*b.nextRun, b.unsorted[order[0]%maxFresh].time, 0)
		items := s.store.Reserve(b.runKey(*b.nextRun), size)
		for _, position := range order[:count] {
			item := b.unsorted[position%maxFresh]
			items = items[copy(items, b.fresh[item.start:item.end]):]
		}
		*b.nextRun++
		order = order[count:]
	}
	*b.count += int64(len(b.unsorted))
	b.fresh, b.unsorted, b.earliest = b.fresh[:0], b.unsorted[:0], Forever
}

// sort leaves in the worker's buffer a number for each fresh item, in order: its
// time, then its position. Plain numbers sort several times faster than items.
func (b *inbox) sort() {
	sorted := b.shard.sorted[:0]
	for i, item := range b.unsorted {
		sorted = append(sorted, uint64(min(item.time-b.earliest, math.MaxUint64/maxFresh))*maxFresh+uint64(i))
	}
	slices.Sort(sorted)
	// No order is the start of another, so what follows it never decides.
	byOrder := func(i, j uint64) int {
		x, y := &b.unsorted[i%maxFresh], &b.unsorted[j%maxFresh]
		return bytes.Compare(b.fresh[x.order:x.end], b.fresh[y.order:y.end])
	}
	for start, end := 0, 1; start < len(sorted); start, end = end, end+1 {
		for end < len(sorted) && sorted[end]/maxFresh == sorted[start]/maxFresh {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(sorted[start:end], byOrder)
		}
	}
	b.shard.sorted = sorted
}

func (b *inbox) runKey(number int64) []byte {
	b.shard.key = wire.AppendRank(wire.AppendBytes(append(b.shard.key[:0], runMark), b.name), number)
	return b.shard.key
}

func (b *inbox) park(number, time int64, offset int) {
	key := wire.AppendRank(wire.AppendOrdered(append(b.shard.key[:0], b.parkedPrefix...), time), number)
	b.shard.key = wire.AppendRank(key, int64(offset))
	b.shard.store.Insert(b.shard.key, nil)
	b.parkedDue = min(b.parkedDue, time)
}

// parkAll stores how far each active run has been merged.
func (b *inbox) parkAll() {
	b.seal()
	for _, r := range b.active {
		b.park(r.number, r.time, r.offset)
	}
	clear(b.active)
	b.active = b.active[:0]
}

// activateBelow activates the first parked run if its next item is below limit.
func (b *inbox) activateBelow(limit int64) bool {
	if b.parkedDue >= limit {
		return false
	}
	key := b.parked.First()
	if key == "" {
		b.parkedDue = Forever
		return false
	}
	r := wire.NewReader([]byte(key[len(b.parkedPrefix):]))
	if b.parkedDue = r.Ordered(); b.parkedDue >= limit {
		return false
	}
	next := &run{number: r.Rank(), end: int(r.Rank())}
	b.shard.store.Delete([]byte(key))
	if next.items = b.shard.store.Get(b.runKey(next.number)); uint(next.end) >= uint(len(next.items)) || !next.step() {
		b.shard.fail(wire.ErrCorrupt)
		return false
	}
	b.active = append(b.active, next)
	for i := len(b.active) - 1; i > 0 && next.isBefore(b.active[(i-1)/2]); i = (i - 1) / 2 {
		b.active[i], b.active[(i-1)/2] = b.active[(i-1)/2], next
	}
	return true
}

// first returns the run with the first item, if that is below a watermark.
func (b *inbox) first(watermark int64) *run {
	if b.earliest < watermark {
		b.seal()
	}
	for {
		limit := watermark
		if len(b.active) > 0 {
			limit = min(limit, b.active[0].time+1)
		}
		if !b.activateBelow(limit) {
			break
		}
	}
	if len(b.active) == 0 || b.active[0].time >= watermark {
		return nil
	}
	return b.active[0]
}

// pop removes the first item. Its bytes stay valid until the next checkpoint.
func (b *inbox) pop() {
	*b.count--
	top := b.active[0]
	if !top.step() {
		b.shard.store.Delete(b.runKey(top.number))
		last := len(b.active) - 1
		top, b.active[last] = b.active[last], nil
		if b.active = b.active[:last]; last == 0 {
			return
		}
	}
	i := 0
	for child := 1; child < len(b.active); child = 2*i + 1 {
		if child+1 < len(b.active) && b.active[child+1].isBefore(b.active[child]) {
			child++
		}
		if !b.active[child].isBefore(top) {
			break
		}
		b.active[i], i = b.active[child], child
	}
	b.active[i] = top
}

// due returns the time of the first item, or Forever.
func (b *inbox) due() int64 {
	due := b.earliest
	if len(b.active) > 0 {
		due = min(due, b.active[0].time)
	}
	if key := b.parked.First(); key != "" {
		r := wire.NewReader([]byte(key[len(b.parkedPrefix):]))
		due = min(due, r.Ordered())
	}
	return due
}

// step moves to the next item, and reports whether there is one.
func (r *run) step() (ok bool) {
	in := wire.NewReader(r.items[r.end:])
	r.item = in.Bytes()
	r.offset, r.end = r.end, r.end+in.Offset()
	r.time, r.sortKey, ok = splitItem(r.item)
	return ok
}

func (r *run) isBefore(other *run) bool {
	if r.time != other.time {
		return r.time < other.time
	}
	return bytes.Compare(r.sortKey, other.sortKey) < 0
}
