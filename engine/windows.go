package engine

import (
	"fmt"

	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

const dayMillis = 24 * 60 * 60 * 1000

func (s *shard) addToWindow(st *step, e *event, key string) Outcome {
	for i, aggregate := range st.Aggregates {
		switch {
		case aggregate.Func != "count":
			st.values[i] = aggregate.Arg.Eval(&e.env)
		case aggregate.Arg == nil || aggregate.Arg.Test(&e.env):
			st.values[i] = value.OfBool(true)
		default:
			st.values[i] = value.Value{}
		}
	}
	w, now, startDay := st.window, e.env.Now, st.startDay(e)
	exists := w.Load(s.store, key)
	// A window that is armed has an event waiting, also if a later version emits each.
	var last []byte
	if st.EmitOnClose || w.Armed {
		last = s.parked(st, e, now)
	}
	if e.env.Err != nil {
		return Failed
	}
	if exists && !w.Armed && now >= st.endOfWindow() {
		w.Clear()
	}
	if st.Kind == trigger.Sliding {
		w.Expire(max(now-st.Duration, *s.slotOf(st).lapsedUpTo) + 1)
	}
	if e.env.Err = w.Admit(st.values, !st.EmitOnClose); e.env.Err != nil {
		// What has expired is gone from the store, whatever becomes of the event.
		if exists {
			w.Save()
		}
		return Failed
	}
	switch st.Kind {
	case trigger.Sliding, trigger.Session:
		w.End = max(w.End, now+st.Duration)
	case trigger.Tumbling:
		if w.End == Never {
			_, w.End = st.Period.Bounds(now, startDay)
		}
	case trigger.Hopping:
		if w.End == Never {
			_, start := st.Period.Bounds(st.hop(now, -st.Duration), 1)
			w.End = st.hop(start, st.Duration)
		}
	}
	w.Add(now, st.values)
	if w.Last = last; st.EmitOnClose && !w.Armed {
		s.armWindow(st, key)
	}
	if w.Save(); !st.EmitOnClose {
		s.summarize(st, e)
		return Passed
	}
	if e.isTraced {
		s.trace(st, e, Waits, fmt.Sprintf("it counts in the window of %q that ends at %s, whose last event goes on then", key, s.timeText(w.End)))
	}
	return Waits
}

// endOfWindow returns when the window that is loaded lapses. A sliding one may have
// been stored by a version with another length.
func (st *step) endOfWindow() int64 {
	if st.Kind == trigger.Sliding {
		return st.window.Newest() + st.Duration
	}
	return st.window.End
}

// hop moves a time by a hopping window's length. A window of whole days or weeks
// follows the calendar, in which a day may have 23 or 25 hours.
func (st *step) hop(time, length int64) int64 {
	every := st.Period.Length()
	if every < dayMillis || st.Period.IsMonth() || length%every != 0 {
		return time + length
	}
	from, _ := st.Period.Bounds(time, 1)
	to, _ := st.Period.Bounds(from+length+every/2, 1)
	return to
}

// armWindow sets the timer: a session ends as a timer, and a period in its last millisecond.
func (s *shard) armWindow(st *step, key string) {
	due := st.window.End
	if st.Kind != trigger.Session {
		due--
	}
	st.window.Armed = true
	s.arm(st, due, key, 0, nil)
}

func (s *shard) summarize(st *step, e *event) {
	if e.env.Err = st.window.Results(st.values); e.env.Err != nil {
		return
	}
	for i, aggregate := range st.Aggregates {
		e.env.Vars[aggregate.Slot] = st.values[i]
	}
	s.assign(st, e)
}

func (s *shard) closeWindow(st *step, e *event, key string) {
	w := st.window
	w.Load(s.store, key)
	// Moving a session's timer only when it fires saves a write for each event.
	if st.Kind == trigger.Session && w.End > e.env.Now {
		s.armWindow(st, key)
		return
	}
	start := Never
	if st.Kind == trigger.Hopping {
		// An end far in the past would close once for each hop since.
		if w.End != e.env.Now+1 {
			s.fail(wire.ErrCorrupt)
			return
		}
		start = st.hop(w.End, -st.Duration)
		w.Expire(start)
	}
	if w.Newest() >= start && s.resume(st, e, w.Last) {
		st.reviewHoldouts(e)
		s.summarize(st, e)
		s.runAfter(st, e)
	}
	if st.Kind == trigger.Hopping {
		if _, next := st.Period.Bounds(start, 1); w.Newest() >= next {
			w.End = st.hop(next, st.Duration)
			s.armWindow(st, key)
			w.Save()
			return
		}
	}
	w.Clear()
}
