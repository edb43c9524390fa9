package engine

import (
	"fmt"

	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/wire"
)

// count runs a limit or a cooldown. As a cap, it counts only what may go out, and only once.
func (s *shard) count(st *step, e *event, key string) Outcome {
	earliest, latest := e.env.Now+st.LeastWait, e.env.Now+st.MostWait
	if st.IsCap && st.plan.isSilent(e, earliest, latest) {
		if e.isTraced {
			s.trace(st, e, Stopped, "it is not counted, for "+s.whySilent(e, earliest))
		}
		return Stopped
	}
	isInPolicy := st.plan.channel != nil
	if isInPolicy && e.wasCountedBy(st) {
		return Passed
	}
	var outcome Outcome
	if st.Kind == trigger.Limit {
		outcome = s.limit(st, e, key)
	} else {
		outcome = s.cooldown(st, e, key)
	}
	switch {
	case outcome != Passed:
	case isInPolicy:
		e.counted = wire.AppendBytes(e.counted, st.slot)
	case st.shadowSlot != nil:
		e.marks |= countedInShadow
	}
	return outcome
}

// wasCountedBy is true only for a notification whose policy changed while it waited.
func (e *event) wasCountedBy(st *step) bool {
	for r := wire.NewReader(e.counted); r.More(); {
		if r.Text() == wire.View(st.slot) {
			return true
		}
	}
	return false
}

// countOf returns a key's entry, and where to store the next one. A cap in shadow
// starts from the real entry, and changes a copy.
func (s *shard) countOf(st *step, key string) (entry, stored []byte) {
	stored = s.keyFor(keyedMark, st.slot, key)
	entry = s.store.Get(stored)
	if st.shadowSlot == nil {
		return entry, stored
	}
	stored = s.keyFor(shadowMark, st.shadowSlot, key)
	if copied := s.store.Get(stored); copied != nil {
		return copied, stored
	}
	return entry, stored
}

// cooldown stores the time of the last event that passed.
func (s *shard) cooldown(st *step, e *event, key string) Outcome {
	entry, stored := s.countOf(st, key)
	if r := wire.NewReader(entry); r.More() {
		if since := r.Int(); !s.hasLapsed(st, since, e.env.Now) {
			if e.isTraced {
				s.trace(st, e, Stopped, fmt.Sprintf("%q passed at %s, so none passes before %s", key, s.timeText(since), s.timeText(since+st.Duration)))
			}
			return Stopped
		}
	}
	s.scratch = wire.AppendInt(s.scratch[:0], e.env.Now)
	if s.store.Put(stored, s.scratch); e.isTraced {
		s.trace(st, e, Passed, fmt.Sprintf("%q now cools down until %s", key, s.timeText(e.env.Now+st.Duration)))
	}
	return Passed
}

// limit stores the end of the period, then how many have passed in it.
func (s *shard) limit(st *step, e *event, key string) Outcome {
	startDay := st.startDay(e)
	if e.env.Err != nil {
		return Failed
	}
	entry, stored := s.countOf(st, key)
	end, count := Never, int64(0)
	if r := wire.NewReader(entry); r.More() {
		end, count = r.Int(), r.Int()
	}
	if e.env.Now >= end {
		if end, count = Forever, 0; st.Period != nil {
			_, end = st.Period.Bounds(e.env.Now, startDay)
		}
	}
	outcome := Stopped
	if count < st.Count {
		outcome, count = Passed, count+1
		s.scratch = wire.AppendInt(wire.AppendInt(s.scratch[:0], end), count)
		s.store.Put(stored, s.scratch)
	}
	if e.isTraced {
		detail := fmt.Sprintf("%q has used %d of %d", key, count, st.Count)
		if end != Forever {
			detail += " until " + s.timeText(end)
		}
		s.trace(st, e, outcome, detail)
	}
	return outcome
}
