package engine

import (
	"github.com/weirlab/weir/engine/agenda"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/wire"
)

// slotState is what one shard knows of a step's state as a whole.
type slotState struct {
	// duration is that of the last version seen. Entries from lapsedUpTo or earlier
	// ran out under a shorter one, and stay so whether or not they have been swept.
	duration, lapsedUpTo *int64
	// cancelled counts the timers that will do nothing, and delayed numbers the events of a delay.
	cancelled, delayed *int64
	// timers is nil if the step has none. A timer's order is its key and a number.
	timers *agenda.Agenda
	// mayStartCancelled is set if the first timer could be a cancelled one.
	mayStartCancelled bool
}

func (s *shard) slotOf(st *step) *slotState {
	if st.slotIndex < len(s.slotStates) && s.slotStates[st.slotIndex] != nil {
		return s.slotStates[st.slotIndex]
	}
	s.slotStates = append(s.slotStates, make([]*slotState, max(st.slotIndex+1-len(s.slotStates), 0))...)
	c := s.cell(slotCellMark, wire.View(st.slot), append([]int64{0, Never, 0, 0}, make([]int64, agenda.Cells)...)...)
	slot := &slotState{duration: &c[0], lapsedUpTo: &c[1], cancelled: &c[2], delayed: &c[3]}
	if st.hasTimers() {
		slot.timers = s.openAgenda(append([]byte{timerMark}, st.slot...), c[4:])
	}
	s.slotStates[st.slotIndex] = slot
	return slot
}

func (slot *slotState) changeDuration(duration, progress int64) {
	if old := *slot.duration; old != duration && old > 0 && progress != Never {
		*slot.lapsedUpTo = max(*slot.lapsedUpTo, progress-old)
	}
	*slot.duration = duration
}

// appendOrder appends the place of one of the step's timers in its millisecond.
func (st *step) appendOrder(dst []byte, timer *agenda.Run) []byte {
	class, rank := timerClass, -st.index
	if st.Kind == trigger.Tumbling || st.Kind == trigger.Hopping {
		class, rank = closeClass, st.index
	}
	return append(wire.AppendRank(append(dst, class), int64(rank)), timer.Order...)
}

// arm sets a timer. A key's timers at one time fire in the order of their numbers.
func (s *shard) arm(st *step, due int64, key string, number int64, payload []byte) {
	s.key = wire.AppendRank(wire.AppendSortable(s.key[:0], key), number)
	s.timer = append(agenda.AppendHead(s.timer[:0], due, s.key), payload...)
	s.slotOf(st).timers.Add(due, s.timer)
	s.pendingBytes += len(s.timer)
	// An event of an older version may have come by another level.
	t := s.stationAt(s.inForceAt(st).level)
	t.timerDue = min(t.timerDue, due)
}

// readTimer reads the order of a timer.
func readTimer(order []byte) (key string, number int64) {
	r := wire.NewReader(order)
	return r.Sortable(), r.Rank()
}

// inForceAt returns the step that has taken over a step's state, or nil if that was dropped.
func (w *Worker) inForceAt(st *step) *step {
	if st.plan.version == nil || w.lives[st.plan.version.Life] == st.plan {
		return st
	}
	return w.slots[string(st.slot)]
}

// takeTimer removes a step's first timer, and gives an event its time and order.
func (s *shard) takeTimer(st *step, timer *agenda.Run, e *event) (key string, number int64, payload []byte) {
	e.orderBytes = st.appendOrder(e.orderBytes[:0], timer)
	e.order, e.env.Now, payload = e.orderBytes, timer.Time, timer.Body
	key, number = readTimer(timer.Order)
	s.slotOf(st).timers.Pop()
	return key, number, payload
}

// fire runs a step's first timer.
func (s *shard) fire(st *step, timer *agenda.Run) {
	e := &s.resumed
	key, number, payload := s.takeTimer(st, timer, e)
	switch {
	case st.Kind == trigger.Delay:
		s.endDelay(st, e, key, number, payload)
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
