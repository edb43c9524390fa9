package expr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// arguments are passed by value, so that a call allocates nothing. One that
// was left out is nil.
type arguments struct {
	v    [4]value.Value
	zone *time.Location
}

// A function gives nil if any of its arguments is nil; run never sees one.
type function struct {
	params []kinds
	// optional is how many of the last params may be left out.
	optional int
	// items restricts the items of a list that is the first argument; 0 does not.
	items kinds
	// whole is set if the function looks at every field of its first argument.
	whole bool
	// result gives the type of the result from that of the first argument.
	result func(first *value.Type) *value.Type
	run    func(arguments) (value.Value, error)
	// work, if set, is paid before a run that can cost far more than its arguments weigh.
	work func(arguments) int
}

func is(t *value.Type) func(*value.Type) *value.Type {
	return func(*value.Type) *value.Type { return t }
}

func same(t *value.Type) *value.Type { return t }

var functions = func() map[string]function {
	all := map[string]function{}
	for _, group := range []map[string]function{textFunctions, numberFunctions, timeFunctions, listFunctions} {
		maps.Copy(all, group)
	}
	return all
}()

func (c *compiler) call(name string, args []ast.Node, offset int) *node {
	if n := c.aggregate(name, args, offset); n != nil {
		return n
	}
	if len(args) > 1 {
		if body, ok := args[1].(*ast.PredicateNode); ok {
			return c.iteration(name, c.compile(args[0]), body.Node, args[2:], offset)
		}
	}
	operands := c.compileAll(args)
	if c.misplacedAggregate(name, operands, offset) {
		return c.invalid()
	}
	switch name {
	case "now", "key", "source":
		if len(operands) > 0 {
			return c.report(offset, name+"() takes no arguments")
		}
		return c.ofEvent(name)
	case "min", "max", "concat":
		if len(operands) > 1 {
			return c.pairwise(name, operands, offset)
		}
	}
	f, ok := functions[name]
	if !ok {
		return c.report(offset, unknownFunction(name))
	}
	return c.apply(name, f, operands, offset)
}

func unknownFunction(name string) string {
	known := slices.Concat(slices.Collect(maps.Keys(functions)), slices.Collect(maps.Keys(iterations)),
		slices.Collect(maps.Keys(aggregates)), []string{"now", "key", "source"})
	slices.Sort(known)
	if nearest, ok := diag.Nearest(name, known); ok {
		return fmt.Sprintf("unknown function %q; did you mean %q?", name, nearest)
	}
	return fmt.Sprintf("unknown function %q; docs/expressions.md lists them all", name)
}

func (c *compiler) ofEvent(name string) *node {
	switch name {
	case "now":
		return c.node(timestampType, "now()", func(env *Env) value.Value { return value.OfTime(env.Now) })
	case "key":
		c.scope.ReadKey()
		return c.node(stringType, "key()", func(env *Env) value.Value { return value.OfString(env.Key) })
	}
	names := &value.Type{Kind: value.String}
	renamed := c.scope.renamed
	for _, in := range c.scope.Inputs {
		names.Symbols = append(names.Symbols, cmp.Or(renamed[in.Name], in.Name))
	}
	return c.node(names, "source()", func(env *Env) value.Value { return value.OfString(cmp.Or(renamed[env.Source], env.Source)) })
}

// pairwise compiles f(a, b, c) as f(f(a, b), c).
func (c *compiler) pairwise(name string, operands []*node, offset int) *node {
	result := operands[0]
	for _, next := range operands[1:] {
		f := function{params: []kinds{lists, lists}, run: concat}
		if name != "concat" {
			c.checkEquality(result.typ, next.typ, next.offset)
			f = function{params: []kinds{ordered, ordered}, run: func(a arguments) (value.Value, error) { return extreme(name == "max", a.v[:2]) }}
		}
		f.result = is(c.scope.Reads.either(result.typ, next.typ))
		result = c.apply(name, f, []*node{result, next}, offset)
	}
	return result
}

func (c *compiler) apply(name string, f function, operands []*node, offset int) *node {
	if !c.checkArguments(name, f, operands, offset) {
		return c.invalid()
	}
	if f.whole {
		c.scope.Reads.addAll(operands[0].typ)
	}
	zone := c.scope.Zone
	eval := func(env *Env) value.Value {
		a := arguments{zone: zone}
		for i, operand := range operands {
			if a.v[i] = env.weighed(operand.eval(env)); !env.accepts(name, f.params[i], a.v[i]) {
				return value.Value{}
			}
		}
		if f.work != nil && !env.spend(f.work(a)) {
			return value.Value{}
		}
		return env.weighed(env.result(f.run(a)))
	}
	n, err := c.fold(c.node(f.result(operands[0].typ), name+"("+canonicalList(operands)+")", eval), operands...)
	if err != nil {
		return c.report(operands[0].offset, err.Error())
	}
	return n
}

// accepts reports whether an argument can be used. A wrong kind is an error,
// which only mixed types and values kept by an older version can have.
func (env *Env) accepts(name string, want kinds, v value.Value) bool {
	if want.has(v.Kind()) {
		return true
	}
	if !v.IsNil() {
		env.fail(fmt.Errorf("%s needs %s, not %s", name, want, article(v.Kind().String())))
	}
	return false
}

func (c *compiler) checkArguments(name string, f function, operands []*node, offset int) bool {
	if most, least := len(f.params), len(f.params)-f.optional; len(operands) < least || len(operands) > most {
		want := fmt.Sprintf("%d arguments", most)
		if least < most {
			want = fmt.Sprintf("%d or %s", least, want)
		} else if most == 1 {
			want = "1 argument"
		}
		c.report(offset, fmt.Sprintf("%s takes %s, not %d", name, want, len(operands)))
		return false
	}
	ok := true
	for i, operand := range operands {
		ok = c.expect(operand, name, f.params[i]) && ok
	}
	if first := operands[0]; ok && f.items != 0 {
		return c.expect(&node{typ: itemOf(first.typ), canonical: "an item of " + first.shown(), offset: first.offset}, name, f.items)
	}
	return ok
}
