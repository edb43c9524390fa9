package state

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/tidwall/btree"

	"github.com/weirlab/weir/engine/wire"
)

const (
	// The log may grow to logSlack times the state, plus minLogBytes, before a snapshot.
	logSlack    = 4
	minLogBytes = 1 << 20
	// However small a block is, a broker indexes it and a restore reads it. That is
	// worth this many bytes of a snapshot.
	blockUpkeep = 1 << 10
	// Flushes and snapshots cost as much as the state is large, however little has
	// changed. So they keep some checkpoints apart, unless the log grows by a lot.
	flushSpacing, urgentFlushBytes  = 200, 128 << 20
	snapshotSpacing, urgentLogBytes = 600, 512 << 20
	minFlushBytes                   = 4 << 20
	// warmSlice is how many keys a checkpoint loads after a restart.
	warmSlice     = 8192
	maxQueuedKeys = 1 << 15
)

// positionKey holds, on disk alone, the place in the log that the disk has reached.
var (
	positionKey = []byte{0}
	firstKey    = []byte{1}
)

// cachePolicy decides what moves between memory and disk.
type cachePolicy struct {
	// unflushedBytes is how much of the log a restart would have to replay.
	unflushedBytes int
	// sinceFlush and sinceSnapshot count deltas.
	sinceFlush, sinceSnapshot int
	// hand is the slab that was last evicted.
	hand int
	// warmFrom is the next key to load ahead of need, or nil.
	warmFrom                 []byte
	sweepSoon, snapshotEnded bool
}

// Open returns the state that a disk holds. Replay the log from Offset before use.
func Open(disk Disk) (*Store, error) {
	s := &Store{mem: newMemory(), disk: disk}
	position, err := disk.Get(positionKey)
	if s.complete = position == nil; s.complete {
		return s, err
	}
	r := wire.NewReader(position)
	if err := r.Format(); err != nil {
		return nil, err
	}
	s.log = logPosition{r.Int(), r.Int(), r.Int(), r.Int(), r.Int(), r.Int()}
	s.cache.warmFrom = firstKey
	return s, r.Err()
}

// SweepSoon starts a snapshot early, because much of the state has become useless.
func (s *Store) SweepSoon() { s.cache.sweepSoon = true }

// tidy reclaims and refills memory, which is safe whenever no change awaits a Delta.
func (s *Store) tidy(budget int) {
	s.mem.compact()
	s.cache.sinceFlush++
	s.cache.sinceSnapshot++
	if s.cache.snapshotEnded && !s.complete && s.cache.warmFrom == nil && s.log.snapshot*3 < int64(budget) {
		s.cache.warmFrom = firstKey
	}
	s.cache.snapshotEnded = false
	if s.cache.warmFrom != nil && s.Bytes() < budget/10*9 {
		s.warm()
	}
}

func (s *Store) needsSnapshot() bool {
	size, blocks := max(s.log.snapshot, int64(s.mem.live)), s.log.next-s.log.first
	excess := s.log.bytes - logSlack*size
	isLong := excess > minLogBytes || blocks > snapshotSpacing && blocks*blockUpkeep > size
	return s.pass == nil && (s.cache.sweepSoon || excess > urgentLogBytes || isLong && s.cache.sinceSnapshot > snapshotSpacing)
}

// NeedsDisk reports whether the Store should stay unchanged after a Delta until
// Committed, because it is time to write to the disk.
func (s *Store) NeedsDisk(budget int) bool {
	unflushed := s.cache.unflushedBytes
	return s.needsSnapshot() || s.Bytes() > budget || unflushed > max(s.mem.live, urgentFlushBytes) ||
		unflushed > max(s.mem.live/2, minFlushBytes) && s.cache.sinceFlush > flushSpacing
}

// Committed says that the Store is unchanged since a Delta that is now in the log,
// and that the log reaches offset. It flushes, and brings memory under budget bytes.
func (s *Store) Committed(offset int64, budget int) error {
	if s.log.offset = max(s.log.offset, offset); s.err != nil {
		return s.err
	}
	if err := s.flush(); err != nil {
		return err
	}
	if s.needsSnapshot() {
		s.pass = &snapshotPass{cursor: firstKey, first: s.log.next, bytesBefore: s.log.bytes}
		s.cache.sweepSoon, s.cache.sinceSnapshot = false, 0
	}
	return cmp.Or(s.err, s.keepWithin(budget))
}

// warm loads keys in order, which is far cheaper than missing them one by one.
func (s *Store) warm() {
	from, room := s.cache.warmFrom, warmSlice
	s.cache.warmFrom = nil
	s.fail(s.disk.Scan(from, func(key, value []byte) bool {
		if room -= 1 + len(value)/256; room < 0 && !bytes.Equal(key, from) {
			s.cache.warmFrom = bytes.Clone(key)
			return false
		}
		hash := hashOf(key)
		if position, r := s.mem.find(key, hash); r == 0 {
			s.mem.write(position, hash, key, value, len(value), logged|stored)
		}
		return true
	}))
	s.complete = s.cache.warmFrom == nil
}

// keepWithin evicts a good share at a time, because each eviction needs a flush.
func (s *Store) keepWithin(budget int) error {
	if s.Bytes() <= budget {
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	s.forgetQueues()
	for s.mem.allocated > 0 && s.Bytes() > budget/5*4 {
		s.cache.hand = (s.cache.hand + 1) % len(s.mem.slabs)
		if s.mem.slabs[s.cache.hand].data == nil {
			continue
		}
		for _, e := range s.mem.entries(s.cache.hand) {
			s.mem.remove(e)
		}
		s.mem.release(s.cache.hand)
		s.complete, s.cache.warmFrom = false, nil
	}
	return nil
}

func (s *Store) forgetQueues() {
	s.queued = btree.Set[string]{}
	s.queueEpoch++
}

// flush writes what has changed to the disk. Call it only while all is committed.
func (s *Store) flush() error {
	if s.cache.unflushedBytes == 0 {
		return nil
	}
	changes := s.sortedUnflushed()
	position := []byte{wire.Format}
	for _, n := range [...]int64{s.log.next, s.log.first, s.log.bytes, s.log.snapshot, s.log.unbrokenFrom, s.log.offset} {
		position = wire.AppendInt(position, n)
	}
	err := s.disk.Write(func(yield func(key, value []byte) bool) {
		if !yield(positionKey, position) {
			return
		}
		for _, change := range changes {
			e := s.mem.at(change.ref)
			value := e.value()
			if e[0] = e[0]&^unflushed | stored; e.has(deleted) {
				value = nil
				s.mem.remove(e)
			}
			if !yield(e.key(), value) {
				return
			}
		}
	})
	if err != nil {
		s.fail(fmt.Errorf("writing state to disk: %w", err))
		return s.err
	}
	s.cache.unflushedBytes, s.cache.sinceFlush = 0, 0
	if s.queued.Len() > maxQueuedKeys {
		s.forgetQueues()
	}
	return nil
}

// A sortedRef carries the start of its key, so that sorting rarely reads a slab.
type sortedRef struct {
	high, low uint64
	ref       ref
}

func (s *Store) sortedUnflushed() []sortedRef {
	var changes []sortedRef
	for number := range s.mem.slabs {
		for r, e := range s.mem.entries(number) {
			if e.has(unflushed) {
				var start [16]byte
				copy(start[:], e.key())
				changes = append(changes, sortedRef{binary.BigEndian.Uint64(start[:]), binary.BigEndian.Uint64(start[8:]), r})
			}
		}
	}
	slices.SortFunc(changes, func(a, b sortedRef) int {
		switch {
		case a.high != b.high:
			return cmp.Compare(a.high, b.high)
		case a.low != b.low:
			return cmp.Compare(a.low, b.low)
		}
		return bytes.Compare(s.mem.at(a.ref).key(), s.mem.at(b.ref).key())
	})
	return changes
}
