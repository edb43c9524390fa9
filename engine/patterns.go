package engine

import (
	"fmt"

	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// A span numbers the entries that a key has in a step or a table, oldest first.
type span struct{ head, tail int64 }

func (p span) appendTo(dst []byte) []byte { return wire.AppendInt(wire.AppendInt(dst, p.head), p.tail) }

func readSpan(r *wire.Reader) span { return span{r.Int(), r.Int()} }

// An awaited event goes through all that wait under its key, and tests `where` on each.
const (
	maxWaiters, maxTestedWaiters = 100_000, 10_000
	// maxWaiterSpan also counts those that have left since the oldest came.
	maxWaiterSpan = 1_000_000
)

// waiters numbers the events of one key that wait in a pattern. Some between may be gone.
type waiters struct {
	span
	count int
	// first is the event with number 0, if it is small. Most keys then have one entry.
	first []byte
}

const maxFirstBytes = 512

func (w waiters) admit(st *step) error {
	most := maxWaiters
	if st.Condition != nil {
		most = maxTestedWaiters
	}
	if w.count < most && w.tail-w.head < maxWaiterSpan {
		return nil
	}
	return fmt.Errorf("this key has reached the limit of %d events that wait, or of %d since the oldest of them; shorten `within`, or choose a finer `by` and `match`", most, maxWaiterSpan)
}

func (s *shard) waiters(st *step, key string) waiters {
	r := wire.NewReader(s.store.Get(s.keyFor(keyedMark, st.slot, key)))
	if !r.More() {
		return waiters{}
	}
	// The store's bytes are about to change.
	w := waiters{span: readSpan(&r), count: r.Count()}
	st.loaded = append(st.loaded[:0], r.Rest()...)
	w.first = st.loaded
	if r.Err() != nil || w.head > w.tail || uint64(w.tail-w.head) > maxWaiterSpan {
		s.fail(wire.ErrCorrupt)
		return waiters{}
	}
	return w
}

func (s *shard) saveWaiters(st *step, key string, waiters waiters) {
	if waiters.count <= 0 {
		s.store.Delete(s.keyFor(keyedMark, st.slot, key))
		return
	}
	for waiters.tail-waiters.head > int64(waiters.count) && s.waiter(st, key, waiters, waiters.head) == nil {
		waiters.head++
	}
	s.timer = append(wire.AppendCount(waiters.appendTo(s.timer[:0]), waiters.count), waiters.first...)
	s.store.Put(s.keyFor(keyedMark, st.slot, key), s.timer)
}

// waiter returns nil for one that is gone.
func (s *shard) waiter(st *step, key string, waiters waiters, number int64) []byte {
	switch {
	case number < waiters.head || number >= waiters.tail:
		return nil
	case number == 0 && len(waiters.first) > 0:
		return waiters.first
	}
	return s.store.Get(s.partKey(parkedMark, st.slot, key, number))
}

func (s *shard) removeWaiter(st *step, key string, waiters *waiters, number int64) {
	if number == 0 && len(waiters.first) > 0 {
		waiters.first = nil
	} else {
		s.store.Delete(s.partKey(parkedMark, st.slot, key, number))
	}
	if waiters.count--; number == waiters.head {
		waiters.head++
	}
	s.slotOf(st).mayStartCancelled = true
}

func (s *shard) await(st *step, e *event, key string) Outcome {
	deadline := e.env.Now + st.Duration
	parked := s.parked(st, e, deadline)
	if e.env.Err != nil {
		return Failed
	}
	waiters := s.waiters(st, key)
	if e.env.Err = waiters.admit(st); e.env.Err != nil {
		return Failed
	}
	if waiters.tail == 0 && len(parked) <= maxFirstBytes {
		waiters.first = parked
	} else {
		s.store.Insert(s.partKey(parkedMark, st.slot, key, waiters.tail), parked)
	}
	s.arm(st, deadline, key, waiters.tail, nil)
	waiters.tail++
	waiters.count++
	if s.saveWaiters(st, key, waiters); e.isTraced {
		s.trace(st, e, Waits, fmt.Sprintf("for an event of %q that matches %q, until %s", st.Input.Name, key, s.timeText(deadline)))
	}
	return Waits
}

// matchOf returns the key under which an event is awaited. With a nil, it matches nothing.
func (s *shard) matchOf(st *step, e *event) (key string, ok bool) {
	if len(st.Match) > 0 {
		e.enter(st.plan)
		if e.env.Err = s.decodeAll(e.in, e.prefix, e.body, st.row); e.env.Err == nil {
			e.env.Vars[st.As] = st.record
		}
	}
	if key, ok = keyOf(&st.key, st.Match, &e.env); e.env.Err != nil {
		s.failAt(st, e)
	}
	return key, ok
}

func (s *shard) forwardAwaited(st *step, e *event) {
	e.enter(st.plan)
	if key, ok := s.matchOf(st, e); ok {
		e.address(st.level, s.shardOf(key), st.plan, st.index, awaited, 0)
	}
}

// release ends the wait of each event that an awaited one answers, oldest first.
func (s *shard) release(sentTo *step, next *event) {
	key, ok := s.matchOf(sentTo, next)
	st := s.inForceAt(sentTo)
	if !ok || st == nil || st.Input != sentTo.Input {
		return
	}
	waiters := s.waiters(st, key)
	if waiters.head == waiters.tail {
		return
	}
	if err := s.decodeAll(next.in, next.prefix, next.body, st.row); err != nil {
		s.rejectEvent(st.plan, next, Malformed, err)
		return
	}
	e, hasFailed := &s.resumed, false
	for number := waiters.head; number < waiters.tail; number++ {
		parked := s.waiter(st, key, waiters, number)
		if parked == nil {
			continue
		}
		e.env.Now = next.env.Now
		isReadable := s.resume(st, e, parked)
		e.env.Vars[st.As] = st.record
		if isReadable && st.Condition != nil && !st.Condition.Test(&e.env) {
			// The awaited event fails, once, and the other goes on waiting.
			if e.env.Err != nil && !hasFailed {
				next.env.Err, hasFailed = e.env.Err, true
				s.failAt(st, next)
			} else if e.isTraced && e.env.Err == nil {
				s.trace(st, e, Waits, fmt.Sprintf("on, for at %s %s is false: %s", s.timeText(e.env.Now), st.Condition, st.Condition.Explain(&e.env)))
			}
			continue
		}
		*s.slotOf(st).cancelled++
		if s.removeWaiter(st, key, &waiters, number); isReadable {
			e.orderBytes = wire.AppendRank(append(e.orderBytes[:0], next.order...), number)
			e.order = e.orderBytes
			s.endWait(st, e, true)
		}
	}
	s.saveWaiters(st, key, waiters)
	// The released events have used the row that this one's further targets need.
	s.fail(s.decode(next.in, next.prefix, next.body))
}

// timedBy returns the event that a timer is for, or nil if it has been released.
// Its number may have gone to another since.
func (s *shard) timedBy(st *step, key string, waiters waiters, number, due int64) []byte {
	parked := s.waiter(st, key, waiters, number)
	if r := wire.NewReader(parked); r.Int() != due {
		return nil
	}
	return parked
}

// dropCancelledTimers keeps the time of a step's first timer true, for the Status.
func (s *shard) dropCancelledTimers() {
	const most = 256
	for _, l := range s.ordered {
		for _, st := range l.timed {
			slot := s.slotOf(st)
			for n := 0; n < most && slot.mayStartCancelled && *slot.cancelled > 0; n++ {
				timer := slot.timers.First(Forever)
				if timer == nil {
					break
				}
				key, number := readTimer(timer.Order)
				if slot.mayStartCancelled = s.timedBy(st, key, s.waiters(st, key), number, timer.Time) == nil; slot.mayStartCancelled {
					slot.timers.Pop()
					*slot.cancelled--
				}
			}
		}
	}
}

func (s *shard) timeOut(st *step, e *event, key string, number int64) {
	waiters := s.waiters(st, key)
	parked := s.timedBy(st, key, waiters, number, e.env.Now)
	if parked == nil {
		slot := s.slotOf(st)
		*slot.cancelled, slot.mayStartCancelled = *slot.cancelled-1, true
		return
	}
	s.removeWaiter(st, key, &waiters, number)
	s.saveWaiters(st, key, waiters)
	if s.resume(st, e, parked) {
		e.env.Vars[st.As] = value.Value{}
		s.endWait(st, e, false)
	}
}

func (s *shard) endWait(st *step, e *event, wasFollowed bool) {
	outcome := Stopped
	if wasFollowed == (st.Kind == trigger.FollowedBy) {
		outcome = Passed
	}
	if e.isTraced && wasFollowed {
		s.trace(st, e, outcome, fmt.Sprintf("an event of %q followed at %s", st.Input.Name, s.timeText(e.env.Now)))
	} else if e.isTraced {
		s.trace(st, e, outcome, fmt.Sprintf("no event of %q followed before %s", st.Input.Name, s.timeText(e.env.Now)))
	}
	if outcome == Passed {
		s.runAfter(st, e)
	}
}
