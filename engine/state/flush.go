package state

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/weirlab/weir/engine/keysort"
	"github.com/weirlab/weir/engine/wire"
)

const (
	// A flush costs as much as the state is large, however little has changed. So
	// flushes keep some checkpoints apart, unless the log grows by a lot.
	flushSpacing, urgentFlushBytes = 200, 128 << 20
	minFlushBytes                  = 4 << 20
)

// positionKey holds, on disk alone, the place in the log that the disk has reached.
var (
	positionKey = []byte{0}
	firstKey    = []byte{1}
)

// A Flush brings the disk up to one Delta. The Store goes on meanwhile, and takes
// no other Flush until this one is written.
type Flush struct {
	disk Disk
	// slabs is a copy of the list, and shares the bytes.
	slabs slabs
	// changes holds refs, with isDeletion set in some.
	changes  []uint64
	position logPosition
	// startsSnapshot is set if one is to follow.
	startsSnapshot bool
	isWritten      atomic.Bool
}

const isDeletion = 1 << refBits

// NeedsFlush reports whether it is time for one. Ask after a Delta.
func (s *Store) NeedsFlush(budget int) bool {
	pending, size := s.cache.unflushedBytes, s.Bytes()
	isCrowded := size > budget && pending > 0 || size > budget/8*7 && pending > budget/4
	isStale := pending > max(s.mem.live, urgentFlushBytes) || pending > max(s.mem.live/2, minFlushBytes) && s.cache.sinceFlush > flushSpacing
	return s.flush == nil && s.err == nil && (isCrowded || isStale || s.needsSnapshot())
}

// Flush returns what the disk lacks. The Store must be unchanged since its last
// Delta, and any earlier Flush must have been written.
func (s *Store) Flush() *Flush {
	s.noteFlushed()
	f := &Flush{disk: s.disk, slabs: slabs{all: slices.Clone(s.mem.all)}, position: s.log, startsSnapshot: s.needsSnapshot()}
	for number := range s.mem.all {
		for r, e := range s.mem.entries(number) {
			if !e.has(unflushed) {
				continue
			}
			if e[0] = e[0]&^unflushed | flushing | stored; e.has(deleted) {
				r |= isDeletion
			}
			f.changes = append(f.changes, uint64(r))
		}
	}
	if f.startsSnapshot {
		s.cache.sweepSoon, s.cache.sinceSnapshot = false, 0
	}
	s.flush, s.mem.isShared = f, true
	s.cache.unflushedBytes, s.cache.sinceFlush = 0, 0
	return f
}

// Write writes to the disk, on any goroutine. The Delta must be committed, and
// offset is where in the log the next block will be.
func (f *Flush) Write(offset int64) error {
	at := f.position
	position := []byte{wire.Format}
	for _, n := range [...]int64{at.next, at.first, at.bytes, at.snapshot, at.unbrokenFrom, max(at.offset, offset)} {
		position = wire.AppendInt(position, n)
	}
	var sorter keysort.Sorter
	order := sorter.Sort(len(f.changes), func(i int) []byte { return f.slabs.at(ref(f.changes[i] & refMask)).key() })
	err := f.disk.Write(func(yield func(key, value []byte) bool) {
		if !yield(positionKey, position) {
			return
		}
		for _, i := range order {
			e := f.slabs.at(ref(f.changes[i] & refMask))
			value := e.value()
			if f.changes[i]&isDeletion != 0 {
				value = nil
			}
			if !yield(e.key(), value) {
				return
			}
		}
	})
	if err != nil {
		return fmt.Errorf("writing state to disk: %w", err)
	}
	f.slabs, f.changes = slabs{}, nil
	f.isWritten.Store(true)
	return nil
}

// noteFlushed acts on a Flush that has been written.
func (s *Store) noteFlushed() {
	f := s.flush
	if f == nil || !f.isWritten.Load() {
		return
	}
	s.flush, s.mem.isShared = nil, false
	s.disk.Rest()
	tombstones := entryBatch{memory: &s.mem, visit: s.mem.remove}
	for number := range s.mem.all {
		for r, e := range s.mem.entries(number) {
			if e[0]&(flushing|deleted) == flushing|deleted {
				tombstones.add(r)
			}
			e[0] &^= flushing
		}
	}
	tombstones.end()
	if f.startsSnapshot {
		s.pass = &snapshotPass{cursor: firstKey, first: f.position.next, bytesBefore: f.position.bytes}
	}
	if s.queued.Len() > maxQueuedKeys {
		s.forgetQueues()
	}
}
