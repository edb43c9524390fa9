package engine

import (
	"bytes"
	"slices"

	"github.com/weirlab/weir/engine/wire"
)

// A station is a level in one shard. It runs items and timers in their total
// order, and can stop between any two.
type station struct {
	shard *shard
	level *level
	inbox inbox
	// progress is the time below which everything has run.
	progress *int64
	// timerDue is no later than the first timer of the level's steps.
	timerDue int64
	answers  map[question]*answer

	// notified holds the keys that tell identical notifications apart at one time.
	notified   []byte
	notifiedAt int64
}

func (s *shard) stationAt(l *level) *station {
	if l.index < len(s.stations) && s.stations[l.index] != nil {
		return s.stations[l.index]
	}
	s.stations = append(s.stations, make([]*station, max(l.index+1-len(s.stations), 0))...)
	c := s.cell(cellMark, "level "+l.name, Never, 0, 0)
	t := &station{shard: s, level: l, progress: &c[0], timerDue: Never}
	t.inbox.open(s, l.name, &c[1], &c[2])
	s.stations[l.index] = t
	return t
}

func (t *station) watermark() int64 {
	s, l := t.shard, t.level
	least := Forever
	if !l.isLive {
		return least
	}
	for _, in := range l.inputs {
		least = min(least, s.sourceWatermark(s.inputs[in.Index]))
	}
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

func (t *station) advance(budget int) (done int) {
	s, watermark := t.shard, t.watermark()
	for ; s.err == nil; done++ {
		next := t.inbox.first(watermark)
		now, timer := t.timerBefore(next, watermark)
		if len(t.notified) > 0 && now != t.notifiedAt {
			t.forgetNotified()
		}
		if *t.progress = now; now == watermark || done >= budget {
			break
		}
		if timer != nil {
			s.fire(timer)
			continue
		}
		if t.level.hasServices && !t.isAnswered(next, watermark) {
			break
		}
		if next.offset >= next.prefetched {
			s.prefetch(next, watermark)
		}
		item := next.item
		t.inbox.pop()
		s.running = t
		s.eachTarget(item, s.runTarget)
		s.dispatch(&s.current)
	}
	return done
}

// timerBefore returns the time of what comes next, or the watermark if nothing
// does. It also returns the step whose timer that is, unless it is the item.
func (t *station) timerBefore(item *run, watermark int64) (int64, *step) {
	now := watermark
	if item != nil {
		now = item.time
	}
	if t.timerDue > now || t.timerDue >= watermark {
		return now, nil
	}
	var first *step
	var least *slotState
	t.timerDue = Forever
	for _, st := range t.level.timed {
		slot := t.shard.slotOf(st)
		if t.shard.loadTimer(slot, st); slot.due < t.timerDue || least != nil && slot.due == t.timerDue && bytes.Compare(slot.order, least.order) < 0 {
			first, least, t.timerDue = st, slot, slot.due
		}
	}
	if t.timerDue < now || item != nil && t.timerDue == now && bytes.Compare(least.order, item.sortKey[8:]) < 0 {
		return t.timerDue, first
	}
	return now, nil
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
func (s *shard) eachTarget(item []byte, visit func(target)) {
	r, e := wire.NewReader(item), &s.current
	sortKey := r.Bytes()
	e.order, e.env.Now = sortKey[8:], wire.Ordered(sortKey)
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

// redirects moves the event of an older version to the level at which the version
// in force has that state, so that it keeps its place among newer events and timers.
func (s *shard) redirects(t target) bool {
	p := t.plan
	if p.version == nil || s.lives[p.version.Life] == p || s.running.level == s.immediate {
		return false
	}
	inForce, known := s.lives[p.version.Life], len(p.Vars)
	home := inForce.levels[0]
	if t.step < len(p.steps) {
		st := p.steps[t.step]
		home, known = inForce.levels[min(st.level.depth, len(inForce.levels)-1)], st.Known
		if next := slices.IndexFunc(p.steps[t.step:], func(later *step) bool { return later.slot != nil && later.level == st.level }); next >= 0 {
			home = s.inForceAt(p.steps[t.step+next]).level
		}
		home.hasServices = home.hasServices || st.Service != nil
	}
	if home != s.running.level {
		s.current.address(home, s.number, p, t.step, t.role, known)
	}
	return home != s.running.level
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
