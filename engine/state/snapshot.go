package state

import (
	"bytes"

	"github.com/weirlab/weir/engine/wire"
)

const (
	// The log may grow to logSlack times the state, plus minLogBytes, before a snapshot.
	logSlack    = 4
	minLogBytes = 1 << 20
	// However small a block is, a broker indexes it and a restore reads it. That is
	// worth this many bytes of a snapshot.
	blockUpkeep = 1 << 10
	// Snapshots keep some checkpoints apart, unless the log grows by a lot.
	snapshotSpacing, urgentLogBytes = 600, 512 << 20
)

// A snapshotPass copies every key into the log, a slice with each checkpoint,
// after which the blocks before it can go.
type snapshotPass struct {
	cursor []byte
	// first and bytesBefore are the log's position when the pass began.
	first, bytesBefore int64
	copied             int64
	// slice is how many bytes the next checkpoint copies.
	slice int
}

// A Sweeper sees each key once in every snapshot, and deletes what has lapsed.
type Sweeper func(key, value []byte)

// SweepSoon starts a snapshot early, because much of the state has become useless.
func (s *Store) SweepSoon() { s.cache.sweepSoon = true }

func (s *Store) needsSnapshot() bool {
	size, blocks := max(s.log.snapshot, int64(s.mem.live)), s.log.next-s.log.first
	excess := s.log.bytes - logSlack*size
	isLong := excess > minLogBytes || blocks > snapshotSpacing && blocks*blockUpkeep > size
	return s.pass == nil && (s.cache.sweepSoon || excess > urgentLogBytes || isLong && s.cache.sinceSnapshot > snapshotSpacing)
}

// copySlice goes on with the snapshot, and reports whether that is complete.
// Keys that the disk lacks were written after the pass began, so the log has them.
func (s *Store) copySlice(w *blockWriter, sweep Sweeper) (ended bool) {
	room := s.pass.slice + 32<<10
	w.expected += min(room, s.mem.live)
	ended = true
	s.Fail(s.disk.Scan(s.pass.cursor, func(key, value []byte) bool {
		if room < 0 {
			s.pass.cursor, ended = bytes.Clone(key), false
			return false
		}
		room -= len(key) + len(value)
		if e := s.inMemory(key); e != nil {
			if e.has(deleted) {
				return true
			}
			value = e.value()
		}
		sweep(key, value)
		if e := s.inMemory(key); e != nil && e.has(dirty) {
			return true
		}
		w.add(key, value, false)
		s.pass.copied += int64(len(key) + len(value))
		return true
	}))
	return ended
}

func (s *Store) endPass(w *blockWriter) {
	for number := s.log.first; number < s.pass.first; number++ {
		w.blocks = append(w.blocks, Block{Key: wire.AppendOrdered(nil, number)})
	}
	s.log.first, s.log.snapshot = s.pass.first, s.pass.copied
	s.log.bytes -= s.pass.bytesBefore
	s.pass = nil
	s.cache.snapshotEnded = true
	// An empty block records the new start of the log.
	w.begin()
	w.end()
}
