package state

import (
	"fmt"

	"github.com/weirlab/weir/engine/recycle"
	"github.com/weirlab/weir/engine/wire"
)

const (
	blockBytes = 512 << 10
	// recordOverhead is about what a broker stores beside a block.
	recordOverhead    = 100
	typicalEntryBytes = 48
)

// A Block is one record of a shard's compacted log. A nil Value is a tombstone
// for a block that a snapshot has replaced.
type Block struct{ Key, Value []byte }

// logPosition is what a Store knows of its log. Blocks are numbered from 0.
type logPosition struct {
	// next numbers the next block. The blocks from first on hold every key.
	next, first int64
	// bytes is the size of those blocks, and snapshot that of the last snapshot.
	bytes, snapshot int64
	// unbrokenFrom is the block since which the Store has missed none.
	unbrokenFrom int64
	// offset is where in the log the next block is.
	offset int64
}

type blockWriter struct {
	log    *logPosition
	blocks []Block
	open   []byte
	// expected sizes the next block's buffer.
	expected int
}

func (w *blockWriter) begin() {
	w.open = append(recycle.Get(min(w.expected+32, blockBytes)), wire.Format)
	for _, n := range [...]int64{w.log.next, w.log.first, w.log.bytes, w.log.snapshot} {
		w.open = wire.AppendInt(w.open, n)
	}
}

func (w *blockWriter) add(key, value []byte, isDeleted bool) {
	size := len(key) + len(value) + 10
	if len(w.open)+size > blockBytes {
		w.end()
	}
	if w.open == nil {
		w.begin()
	}
	if w.open = wire.AppendBytes(w.open, key); isDeleted {
		w.open = append(w.open, 0)
	} else {
		w.open = append(wire.AppendCount(w.open, len(value)+1), value...)
	}
}

func (w *blockWriter) end() {
	if w.open == nil {
		return
	}
	w.blocks = append(w.blocks, Block{wire.AppendOrdered(nil, w.log.next), w.open})
	w.log.next++
	w.log.bytes += int64(len(w.open)) + recordOverhead
	w.expected = max(w.expected-len(w.open), 0)
	w.open = nil
}

// Delta returns the blocks to append to the log in the next checkpoint.
func (s *Store) Delta(sweep Sweeper, budget int) ([]Block, error) {
	s.noteFlushed()
	w := blockWriter{log: &s.log, expected: s.ChangedBytes() + s.largeBytes}
	passEnded := s.pass != nil && s.copySlice(&w, sweep)
	written, tombstones := 0, entryBatch{memory: &s.mem, visit: s.mem.remove}
	for i, r := range s.changed {
		if i%prefetchBatch == 0 {
			s.mem.touch(s.changed[i:min(i+prefetchBatch, len(s.changed))])
		}
		e := s.mem.at(r)
		if !e.has(dirty) {
			continue
		}
		w.add(e.key(), e.value(), e.has(deleted))
		written += len(e.key()) + len(e.value())
		if e[0] = e[0]&^dirty | logged; isObsolete(e[0]) {
			tombstones.add(r)
		}
	}
	tombstones.end()
	w.end()
	s.changed, s.largeBytes = s.changed[:0], 0
	s.cache.unflushedBytes += written
	if passEnded {
		s.endPass(&w)
	} else if s.pass != nil {
		s.pass.slice = written / 2
	}
	s.tidy(budget)
	return w.blocks, s.err
}

// Offset returns where in the log Replay must go on.
func (s *Store) Offset() int64 { return s.log.offset }

// Replay applies the committed block at an offset of the log.
func (s *Store) Replay(offset int64, block []byte, budget int) error {
	if block == nil {
		return nil
	}
	r := wire.NewReader(block)
	if err := r.Format(); err != nil {
		return err
	}
	number := r.Int()
	if r.Err() != nil {
		return r.Err()
	}
	if number < s.log.next {
		return fmt.Errorf("the state log forks: block %d comes after block %d, so a worker once went on from an older state", number, s.log.next-1)
	}
	if number > s.log.next {
		// Compaction took blocks that we never saw, with their deletions. A whole
		// snapshot follows, or it would not have.
		if err := s.disk.Clear(); err != nil {
			return err
		}
		*s = Store{mem: newMemory(), disk: s.disk, cache: cachePolicy{evicted: &evictedKeys{}}, queueEpoch: s.queueEpoch + 1}
		s.log.unbrokenFrom = number
	}
	s.log.next, s.log.offset = number+1, offset+1
	s.log.first, s.log.bytes, s.log.snapshot = r.Int(), r.Int()+int64(len(block)), r.Int()
	for r.More() {
		key, size := r.Bytes(), r.Count()
		value := r.Take(max(size-1, 0))
		if len(key) == 0 || key[0] == positionKey[0] || r.Err() != nil {
			return wire.ErrCorrupt
		}
		flags := unflushed | logged
		if size == 0 {
			flags |= deleted
		}
		s.write(key, value, flags, false)
	}
	s.cache.unflushedBytes += len(block)
	if s.reclaim(budget); s.Bytes() > budget && r.Err() == nil && s.err == nil {
		// A snapshot from here would claim blocks that a later one in the log has replaced.
		flush := s.Flush()
		flush.startsSnapshot = false
		if err := flush.Write(0); err != nil {
			return err
		}
		s.reclaim(budget / 4 * 3)
	}
	return r.Err()
}

// Replayed checks, once the log has been read to its end, that none of it was missing.
func (s *Store) Replayed() error {
	if s.log.unbrokenFrom > s.log.first {
		return fmt.Errorf("the state log has lost blocks: it needs those from %d on, and is whole only from %d",
			s.log.first, s.log.unbrokenFrom)
	}
	return nil
}

// A LogReader visits a log's records from an offset to where some broker says that
// the log ends, or fewer, and returns the offset after them.
type LogReader func(from int64, visit func(offset int64, block []byte) error) (next int64, err error)

// Restore returns a shard's committed state. claim is the offset of a record without
// a block, which the shard's new owner has just appended to the log.
//
// A broker that has lost its leadership without knowing still answers reads, with an
// end that is out of date. It cannot get a write acknowledged. So the log is read up
// to the claim, whatever is said to be its end.
func Restore(disk Disk, claim int64, read LogReader, budget int) (*Store, error) {
	s, err := Open(disk)
	if err != nil {
		return nil, fmt.Errorf("%w; deleting the data folder loses nothing", err)
	}
	if s.Offset() > claim {
		return nil, fmt.Errorf("the state log has lost records: it ends at offset %d, and the disk has reached %d", claim, s.Offset())
	}
	for next := s.Offset(); next <= claim; {
		next, err = read(next, func(offset int64, block []byte) error { return s.Replay(offset, block, budget) })
		if err != nil {
			return nil, err
		}
	}
	return s, s.Replayed()
}
