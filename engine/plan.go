package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/window"
	"github.com/weirlab/weir/engine/wire"
)

// plans is how a worker runs what the catalogue holds.
type plans struct {
	// followed is the catalogue's Changes as of the last planning, plus one.
	followed int
	// versions follows Catalog.Versions. Each is planned on first need.
	versions []*plan
	policies map[string]*plan
	// inForce holds the latest version of each trigger, then the policies.
	inForce []*plan
	lives   map[int64]*plan
	// slots finds the step in force that owns a slot.
	slots       map[string]*step
	slotIndexes map[string]int

	levels    map[string]*level
	ordered   []*level
	immediate *level
	funnels   map[string]*TriggerCounts
}

// A plan is one version of a trigger, or a policy, laid out over levels.
type plan struct {
	*trigger.Program
	// version is nil for a policy, and channel for a trigger.
	version *control.Version
	channel *project.Channel
	// shape stands in for a policy's version in the notices on their way through it.
	shape int
	// policy is that of the channel which the trigger notifies.
	policy *plan
	// err says why an old version no longer compiles.
	err error

	steps []*step
	// levels is by depth. A policy that never waits has none.
	levels      []*level
	isStateless bool
	vars        []value.Value
	// offered counts the events that have started the trigger.
	offered int64
}

func (p *plan) lastLevel() *level { return p.levels[len(p.levels)-1] }

// A step is a trigger.Step with its place in a plan, and room for its work.
type step struct {
	*trigger.Step
	plan  *plan
	index int
	// level is nil for a step that needs no key. An event must go through the
	// exchange to reach it if crosses is set, and else is in the right shard already.
	level   *level
	crosses bool

	// slot names its state, and slotIndex finds that in a shard.
	slot      []byte
	slotIndex int
	// firstKeys start the keys that an event looks up from this step to the next
	// exchange, as far as those go on with the event's own key.
	firstKeys [][]byte
	// numbers tag the stored values of a previous.
	numbers []int
	window  *window.Window
	// record is a lookup's row or an awaited event, and row its fields.
	record value.Value
	row    []value.Value

	answers schema.Decoder

	passed      int64
	values      []value.Value
	key, loaded []byte
}

func (st *step) hasTimers() bool {
	switch st.Kind {
	case trigger.Tumbling, trigger.Hopping, trigger.Session, trigger.Delay:
		return true
	}
	return st.isPattern()
}

func (st *step) isPattern() bool {
	return st.Kind == trigger.FollowedBy || st.Kind == trigger.NotFollowedBy
}

func (st *step) isKeyed() bool { return st.Kind == trigger.Lookup || control.HasSlot(st.Step) }

func (w *Worker) planChannels() error {
	w.plans = plans{
		policies: map[string]*plan{}, lives: map[int64]*plan{}, slots: map[string]*step{},
		slotIndexes: map[string]int{}, levels: map[string]*level{}, funnels: map[string]*TriggerCounts{},
	}
	w.immediate = w.levelNamed(immediateLevel)
	for i, channel := range w.project.Channels {
		policy := &plan{Program: w.config.Library.policies[i], channel: channel}
		w.layOut(policy, control.PolicySlots(policy.Program))
		w.policies[channel.Name], policy.shape = policy, shapeOf(policy)
	}
	return w.err
}

// planOf returns the plan of the version at an index of the catalogue.
func (w *Worker) planOf(index int) *plan {
	if missing := len(w.catalog.Versions) - len(w.versions); missing > 0 {
		w.versions = append(w.versions, make([]*plan, missing)...)
	}
	if w.versions[index] != nil {
		return w.versions[index]
	}
	version := w.catalog.Versions[index]
	p := &plan{version: version}
	w.versions[index] = p
	if p.Program, p.err = w.config.Library.Compile(version.Text, diag.Place{File: version.Trigger}); p.err != nil {
		p.Program = &trigger.Program{ID: version.Trigger}
		p.err = fmt.Errorf("version %d of trigger %q does not fit this weir.yaml: %w", version.Version, version.Trigger, p.err)
		return p
	}
	p.policy = w.policies[p.Notify.Channel.Name]
	w.layOut(p, version.Slots)
	for _, in := range w.inputs {
		in.want(p.Program, w.project)
	}
	return p
}

// layOut starts a new level wherever the grouping changes.
func (w *Worker) layOut(p *plan, slots []control.Slot) {
	p.vars = make([]value.Value, len(p.Vars))
	p.isStateless = true
	descend := func() { p.levels = append(p.levels, w.levelOf(p.Program, p.channel, len(p.levels))) }
	grouping := ""
	for i, source := range p.Steps {
		st := &step{Step: source, plan: p, index: i}
		if p.steps = append(p.steps, st); !st.isKeyed() {
			continue
		}
		// Notifications enter a policy grouped by their recipient.
		if p.isStateless = false; p.channel != nil && len(p.levels) == 0 {
			descend()
		}
		// A service may stall its level, which it can do only before an event starts on it.
		own := control.Grouping(source)
		if st.crosses = len(p.levels) == 0 || own != grouping || st.Service != nil || strings.Contains(own, "now("); st.crosses {
			descend()
		}
		st.level, grouping = p.lastLevel(), own
		st.level.hasServices = st.level.hasServices || st.Service != nil
		st.prepareRecord()
		if control.HasSlot(source) {
			if len(slots) == 0 {
				w.fail(fmt.Errorf("trigger %q has more stateful steps than its verdict names: %w", p.ID, wire.ErrCorrupt))
				return
			}
			w.prepareSlot(st, slots[0])
			slots = slots[1:]
		}
	}
	w.planPrefetch(p)
	if p.isStateless && (p.channel == nil || p.channel.Hours != nil) {
		descend()
	}
}

func (st *step) prepareRecord() {
	var record *value.Type
	switch {
	case st.Service != nil:
		record = st.Service.Schema.Type
	case st.Input != nil:
		record = st.Input.Schema.Type
	default:
		return
	}
	st.row = make([]value.Value, len(record.Fields))
	st.record = value.OfMap(record.FieldNames(), st.row)
}

func (p *plans) indexOfSlot(slot []byte) int {
	index, isKnown := p.slotIndexes[string(slot)]
	if !isKnown {
		index = len(p.slotIndexes)
		p.slotIndexes[string(slot)] = index
	}
	return index
}

func (w *Worker) prepareSlot(st *step, slot control.Slot) {
	st.slot = wire.AppendCount(wire.AppendInt(nil, slot.Submission), slot.Step)
	st.slotIndex = w.indexOfSlot(st.slot)
	for _, v := range slot.Values {
		st.numbers = append(st.numbers, v.Number)
	}
	st.values = make([]value.Value, len(slot.Values))
	switch st.Kind {
	case trigger.Sliding, trigger.Hopping, trigger.Tumbling, trigger.Session:
		tags := make([]window.Tag, len(st.Aggregates))
		for i, aggregate := range st.Aggregates {
			tags[i] = window.NewTag(aggregate.Func, st.numbers[i])
		}
		st.window = window.New(st.slot, tags, st.Kind == trigger.Sliding || st.Kind == trigger.Hopping)
	}
}

// followCatalog plans anew if the triggers have changed.
func (w *Worker) followCatalog() {
	if w.followed == w.catalog.Changes+1 {
		return
	}
	w.followed = w.catalog.Changes + 1
	w.countSteps()
	replaced := slices.Clone(w.inForce)
	w.inForce = w.inForce[:0]
	clear(w.lives)
	clear(w.slots)
	for _, version := range w.catalog.Triggers() {
		p := w.planOf(version.Index)
		// Going on without it would silently lose its notifications and its state.
		if w.fail(p.err); p.err == nil {
			w.inForce, w.lives[version.Life] = append(w.inForce, p), p
		}
	}
	// An event of an earlier version may still wait, and needs that version's fields
	// decoded and its services asked before it runs.
	for _, version := range w.catalog.Versions {
		if w.lives[version.Life] != nil {
			w.planOf(version.Index)
		}
	}
	w.routeSources(w.inForce)
	for _, channel := range w.project.Channels {
		w.inForce = append(w.inForce, w.policies[channel.Name])
	}
	for _, p := range w.inForce {
		for _, st := range p.steps {
			if st.slot != nil {
				w.slots[string(st.slot)] = st
			}
		}
	}
	w.linkLevels()
	hasGarbage := slices.ContainsFunc(replaced, func(p *plan) bool {
		return p.version != nil && !p.isStateless && w.lives[p.version.Life] == nil
	})
	if hasGarbage {
		for _, s := range w.owned {
			s.store.SweepSoon()
		}
	}
}
