// Package state keeps one shard's keys and values: in memory as far as a budget
// allows, in a log of packed changes that a checkpoint commits, and on a local
// disk that only ever holds committed data.
package state

import (
	"cmp"

	"github.com/tidwall/btree"

	"github.com/weirlab/weir/engine/wire"
)

// A Store is for one goroutine. Keys must not start with a zero byte. After a
// failed commit, drop the Store and open it again.
type Store struct {
	mem  memory
	disk Disk
	// err is the first failure of the disk. Delta reports it, so nothing that
	// was computed from a failed read is committed.
	err     error
	changed []ref
	// largeBytes is the size of what has been reserved since the last Delta.
	largeBytes int
	// expected holds the hashes of the keys for the next Prefetch.
	expected []uint64

	// queued holds the queue keys that are unflushed, or loaded by their Queue.
	queued btree.Set[string]
	// queueEpoch counts the times that queued was emptied.
	queueEpoch int

	log   logPosition
	pass  *snapshotPass
	flush *Flush
	cache cachePolicy
}

// Get returns the key's value, or nil. An empty value is not nil. The bytes are
// valid until the key is next written, or Delta is called.
func (s *Store) Get(key []byte) []byte {
	hash := hashOf(key)
	position, r := s.mem.find(key, hash)
	if r == 0 {
		if !s.mayBeOnDisk(key) {
			return nil
		}
		value, err := s.disk.Get(key)
		if s.Fail(err); value == nil {
			return nil
		}
		r = s.mem.write(position, hash, key, value, len(value), logged|stored)
	}
	if e := s.mem.at(r); !e.has(deleted) {
		return e.value()
	}
	return nil
}

// Put sets the key's value.
func (s *Store) Put(key, value []byte) { s.write(key, value, dirty|unflushed, false) }

// Insert is Put for a key that is known to be absent. If it is deleted soon,
// it costs the log and the disk nothing.
func (s *Store) Insert(key, value []byte) { s.write(key, value, dirty|unflushed, true) }

// Reserve inserts a key that has never been used, and returns its value to fill.
func (s *Store) Reserve(key []byte, size int) []byte {
	hash := hashOf(key)
	position, _ := s.mem.find(key, hash)
	r := s.mem.write(position, hash, key, nil, size, dirty|unflushed)
	s.changed = append(s.changed, r)
	s.largeBytes += size
	return s.mem.at(r).resize(size)
}

// Delete removes the key, if it is there. Its value stays readable until Delta.
func (s *Store) Delete(key []byte) { s.write(key, nil, dirty|unflushed|deleted, false) }

// write applies a change. If isNew is set, a key that is not in memory is nowhere.
func (s *Store) write(key, value []byte, flags byte, isNew bool) {
	if key[0] == QueueMark {
		if flags&deleted != 0 {
			s.queued.Delete(wire.View(key))
		} else {
			s.queued.Insert(string(key))
		}
	}
	hash := hashOf(key)
	position, r := s.mem.find(key, hash)
	capacity := len(value) + min(len(value)/8, 16)
	switch {
	case r != 0:
		e := s.mem.at(r)
		flags |= e[0] & (logged | stored)
		if isObsolete(flags) {
			s.mem.remove(r, hash)
			return
		}
		if len(value) > e.capacity() {
			capacity = len(value) + len(value)/2
		} else if !e.has(flushing) && e.capacity() < 4*len(value)+256 {
			if flags&^e[0]&dirty != 0 {
				s.changed = append(s.changed, r)
			}
			e[0] = flags
			copy(e.resize(len(value)), value)
			return
		}
	case !isNew && s.mayBeOnDisk(key):
		flags |= logged | stored
	case flags&deleted != 0:
		return
	}
	if r = s.mem.write(position, hash, key, value, capacity, flags); flags&dirty != 0 {
		s.changed = append(s.changed, r)
	}
}

// isObsolete reports a deletion that neither the log nor the disk needs to hear of.
func isObsolete(flags byte) bool {
	return flags&deleted != 0 && flags&stored == 0 && flags&(dirty|logged) != dirty|logged
}

// inMemory returns the key's entry, deleted or not, without asking the disk.
func (s *Store) inMemory(key []byte) entry {
	if _, r := s.mem.find(key, hashOf(key)); r != 0 {
		return s.mem.at(r)
	}
	return nil
}

// Err returns the failure that will stop the next checkpoint, if there is one.
func (s *Store) Err() error { return s.err }

// Check records that a value could not be read, which stops the next checkpoint.
func (s *Store) Check(r *wire.Reader) { s.Fail(r.Err()) }

// Fail records an error, unless it is nil, which stops the next checkpoint.
func (s *Store) Fail(err error) {
	if err != nil {
		s.err = cmp.Or(s.err, err)
	}
}

// Bytes returns the memory in use.
func (s *Store) Bytes() int {
	total := s.mem.bytes() + queuedKeyBytes*s.queued.Len()
	if s.cache.evicted != nil {
		total += s.cache.evicted.bytes
	}
	return total
}

// ChangedBytes estimates the size of the next Delta's small entries.
func (s *Store) ChangedBytes() int { return typicalEntryBytes * len(s.changed) }
