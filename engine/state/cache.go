package state

import (
	"bytes"

	"github.com/weirlab/weir/engine/wire"
)

// surveySlice is how many keys of the disk a checkpoint surveys.
const surveySlice = 4096

// cachePolicy decides what moves between memory and disk.
type cachePolicy struct {
	// unflushedBytes is how much of the log a restart would have to replay.
	unflushedBytes int
	// sinceFlush and sinceSnapshot count deltas.
	sinceFlush, sinceSnapshot int
	// hand is the slab that was last evicted.
	hand                     int
	sweepSoon, snapshotEnded bool

	// evicted has every key that is on disk alone. It is nil until a survey has ended.
	evicted *evictedKeys
	// surveyed is the count of evicted after the last survey.
	surveyed int
	survey   *survey
	// filterBudget is the part of the budget that evicted may take.
	filterBudget int
}

// A survey goes through the disk in order, which is far cheaper than missing keys
// one by one. It loads those that fit, and notes the others.
type survey struct {
	from    []byte
	evicted evictedKeys
}

// Open returns the state that a disk holds. Replay the log from Offset before use.
func Open(disk Disk) (*Store, error) {
	s := &Store{mem: newMemory(), disk: disk}
	defer disk.Rest()
	position, err := disk.Get(positionKey)
	if position == nil {
		s.cache.evicted = &evictedKeys{}
		return s, err
	}
	r := wire.NewReader(position)
	if err := r.Format(); err != nil {
		return nil, err
	}
	s.log = logPosition{r.Int(), r.Int(), r.Int(), r.Int(), r.Int(), r.Int()}
	if s.log.first < 0 || s.log.next-s.log.first > s.log.bytes {
		r.Fail()
	}
	s.cache.survey = &survey{from: firstKey}
	return s, r.Err()
}

// mayBeOnDisk is for a key that is not in memory.
func (s *Store) mayBeOnDisk(key []byte) bool {
	evicted := s.cache.evicted
	return evicted == nil || evicted.count > 0 && evicted.mayHold(key)
}

// tidy reclaims and refills memory, which is safe whenever no change awaits a Delta.
func (s *Store) tidy(budget int) {
	c := &s.cache
	c.sinceFlush++
	c.sinceSnapshot++
	s.reclaim(budget)
	// A snapshot has swept: all may fit again, or most of the evicted keys be gone.
	if c.snapshotEnded && c.survey == nil && c.evicted.count > 0 && (s.log.snapshot*3 < int64(budget) || c.evicted.count > 2*c.surveyed) {
		c.survey = &survey{from: firstKey, evicted: evictedKeys{expected: c.evicted.count}}
	}
	if c.snapshotEnded = false; c.survey != nil {
		s.surveySlice(s.Bytes() < budget/10*9)
	}
	s.disk.Rest()
}

func (s *Store) surveySlice(loads bool) {
	c := &s.cache
	from, room := c.survey.from, surveySlice
	c.survey.from = nil
	s.Fail(s.disk.Scan(from, func(key, value []byte) bool {
		if room -= 1 + len(value)/256; room < 0 && !bytes.Equal(key, from) {
			c.survey.from = bytes.Clone(key)
			return false
		}
		hash := hashOf(key)
		if position, r := s.mem.find(key, hash); r == 0 && loads {
			s.mem.write(position, hash, key, value, len(value), logged|stored)
		} else if r == 0 {
			c.survey.evicted.add(key, c.filterBudget)
		}
		return true
	}))
	if c.survey.from == nil {
		c.evicted, c.surveyed, c.survey = &c.survey.evicted, c.survey.evicted.count, nil
	}
}

// reclaim frees garbage, and evicts what the disk holds until the Store fits.
func (s *Store) reclaim(budget int) {
	s.cache.filterBudget = budget / 4
	s.noteFlushed()
	s.mem.dropSpares()
	if s.mem.compact(); s.Bytes() > budget {
		s.mem.shrink()
	}
	if s.Bytes() > budget && queuedKeyBytes*s.queued.Len() > budget/16 {
		s.forgetQueues()
	}
	for turns := len(s.mem.all); turns > 0 && s.Bytes() > budget; turns-- {
		if s.cache.hand = (s.cache.hand + 1) % len(s.mem.all); s.isMostlyOnDisk(s.cache.hand) {
			s.mem.vacate(s.cache.hand, s.keepsOrEvicts)
		}
	}
}

func (s *Store) isMostlyOnDisk(slab int) bool {
	onDisk := 0
	for _, e := range s.mem.entries(slab) {
		if !e.has(unflushed | flushing) {
			onDisk += e.size()
		}
	}
	return 2*onDisk > s.mem.all[slab].live
}

func (s *Store) keepsOrEvicts(e entry) (keeps bool) {
	if e.has(unflushed | flushing) {
		return true
	}
	if evicted := s.cache.evicted; evicted != nil {
		evicted.expected = 2 * s.mem.count
		evicted.add(e.key(), s.cache.filterBudget)
	}
	if s.cache.survey != nil {
		s.cache.survey.evicted.add(e.key(), s.cache.filterBudget)
	}
	return false
}
