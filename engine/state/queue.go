package state

import (
	"strings"

	"github.com/tidwall/btree"

	"github.com/weirlab/weir/engine/wire"
)

// QueueMark is the first byte of the keys that a Queue can order.
const QueueMark = 'q'

const (
	queueLoad      = 1024
	queuedKeyBytes = 64
	maxQueuedKeys  = 1 << 15
)

// A Queue finds the least of a Store's keys with one prefix. Add and remove
// them through the Store. Only the front of a long queue is in memory.
type Queue struct {
	store  *Store
	prefix string
	// Keys from horizon on may be on disk alone, unless all is set.
	horizon string
	all     bool
	epoch   int
}

// Queue returns the queue of the keys with a prefix that starts with QueueMark.
func (s *Store) Queue(prefix []byte) *Queue {
	return &Queue{store: s, prefix: string(prefix), epoch: -1}
}

// First returns the least key, or "".
func (q *Queue) First() string {
	if q.epoch != q.store.queueEpoch {
		q.epoch, q.horizon, q.all = q.store.queueEpoch, q.prefix, false
	}
	for {
		first := ""
		q.store.queued.Ascend(q.prefix, func(key string) bool {
			if strings.HasPrefix(key, q.prefix) {
				first = key
			}
			return false
		})
		if q.all || first != "" && first < q.horizon {
			return first
		}
		q.load()
	}
}

func (q *Queue) load() {
	s, room := q.store, queueLoad
	q.all = true
	s.Fail(s.disk.Scan([]byte(q.horizon), func(key, _ []byte) bool {
		if !strings.HasPrefix(wire.View(key), q.prefix) {
			return false
		}
		if room--; room < 0 {
			q.horizon, q.all = string(key), false
			return false
		}
		if e := s.inMemory(key); e == nil || !e.has(deleted) {
			s.queued.Insert(string(key))
		}
		return true
	}))
}

// forgetQueues keeps only the keys that the disk may lack.
func (s *Store) forgetQueues() {
	var kept btree.Set[string]
	s.queued.Scan(func(key string) bool {
		if e := s.inMemory([]byte(key)); e != nil && e.has(unflushed|flushing) {
			kept.Load(key)
		}
		return true
	})
	s.queued = kept
	s.queueEpoch++
}
