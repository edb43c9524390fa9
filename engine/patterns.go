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
}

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
	w := waiters{readSpan(&r), r.Count()}
	if r.Err() != nil || w.head > w.tail || uint64(w.tail-w.head) > maxWaiterSpan {
		s.fail(wire.ErrCorrupt)
		return waiters{}
	}
	return w
}

func (s *shard) saveWaiters(st *step, key string, waiters waiters) {
	for waiters.head < waiters.tail && s.waiter(st, key, waiters.head) == nil {
		waiters.head++
	}
	if stored := s.keyFor(keyedMark, st.slot, key); waiters.head == waiters.tail {
		s.store.Delete(stored)
	} else {
		s.scratch = wire.AppendCount(waiters.appendTo(s.scratch[:0]), waiters.count)
		s.store.Put(stored, s.scratch)
	}
}

func (s *shard) waiter(st *step, key string, number int64) []byte {
	return s.store.Get(s.partKey(parkedMark, st.slot, key, number))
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
	s.store.Insert(s.partKey(parkedMark, st.slot, key, waiters.tail), parked)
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
	if !ok || st.Input != sentTo.Input {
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
		parked := s.waiter(st, key, number)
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
		r := wire.NewReader(parked)
		s.disarm(st, r.Int(), key, number)
		waiters.count--
		if s.store.Delete(s.partKey(parkedMark, st.slot, key, number)); isReadable {
			e.orderBytes = wire.AppendRank(append(e.orderBytes[:0], next.order...), number)
			e.order = e.orderBytes
			s.endWait(st, e, true)
		}
	}
	s.saveWaiters(st, key, waiters)
	// The released events have used the row that this one's further targets need.
	s.fail(s.decode(next.in, next.prefix, next.body))
}

func (s *shard) timeOut(st *step, e *event, key string, number int64) {
	parked := s.waiter(st, key, number)
	s.store.Delete(s.partKey(parkedMark, st.slot, key, number))
	waiters := s.waiters(st, key)
	waiters.count--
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
