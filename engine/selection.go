package engine

import (
	"slices"

	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

// maxCombinations bounds the places in a selection that one trigger's lists multiply into.
const maxCombinations = 256

// A selection finds triggers by the equalities with which their first filter
// starts, so that a thousand narrow triggers cost little more than ten.
type selection struct {
	// passed holds the triggers whose filter is settled, and unsettled the others.
	passed, unsettled []*plan
	indexes           []fieldIndex
}

type fieldIndex struct {
	field int
	next  map[string]*selection
}

func (n *selection) addTrigger(in *input, p *plan) {
	var equalities []expr.Equality
	settles := false
	if len(p.steps) > 0 && p.steps[0].Kind == trigger.Filter {
		equalities, settles = p.steps[0].Condition.Equalities()
	}
	combinations := 1
	for i, equality := range equalities {
		combinations *= len(equality.Constants)
		if _, field := in.Schema.Type.Field(equality.Field); field < 0 || i > 0 && combinations > maxCombinations {
			equalities, settles = equalities[:i], false
			break
		}
	}
	n.add(in, p, equalities, settles)
}

func (n *selection) add(in *input, p *plan, equalities []expr.Equality, settles bool) {
	if len(equalities) == 0 {
		plans := &n.unsettled
		if settles {
			plans = &n.passed
		}
		// A list may repeat a constant.
		if len(*plans) == 0 || (*plans)[len(*plans)-1] != p {
			*plans = append(*plans, p)
		}
		return
	}
	_, field := in.Schema.Type.Field(equalities[0].Field)
	at := slices.IndexFunc(n.indexes, func(index fieldIndex) bool { return index.field == field })
	if at < 0 {
		at, n.indexes = len(n.indexes), append(n.indexes, fieldIndex{field, map[string]*selection{}})
	}
	for _, constant := range equalities[0].Constants {
		next, text := n.indexes[at].next, string(value.AppendKey(nil, constant))
		if next[text] == nil {
			next[text] = &selection{}
		}
		next[text].add(in, p, equalities[1:], settles)
	}
}

func (s *shard) startSelected(n *selection, e *event) {
	s.startEach(n.unsettled, e)
	for _, p := range n.passed {
		e.enter(p)
		p.steps[0].passed++
		s.run(p, e, 1, false)
	}
	for _, index := range n.indexes {
		if v := e.env.Fields[index.field]; !v.IsNil() {
			if next := index.next[keyText(&s.key, v)]; next != nil {
				s.startSelected(next, e)
			}
		}
	}
}
