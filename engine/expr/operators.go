package expr

import (
	"fmt"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/weirlab/weir/engine/value"
)

// Bounds on one text or list that an expression builds.
const (
	maxTextBytes = 1 << 20
	maxItems     = 1_000_000
)

var (
	errTextTooLong  = fmt.Errorf("the text would be longer than %d bytes", maxTextBytes)
	errTooManyItems = fmt.Errorf("the list would have more than %d items", maxItems)
)

var spellings = map[string]string{"&&": "and", "||": "or", "^": "**"}

func infix(left *node, operator string, right *node) string {
	return "(" + left.canonical + " " + operator + " " + right.canonical + ")"
}

func (c *compiler) unary(n *ast.UnaryNode) *node {
	// The parser gives "x not in y" as a negation at the very place of its "in".
	if inner, ok := n.Node.(*ast.BinaryNode); ok && inner.Location() == n.Location() {
		return c.relation(inner, true)
	}
	operand := c.compile(n.Node)
	eval := operand.eval
	if n.Operator == "not" || n.Operator == "!" {
		if !bools.admits(operand.typ) {
			return c.report(c.at(n), fmt.Sprintf("not needs a bool, but %s is %s; put the comparison after it in parentheses", operand.shown(), described(operand.typ)))
		}
		negation := c.node(boolType, "(not "+operand.canonical+")", func(env *Env) value.Value { return value.OfBool(!eval(env).IsTrue()) })
		negation.explain = func(env *Env) string {
			if operand.canonical[0] == '(' {
				return "not (" + operand.explain(env) + ")"
			}
			return "not " + operand.explain(env)
		}
		return negation
	}
	if !c.expect(operand, "a sign", amounts) || n.Operator == "+" {
		return operand
	}
	negate := func(env *Env) value.Value { return env.result(value.Neg(eval(env))) }
	return c.folded(c.node(operand.typ, "(-"+operand.canonical+")", negate), operand)
}

func (c *compiler) binary(n *ast.BinaryNode) *node {
	operator := n.Operator
	if usual, ok := spellings[operator]; ok {
		operator = usual
	}
	switch operator {
	case "and", "or":
		return c.logical(c.compile(n.Left), operator, c.compile(n.Right))
	case "??":
		return c.coalesce(c.compile(n.Left), c.compile(n.Right))
	case "..":
		return c.apply("..", span, []*node{c.compile(n.Left), c.compile(n.Right)}, c.at(n))
	case "+", "-", "*", "/", "%", "**":
		return c.arithmetic(c.compile(n.Left), operator, c.compile(n.Right), c.at(n))
	}
	return c.relation(n, false)
}

func (c *compiler) logical(left *node, operator string, right *node) *node {
	c.expect(left, `"`+operator+`"`, bools)
	c.expect(right, `"`+operator+`"`, bools)
	// decisive is the value of the left side that makes the right one needless.
	first, second, decisive := left.eval, right.eval, operator == "or"
	n := c.node(boolType, infix(left, operator, right), func(env *Env) value.Value {
		if first(env).IsTrue() == decisive {
			return value.OfBool(decisive)
		}
		return value.OfBool(second(env).IsTrue())
	})
	n.connective = operator
	side := func(env *Env, side *node) string {
		if side.connective == "or" && operator == "and" {
			return "(" + side.explain(env) + ")"
		}
		return side.explain(env)
	}
	n.explain = func(env *Env) string {
		if first(env).IsTrue() != decisive {
			return side(env, left) + " " + operator + " " + side(env, right)
		}
		return side(env, left)
	}
	if operator == "and" {
		if n.equalities = left.equalities; left.isEqualityOnly {
			n.equalities, n.isEqualityOnly = slices.Concat(left.equalities, right.equalities), right.isEqualityOnly
		}
	}
	return n
}

func (c *compiler) coalesce(left, right *node) *node {
	first, second := left.eval, right.eval
	return c.node(c.scope.Reads.either(left.typ, right.typ), infix(left, "??", right), func(env *Env) value.Value {
		if v := first(env); !v.IsNil() {
			return v
		}
		return second(env)
	})
}

var operations = map[string]func(a, b value.Value) (value.Value, error){
	"+": add, "-": value.Sub, "*": value.Mul, "/": value.Div, "%": value.Mod, "**": power,
}

func add(a, b value.Value) (value.Value, error) {
	if len(a.Str())+len(b.Str()) > maxTextBytes {
		return value.Value{}, errTextTooLong
	}
	return value.Add(a, b)
}

func power(a, b value.Value) (value.Value, error) {
	switch {
	case a.IsNil() || b.IsNil():
		return value.Value{}, nil
	case !a.Kind().IsNumber() || !b.Kind().IsNumber():
		return value.Value{}, fmt.Errorf("cannot compute %s ** %s", a.Kind(), b.Kind())
	}
	return realNumber(math.Pow(a.Float(), b.Float()))
}

// samples has a value of each kind that arithmetic takes. The type of a result
// is found by trying them, so the checker cannot disagree with the evaluator.
var samples = map[value.Kind]value.Value{
	value.Int: value.OfInt(1), value.Float: value.OfFloat(1), value.Decimal: value.OfDecimal(1, 0),
	value.String: value.OfString(""), value.Timestamp: value.OfTime(1), value.Duration: value.OfDuration(1),
}

func (c *compiler) arithmetic(left *node, operator string, right *node, offset int) *node {
	operation, t := operations[operator], Unknown
	if !isOpen(left.typ) && !isOpen(right.typ) {
		sample, _ := operation(samples[left.typ.Kind], samples[right.typ.Kind])
		if sample.IsNil() {
			return c.report(offset, fmt.Sprintf("cannot compute %s %s %s%s", left.typ, operator, right.typ, conversionHint(left.typ, right.typ)))
		}
		t = &value.Type{Kind: sample.Kind()}
	}
	first, second := left.eval, right.eval
	eval := func(env *Env) value.Value { return env.result(operation(first(env), second(env))) }
	return metered(c.folded(c.node(t, infix(left, operator, right), eval), left, right))
}

func spanWork(a arguments) int {
	return value.ItemWeight * int(min(max(a.v[1].Float()-a.v[0].Float(), 0), maxItems))
}

// span is a..b, the ints from a to b inclusive.
var span = function{params: []kinds{ints, ints}, result: is(listOf(intType)), work: spanWork, run: func(a arguments) (value.Value, error) {
	from, to := a.v[0].Int(), a.v[1].Int()
	if to < from {
		return value.OfList(nil), nil
	}
	if uint64(to-from) >= maxItems {
		return value.Value{}, errTooManyItems
	}
	items := make([]value.Value, to-from+1)
	for i := range items {
		items[i] = value.OfInt(from + int64(i))
	}
	return value.OfList(items), nil
}}
