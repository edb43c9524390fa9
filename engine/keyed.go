package engine

import (
	"fmt"
	"time"

	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// A previous, a limit and a cooldown keep one entry for each key, which starts with a time.

// previous stores the event's time, then each value behind its number.
func (s *shard) previous(st *step, e *event, key string) Outcome {
	entry := wire.AppendInt(s.scratch[:0], e.env.Now)
	for i, set := range st.Sets {
		entry = value.AppendBinary(wire.AppendCount(entry, st.numbers[i]), set.Expr.Eval(&e.env))
	}
	if s.scratch = entry; len(entry) > maxCarriedBytes {
		e.env.Err = errCarriesTooMuch
	}
	if e.env.Err != nil {
		return Failed
	}
	for _, set := range st.Sets {
		e.env.Vars[set.Slot] = value.Value{}
	}
	stored := s.keyFor(keyedMark, st.slot, key)
	// The values are views of these bytes, and the store's are about to change.
	st.loaded = append(st.loaded[:0], s.store.Get(stored)...)
	s.store.Put(stored, entry)
	r := wire.NewReader(st.loaded)
	if r.More() && !s.hasLapsed(st, r.Int(), e.env.Now) {
		for r.More() {
			number, v := r.Count(), value.ReadBinary(&r)
			for i, set := range st.Sets {
				if st.numbers[i] == number {
					e.env.Vars[set.Slot] = v
				}
			}
		}
		s.store.Check(&r)
	}
	s.traceSets(st, e)
	return Passed
}

func (s *shard) hasLapsed(st *step, since, now int64) bool {
	return st.Duration > 0 && now >= since+st.Duration || since <= *s.slotOf(st).lapsedUpTo
}

// startDay returns the day of the month on which the event's period starts.
func (st *step) startDay(e *event) int {
	if st.Starts == nil {
		return 1
	}
	day := st.Starts.Eval(&e.env)
	if day.Kind() != value.Int || day.Int() < 1 || day.Int() > 31 {
		if e.env.Err == nil {
			e.env.Err = fmt.Errorf("`starts` must be a day from 1 to 31, and %s is %s", st.Starts, day.Quoted(time.UTC))
		}
		return 1
	}
	return int(day.Int())
}
