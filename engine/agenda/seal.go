package agenda

import (
	"math"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/wire"
)

// A day of checkpoints leaves a million small runs, and at midnight all may be due
// at once. So runs that wait for long are gathered into larger ones, fanIn at a time.
const (
	fanIn         = 16
	smallRunBytes = 256 << 10
	// youngRuns are left alone, as most are used up before they grow old.
	youngRuns = 256
)

// seal sorts the fresh items into a run.
func (a *Agenda) seal() {
	count := len(a.starts)
	if count == 0 {
		return
	}
	starts := append(a.starts, uint32(len(a.fresh)))
	a.activate(a.writeRun(0, count, func(i int) []byte { return a.fresh[starts[i]:starts[i+1]] }))
	*a.count += int64(count)
	a.sealedBytes += len(a.fresh)
	a.fresh, a.starts, a.earliest = a.fresh[:0], starts[:0], math.MaxInt64
}

// headOf returns the time and order of an item that is behind its length.
func headOf(framed []byte) []byte {
	r := wire.NewReader(framed)
	r.Count()
	return r.Bytes()
}

// writeRun stores items, each behind its length, in order.
func (a *Agenda) writeRun(tier, count int, framed func(int) []byte) place {
	order := a.sorter.Sort(count, func(i int) []byte { return headOf(framed(i)) })
	p, total := place{time: wire.Ordered(headOf(framed(int(order[0])))), chunk: *a.nextChunk}, 0
	for len(order) > 0 {
		count, size := 1, len(framed(int(order[0])))
		for ; count < len(order); count++ {
			next := len(framed(int(order[count])))
			if size+next > state.ChunkBytes {
				break
			}
			size += next
		}
		chunk := a.store.Reserve(a.chunkKey(*a.nextChunk), size)
		for _, i := range order[:count] {
			chunk = chunk[copy(chunk, framed(int(i))):]
		}
		p.lastChunk, order, total = *a.nextChunk, order[count:], total+size
		*a.nextChunk++
	}
	if total < smallRunBytes {
		if tier == len(a.small) {
			a.small = append(a.small, nil)
		}
		a.small[tier] = append(a.small[tier], p)
	}
	return p
}

// gather needs every run to be parked. What a restart forgets stays as it is.
func (a *Agenda) gather() {
	for tier, spared := 0, youngRuns; tier < len(a.small); tier, spared = tier+1, 0 {
		// A run that began before all that is left has been started.
		for len(a.small[tier]) > 0 && a.small[tier][0].time < a.parkedDue {
			a.small[tier] = a.small[tier][1:]
		}
		for len(a.small[tier]) >= spared+fanIn {
			var items [][]byte
			for _, p := range a.small[tier][:fanIn] {
				items = a.takeItems(items, p)
			}
			if a.small[tier] = a.small[tier][fanIn:]; len(items) > 0 {
				a.park(a.writeRun(tier+1, len(items), func(i int) []byte { return items[i] }))
			}
		}
	}
}

// takeItems removes a run, unless it has been started.
func (a *Agenda) takeItems(items [][]byte, p place) [][]byte {
	if a.store.Get(a.parkedKey(p)) == nil {
		return items
	}
	a.store.Delete(a.parkedKey(p))
	r := &Run{chunk: p.chunk, lastChunk: p.lastChunk}
	for more := a.load(r); more; more = r.Step() || a.nextChunkOf(r) {
		items = append(items, r.items[r.offset:r.end])
	}
	return items
}
