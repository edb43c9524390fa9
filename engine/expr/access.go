package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// local returns the slot of the innermost local with the name, or -1.
func (c *compiler) local(name string) int {
	for slot, local := range slices.Backward(c.locals) {
		if local.Name == name {
			return slot
		}
	}
	return -1
}

func (c *compiler) name(name string, offset int) *node {
	if slot := c.local(name); slot >= 0 {
		return c.node(c.locals[slot].Type, name, func(env *Env) value.Value { return env.locals[slot] })
	}
	var n *node
	if slot := c.scope.Slot(name); slot >= 0 {
		n = c.variable(slot, name)
	} else if t, positions := c.scope.field(name); t != nil {
		n = c.node(t, name, func(env *Env) value.Value {
			if i := positions[env.Input]; uint(i) < uint(len(env.Fields)) {
				return env.Fields[i]
			}
			return value.Value{}
		})
	} else {
		return c.unknownName(name, offset)
	}
	n.path = []string{name}
	return n
}

func (c *compiler) variable(slot int, canonical string) *node {
	c.readsVars = true
	return c.node(c.scope.Vars[slot].Type, canonical, func(env *Env) value.Value { return env.Vars[slot] })
}

func (c *compiler) unknownName(name string, offset int) *node {
	switch {
	case name == "null" || name == "None":
		return c.report(offset, fmt.Sprintf("unknown name %q; write nil", name))
	case strings.HasPrefix(name, "#"):
		return c.report(offset, fmt.Sprintf("unknown name %q; a predicate has # and #index, and that of reduce also #acc", name))
	case c.scope.Incomplete:
		return c.invalid()
	}
	return c.report(offset, c.scope.unknown(name, c.locals))
}

func (c *compiler) member(n *ast.MemberNode) *node {
	selector := c.compile(n.Property)
	isName := selector.constant.Kind() == value.String
	// $env["event-type"] reaches a field whose name is no identifier.
	if root, ok := n.Node.(*ast.IdentifierNode); ok && root.Value == "$env" && isName {
		return c.name(selector.constant.Str(), selector.offset)
	}
	owner := c.compile(n.Node)
	if isName {
		return c.named(owner, selector.constant.Str(), selector.offset)
	}
	switch owner.typ.Kind {
	case value.List:
		c.expect(selector, "a list's index", ints)
	case value.Map, value.Record:
		c.expect(selector, "a map's key", texts)
	default:
		c.expect(owner, "[ ]", lists|mappings)
	}
	t := owner.typ.Elem
	for _, f := range owner.typ.Fields {
		c.scope.Reads.add(f)
		t = c.scope.Reads.either(t, f.Type)
	}
	if t == nil {
		t = Unknown
	}
	return c.node(t, owner.canonical+"["+selector.canonical+"]", func(env *Env) value.Value {
		return pick(owner.eval(env), selector.eval(env))
	})
}

// pick returns a map's value or a list's item, counted from the end if the
// index is negative. What is not there is nil.
func pick(owner, selector value.Value) value.Value {
	switch {
	case selector.Kind() == value.String:
		return owner.Member(selector.Str(), 0)
	case selector.Kind() != value.Int || owner.Kind() != value.List:
		return value.Value{}
	}
	items, i := owner.Items(), selector.Int()
	if i < 0 {
		i += int64(len(items))
	}
	if i < 0 || i >= int64(len(items)) {
		return value.Value{}
	}
	return items[i]
}

func (c *compiler) named(owner *node, name string, offset int) *node {
	t, hint := itemOf(owner.typ), 0
	switch {
	case owner.typ.Kind == value.Record:
		var f *value.Field
		if f, hint = owner.typ.Field(name); f == nil {
			return c.report(offset, fmt.Sprintf("%s has no field %q%s", owner.shown(), name, diag.Suggest(name, owner.typ.FieldNames())))
		}
		c.scope.Reads.add(f)
		t = f.Type
	case owner.typ.Kind == value.List:
		return c.report(offset, fmt.Sprintf("%s is a list and has no field %q; use len(), an index such as [0], or map(list, .%s)", owner.shown(), name, name))
	case !mappings.admits(owner.typ):
		return c.report(offset, fmt.Sprintf("%s is %s and has no field %q", owner.shown(), described(owner.typ), name))
	}
	eval := owner.eval
	n := c.node(t, owner.canonical+"."+name, func(env *Env) value.Value { return eval(env).Member(name, hint) })
	if owner.path != nil {
		n.path = append(slices.Clip(owner.path), name)
	}
	return n
}

func (c *compiler) slice(n *ast.SliceNode) *node {
	owner := c.compile(n.Node)
	bound := func(tree ast.Node, absent int64) *node {
		if tree == nil {
			return c.literal(intType, "", value.OfInt(absent))
		}
		return c.compile(tree)
	}
	from, to := bound(n.From, 0), bound(n.To, 1<<62)
	t := owner.typ
	if t.Kind == value.String {
		t = stringType
	}
	sliced := function{params: []kinds{lists | texts, ints, ints}, result: is(t), run: cut}
	result := c.apply("[:]", sliced, []*node{owner, from, to}, c.at(n))
	result.canonical = owner.canonical + "[" + from.canonical + ":" + to.canonical + "]"
	return result
}

// cut returns a part of a list, or of a string by its characters.
func cut(a arguments) (value.Value, error) {
	if a.v[0].Kind() == value.String {
		return value.OfString(string(between([]rune(a.v[0].Str()), a.v[1].Int(), a.v[2].Int()))), nil
	}
	return value.OfList(between(a.v[0].Items(), a.v[1].Int(), a.v[2].Int())), nil
}

func between[T rune | value.Value](items []T, from, to int64) []T {
	clamp := func(i int64) int64 {
		if i < 0 {
			return max(i+int64(len(items)), 0)
		}
		return min(i, int64(len(items)))
	}
	return items[clamp(from):max(clamp(from), clamp(to))]
}
