package state

import (
	"iter"
)

const (
	offsetBits = 18
	maxSlab    = 1 << offsetBits
	firstSlab  = 1 << 10
	// ownSlabFrom is the size from which an entry gets a slab to itself, which
	// can be freed without moving anything.
	ownSlabFrom = 4 << 10
	// maxOwnSlabs leaves most of the numbers that a ref can hold to full slabs.
	maxOwnSlabs = 1 << (refBits - offsetBits) / 4
	// ChunkBytes is the size of a large value whose memory is cheapest to get.
	ChunkBytes = chunkSlab - 256
	chunkSlab  = 16 << 10
)

// A ref is a slab's number and an offset in it. Slab 0 is unused, so no ref is 0.
type ref uint64

type slab struct {
	data []byte
	live int
}

// slabs hands out room for entries.
type slabs struct {
	all     []slab
	free    []int
	current int
	// allocated counts the slabs' bytes, and live those of entries in use.
	allocated, live int
	// spare holds released chunks. Fresh memory costs more to get than to fill.
	spare [][]byte
	// isShared is set while a Flush may read released slabs.
	isShared bool
}

func (m *slabs) at(r ref) entry { return m.all[r>>offsetBits].data[r&(maxSlab-1):] }

func (m *slabs) allocate(size int) ref {
	number, mayOwn := m.current, len(m.all)-len(m.free) < maxOwnSlabs
	switch room := m.all[number].data; {
	case mayOwn && size > chunkSlab/4*3 && size <= chunkSlab:
		number = m.newSlab(chunkSlab)
	case mayOwn && size >= ownSlabFrom || size > maxSlab/2:
		number = m.newSlab(size)
	case len(room)+size > cap(room):
		number = m.newSlab(min(max(m.live/4, firstSlab, size), maxSlab))
		m.current = number
	}
	s := &m.all[number]
	offset := len(s.data)
	s.data = s.data[:offset+size]
	s.live += size
	m.live += size
	return ref(number<<offsetBits | offset)
}

func (m *slabs) newSlab(size int) int {
	m.allocated += size
	var fresh slab
	if last := len(m.spare) - 1; size == chunkSlab && last >= 0 {
		fresh.data, m.spare[last], m.spare = m.spare[last][:0], nil, m.spare[:last]
	} else if fresh.data = make([]byte, 0, size); size == maxSlab {
		preferHugePages(fresh.data)
	}
	if last := len(m.free) - 1; last >= 0 {
		number := m.free[last]
		m.free, m.all[number] = m.free[:last], fresh
		return number
	}
	m.all = append(m.all, fresh)
	return len(m.all) - 1
}

func (m *slabs) discard(r ref) {
	e := m.at(r)
	e[0] = dead
	m.all[r>>offsetBits].live -= e.size()
	m.live -= e.size()
}

// release frees a slab that holds only garbage.
func (m *slabs) release(number int) {
	data := m.all[number].data
	if cap(data) == chunkSlab && !m.isShared {
		m.spare = append(m.spare, data)
	}
	m.allocated -= cap(data)
	m.all[number] = slab{}
	m.free = append(m.free, number)
}

// dropSpares leaves to the garbage collector the chunks that nothing has taken.
func (m *slabs) dropSpares() {
	clear(m.spare)
	m.spare = m.spare[:0]
}

// entries yields the entries of a slab that are in use.
func (m *slabs) entries(number int) iter.Seq2[ref, entry] {
	return func(yield func(ref, entry) bool) {
		data := m.all[number].data
		for offset := 0; offset < len(data); offset += entry(data[offset:]).size() {
			if e := entry(data[offset:]); !e.has(dead) && !yield(ref(number<<offsetBits|offset), e) {
				return
			}
		}
	}
}
