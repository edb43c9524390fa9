package engine

import (
	"encoding/binary"
	"fmt"

	"github.com/weirlab/weir/engine/wire"
)

const (
	// maxDelayed bounds the events of one key that wait in a delay. Counting by key
	// costs a third more, so it starts only once uncountedDelayed wait in the shard.
	maxDelayed, uncountedDelayed = 10_000_000, 1_000_000
	// isCounted is the last bit of a delayed event's number.
	isCounted = 1
)

var errTooManyDelayed = fmt.Errorf("this key has reached the limit of %d events that wait in a delay; shorten it, or put a limit or a cooldown before it", maxDelayed)

// countDelayed changes how many events of a key wait, unless they would be too many.
func (s *shard) countDelayed(st *step, key string, change int64) bool {
	stored := s.keyFor(keyedMark, st.slot, key)
	r := wire.NewReader(s.store.Get(stored))
	var encoded [binary.MaxVarintLen64]byte
	switch count := r.Int() + change; {
	case count > maxDelayed:
		return false
	case count <= 0:
		s.store.Delete(stored)
	default:
		s.store.Put(stored, wire.AppendInt(encoded[:0], count))
	}
	return true
}

func (s *shard) delay(st *step, e *event, key string) Outcome {
	due := e.env.Now + st.Duration
	payload := s.parked(st, e, due)
	if e.env.Err != nil {
		return Failed
	}
	slot := s.slotOf(st)
	*slot.delayed++
	number := *slot.delayed << 1
	if slot.timers.Len() >= uncountedDelayed {
		if number |= isCounted; !s.countDelayed(st, key, 1) {
			e.env.Err = errTooManyDelayed
			return Failed
		}
	}
	if s.arm(st, due, key, number, payload); e.isTraced {
		s.trace(st, e, Waits, "until "+s.timeText(due))
	}
	return Waits
}

func (s *shard) endDelay(st *step, e *event, key string, number int64, payload []byte) {
	if number&isCounted != 0 {
		s.countDelayed(st, key, -1)
	}
	if s.resume(st, e, payload) {
		if e.isTraced {
			s.trace(st, e, Passed, "the delay is over")
		}
		s.runAfter(st, e)
	}
}
