package expr

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/weirlab/weir/engine/value"
)

// A Window collects the distinct aggregates that a window's values read.
type Window struct {
	// Known is how many variables there were before the window. An aggregate's
	// argument sees only those.
	Known      int
	Aggregates []Aggregate
}

// An Aggregate is one call such as sum(amount) in a window.
type Aggregate struct {
	// Func is count, sum, avg, min, max, first, last, distinct, list, median or stddev.
	Func string
	// Arg is nil for count(). For count it is a condition.
	Arg *Expr
	// Slot takes the result before the window's values are computed.
	Slot int
}

func (a Aggregate) canonical() string {
	if a.Arg == nil {
		return a.Func + "()"
	}
	return a.Func + "(" + a.Arg.Canonical() + ")"
}

var aggregates = map[string]struct {
	takes  kinds
	result func(*value.Type) *value.Type
}{
	"count":    {bools, is(intType)},
	"distinct": {anything, is(intType)},
	"sum":      {amounts, same},
	"avg":      {amounts, quotientOf},
	"median":   {amounts, quotientOf},
	"stddev":   {numbers, is(floatType)},
	"min":      {ordered, same},
	"max":      {ordered, same},
	"first":    {anything, same},
	"last":     {anything, same},
	"list":     {anything, listOf},
}

// aggregate compiles a call as an aggregate, or returns nil if it is none.
// Several names are also list functions. In a window the outermost call is the
// aggregate, unless its argument needs one, as in first(list(x)).
func (c *compiler) aggregate(name string, args []ast.Node, offset int) *node {
	rule, ok := aggregates[name]
	window := c.scope.Window
	if !ok || window == nil || len(args) > 1 {
		return nil
	}
	call, t := Aggregate{Func: name}, nilType
	if len(args) == 0 && name != "count" {
		return c.report(offset, fmt.Sprintf("%s needs a value, as in %s(amount)", name, name))
	}
	if len(args) == 1 {
		before := *c.scope
		before.Window, before.Vars = nil, before.Vars[:window.Known]
		inner := &compiler{scope: &before, text: c.text, offsets: c.offsets, nodes: c.nodes, depth: c.depth}
		arg := inner.compile(args[0])
		if c.nodes = inner.nodes; inner.sawAggregate {
			return nil
		}
		inner.checkAggregated(name, arg, rule.takes)
		if c.problems = append(c.problems, inner.problems...); len(inner.problems) > 0 {
			return c.invalid()
		}
		call.Arg, t = inner.finish(arg, arg.canonical), arg.typ
	}
	i := slices.IndexFunc(window.Aggregates, func(a Aggregate) bool { return a.canonical() == call.canonical() })
	if i < 0 {
		call.Slot, i = c.scope.Declare("", rule.result(t)), len(window.Aggregates)
		window.Aggregates = append(window.Aggregates, call)
	}
	return c.variable(window.Aggregates[i].Slot, call.canonical())
}

func (c *compiler) checkAggregated(name string, arg *node, takes kinds) {
	if arg.typ.Kind == value.List && !takes.has(value.List) {
		c.report(arg.offset, fmt.Sprintf("%s in a window takes one value from each event, but %s is a list; reduce it first, as in sum(sum(prices)) or sum(len(items))", name, arg.shown()))
	} else {
		c.expect(arg, name, takes)
	}
}

// misplacedAggregate reports a call that can only be meant as an aggregate.
func (c *compiler) misplacedAggregate(name string, operands []*node, offset int) bool {
	_, isAggregate := aggregates[name]
	_, isFunction := functions[name]
	switch {
	case !isAggregate, isFunction && (len(operands) > 1 || len(operands) == 1 && lists.admits(operands[0].typ)):
		return false
	case c.scope.Window == nil:
		c.report(offset, name+" is an aggregate here; name it in a window's set, and use that name")
	case len(operands) > 1:
		c.report(offset, fmt.Sprintf("%s takes 1 argument, not %d", name, len(operands)))
	default:
		c.report(offset, "an aggregate cannot hold another; use two windows")
	}
	c.sawAggregate = true
	return true
}
