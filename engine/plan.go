package engine

import (
	"fmt"
	"slices"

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
	slots map[string]*step
	// dropped holds, by slot, the steps that only earlier versions have.
	dropped     map[string]*step
	slotIndexes map[string]int

	levels    map[string]*level
	ordered   []*level
	immediate *level
	funnels   map[string]*TriggerCounts
	// awaited is Status.Awaited.
	awaited map[string][]string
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
	levels []*level
	// depths is how many levels it needs while it is in force.
	depths      int
	isStateless bool
	// lastUse is a time that no event of this version reaches. It is Forever while it is in force.
	lastUse int64
	// shadowSince is the index of the version with which a trigger in shadow went there.
	shadowSince int
	// backlogs is by input.
	backlogs []backlog
	vars     []value.Value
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
	// depth and regroups are what those two follow from while its version is in force.
	depth    int
	regroups bool
	// isDropped is set if the version in force lacks its slot.
	isDropped bool

	// slot names its state, and slotIndex finds that in a shard.
	slot      []byte
	slotIndex int
	// shadowSlot names the copy in which a cap counts while its trigger is in shadow.
	shadowSlot []byte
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

// holdsEvents reports whether every event that reaches the step waits in it.
func (st *step) holdsEvents() bool {
	return st.Kind == trigger.Delay || st.isPattern() || st.EmitOnClose
}

func (st *step) isPattern() bool {
	return st.Kind == trigger.FollowedBy || st.Kind == trigger.NotFollowedBy
}

func (st *step) isKeyed() bool { return st.Kind == trigger.Lookup || control.HasSlot(st.Step) }

func (w *Worker) planChannels() error {
	w.plans = plans{
		policies: map[string]*plan{}, lives: map[int64]*plan{}, slots: map[string]*step{}, dropped: map[string]*step{},
		slotIndexes: map[string]int{}, levels: map[string]*level{}, funnels: map[string]*TriggerCounts{},
	}
	w.immediate = w.levelNamed(immediateLevel)
	for i, channel := range w.project.Channels {
		policy := &plan{Program: w.config.Library.policies[i], channel: channel}
		w.layOut(policy, control.PolicySlots(policy.Program))
		w.place(policy)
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
	for _, in := range w.project.Inputs {
		p.backlogs = append(p.backlogs, backlogOf(version.History, in, w.catalog.Moves))
	}
	if p.Program, p.err = w.config.Library.Compile(version.Text, diag.Place{File: version.Trigger}); p.err != nil {
		p.Program = &trigger.Program{ID: version.Trigger}
		p.err = fmt.Errorf("version %d of trigger %q does not fit this weir.yaml: %w", version.Version, version.Trigger, p.err)
		return p
	}
	p.policy = w.policies[p.Notify.Channel.Name]
	w.layOut(p, version.Slots)
	var before *plan
	if version.Previous != nil {
		before = w.planOf(version.Previous.Index)
		p.keepDepths(before)
	}
	p.planShadow(before)
	for _, in := range w.inputs {
		in.want(p.Program, w.project)
	}
	return p
}

func (p *plan) planShadow(before *plan) {
	if !p.Shadow {
		return
	}
	p.shadowSince = p.version.Index
	if before != nil && before.Shadow {
		p.shadowSince = before.shadowSince
	}
	for _, st := range p.steps {
		if st.IsCap {
			st.shadowSlot = wire.AppendCount(slices.Clone(st.slot), p.shadowSince)
		}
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
	clear(w.dropped)
	clear(w.lives)
	clear(w.slots)
	for _, version := range w.catalog.Triggers() {
		p := w.planOf(version.Index)
		// Going on without it would silently lose its notifications and its state.
		if w.fail(p.err); p.err == nil {
			w.inForce, w.lives[version.Life] = append(w.inForce, p), p
		}
	}
	triggers := w.inForce
	for _, channel := range w.project.Channels {
		w.inForce = append(w.inForce, w.policies[channel.Name])
	}
	for _, l := range w.ordered {
		l.asksUntil = Never
	}
	for _, p := range w.inForce {
		w.place(p)
		for _, st := range p.steps {
			if st.slot != nil {
				w.slots[string(st.slot)] = st
			}
		}
	}
	for _, p := range triggers {
		w.placeEarlierVersions(p)
	}
	w.linkLevels()
	w.routeSources(triggers)
	hasGarbage := slices.ContainsFunc(replaced, func(p *plan) bool {
		return p.version != nil && !p.isStateless && w.lives[p.version.Life] == nil
	})
	if hasGarbage {
		for _, s := range w.owned {
			s.store.SweepSoon()
		}
	}
}
