package state

import (
	"bytes"
	"math/bits"

	"github.com/zeebo/xxh3"
)

const (
	refBits = 36
	refMask = 1<<refBits - 1
)

// memory is a hash table that holds no pointer per key, so that ten million
// keys cost the garbage collector nothing.
type memory struct {
	slabs
	// index is probed linearly. A slot is the top of a key's hash and a ref.
	index []uint64
	shift uint8
	count int
	// touched keeps the compiler from dropping reads that only fill the cache.
	touched byte
}

func newMemory() memory {
	return memory{index: make([]uint64, 16), shift: 64 - 4, slabs: slabs{all: make([]slab, 1, 2)}}
}

func (m *memory) bytes() int { return m.allocated + 8*len(m.index) }

func hashOf(key []byte) uint64 { return xxh3.Hash(key) &^ refMask }

// find returns the key's position in the index and its ref, or else the
// position that it would take and 0.
func (m *memory) find(key []byte, hash uint64) (int, ref) {
	for i := int(hash >> m.shift); ; i = (i + 1) & (len(m.index) - 1) {
		slot := m.index[i]
		if slot == 0 || slot&^refMask == hash && bytes.Equal(m.at(ref(slot&refMask)).key(), key) {
			return i, ref(slot & refMask)
		}
	}
}

// positionOf finds an entry that is in use, without reading any other.
func (m *memory) positionOf(r ref, hash uint64) int {
	i := int(hash >> m.shift)
	for m.index[i] != hash|uint64(r) {
		i = (i + 1) & (len(m.index) - 1)
	}
	return i
}

// write puts a new entry at a position that find returned.
func (m *memory) write(position int, hash uint64, key, value []byte, capacity int, flags byte) ref {
	r := m.allocate(headerFor(key, capacity) + len(key) + capacity)
	e := m.at(r)
	e.init(flags, key, capacity)
	copy(e.resize(len(value)), value)

	old := ref(m.index[position] & refMask)
	m.index[position] = hash | uint64(r)
	if old != 0 {
		m.discard(old)
	} else if m.count++; m.count*4 > len(m.index)*3 {
		m.resize(m.shift - 1)
	}
	return r
}

// shrink makes an index that is mostly empty between a quarter and half full.
func (m *memory) shrink() {
	if m.count*8 < len(m.index) && len(m.index) > 16 {
		m.resize(uint8(64 - bits.Len(uint(max(2*m.count, 15)))))
	}
}

func (m *memory) resize(shift uint8) {
	old := m.index
	m.index, m.shift = make([]uint64, 1<<(64-shift)), shift
	preferHugePages(m.index)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		i := int((slot &^ refMask) >> m.shift)
		for m.index[i] != 0 {
			i = (i + 1) & (len(m.index) - 1)
		}
		m.index[i] = slot
	}
}

// remove forgets an entry. Its bytes stay readable until its slab is released.
func (m *memory) remove(r ref, hash uint64) {
	gap, mask := m.positionOf(r, hash), len(m.index)-1
	m.discard(r)
	m.count--
	for i := (gap + 1) & mask; m.index[i] != 0; i = (i + 1) & mask {
		if home := int((m.index[i] &^ refMask) >> m.shift); (i-home)&mask >= (i-gap)&mask {
			m.index[gap], gap = m.index[i], i
		}
	}
	m.index[gap] = 0
}

// move copies an entry to the current slab.
func (m *memory) move(r ref, hash uint64) {
	e := m.at(r)
	moved := m.allocate(e.size())
	copy(m.at(moved), e[:e.size()])
	m.index[m.positionOf(r, hash)] = hash | uint64(moved)
	m.discard(r)
}

// vacate frees a slab. It moves the entries that stay, and forgets the others.
func (m *memory) vacate(number int, stays func(entry) bool) {
	if number == m.current {
		m.current = 0
	}
	if m.all[number].live > 0 {
		batch := entryBatch{memory: m, visit: func(r ref, hash uint64) {
			if stays(m.at(r)) {
				m.move(r, hash)
			} else {
				m.remove(r, hash)
			}
		}}
		for r := range m.entries(number) {
			batch.add(r)
		}
		batch.end()
	}
	m.release(number)
}

// compact vacates the slabs that are a third garbage or more.
func (m *memory) compact() {
	for number := range m.all {
		if s := m.all[number]; s.data != nil && number != m.current && s.live*3 <= len(s.data)*2 {
			m.vacate(number, func(entry) bool { return true })
		}
	}
}
