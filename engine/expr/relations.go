package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// A test decides a relation between two values, of which neither is nil.
type test func(env *Env, a, b value.Value) bool

// relation compiles a comparison. With a nil on either side it is false, even
// when negated: "x not in y" is like "x != y".
func (c *compiler) relation(n *ast.BinaryNode, negated bool) *node {
	left, operator := c.compile(n.Left), n.Operator
	if negated {
		operator = "not " + operator
	}
	if bounds, ok := n.Right.(*ast.BinaryNode); ok && n.Operator == "in" && bounds.Operator == ".." {
		return c.inRange(left, operator, c.compile(bounds.Left), c.compile(bounds.Right))
	}
	right := c.compile(n.Right)
	var eval evaluator
	switch isEquality := operator == "==" || operator == "!="; {
	case isEquality && right.canonical == "nil":
		eval = nilTest(left.eval, operator == "==")
	case isEquality && left.canonical == "nil":
		eval = nilTest(right.eval, operator == "==")
	default:
		// Most comparisons with a constant take no longer than that is long.
		if !right.isConstant || n.Operator == "contains" {
			left, right = metered(left), metered(right)
		}
		eval = related(left.eval, c.test(left, n.Operator, right, c.at(n)), right, negated || operator == "!=")
	}
	result := c.node(boolType, infix(left, operator, right), eval)
	zone := c.scope.Zone
	result.explain = func(env *Env) string {
		return left.eval(env).Quoted(zone) + " " + operator + " " + right.eval(env).Quoted(zone)
	}
	switch {
	case operator == "in" && right.constant.Kind() == value.List:
		c.noteEquality(result, left, right.constant.Items()...)
	case operator == "==" && right.isConstant:
		c.noteEquality(result, left, right.constant)
	case operator == "==" && left.isConstant:
		c.noteEquality(result, right, left.constant)
	}
	return result
}

func nilTest(operand evaluator, want bool) evaluator {
	return func(env *Env) value.Value { return value.OfBool(operand(env).IsNil() == want) }
}

func related(left evaluator, holds test, right *node, negated bool) evaluator {
	if b := right.constant; !b.IsNil() {
		return func(env *Env) value.Value {
			a := left(env)
			return value.OfBool(!a.IsNil() && holds(env, a, b) != negated)
		}
	}
	second := right.eval
	return func(env *Env) value.Value {
		a, b := left(env), second(env)
		return value.OfBool(!a.IsNil() && !b.IsNil() && holds(env, a, b) != negated)
	}
}

func allStrings(values []value.Value) bool {
	return !slices.ContainsFunc(values, func(v value.Value) bool { return v.Kind() != value.String })
}

func (c *compiler) noteEquality(relation, operand *node, constants ...value.Value) {
	kind := operand.typ.Kind
	isExact := (kind == value.String || kind == value.Int) && !slices.ContainsFunc(constants, func(v value.Value) bool { return v.Kind() != kind })
	if len(operand.path) == 1 && c.scope.Slot(operand.path[0]) < 0 && isExact {
		relation.equalities, relation.isEqualityOnly = []Equality{{operand.path[0], constants}}, true
	}
}

var (
	// orderings holds the least and the greatest result of value.Compare that pass.
	orderings = map[string][2]int{"<": {-1, -1}, "<=": {-1, 0}, ">": {1, 1}, ">=": {0, 1}}
	textTests = map[string]func(text, part string) bool{"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix}
)

func (c *compiler) test(left *node, operator string, right *node, offset int) test {
	switch operator {
	case "==", "!=":
		c.checkEquality(left.typ, right.typ, offset)
		c.checkSymbols(left, right.offset, right.constant)
		c.checkSymbols(right, left.offset, left.constant)
		return func(_ *Env, a, b value.Value) bool { return value.Equal(a, b) }
	case "<", "<=", ">", ">=":
		if c.expect(left, operator, ordered) && c.expect(right, operator, ordered) {
			c.checkEquality(left.typ, right.typ, offset)
		}
		return ordering(orderings[operator])
	case "in":
		return c.membership(left, right, offset)
	}
	if left.typ.Kind == value.List {
		c.report(offset, operator+` is for strings; to search a list, write "item in list"`)
	} else {
		c.expect(left, operator, texts)
		c.expect(right, operator, texts)
	}
	if operator == "matches" {
		return c.matching(right)
	}
	holds := textTests[operator]
	return func(env *Env, a, b value.Value) bool { return bothTexts(env, a, b) && holds(a.Str(), b.Str()) }
}

// bothTexts fails the evaluation if a value of mixed type is no string.
func bothTexts(env *Env, a, b value.Value) bool {
	if a.Kind() != value.String || b.Kind() != value.String {
		env.fail(incomparable(a, b))
	}
	return env.Err == nil
}

func incomparable(a, b value.Value) error {
	return fmt.Errorf("cannot compare %s with %s", article(a.Kind().String()), article(b.Kind().String()))
}

func ordering(passing [2]int) test {
	return func(env *Env, a, b value.Value) bool {
		order, ok := value.Compare(a, b)
		// NaN is a number that is in no order, which is not an error.
		if !ok && (!a.Kind().IsNumber() || !b.Kind().IsNumber()) {
			env.fail(incomparable(a, b))
		}
		return ok && passing[0] <= order && order <= passing[1]
	}
}

func (c *compiler) checkEquality(a, b *value.Type, offset int) {
	c.scope.Reads.addAll(a)
	c.scope.Reads.addAll(b)
	if !canEqual(a, b) {
		c.report(offset, fmt.Sprintf("cannot compare %s with %s%s", described(a), described(b), conversionHint(a, b)))
	}
}

// checkSymbols reports each text that an enum is compared with and cannot have.
func (c *compiler) checkSymbols(enum *node, offset int, constants ...value.Value) {
	symbols := enum.typ.Symbols
	for _, v := range constants {
		if len(symbols) > 0 && v.Kind() == value.String && !slices.Contains(symbols, v.Str()) {
			c.report(offset, fmt.Sprintf("%s is never %q%s", enum.shown(), v.Str(), diag.Suggest(v.Str(), symbols)))
		}
	}
}

// shortList is the length up to which a search beats a hash.
const shortList = 8

func (c *compiler) membership(item, collection *node, offset int) test {
	constants := collection.constant.Items()
	switch collection.typ.Kind {
	case value.List:
		c.checkEquality(item.typ, collection.typ.Elem, offset)
		c.checkSymbols(item, collection.offset, constants...)
		c.checkSymbols(&node{typ: collection.typ.Elem, canonical: "an item of " + collection.shown()}, item.offset, item.constant)
	case value.Map, value.Record:
		c.expect(item, "a map's key", texts)
	case value.String:
		c.report(offset, `"in" is for lists and maps; to search a string, write "text contains part"`)
	default:
		c.expect(collection, `"in"`, lists|mappings)
	}
	if collection.typ.Kind != value.List || len(constants) <= shortList || !allStrings(constants) {
		return isMember
	}
	set := make(map[string]bool, len(constants))
	for _, v := range constants {
		set[v.Str()] = true
	}
	return func(_ *Env, a, _ value.Value) bool { return a.Kind() == value.String && set[a.Str()] }
}

func isMember(env *Env, item, collection value.Value) bool {
	switch collection.Kind() {
	case value.Map:
		return item.Kind() == value.String && slices.Contains(collection.Names(), item.Str())
	case value.List:
		return slices.ContainsFunc(collection.Items(), func(each value.Value) bool { return value.Equal(item, each) })
	}
	env.fail(fmt.Errorf(`"in" needs a list or a map, not %s`, article(collection.Kind().String())))
	return false
}

// inRange compiles "x in a..b" as two comparisons, without building the list.
func (c *compiler) inRange(item *node, operator string, from, to *node) *node {
	for _, bound := range []*node{from, to} {
		if c.expect(bound, "a range", ordered) {
			c.checkEquality(item.typ, bound.typ, bound.offset)
		}
	}
	atMost, want, zone := ordering(orderings["<="]), operator == "in", c.scope.Zone
	n := c.node(boolType, fmt.Sprintf("(%s %s %s..%s)", item.canonical, operator, from.canonical, to.canonical), func(env *Env) value.Value {
		x, low, high := item.eval(env), from.eval(env), to.eval(env)
		return value.OfBool(!x.IsNil() && !low.IsNil() && !high.IsNil() && (atMost(env, low, x) && atMost(env, x, high)) == want)
	})
	n.explain = func(env *Env) string {
		return fmt.Sprintf("%s %s %s..%s", item.eval(env).Quoted(zone), operator, from.eval(env).Quoted(zone), to.eval(env).Quoted(zone))
	}
	return n
}
