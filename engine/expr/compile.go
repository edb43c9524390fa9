package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/weirlab/weir/engine/value"
)

type evaluator func(*Env) value.Value

// A node is a compiled part of an expression.
type node struct {
	eval      evaluator
	typ       *value.Type
	canonical string
	// offset is where a problem with this part is reported.
	offset int
	// explain gives the part with values in the place of its operands.
	explain func(*Env) string

	isConstant bool
	constant   value.Value
	// path holds the names of a plain reference such as device.model.
	path []string
	// connective is "and" or "or" if the part is one.
	connective string
	// These are what Expr.Equalities returns.
	equalities     []Equality
	isEqualityOnly bool
}

type compiler struct {
	scope    *Scope
	text     string
	offsets  []int
	problems []Problem
	// locals are the names bound around the current part, by slot of Env.locals.
	locals       []Var
	nodes, depth int
	readsVars    bool
	// sawAggregate is set by an aggregate that stands where none is allowed.
	sawAggregate bool
}

// Compile checks and compiles an expression. The result is never nil, so that
// checking can go on, but it must not be run if there are problems.
func (s *Scope) Compile(text string) (*Expr, []Problem) { return s.compile(text, "", anything) }

// Condition compiles an expression that must be true or false.
func (s *Scope) Condition(text string) (*Expr, []Problem) {
	return s.compile(text, "a condition", bools)
}

func (s *Scope) compile(text, role string, want kinds) (*Expr, []Problem) {
	c := &compiler{scope: s, text: text}
	root := c.invalid()
	if tree := c.parse(); tree != nil {
		root = c.compile(tree)
		c.expect(root, role, want)
	}
	return c.finish(root, strings.TrimSpace(text)), c.problems
}

func (c *compiler) finish(root *node, text string) *Expr {
	c.scope.Reads.addAll(root.typ)
	return &Expr{root: metered(root), text: text, readsVars: c.readsVars}
}

func (c *compiler) report(offset int, message string) *node {
	// A chain such as a < b < c compiles b twice.
	if problem := (Problem{offset, message}); !slices.Contains(c.problems, problem) {
		c.problems = append(c.problems, problem)
	}
	return c.invalid()
}

func (c *compiler) at(n ast.Node) int { return c.offset(n.Location().From) }

func (c *compiler) invalid() *node {
	return c.node(Unknown, "?", func(*Env) value.Value { return value.Value{} })
}

// expect reports n unless it can have one of the kinds.
func (c *compiler) expect(n *node, role string, want kinds) bool {
	if want.admits(n.typ) {
		return true
	}
	message := fmt.Sprintf("%s needs %s, but %s is %s", role, want, n.shown(), described(n.typ))
	if want == bools {
		message += "; compare it with something, such as != nil"
	}
	c.report(n.offset, message)
	return false
}

// shown is how a message names the part.
func (n *node) shown() string {
	if len(n.canonical) > 60 {
		return "this"
	}
	return n.canonical
}

func (c *compiler) node(t *value.Type, canonical string, eval evaluator) *node {
	zone := c.scope.Zone
	return &node{typ: t, canonical: canonical, eval: eval, explain: func(env *Env) string { return eval(env).Quoted(zone) }}
}

func (c *compiler) literal(t *value.Type, canonical string, v value.Value) *node {
	n := c.node(t, canonical, func(*Env) value.Value { return v })
	n.isConstant, n.constant = true, v
	return n
}

// fold computes n now if its operands are constant. If that fails, n is returned as it is.
func (c *compiler) fold(n *node, operands ...*node) (*node, error) {
	if slices.ContainsFunc(operands, func(operand *node) bool { return !operand.isConstant }) {
		return n, nil
	}
	env := Env{Work: maxWork - foldedWork - foldedWorkPerByte*len(n.canonical)}
	switch v := n.eval(&env); {
	case env.Err == nil:
		return c.literal(n.typ, n.canonical, v), nil
	case env.Work > maxWork:
		return n, nil
	}
	return n, env.Err
}

// folded is fold where a failure is left to run time, as it may be in a branch never taken.
func (c *compiler) folded(n *node, operands ...*node) *node {
	n, _ = c.fold(n, operands...)
	return n
}

func (c *compiler) compile(tree ast.Node) *node {
	if c.nodes++; c.nodes > maxNodes || c.depth >= maxDepth {
		c.nodes = maxNodes
		return c.report(0, "the expression is too large or too deeply nested; split it with set steps, or keep its data in a table")
	}
	c.depth++
	n := c.dispatch(tree)
	c.depth--
	n.offset = c.at(tree)
	return n
}

func (c *compiler) compileAll(trees []ast.Node) []*node {
	nodes := make([]*node, len(trees))
	for i, tree := range trees {
		nodes[i] = c.compile(tree)
	}
	return nodes
}

func (c *compiler) dispatch(tree ast.Node) *node {
	switch n := tree.(type) {
	case *ast.NilNode:
		return c.literal(nilType, "nil", value.Value{})
	case *ast.BoolNode:
		return c.literal(boolType, strconv.FormatBool(n.Value), value.OfBool(n.Value))
	case *ast.IntegerNode:
		return c.literal(intType, strconv.Itoa(n.Value), value.OfInt(int64(n.Value)))
	case *ast.FloatNode:
		return c.fraction(n)
	case *ast.StringNode:
		return c.literal(stringType, strconv.Quote(n.Value), value.OfString(n.Value))
	case *ast.ArrayNode:
		return c.list(n)
	case *ast.MapNode:
		return c.record(n)
	case *ast.IdentifierNode:
		return c.name(n.Value, c.at(n))
	case *ast.PointerNode:
		return c.name("#"+n.Name, c.at(n))
	case *ast.ChainNode:
		return c.compile(n.Node)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments, c.at(n))
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(strings.Replace(callee.Value, bareCount, "count", 1), n.Arguments, c.at(n))
		}
		return c.method(n)
	case *ast.SequenceNode:
		return c.report(c.at(n), `only let may stand before ";"; join conditions with "and"`)
	}
	return c.report(c.at(tree), "bytes are no type of Weir; write text in plain quotes")
}

// fraction reads a number from the source, since the parser's float has lost
// its scale and its exactness. Only one with an exponent is a float.
func (c *compiler) fraction(n *ast.FloatNode) *node {
	written := strings.ReplaceAll(c.text[c.at(n):c.offset(n.Location().To)], "_", "")
	if strings.ContainsAny(written, "eE") {
		return c.literal(floatType, strconv.FormatFloat(n.Value, 'e', -1, 64), value.OfFloat(n.Value))
	}
	v, err := value.ParseDecimal(strings.TrimSuffix("0"+written, "."))
	if err != nil {
		return c.report(c.at(n), fmt.Sprintf("a decimal has at most %d digits after its point and 38 before; a float is written as 1.5e0", value.MaxScale))
	}
	return c.literal(decimalType, v.Text(time.UTC), v)
}

func canonicalList(nodes []*node) string {
	parts := make([]string, len(nodes))
	for i, n := range nodes {
		parts[i] = n.canonical
	}
	return strings.Join(parts, ", ")
}

func evalAll(env *Env, nodes []*node) []value.Value {
	values := make([]value.Value, len(nodes))
	for i, n := range nodes {
		values[i] = n.eval(env)
	}
	return values
}

func (c *compiler) list(n *ast.ArrayNode) *node {
	items, item := c.compileAll(n.Nodes), nilType
	for _, each := range items {
		item = c.scope.Reads.either(item, each.typ)
	}
	eval := func(env *Env) value.Value { return value.OfList(evalAll(env, items)) }
	return metered(c.folded(c.node(listOf(item), "["+canonicalList(items)+"]", eval), items...))
}

// record compiles {name: value}. Its names are sorted, as a map's are.
func (c *compiler) record(n *ast.MapNode) *node {
	byName := map[string]*node{}
	var names []string
	for _, each := range n.Pairs {
		pair := each.(*ast.PairNode)
		name := c.compile(pair.Key)
		if name.constant.Kind() != value.String || byName[name.constant.Str()] != nil {
			return c.report(name.offset, "the names in { } must be constant, and differ")
		}
		names = append(names, name.constant.Str())
		byName[name.constant.Str()] = c.compile(pair.Value)
	}
	slices.Sort(names)
	t := &value.Type{Kind: value.Record}
	var items []*node
	var parts []string
	for _, name := range names {
		item := byName[name]
		items, parts = append(items, item), append(parts, strconv.Quote(name)+": "+item.canonical)
		t.Fields = append(t.Fields, c.scope.Reads.derive(name, item.typ))
	}
	if typeSize(t, maxTypeSize) > maxTypeSize {
		return c.report(c.at(n), fmt.Sprintf("this record has more than the limit of %d fields, with those of its parts", maxTypeSize))
	}
	eval := func(env *Env) value.Value { return value.OfMap(names, evalAll(env, items)) }
	return metered(c.folded(c.node(t, "{"+strings.Join(parts, ", ")+"}", eval), items...))
}

func (c *compiler) conditional(n *ast.ConditionalNode) *node {
	condition, yes, no := c.compile(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2)
	c.expect(condition, "a choice", bools)
	canonical := fmt.Sprintf("(%s ? %s : %s)", condition.canonical, yes.canonical, no.canonical)
	return c.node(c.scope.Reads.either(yes.typ, no.typ), canonical, func(env *Env) value.Value {
		if condition.eval(env).IsTrue() {
			return yes.eval(env)
		}
		return no.eval(env)
	})
}

func (c *compiler) let(n *ast.VariableDeclaratorNode) *node {
	if c.local(n.Name) >= 0 || c.scope.Slot(n.Name) >= 0 || c.scope.SourceWith(n.Name) != "" {
		c.report(c.at(n), fmt.Sprintf("%q would hide another name; choose a new one", n.Name))
	}
	bound := c.compile(n.Value)
	slot, body := c.with(n.Expr, Var{n.Name, bound.typ})
	return c.node(body.typ, fmt.Sprintf("(let %s = %s; %s)", n.Name, bound.canonical, body.canonical), func(env *Env) value.Value {
		env.bind(slot, bound.eval(env))
		return body.eval(env)
	})
}

// with compiles a part that sees more local names, and returns the slot of the first.
func (c *compiler) with(tree ast.Node, locals ...Var) (slot int, body *node) {
	slot = len(c.locals)
	c.locals = append(c.locals, locals...)
	body = c.compile(tree)
	c.locals = c.locals[:slot]
	return slot, body
}
