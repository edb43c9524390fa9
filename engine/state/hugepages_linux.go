package state

import (
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// preferHugePages asks for huge pages around some memory. Keys are read at random,
// so with small pages most reads also miss the address cache.
func preferHugePages[T byte | uint64](memory []T) {
	var item T
	size := uintptr(cap(memory)) * unsafe.Sizeof(item)
	if size < maxSlab {
		return
	}
	start := uintptr(unsafe.Pointer(unsafe.SliceData(memory)))
	first := start &^ (hugePage - 1)
	// It is only advice, which a kernel may refuse.
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, first, (start+size-first+hugePage-1)&^(hugePage-1), syscall.MADV_HUGEPAGE)
}
