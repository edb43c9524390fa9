package engine

import (
	"encoding/binary"
	"fmt"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/wire"
)

// slotState is what one shard knows of a step's state as a whole.
type slotState struct {
	// duration is that of the last version seen. Entries from lapsedUpTo or earlier
	// ran out under a shorter one, and stay so whether or not they have been swept.
	duration, lapsedUpTo *int64
	// timers counts the armed timers, and delayed numbers the events of a delay.
	timers, delayed *int64

	prefix []byte
	queue  *state.Queue
	// first is the key of the first timer, as of loadedFor.
	first     string
	due       int64
	order     []byte
	loadedFor *step
}

func (s *shard) slotOf(st *step) *slotState {
	if st.slotIndex < len(s.slotStates) && s.slotStates[st.slotIndex] != nil {
		return s.slotStates[st.slotIndex]
	}
	s.slotStates = append(s.slotStates, make([]*slotState, max(st.slotIndex+1-len(s.slotStates), 0))...)
	c := s.cell(slotCellMark, wire.View(st.slot), 0, Never, 0, 0)
	slot := &slotState{duration: &c[0], lapsedUpTo: &c[1], timers: &c[2], delayed: &c[3]}
	slot.prefix = append([]byte{state.QueueMark, timerMark}, st.slot...)
	slot.queue = s.store.Queue(slot.prefix)
	s.slotStates[st.slotIndex] = slot
	return slot
}

func (slot *slotState) changeDuration(duration, progress int64) {
	if old := *slot.duration; old != duration && old > 0 && progress != Never {
		*slot.lapsedUpTo = max(*slot.lapsedUpTo, progress-old)
	}
	*slot.duration = duration
}

// loadTimer finds the step's first timer and its place in the order.
func (s *shard) loadTimer(slot *slotState, st *step) {
	if slot.loadedFor == st {
		return
	}
	slot.loadedFor, slot.due = st, Forever
	if *slot.timers == 0 {
		return
	}
	if slot.first = slot.queue.First(); slot.first == "" {
		return
	}
	rest := slot.first[len(slot.prefix):]
	if len(rest) < 8 {
		s.fail(wire.ErrCorrupt)
		return
	}
	slot.due = wire.Ordered([]byte(rest[:8]))
	if st.Kind == trigger.Tumbling || st.Kind == trigger.Hopping {
		slot.order = wire.AppendRank(append(slot.order[:0], closeClass), int64(st.index))
	} else {
		slot.order = wire.AppendRank(append(slot.order[:0], timerClass), -int64(st.index))
	}
	slot.order = append(slot.order, rest[8:]...)
}

func (s *shard) timerKey(slot *slotState, due int64, key string, number int64) []byte {
	s.key = wire.AppendRank(wire.AppendSortable(wire.AppendOrdered(append(s.key[:0], slot.prefix...), due), key), number)
	return s.key
}

// arm sets a timer. A key's timers at one time fire in the order of their numbers.
func (s *shard) arm(st *step, due int64, key string, number int64, payload []byte) {
	slot := s.slotOf(st)
	s.store.Insert(s.timerKey(slot, due, key, number), payload)
	if *slot.timers++; due <= slot.due {
		slot.loadedFor = nil
	}
	// An event of an older version may have come by another level.
	t := s.stationAt(s.inForceAt(st).level)
	t.timerDue = min(t.timerDue, due)
}

func (s *shard) disarm(st *step, due int64, key string, number int64) {
	slot := s.slotOf(st)
	s.store.Delete(s.timerKey(slot, due, key, number))
	if *slot.timers--; due <= slot.due {
		slot.loadedFor = nil
	}
}

// inForceAt returns the step that has taken over a step's state.
func (w *Worker) inForceAt(st *step) *step {
	if st.plan.version == nil || w.lives[st.plan.version.Life] == st.plan {
		return st
	}
	return w.slots[string(st.slot)]
}

// takeTimer disarms a step's first timer, and gives an event its time and order.
func (s *shard) takeTimer(st *step, e *event) (key string, number int64, payload []byte) {
	slot := s.slotOf(st)
	s.fired = append(s.fired[:0], slot.first...)
	r := wire.NewReader(s.fired[len(slot.prefix):])
	due, key, number := r.Ordered(), r.Sortable(), r.Rank()
	e.orderBytes = append(e.orderBytes[:0], slot.order...)
	e.order, e.env.Now = e.orderBytes, due
	payload = s.store.Get(s.fired)
	s.disarm(st, due, key, number)
	return key, number, payload
}

// fire runs a step's first timer.
func (s *shard) fire(st *step) {
	e := &s.resumed
	key, number, payload := s.takeTimer(st, e)
	switch {
	case st.Kind == trigger.Delay:
		if number&isCounted != 0 {
			s.countDelayed(st, key, -1)
		}
		if s.resume(st, e, payload) {
			if e.isTraced {
				s.trace(st, e, Passed, "the delay is over")
			}
			s.runAfter(st, e)
		}
	case st.isPattern():
		s.timeOut(st, e, key, number)
	default:
		s.closeWindow(st, e, key)
	}
}

// parked returns an event as it waits in a step, behind a deadline.
func (s *shard) parked(st *step, e *event, deadline int64) []byte {
	b := e.appendTo(wire.AppendInt(s.scratch[:0], deadline), deadline, nil)
	start := len(b)
	if s.scratch = e.appendProgress(b, st.plan, st.Known); len(s.scratch)-start > maxCarriedBytes {
		e.env.Err = errCarriesTooMuch
	}
	return s.scratch
}

// resume reads a parked event into the step's plan, which is the version in force.
func (s *shard) resume(st *step, e *event, parked []byte) bool {
	r := wire.NewReader(parked)
	err := s.readEvent(e, &r, r.Int(), nil)
	if err == nil && (e.in == nil) != (st.plan.channel != nil) {
		r.Fail()
		err = wire.ErrCorrupt
	}
	e.readProgress(&r, st.plan)
	if s.store.Check(&r); err != nil {
		s.rejectEvent(st.plan, e, Malformed, err)
	}
	return err == nil
}

// runAfter takes a resumed event on from the step that it waited in.
func (s *shard) runAfter(st *step, e *event) {
	if s.goesOn(st, e, Passed) {
		s.run(st.plan, e, st.index+1, false)
		s.dispatch(e)
	}
}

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
	if *slot.timers >= uncountedDelayed {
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
