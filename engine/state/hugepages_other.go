//go:build !linux

package state

func preferHugePages[T byte | uint64]([]T) {}
