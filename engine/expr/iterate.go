package expr

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/weirlab/weir/engine/value"
)

// A loop applies a predicate, such as "# > 0", to the items of one list.
type loop struct {
	env   *Env
	items []value.Value
	body  evaluator
	// work is what the body costs for each item, beside the values that it goes through.
	work int
	// slot is the local that holds #. #index follows it, and then #acc.
	slot int
	// extra is the argument after the predicate, or nil.
	extra value.Value
}

func (l loop) at(i int) value.Value {
	if !l.env.spend(l.work) {
		return value.Value{}
	}
	l.env.bind(l.slot, l.items[i])
	l.env.bind(l.slot+1, value.OfInt(int64(i)))
	return l.body(l.env)
}

// index returns the position of the first item that gives want, or nil.
func (l loop) index(want bool) value.Value {
	for i := range l.items {
		if l.at(i).IsTrue() == want {
			return value.OfInt(int64(i))
		}
	}
	return value.Value{}
}

func (l loop) lastIndex() value.Value {
	for i := range slices.Backward(l.items) {
		if l.at(i).IsTrue() {
			return value.OfInt(int64(i))
		}
	}
	return value.Value{}
}

func (l loop) count() (n int64) {
	for i := range l.items {
		if l.at(i).IsTrue() {
			n++
		}
	}
	return n
}

func (l loop) results() []value.Value {
	results := make([]value.Value, len(l.items))
	for i := range results {
		results[i] = l.at(i)
	}
	return results
}

func (l loop) filter() value.Value {
	var kept []value.Value
	for i, item := range l.items {
		if l.at(i).IsTrue() {
			kept = append(kept, item)
		}
	}
	return value.OfList(kept)
}

func (l loop) group() value.Value {
	groups := map[string][]value.Value{}
	var names []string
	for i, item := range l.items {
		name := string(value.AppendKey(nil, l.at(i)))
		if groups[name] == nil {
			names = append(names, name)
		}
		groups[name] = append(groups[name], item)
	}
	slices.Sort(names)
	items := make([]value.Value, len(names))
	for i, name := range names {
		items[i] = value.OfList(groups[name])
	}
	return value.OfMap(names, items)
}

// reduce starts from its last argument, or else from the first item.
func (l loop) reduce() value.Value {
	result := l.extra
	for i, item := range l.items {
		if i == 0 && result.IsNil() {
			result = item
			continue
		}
		l.env.bind(l.slot+2, result)
		result = l.at(i)
	}
	return result
}

type iteration struct {
	// body is what the predicate must give.
	body   kinds
	result func(list, body *value.Type) *value.Type
	run    func(loop) value.Value
}

func always(t *value.Type) func(_, _ *value.Type) *value.Type {
	return func(_, _ *value.Type) *value.Type { return t }
}

func theList(list, _ *value.Type) *value.Type { return list }
func anItem(list, _ *value.Type) *value.Type  { return itemOf(list) }
func theBody(_, body *value.Type) *value.Type { return body }

var iterations = map[string]iteration{
	"all":           {bools, always(boolType), func(l loop) value.Value { return value.OfBool(l.index(false).IsNil()) }},
	"any":           {bools, always(boolType), func(l loop) value.Value { return value.OfBool(!l.index(true).IsNil()) }},
	"none":          {bools, always(boolType), func(l loop) value.Value { return value.OfBool(l.index(true).IsNil()) }},
	"one":           {bools, always(boolType), func(l loop) value.Value { return value.OfBool(l.count() == 1) }},
	"count":         {bools, always(intType), func(l loop) value.Value { return value.OfInt(l.count()) }},
	"findIndex":     {bools, always(intType), func(l loop) value.Value { return l.index(true) }},
	"findLastIndex": {bools, always(intType), loop.lastIndex},
	"find":          {bools, anItem, func(l loop) value.Value { return pick(value.OfList(l.items), l.index(true)) }},
	"findLast":      {bools, anItem, func(l loop) value.Value { return pick(value.OfList(l.items), l.lastIndex()) }},
	"filter":        {bools, theList, loop.filter},
	"sum":           {amounts, theBody, func(l loop) value.Value { return l.env.result(sum(l.results())) }},
	"sortBy":        {ordered, theList, func(l loop) value.Value { return l.env.result(sortBy(l.items, l.results(), l.extra)) }},
	"reduce":        {anything, theBody, loop.reduce},
	"groupBy":       {ordered | bools, func(list, _ *value.Type) *value.Type { return &value.Type{Kind: value.Map, Elem: list} }, loop.group},
	"map":           {anything, func(_, body *value.Type) *value.Type { return listOf(body) }, func(l loop) value.Value { return value.OfList(l.results()) }},
}

// iteration compiles a call with a predicate. The parser has checked its arity.
func (c *compiler) iteration(name string, list *node, predicate ast.Node, rest []ast.Node, offset int) *node {
	rule, known := iterations[name]
	if !known {
		return c.report(offset, unknownFunction(name))
	}
	if !c.expect(list, name+" with a predicate", lists) {
		return c.invalid()
	}
	extra, start := c.literal(nilType, "nil", value.Value{}), itemOf(list.typ)
	if len(rest) > 0 {
		extra = c.compile(rest[0])
		start = extra.typ
	}
	locals := []Var{{"#", itemOf(list.typ)}, {"#index", intType}}
	if name == "reduce" {
		locals = append(locals, Var{"#acc", start})
	} else {
		c.expect(extra, name, texts)
	}
	slot, body := c.with(predicate, locals...)
	c.expect(metered(body), name, rule.body)
	t := rule.result(list.typ, body.typ)
	if name == "reduce" {
		t = c.scope.Reads.either(start, t)
	}
	return c.node(t, name+"("+canonicalList([]*node{list, body, extra})+")", func(env *Env) value.Value {
		items := list.eval(env)
		if !env.accepts(name, lists, items) {
			return value.Value{}
		}
		return rule.run(loop{env: env, items: items.Items(), body: body.eval, work: value.ItemWeight + len(body.canonical), slot: slot, extra: extra.eval(env)})
	})
}
