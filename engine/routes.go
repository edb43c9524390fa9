package engine

import (
	"cmp"
	"slices"

	"github.com/weirlab/weir/engine/trigger"
)

// routes says what the events of one input are for.
type routes struct {
	// started holds every trigger that they start.
	started []*plan
	// candidates finds those that an event may pass.
	candidates selection
	// offered counts the events since the triggers were last told.
	offered int64
	// awaiting holds the patterns that wait for them.
	awaiting []awaiting
	// firstLevels holds the first level of each lane that they enter.
	firstLevels     []*level
	startsStateless bool
	// feedsPolicy is set if a channel's policy waits for one of those lanes.
	feedsPolicy bool
	// lookedUpAt holds the levels that look up a table.
	lookedUpAt []*level
}

type awaiting struct {
	step *step
	// class depends on whether the event also starts the step's trigger.
	class byte
}

func (w *Worker) routeSources(triggers []*plan) {
	for _, in := range w.inputs {
		in.routes = routes{}
	}
	w.awaited = map[string][]string{}
	for _, p := range triggers {
		for _, in := range p.HeldBy() {
			w.awaited[in.Name] = append(w.awaited[in.Name], p.ID)
		}
		for _, source := range p.Sources {
			in := w.inputs[source.Index]
			in.started = append(in.started, p)
			in.candidates.addTrigger(in, p)
			in.noteLane(p)
		}
		for _, st := range p.steps {
			if st.isPattern() {
				class := awaitedClass
				if slices.Contains(p.Sources, st.Input) {
					class = startClass
				}
				in := w.inputs[st.Input.Index]
				in.awaiting = append(in.awaiting, awaiting{st, class})
				in.noteLane(p)
			}
		}
	}
	for _, in := range w.inputs {
		// Neighbours with the same place in the order share one copy of the event.
		slices.SortStableFunc(in.awaiting, func(a, b awaiting) int {
			return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.step.index, b.step.index))
		})
	}
	for _, p := range triggers {
		w.routeLookups(p)
	}
	for _, channel := range w.project.Channels {
		w.routeLookups(w.policies[channel.Name])
	}
}

func (r *routes) noteLane(p *plan) {
	r.feedsPolicy = r.feedsPolicy || p.levels[0].feedsPolicy
	if p.isStateless {
		r.startsStateless = true
	} else if !slices.Contains(r.firstLevels, p.levels[0]) {
		r.firstLevels = append(r.firstLevels, p.levels[0])
	}
}

func (w *Worker) routeLookups(p *plan) {
	for _, st := range p.steps {
		if st.Kind == trigger.Lookup && st.Input != nil {
			if in := w.inputs[st.Input.Index]; !slices.Contains(in.lookedUpAt, st.level) {
				in.lookedUpAt = append(in.lookedUpAt, st.level)
			}
		}
	}
}
