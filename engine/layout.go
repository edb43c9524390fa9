package engine

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// This file puts steps on levels. The events of all versions of a trigger use the
// levels of the one in force, so that they meet its state in the order of their times.

// handover is how long after a verdict a worker may still read under the version before.
const handover = 10 * calendar.Minute

// layOut gives a step the next depth wherever the grouping changes.
func (w *Worker) layOut(p *plan, slots []control.Slot) {
	p.vars = make([]value.Value, len(p.Vars))
	p.isStateless = true
	grouping := ""
	for i, source := range p.Steps {
		st := &step{Step: source, plan: p, index: i}
		p.steps = append(p.steps, st)
		if !st.isKeyed() {
			continue
		}
		p.isStateless = false
		// Notifications enter a policy grouped by their recipient.
		if p.channel != nil && p.depths == 0 {
			p.depths++
		}
		// A service may stall its level, which it can do only before an event starts on it.
		own := control.Grouping(source)
		st.regroups = p.depths == 0 || own != grouping || st.Service != nil || strings.Contains(own, "now(")
		if st.regroups {
			p.depths++
		}
		st.depth, grouping = p.depths-1, own
		st.prepareRecord()
		if !control.HasSlot(source) {
			continue
		}
		if len(slots) == 0 {
			w.fail(fmt.Errorf("trigger %q has more stateful steps than its verdict names: %w", p.ID, wire.ErrCorrupt))
			return
		}
		w.prepareSlot(st, slots[0])
		slots = slots[1:]
	}
	if p.isStateless && (p.channel == nil || p.channel.Hours != nil) {
		p.depths++
	}
}

// keepDepths leaves at least as many levels between two slots as the version before
// had there, since that one's events may still need them.
func (p *plan) keepDepths(before *plan) {
	added, lastShift := 0, 0
	for _, st := range p.steps {
		if !st.isKeyed() {
			continue
		}
		st.depth += added
		old := before.stepWith(st.slot)
		if old == nil {
			continue
		}
		if missing := old.depth + lastShift - st.depth; missing > 0 {
			st.depth, st.regroups = st.depth+missing, true
			added += missing
		}
		lastShift = st.depth - old.depth
	}
	p.depths += added
}

func (p *plan) stepWith(slot []byte) *step {
	i := slices.IndexFunc(p.steps, func(st *step) bool { return slot != nil && bytes.Equal(st.slot, slot) })
	if i < 0 {
		return nil
	}
	return p.steps[i]
}

// place gives a plan that is in force its levels.
func (w *Worker) place(p *plan) {
	p.levels, p.lastUse = w.levelsOf(p), Forever
	for _, st := range p.steps {
		if st.isKeyed() {
			st.putOn(p.levels[st.depth], st.regroups)
		}
	}
	w.planPrefetch(p)
}

func (st *step) putOn(l *level, crosses bool) {
	st.level, st.crosses = l, crosses
	if st.Service != nil {
		l.asksUntil = max(l.asksUntil, st.plan.lastUse)
	}
}

// placeEarlierVersions prepares for the events that still wait under them.
func (w *Worker) placeEarlierVersions(inForce *plan) {
	for next := inForce.version; next.Previous != nil; next = next.Previous {
		p := w.planOf(next.Previous.Index)
		if p.err != nil {
			continue
		}
		p.lastUse = max(next.Time, next.Submitted) + handover
		ahead := int64(0)
		for _, in := range p.Sources {
			ahead = max(ahead, in.MaxAhead)
		}
		p.lastUse += ahead
		w.placeWithin(p, inForce)
	}
}

func (w *Worker) placeWithin(p, inForce *plan) {
	shift, reached := 0, 0
	for _, st := range p.steps {
		if !st.isKeyed() {
			continue
		}
		heir := inForce.stepWith(st.slot)
		if heir != nil {
			shift = heir.depth - st.depth
		}
		depth := min(st.depth+shift, len(inForce.levels)-1)
		st.putOn(inForce.levels[depth], st.regroups || depth != reached)
		reached = depth
		st.isDropped = st.slot != nil && heir == nil
		// The latest version that had the step comes first.
		if st.isDropped && w.dropped[string(st.slot)] == nil {
			w.dropped[string(st.slot)] = st
		}
	}
	p.levels = inForce.levels[:reached+1]
}

// redirects moves an event that waited under another layout to the level that its step has now.
func (s *shard) redirects(t target) bool {
	home, known := t.home()
	if home == nil || home == s.running.level || s.running.level == s.immediate {
		return false
	}
	s.current.address(home, s.number, t.plan, t.step, t.role, known)
	return true
}

// home returns the level of a trigger's target, and how many variables go there with it.
func (t *target) home() (l *level, known int) {
	switch p := t.plan; {
	case p.version == nil:
		return nil, 0
	case t.step == len(p.steps):
		return p.levels[0], len(p.Vars)
	default:
		return p.steps[t.step].level, p.steps[t.step].Known
	}
}
