package engine

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/wire"
)

// A policy comes from weir.yaml, so its earlier versions are unknown. A notice
// that waits at a place which the present one lacks starts the policy again, and
// passes the caps that have counted it.

// shapeOf hashes what gives a meaning to a notice's place in a policy. It is never 0.
func shapeOf(policy *plan) int {
	var shape []byte
	if hours := policy.channel.Hours; hours != nil {
		shape = append(shape, hours.String()...)
	}
	for _, st := range policy.steps {
		shape = fmt.Appendf(shape, ";%s %s", st.Kind, control.Grouping(st.Step))
	}
	for _, l := range policy.levels {
		shape = fmt.Appendf(shape, ";%s", l.name)
	}
	return int(xxh3.Hash(shape)>>44) | 1
}

func (s *shard) returnToPolicy(policy *plan, e *event) {
	e.env.Now = min(e.env.Now, s.clock)
	s.handToPolicy(policy, e, slices.Clone(e.order))
}

// findLostDelays lists the delays that policies have had in this shard and no
// longer have, and remembers the present ones.
func (s *shard) findLostDelays() {
	var present [][]byte
	for _, channel := range s.project.Channels {
		for _, st := range s.policies[channel.Name].steps {
			if st.Kind == trigger.Delay {
				present = append(present, st.slot)
			}
		}
	}
	key := []byte{delaysMark}
	stored := slices.Clone(s.store.Get(key))
	r := wire.NewReader(stored)
	for r.More() {
		slot := r.Bytes()
		if at := slices.IndexFunc(present, func(other []byte) bool { return bytes.Equal(other, slot) }); at >= 0 {
			present = slices.Delete(present, at, at+1)
			continue
		}
		st := &step{Step: &trigger.Step{Kind: trigger.Delay}, slot: slot, slotIndex: s.indexOfSlot(slot)}
		s.lostDelays = append(s.lostDelays, st)
	}
	s.store.Check(&r)
	for _, slot := range present {
		stored = wire.AppendBytes(stored, slot)
		s.store.Put(key, stored)
	}
}

// emptyLostDelays returns up to budget notices to their policies.
func (s *shard) emptyLostDelays(budget int) (done int) {
	for len(s.lostDelays) > 0 && done < budget && s.err == nil {
		st, e := s.lostDelays[0], &s.resumed
		timer := s.slotOf(st).timers.First(Forever)
		if timer == nil {
			s.lostDelays = s.lostDelays[1:]
			continue
		}
		key, _, payload := s.takeTimer(st, timer, e)
		s.countDelayed(st, key, -1)
		r := wire.NewReader(payload)
		if s.readEvent(e, &r, r.Int(), nil) != nil || e.in != nil {
			s.fail(wire.ErrCorrupt)
			break
		}
		e.readProgress(&r, nil)
		s.returnToPolicy(s.policyOf(e), e)
		done++
	}
	return done
}
