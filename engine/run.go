package engine

import (
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/engine/trigger"
)

// run takes an event through a plan from a step on, until it stops, waits, must
// go to another shard or notifies. hasArrived says that it is at that step's level.
func (s *shard) run(p *plan, e *event, from int, hasArrived bool) {
	for i := from; i < len(p.steps); i++ {
		st := p.steps[i]
		if st.crosses && (!hasArrived || i != from) {
			p.noteHistory(e)
			s.forward(st, e)
			return
		}
		if !s.goesOn(st, e, s.apply(st, e)) {
			return
		}
	}
	switch {
	case p.channel != nil:
		s.leavePolicy(e, "")
	case p.isStateless && !hasArrived:
		p.noteHistory(e)
		l := s.immediate
		if e.isFuture {
			l = p.levels[0]
			s.traceFuture(p, e)
		}
		if e.address(l, s.shardOf(e.env.Key), p, len(p.steps), continuing, len(p.Vars)); e.env.Err != nil {
			s.rejectEvent(p, e, Evaluation, e.env.Err)
		}
	default:
		s.notify(p, e)
	}
}

// goesOn acts on the outcome of a step.
func (s *shard) goesOn(st *step, e *event, outcome Outcome) bool {
	switch {
	case e.env.Err != nil:
		s.failAt(st, e)
	case outcome == Passed:
		st.passed++
		return true
	case outcome == Stopped && st.plan.channel != nil:
		s.leavePolicy(e, WithheldPolicy)
	}
	return false
}

func (s *shard) failAt(st *step, e *event) {
	cause, err := Evaluation, fmt.Errorf("step %d (%s): %w", st.index+1, st.Kind, e.env.Err)
	if errors.Is(err, errService) {
		cause = ServiceError
	}
	if e.isTraced {
		s.trace(st, e, Failed, e.env.Err.Error())
	}
	s.rejectEvent(st.plan, e, cause, err)
	e.env.Err = nil
}

func (s *shard) apply(st *step, e *event) Outcome {
	switch st.Kind {
	case trigger.Filter:
		return s.filter(st, e)
	case trigger.Set:
		s.assign(st, e)
		return Passed
	case trigger.Lookup:
		return s.lookUp(st, e)
	}
	key, ok := st.keyOf(e)
	if !ok {
		return Failed
	}
	if st.isDropped && st.holdsEvents() {
		if e.isTraced {
			s.trace(st, e, Stopped, "a later version has dropped this step, with all that waits in it")
		}
		return Stopped
	}
	switch st.Kind {
	case trigger.Holdout:
		return s.holdOut(st, e, key)
	case trigger.Previous:
		return s.previous(st, e, key)
	case trigger.Limit, trigger.Cooldown:
		return s.count(st, e, key)
	case trigger.Delay:
		return s.delay(st, e, key)
	case trigger.FollowedBy, trigger.NotFollowedBy:
		return s.await(st, e, key)
	}
	return s.addToWindow(st, e, key)
}

// keyOf computes the step's `by`. A nil fails the event, except in a lookup.
func (st *step) keyOf(e *event) (key string, ok bool) {
	key, ok = keyOf(&st.key, st.By, &e.env)
	if ok || e.env.Err != nil || st.Kind == trigger.Lookup {
		return key, ok
	}
	for _, by := range st.By {
		if by.Eval(&e.env).IsNil() {
			e.env.Err = fmt.Errorf("`by` is nil: %s has no value", by)
			break
		}
	}
	return "", false
}

// forward addresses the event to the shard of a step's key.
func (s *shard) forward(st *step, e *event) {
	key, ok := st.keyOf(e)
	if !ok {
		// A lookup by nil is a miss in any shard, but must keep its place in time.
		key = e.env.Key
	}
	if e.env.Err == nil {
		e.address(st.level, s.shardOf(key), st.plan, st.index, continuing, st.Known)
	}
	if e.env.Err != nil {
		s.failAt(st, e)
	}
}

func (s *shard) filter(st *step, e *event) Outcome {
	outcome := Stopped
	if st.Condition.Test(&e.env) {
		outcome = Passed
	}
	if e.isTraced && e.env.Err == nil {
		s.trace(st, e, outcome, fmt.Sprintf("%s is %t: %s", st.Condition, outcome == Passed, st.Condition.Explain(&e.env)))
	}
	return outcome
}

func (s *shard) assign(st *step, e *event) {
	for _, set := range st.Sets {
		e.env.Vars[set.Slot] = set.Expr.Eval(&e.env)
	}
	s.traceSets(st, e)
}

// HeldOut reports whether a key is in a control group. share is in millionths.
func HeldOut(salt, key string, share uint64) bool {
	return xxh3.HashStringSeed(key, xxh3.HashString(salt))%1_000_000 < share
}

// holdOut lets the control group go on, so that later limits treat both groups alike.
func (s *shard) holdOut(st *step, e *event, key string) Outcome {
	isHeldOut := HeldOut(st.Salt, key, st.Share)
	if isHeldOut {
		e.marks |= heldOut
	}
	if e.isTraced {
		s.trace(st, e, Passed, fmt.Sprintf("%q is in the control group: %t", key, isHeldOut))
	}
	return Passed
}

// reviewHoldouts keeps the event of a window that closes in a control group only if
// all of the window's events are in it. Otherwise whoever came last would decide.
func (st *step) reviewHoldouts(e *event) {
	if !e.marks.has(heldOut) {
		return
	}
	e.marks &^= heldOut
	for _, holdout := range st.Holdouts {
		var buffer []byte
		key, ok := keyOf(&buffer, holdout.By, &e.env)
		if ok && HeldOut(holdout.Salt, key, holdout.Share) {
			e.marks |= heldOut
		}
	}
}
