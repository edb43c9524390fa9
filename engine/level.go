package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
)

// A level is where events wait for a watermark after an exchange. Triggers that
// wait for the same inputs and services form a lane and share its levels, one for each
// exchange on their way. A single watermark would deadlock at a second `by`.
type level struct {
	// name is also that of the promises about what will come to it. The other two
	// name the promises about how far it has got itself.
	name, stampName, progressName string
	// index is the position of its station in each shard.
	index, depth int
	inputs       []*project.Input
	// channel is set on the levels of a contact policy.
	channel *project.Channel

	// isLive is false once no trigger in force uses the level. It then drains.
	isLive bool
	// upstream are the levels that send to it. Without any, the readers do.
	upstream []*level
	// timed are the steps whose timers fire in its order.
	timed []*step
	// services are those of its lane. Events before asksUntil may have to ask one.
	services  []*project.Service
	asksUntil int64
	// feedsPolicy is set if a channel's policy waits for its lane.
	feedsPolicy bool
	// triggers are those in force whose last step, or whose policy's, is in it.
	triggers []string
}

// immediateLevel holds nothing back. Notifications of triggers without state go
// through it only so that identical events meet in one shard and get different ids.
const immediateLevel = "!"

func (p *plans) levelNamed(name string) *level {
	l := p.levels[name]
	if l == nil {
		l = &level{name: strings.Clone(name), stampName: "@" + name, progressName: ">" + name, index: len(p.levels), asksUntil: Never}
		p.levels[l.name] = l
		p.ordered = append(p.ordered, l)
	}
	return l
}

// levelsOf returns a plan's levels, by depth.
//
// When a trigger changes its lane, all triggers' levels get new names. The old ones
// then hold nothing back, so each waiting event moves to its new level at once.
func (w *Worker) levelsOf(p *plan) []*level {
	var lane string
	if p.channel != nil {
		for _, in := range p.WaitsFor() {
			lane += "," + in.StoredName
		}
		lane += "@" + p.channel.Name
	} else {
		lane = "," + strings.Join(control.Lane(p.Program), ",")
		if w.catalog.LaneChanges > 0 {
			lane += "#" + strconv.Itoa(w.catalog.LaneChanges)
		}
	}
	inputs, services := p.LaneInputs(), p.Services()
	levels := make([]*level, p.depths)
	for depth := range levels {
		l := w.levelNamed(strconv.Itoa(depth) + lane)
		l.depth, l.inputs, l.services, l.channel = depth, inputs, services, p.channel
		levels[depth] = l
	}
	return levels
}

// linkLevels marks the levels of the plans in force, and sorts all levels so
// that one pass takes an event as far as it can go, also into a lane with more inputs.
func (p *plans) linkLevels() {
	for _, l := range p.ordered {
		l.isLive, l.upstream, l.timed, l.triggers, l.feedsPolicy = false, nil, nil, nil, false
	}
	for _, plan := range p.inForce {
		for depth, l := range plan.levels {
			if l.isLive = true; depth > 0 {
				l.follow(plan.levels[depth-1])
			}
		}
		for _, st := range plan.steps {
			if st.hasTimers() {
				st.level.timed = append(st.level.timed, st)
			}
		}
		// A shadow trigger sends nothing, so it must not hold a channel back.
		if plan.policy != nil && len(plan.policy.levels) > 0 && !plan.Shadow {
			plan.policy.levels[0].follow(plan.lastLevel())
			for _, l := range plan.levels {
				l.feedsPolicy = true
			}
			last := plan.policy.lastLevel()
			last.triggers = append(last.triggers, plan.ID)
		}
		if plan.channel == nil {
			plan.lastLevel().triggers = append(plan.lastLevel().triggers, plan.ID)
		}
	}
	slices.SortStableFunc(p.ordered, func(a, b *level) int {
		return cmp.Or(a.rank()-b.rank(), len(a.inputs)-len(b.inputs), len(a.services)-len(b.services))
	})
}

func (l *level) follow(upstream *level) {
	if !slices.Contains(l.upstream, upstream) {
		l.upstream = append(l.upstream, upstream)
	}
}

// rank is greater than that of every level that sends to this one.
func (l *level) rank() int {
	switch {
	case !l.isLive:
		return -1
	case l.channel != nil:
		return 1<<16 + l.depth
	}
	return l.depth
}

// waitsFor names every input whose watermark holds the level back.
func (l *level) waitsFor() []string {
	var names []string
	for _, in := range l.inputs {
		names = append(names, in.Name)
	}
	for _, upstream := range l.upstream {
		names = append(names, upstream.waitsFor()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
