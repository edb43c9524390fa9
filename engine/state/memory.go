package state

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/zeebo/xxh3"
)

const (
	offsetBits = 18
	refBits    = 36
	refMask    = 1<<refBits - 1
	maxSlab    = 1 << offsetBits
	firstSlab  = 1 << 10
	// ownSlabFrom is the size from which an entry gets a slab to itself, which
	// can be freed without moving anything.
	ownSlabFrom = 4 << 10
	headerSize  = 12
)

// The flags of an entry.
const (
	// dirty entries have changed since the last delta.
	dirty byte = 1 << iota
	// unflushed entries have changed since the last write to disk.
	unflushed
	// deleted entries stand until the log and the disk know of the deletion.
	deleted
	// logged and stored say that the log and the disk may hold the key.
	logged
	stored
	// dead entries are garbage in their slab.
	dead
)

// An entry starts with its flags, key length, value length and value capacity.
type entry []byte

func (e entry) has(flags byte) bool { return e[0]&flags != 0 }
func (e entry) valueStart() int     { return headerSize + int(binary.LittleEndian.Uint32(e)>>8) }
func (e entry) capacity() int       { return int(binary.LittleEndian.Uint32(e[8:])) }
func (e entry) size() int           { return e.valueStart() + e.capacity() }
func (e entry) key() []byte         { return e[headerSize:e.valueStart()] }

func (e entry) value() []byte {
	end := e.valueStart() + int(binary.LittleEndian.Uint32(e[4:]))
	return e[e.valueStart():end:end]
}

func (e entry) setLength(length int) { binary.LittleEndian.PutUint32(e[4:], uint32(length)) }

func (e entry) setValue(value []byte) {
	e.setLength(len(value))
	copy(e[e.valueStart():], value)
}

// A ref is a slab's number and an offset in it. Slab 0 is unused, so no ref is 0.
type ref uint64

type slab struct {
	data []byte
	live int
}

// memory is a hash table that holds no pointer per key, so that ten million
// keys cost the garbage collector nothing.
type memory struct {
	// index is probed linearly. A slot is the top of a key's hash and a ref.
	index []uint64
	shift uint8
	count int

	slabs   []slab
	free    []int
	current int
	// allocated counts the slabs' bytes, and live those of entries in use.
	allocated, live int
	// touched keeps the compiler from dropping reads that only fill the cache.
	touched byte
}

func newMemory() memory {
	return memory{index: make([]uint64, 16), shift: 64 - 4, slabs: make([]slab, 1, 2)}
}

func (m *memory) bytes() int { return m.allocated + 8*len(m.index) }

func (m *memory) at(r ref) entry { return m.slabs[r>>offsetBits].data[r&(maxSlab-1):] }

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

// write puts a new entry at a position that find returned.
func (m *memory) write(position int, hash uint64, key, value []byte, capacity int, flags byte) ref {
	r := m.allocate(headerSize + len(key) + capacity)
	e := m.at(r)
	binary.LittleEndian.PutUint32(e, uint32(len(key))<<8|uint32(flags))
	binary.LittleEndian.PutUint32(e[8:], uint32(capacity))
	copy(e[headerSize:], key)
	e.setValue(value)

	old := ref(m.index[position] & refMask)
	m.index[position] = hash | uint64(r)
	if old != 0 {
		m.discard(old)
	} else if m.count++; m.count*4 > len(m.index)*3 {
		m.grow()
	}
	return r
}

func (m *memory) allocate(size int) ref {
	number := m.current
	if room := m.slabs[number].data; size >= ownSlabFrom {
		number = m.newSlab(size)
	} else if len(room)+size > cap(room) {
		number = m.newSlab(min(max(2*cap(room), firstSlab, size), maxSlab))
		m.current = number
	}
	s := &m.slabs[number]
	offset := len(s.data)
	s.data = s.data[:offset+size]
	s.live += size
	m.live += size
	return ref(number<<offsetBits | offset)
}

func (m *memory) newSlab(size int) int {
	m.allocated += size
	fresh := slab{data: make([]byte, 0, size)}
	if size == maxSlab {
		preferHugePages(fresh.data)
	}
	if last := len(m.free) - 1; last >= 0 {
		number := m.free[last]
		m.free, m.slabs[number] = m.free[:last], fresh
		return number
	}
	m.slabs = append(m.slabs, fresh)
	return len(m.slabs) - 1
}

func (m *memory) discard(r ref) {
	e := m.at(r)
	e[0] = dead
	m.slabs[r>>offsetBits].live -= e.size()
	m.live -= e.size()
}

func (m *memory) grow() {
	old := m.index
	m.index, m.shift = make([]uint64, 2*len(old)), m.shift-1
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
func (m *memory) remove(e entry) {
	gap, r := m.find(e.key(), hashOf(e.key()))
	m.discard(r)
	m.count--
	mask := len(m.index) - 1
	for i := (gap + 1) & mask; m.index[i] != 0; i = (i + 1) & mask {
		if home := int((m.index[i] &^ refMask) >> m.shift); (i-home)&mask >= (i-gap)&mask {
			m.index[gap], gap = m.index[i], i
		}
	}
	m.index[gap] = 0
}

// entries yields the entries of a slab that are in use.
func (m *memory) entries(number int) iter.Seq2[ref, entry] {
	return func(yield func(ref, entry) bool) {
		data := m.slabs[number].data
		for offset := 0; offset < len(data); offset += entry(data[offset:]).size() {
			if e := entry(data[offset:]); !e.has(dead) && !yield(ref(number<<offsetBits|offset), e) {
				return
			}
		}
	}
}

// release frees a slab that holds only garbage.
func (m *memory) release(number int) {
	m.allocated -= cap(m.slabs[number].data)
	m.slabs[number] = slab{}
	m.free = append(m.free, number)
	if number == m.current {
		m.current = 0
	}
}

// compact empties the slabs that are a third garbage or more.
func (m *memory) compact() {
	for number := range m.slabs {
		if s := m.slabs[number]; s.data == nil || number == m.current || s.live*3 > len(s.data)*2 {
			continue
		}
		for _, e := range m.entries(number) {
			hash := hashOf(e.key())
			position, _ := m.find(e.key(), hash)
			m.write(position, hash, e.key(), e.value(), e.capacity(), e[0])
		}
		m.release(number)
	}
}
