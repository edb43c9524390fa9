package engine

import (
	"cmp"
	"slices"

	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

// routes says what the events of one input are for.
type routes struct {
	// started holds every trigger that they start.
	started []*plan
	// Those whose first filter demands certain values in a field are found through
	// indexes, so that a thousand narrow triggers cost little more than ten.
	unindexed []*plan
	indexes   []fieldIndex
	// offered counts the events since the triggers were last told.
	offered int64
	// awaiting holds the patterns that wait for them.
	awaiting []awaiting
	// lookedUpAt holds the levels that look up a table.
	lookedUpAt []*level
}

type fieldIndex struct {
	field int
	plans map[string][]*plan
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
	for _, p := range triggers {
		for _, source := range p.Sources {
			w.inputs[source.Index].start(p)
		}
		for _, st := range p.steps {
			if st.isPattern() {
				class := awaitedClass
				if slices.Contains(p.Sources, st.Input) {
					class = startClass
				}
				in := w.inputs[st.Input.Index]
				in.awaiting = append(in.awaiting, awaiting{st, class})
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

func (w *Worker) routeLookups(p *plan) {
	for _, st := range p.steps {
		if st.Kind == trigger.Lookup && st.Input != nil {
			if in := w.inputs[st.Input.Index]; !slices.Contains(in.lookedUpAt, st.level) {
				in.lookedUpAt = append(in.lookedUpAt, st.level)
			}
		}
	}
}

func (in *input) start(p *plan) {
	in.started = append(in.started, p)
	if len(p.steps) > 0 && p.steps[0].Kind == trigger.Filter {
		name, constants, isEquality := p.steps[0].Condition.Equality()
		if _, field := in.Schema.Type.Field(name); isEquality && field >= 0 {
			index := in.indexOf(field)
			for _, constant := range constants {
				if text := string(value.AppendKey(nil, constant)); !slices.Contains(index[text], p) {
					index[text] = append(index[text], p)
				}
			}
			return
		}
	}
	in.unindexed = append(in.unindexed, p)
}

func (r *routes) indexOf(field int) map[string][]*plan {
	at := slices.IndexFunc(r.indexes, func(index fieldIndex) bool { return index.field == field })
	if at < 0 {
		at, r.indexes = len(r.indexes), append(r.indexes, fieldIndex{field, map[string][]*plan{}})
	}
	return r.indexes[at].plans
}
