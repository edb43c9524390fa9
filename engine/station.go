package engine

import (
	"bytes"

	"github.com/weirlab/weir/engine/agenda"
	"github.com/weirlab/weir/engine/wire"
)

// A station is a level in one shard. It runs items and timers in their total
// order, and can stop between any two.
type station struct {
	shard *shard
	level *level
	// inbox holds the items that wait. Once it has held any, the store remembers the level.
	inbox        *agenda.Agenda
	isRemembered bool
	// progress is the time below which everything has run.
	progress *int64
	// timerDue is no later than the first timer of the level's steps.
	timerDue int64
	inquiry
	// stamp is as of when it has done all that it can, and stamped its progress then.
	stamp, stamped int64
	// gate is set at a policy's entrance.
	gate *gate

	// notified holds the keys that tell identical notifications apart at one time.
	notified   []byte
	notifiedAt int64
}

func (s *shard) stationAt(l *level) *station {
	if l.index < len(s.stations) && s.stations[l.index] != nil {
		return s.stations[l.index]
	}
	s.stations = append(s.stations, make([]*station, max(l.index+1-len(s.stations), 0))...)
	c := s.cell(cellMark, "level "+l.name, append([]int64{Never}, make([]int64, agenda.Cells)...)...)
	t := &station{shard: s, level: l, progress: &c[0], timerDue: Never, stamp: Never, stamped: Never}
	t.inbox = s.openAgenda(wire.AppendBytes([]byte{runMark}, l.name), c[1:])
	t.isRemembered = t.inbox.IsUsed()
	s.stations[l.index] = t
	return t
}

func (t *station) watermark() int64 {
	s, l := t.shard, t.level
	least := Forever
	if !l.isLive {
		return least
	}
	least = t.inputWatermark()
	if len(l.upstream) > 0 {
		for _, promise := range s.promisesAbout(l.name) {
			least = min(least, promise)
		}
	} else if l.channel != nil {
		// The channel's triggers are gone, and what they sent still waits for its time.
		least = min(least, s.clock)
	}
	return least
}

func (t *station) inputWatermark() int64 {
	least := Forever
	for _, in := range t.level.inputs {
		least = min(least, t.shard.sourceWatermark(t.shard.inputs[in.Index]))
	}
	return least
}

func (t *station) advance(budget int) (done int) {
	s, watermark := t.shard, t.watermark()
	below := watermark
	if s.due.reaches(t.level, watermark) {
		below++
	}
	for ; s.err == nil; done++ {
		next := t.inbox.First(below)
		var timed *step
		if t.timerDue < below && (next == nil || t.timerDue <= next.Time) {
			next, timed = t.firstOf(next, below)
		}
		if next != nil && next.Time == watermark && !t.level.precedesEvents(next, timed) {
			next = nil
		}
		if *t.progress = watermark; next != nil {
			*t.progress = next.Time
		}
		if len(t.notified) > 0 && *t.progress != t.notifiedAt {
			t.forgetNotified()
		}
		if next == nil {
			t.awaited, t.isSlow = nil, false
			t.noteDone()
			break
		}
		if done >= budget || timed == nil && next.Time < t.level.asksUntil && !t.isAnswered(next, below) {
			break
		}
		if !next.IsSeen() && s.store.IsLarge() {
			s.prefetch(next, timed, watermark)
		}
		if timed != nil {
			s.fire(timed, next)
			continue
		}
		time, order, body := next.Time, next.Order, next.Body
		t.inbox.Pop()
		s.running = t
		s.eachTarget(time, order, body, s.runTarget)
		s.dispatch(&s.current)
	}
	return done
}

// firstOf returns whichever comes first: the item, which may be nil, or a timer and its step.
func (t *station) firstOf(item *agenda.Run, watermark int64) (first *agenda.Run, timed *step) {
	s := t.shard
	first, t.timerDue = item, Forever
	for _, st := range t.level.timed {
		below := watermark
		if first != nil {
			below = first.Time + 1
		}
		timers := s.slotOf(st).timers
		timer := timers.First(below)
		if t.timerDue = min(t.timerDue, timers.Bound()); timer == nil {
			continue
		}
		if first != nil && timer.Time == first.Time {
			order := first.Order
			if timed != nil {
				s.timer = timed.appendOrder(s.timer[:0], first)
				order = s.timer
			}
			if s.key = st.appendOrder(s.key[:0], timer); bytes.Compare(s.key, order) >= 0 {
				continue
			}
		}
		first, timed = timer, st
	}
	return first, timed
}

// A target is where an item's event goes on. unreadable is set if it cannot.
type target struct {
	plan       *plan
	step       int
	role       role
	unreadable error
}

// isPossible reports whether the plan has a place to which such a target can be sent.
func (t *target) isPossible() bool {
	switch p := t.plan; {
	case t.unreadable != nil || p.err != nil:
		return true
	case t.role == awaited:
		return t.step < len(p.steps) && p.steps[t.step].isPattern()
	case t.role == entering || t.role == returning:
		return p.channel != nil
	}
	return t.step <= len(t.plan.steps)
}

// eachTarget makes an item's event the current one, once for each of its targets.
func (s *shard) eachTarget(time int64, order, body []byte, visit func(target)) {
	r, e := wire.NewReader(body), &s.current
	e.order, e.env.Now = order, time
	unreadable := s.readEvent(e, &r, e.env.Now, e.order)
	for r.More() {
		version, step := r.Count(), r.Count()
		t := target{step: step >> 2, role: role(step & 3), unreadable: unreadable}
		switch {
		case e.in == nil && unreadable == nil:
			if t.plan = s.policyOf(e); version != t.plan.shape {
				t.role = returning
			}
		case version >= len(s.catalog.Versions):
			s.fail(errUnknownVersion)
		case s.lives[s.catalog.Versions[version].Life] != nil:
			t.plan = s.planOf(version)
		}
		// A trigger that was withdrawn or reset takes its events with it.
		if e.readProgress(&r, t.plan); t.plan != nil && !t.isPossible() {
			r.Fail()
		} else if t.plan != nil {
			visit(t)
		}
	}
	s.store.Check(&r)
}

func (s *shard) runTarget(t target) {
	p, e := t.plan, &s.current
	switch {
	case t.unreadable != nil:
		s.rejectEvent(p, e, Malformed, t.unreadable)
	case p.err != nil:
		s.rejectEvent(p, e, Evaluation, p.err)
	case s.redirects(t):
	case t.role == awaited:
		s.release(p.steps[t.step], e)
	case t.role == entering:
		s.enterPolicy(p, e)
	case t.role == returning:
		s.returnToPolicy(p, e)
	default:
		s.run(p, e, t.step, true)
	}
}
