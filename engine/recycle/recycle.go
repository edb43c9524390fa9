// Package recycle passes the buffers of one checkpoint on to the next. Fresh memory
// costs more to get than to fill, and brings the next garbage collection nearer.
package recycle

import (
	"math/bits"
	"sync"
)

// leastBytes is the size from which a buffer is worth keeping.
const leastBytes = 4 << 10

// bySize goes by the power of two that a buffer's capacity reaches.
var bySize [bits.UintSize]sync.Pool

// Get returns an empty buffer with room for size bytes.
func Get(size int) []byte {
	if size < leastBytes {
		return make([]byte, 0, size)
	}
	power := bits.Len(uint(size - 1))
	if spare, ok := bySize[power].Get().(*[]byte); ok {
		return *spare
	}
	return make([]byte, 0, 1<<power)
}

// Put takes a buffer that nothing uses any more.
func Put(buffer []byte) {
	if cap(buffer) >= leastBytes {
		bySize[bits.Len(uint(cap(buffer)))-1].Put(new(buffer[:0]))
	}
}
