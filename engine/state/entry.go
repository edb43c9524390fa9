package state

import (
	"encoding/binary"
	"math"
)

// The flags of an entry.
const (
	// dirty entries have changed since the last delta.
	dirty byte = 1 << iota
	// unflushed entries have changed since the last Flush was taken.
	unflushed
	// flushing entries are being written to disk by another goroutine, which
	// reads all but their flags. A change must go to a new entry.
	flushing
	// deleted entries stand until the log and the disk know of the deletion.
	deleted
	// logged and stored say that the log and the disk may hold the key.
	logged
	stored
	// dead entries are garbage in their slab.
	dead
)

// An entry starts with its flags, key length, value length and value capacity, a
// byte each. If the lengths need more, the second byte is 0 and each takes four.
type entry []byte

const shortHeader, longHeader = 4, 16

func headerFor(key []byte, capacity int) int {
	if len(key)|capacity <= math.MaxUint8 {
		return shortHeader
	}
	return longHeader
}

func (e entry) init(flags byte, key []byte, capacity int) {
	header := headerFor(key, capacity)
	if e[0], e[1], e[3] = flags, byte(len(key)), byte(capacity); header == longHeader {
		e[1] = 0
		binary.LittleEndian.PutUint32(e[4:], uint32(len(key)))
		binary.LittleEndian.PutUint32(e[12:], uint32(capacity))
	}
	copy(e[header:], key)
}

func (e entry) has(flags byte) bool { return e[0]&flags != 0 }

func (e entry) long(at int) int { return int(binary.LittleEndian.Uint32(e[at:])) }

func (e entry) key() []byte {
	if e[1] == 0 {
		return e[longHeader : longHeader+e.long(4)]
	}
	return e[shortHeader : shortHeader+int(e[1])]
}

// layout returns where the value starts, its length and its capacity.
func (e entry) layout() (start, length, capacity int) {
	if e[1] == 0 {
		return longHeader + e.long(4), e.long(8), e.long(12)
	}
	return shortHeader + int(e[1]), int(e[2]), int(e[3])
}

func (e entry) capacity() int {
	_, _, capacity := e.layout()
	return capacity
}

func (e entry) size() int {
	start, _, capacity := e.layout()
	return start + capacity
}

func (e entry) value() []byte {
	start, length, _ := e.layout()
	return e[start : start+length : start+length]
}

// resize sets the value's length, within its capacity, and returns the value.
func (e entry) resize(length int) []byte {
	if e[1] == 0 {
		binary.LittleEndian.PutUint32(e[8:], uint32(length))
	} else {
		e[2] = byte(length)
	}
	return e.value()
}
