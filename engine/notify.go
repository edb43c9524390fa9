package engine

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// MaxNotificationBytes keeps a notification within a broker's default record size.
const MaxNotificationBytes = 900 << 10

// notify makes the notification of an event that has passed every step.
func (s *shard) notify(p *plan, e *event) {
	now := e.env.Now
	if p.isSilent(e, now, now) {
		if e.isTraced {
			s.traceAt(p.ID, "notify", 2*len(p.steps)+1, e, Stopped, s.whySilent(e, now))
		}
		return
	}
	n := &s.notified.notice
	if s.compose(p, e, n); e.env.Err != nil {
		if e.isTraced {
			s.traceAt(p.ID, "notify", 2*len(p.steps)+1, e, Failed, e.env.Err.Error())
		}
		s.rejectEvent(p, e, Evaluation, fmt.Errorf("notify: %w", e.env.Err))
		return
	}
	n.setID(s.identify(p, e, n))

	next := &s.notified
	next.origin, next.time, next.env.Now, next.isTraced = e.located(), e.time, now, e.isTraced
	next.born, next.counted = e.born, next.counted[:0]
	if p.version.IsTest {
		next.born |= fromTest
	}
	reason := ""
	switch {
	case p.Shadow || e.marks.has(countedInShadow):
		reason = WithheldShadow
	case e.marks.has(heldOut):
		reason = WithheldHoldout
	case len(p.policy.levels)+len(p.policy.steps) > 0:
		if e.isTraced {
			s.traceAt(p.ID, "notify", 2*len(p.steps)+1, next, Passed, fmt.Sprintf("to %q, by the policy of channel %q", n.to, n.channel))
		}
		s.handToPolicy(p.policy, next, e.order)
		return
	}
	s.conclude(next, reason, 2*len(p.steps)+1)
}

func (s *shard) compose(p *plan, e *event, n *notice) {
	notify := p.Notify
	n.trigger, n.version, n.channel, n.to, n.expires = p.ID, p.version.Version, notify.Channel.Name, e.env.Key, Forever
	if notify.To != nil {
		to := notify.To.Eval(&e.env)
		if n.to = keyText(&s.notified.keyBytes, to); to.IsNil() && e.env.Err == nil {
			e.env.Err = fmt.Errorf("`to` is nil: %s has no value", notify.To)
		}
	}
	if notify.Expires > 0 {
		n.expires = e.env.Now + notify.Expires
	}
	b := s.composed[:0]
	if notify.Text != nil {
		b = notify.Text.Append(b, &e.env)
	}
	textEnd := len(b)
	b = append(b, '{')
	for i, field := range notify.Fields {
		if i > 0 {
			b = append(b, ',')
		}
		b = value.AppendJSON(append(value.AppendJSONString(b, field.Name), ':'), field.Expr.Eval(&e.env))
	}
	s.composed = append(b, '}')
	n.text, n.fields = wire.View(s.composed[:textEnd]), s.composed[textEnd:]
	switch {
	case e.env.Err != nil:
	case len(n.to) > MaxKeyBytes:
		e.env.Err = errKeyTooLong
	// Escaping makes a text at most six times longer.
	case len(s.composed) > MaxNotificationBytes/8 && len(n.appendJSON(nil, e.env.Now, WithheldHoldout, fromTest)) > MaxNotificationBytes:
		e.env.Err = fmt.Errorf("the notification is larger than the limit of %d bytes", MaxNotificationBytes)
	}
}

// identify hashes what the event is, and nothing of how it travelled, so the id
// is the same on every replay. Identical events differ by how many came before.
func (s *shard) identify(p *plan, e *event, n *notice) [16]byte {
	b := wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(s.scratch[:0], p.ID), e.in.StoredName), n.to)
	b = append(wire.AppendInt(wire.AppendInt(b, e.time), e.env.Now), e.body...)
	hash := xxh3.Hash128(b).Bytes()

	s.key = append(wire.AppendInt(wire.AppendInt(append(s.key[:0], notifiedMark), p.version.Life), e.env.Now), hash[:8]...)
	twins := int64(0)
	if r := wire.NewReader(s.store.Get(s.key)); r.More() {
		twins = r.Int()
		hash = xxh3.Hash128(wire.AppendInt(b, twins)).Bytes()
	}
	s.scratch = wire.AppendInt(b[:0], twins+1)
	s.store.Insert(s.key, s.scratch)
	s.latestNotified = max(s.latestNotified, e.env.Now)
	// With state, time passes in order, so the count is needless once it has moved on.
	if t := s.stationAt(p.lastLevel()); !p.isStateless && twins == 0 {
		t.notified, t.notifiedAt = wire.AppendBytes(t.notified, s.key), e.env.Now
	}
	return hash
}

func (t *station) forgetNotified() {
	for r := wire.NewReader(t.notified); r.More(); {
		t.shard.store.Delete(r.Bytes())
	}
	t.notified = t.notified[:0]
}

// conclude sends a notice, or withholds it if there is a reason.
func (s *shard) conclude(e *event, reason string, traceIndex int) {
	n := &e.notice
	if reason == "" && max(s.clock, e.env.Now) >= n.expires {
		reason = WithheldExpired
	}
	funnel, topic := s.funnelOf(n.trigger), NotificationsTopic
	if reason == "" {
		funnel.Sent++
		funnel.Latency.Observe(s.clock - e.env.Now)
	} else {
		topic = WithheldTopic
		increment(&funnel.Withheld, reason)
	}
	s.scratch = n.appendJSON(append(s.scratch[:0], n.to...), e.env.Now, reason, e.born)
	record := s.outputs.keep(s.scratch)
	s.emit(Output{Topic: topic, Key: record[:len(n.to):len(n.to)], Value: record[len(n.to):]})
	if e.isTraced && reason == "" {
		s.traceAt(n.trigger, "notify", traceIndex, e, Passed, fmt.Sprintf("sent to %q on channel %q", n.to, n.channel))
	} else if e.isTraced {
		s.traceAt(n.trigger, "notify", traceIndex, e, Stopped, fmt.Sprintf("withheld from %q: %s", n.to, reason))
	}
}
