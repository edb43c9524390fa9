package engine

import (
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/wire"
)

// The traces of a policy follow those of any trigger.
const (
	hoursTraceIndex      = 1 << 20
	concludingTraceIndex = 2 << 20
)

// policyOf returns the policy of a notice's channel. One that has left weir.yaml has no steps.
func (w *Worker) policyOf(e *event) *plan {
	if policy := w.policies[e.notice.channel]; policy != nil {
		return policy
	}
	return &plan{Program: &trigger.Program{}, channel: &project.Channel{}, isStateless: true}
}

// handToPolicy moves a notice to the channel's next opening. It waits for the
// channel's other triggers only if it must: for that time, or for its turn.
func (s *shard) handToPolicy(policy *plan, e *event, causeOrder []byte) {
	n, made := &e.notice, e.env.Now
	if !policy.isStateless {
		e.env.Now = max(made, *s.gateOf(policy.levels[0]).floor)
	}
	judged := e.env.Now
	if e.isTraced && judged != made {
		s.traceAt(n.trigger, "policy", hoursTraceIndex-1, e, Passed, "the channel has gone on without it, and takes it at "+s.timeText(judged))
	}
	if hours := policy.channel.Hours; hours != nil {
		e.env.Now = min(hours.Opening(judged), n.expires)
		if e.isTraced && e.env.Now != judged {
			s.traceAt(n.trigger, "hours", hoursTraceIndex, e, Waits, "until "+s.timeText(e.env.Now)+", for the channel is open "+hours.String())
		}
	}
	s.noticeBytes = n.appendTo(s.noticeBytes[:0])
	e.body = s.noticeBytes
	s.fail(e.readNotice())
	e.enter(policy)
	if policy.isStateless && e.env.Now == made {
		s.enterPolicy(policy, e)
		return
	}
	order := append(e.orderBytes[:0], startClass)
	if judged != made {
		// Those that the channel has passed all get one time, and keep their order in it.
		// No trigger's id starts with the zero byte.
		order = wire.AppendOrdered(append(order, 0), made)
	}
	order = wire.AppendOrdered(wire.AppendSortable(order, n.trigger), made)
	e.orderBytes = append(order, causeOrder...)
	e.order = e.orderBytes
	e.address(policy.levels[0], s.shardOf(n.to), policy, 0, entering, 0)
	s.dispatch(e)
}

// enterPolicy keeps a notice that has expired from using up a limit.
func (s *shard) enterPolicy(policy *plan, e *event) {
	if max(s.clock, e.env.Now) >= e.notice.expires {
		s.leavePolicy(e, WithheldExpired)
		return
	}
	s.run(policy, e, 0, false)
}

func (s *shard) leavePolicy(e *event, reason string) {
	if e.marks.has(heldOut) {
		reason = WithheldHoldout
	}
	s.conclude(e, reason, concludingTraceIndex)
}
