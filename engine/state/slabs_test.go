package state

import "testing"

func TestLargeEntriesDoNotUseUpTheNumbersOfSlabs(t *testing.T) {
	// Empty slabs stand in for a gigabyte of entries.
	m := slabs{all: make([]slab, 1<<(refBits-offsetBits)-100)}
	for range 200 {
		for _, size := range []int{ownSlabFrom, ChunkBytes} {
			if r := m.allocate(size); r > refMask {
				t.Fatalf("the ref %x runs into the hash", r)
			}
		}
	}
}
