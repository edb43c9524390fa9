package trigger

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
)

// plainText matches what is more likely a constant than a computation.
var plainText = regexp.MustCompile(`^[\pL\pN _-]+$`)

// expression compiles a node. The result is never nil, so that checking can go on.
func (c *compiler) expression(n *yamldoc.Node, compile func(string) (*expr.Expr, []expr.Problem)) *expr.Expr {
	e, problems := compile(n.Text)
	switch {
	case n.Kind == yamldoc.Null:
		c.Fail(n, `an expression is missing; if it starts with "!" or "#", put it in quotes`)
	case n.Kind != yamldoc.Scalar:
		c.Fail(n, "expected one expression, but YAML reads this as a list or a map; put it in quotes")
	case n.Quoted && plainText.MatchString(n.Text):
		c.include(n, problems, fmt.Sprintf(` (this is an expression; a constant text needs quotes of its own: '"%s"')`, n.Text))
	default:
		c.include(n, problems, "")
	}
	return e
}

func (c *compiler) include(n *yamldoc.Node, problems []expr.Problem, hint string) {
	for _, problem := range problems {
		c.Problems.Add(n.PlaceAt(problem.Offset), problem.Message+hint)
	}
}

func (c *compiler) recipient(n *yamldoc.Node) *expr.Expr {
	to := c.expression(n, c.scope.Compile)
	if t := to.Type(); t.Kind == value.Nil || t.Kind == value.Record || t.Elem != nil {
		c.Fail(n, fmt.Sprintf("a recipient is one value, but this is of type %s; name a field such as a phone number", t))
	}
	return to
}

// key compiles a `by` or a `match`. It is empty for the event's key, which is
// the default. alias is a name for the event itself, or "".
func (c *compiler) key(n *yamldoc.Node, scope *expr.Scope, alias string) []*expr.Expr {
	if n == nil {
		scope.ReadKey()
		return nil
	}
	var parts []*expr.Expr
	for _, item := range c.List(n) {
		parts = append(parts, c.expression(item, scope.Compile))
	}
	switch {
	case len(parts) == 0 && n.Kind != yamldoc.Map:
		c.Fail(n, `the key is empty; give an expression, or leave it out for the event's key; for one count over all events, write '"all"'`)
	case len(parts) == 1 && scope.IsKey(parts[0], alias):
		return nil
	}
	return parts
}

var (
	validName = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)
	keywords  = []string{"and", "contains", "else", "endsWith", "false", "if", "in", "let", "matches", "nil", "not", "or", "startsWith", "true"}
)

// declare adds a variable, and returns its slot. n is where it is named.
func (c *compiler) declare(n *yamldoc.Node, name string, t *value.Type, remedy string) int {
	switch source := c.scope.SourceWith(name); {
	case !validName.MatchString(name) || slices.Contains(keywords, name):
		c.Fail(n, fmt.Sprintf(`%s cannot be a name; use letters, digits and "_", and no word of the expression language`, diag.Quote(name)))
	case source != "":
		c.Fail(n, fmt.Sprintf("the name %q would hide a field of %q; %s", name, source, remedy))
	case c.scope.Slot(name) >= 0:
		c.Fail(n, fmt.Sprintf("the name %q is already defined, and would hide the earlier one; %s", name, remedy))
	}
	return c.scope.Declare(name, t)
}

// alias declares the name that a step's `as` gives to a row.
func (c *compiler) alias(step *yamldoc.Node, usual string, t *value.Type) int {
	if name, ok := c.scalar(step.Get("as")); ok {
		return c.declare(step.Get("as"), name, t, "choose another")
	}
	return c.declare(step, usual, t, `give another with "as"`)
}

// assignments compiles a `set` in the given scope, and declares its names. If
// that scope is the compiler's own, each value can read the ones before it.
func (c *compiler) assignments(n *yamldoc.Node, scope *expr.Scope) (sets []Assignment) {
	entries := c.Entries(n)
	if n != nil && len(entries) == 0 {
		c.scope.Incomplete = true
		if n.Kind == yamldoc.Map || n.Kind == yamldoc.Null {
			c.Fail(n, "set is empty; write {name: expression}")
		}
	}
	for _, entry := range entries {
		e := c.expression(entry.Value, scope.Compile)
		sets = append(sets, Assignment{Name: entry.Key.Text, Slot: c.declare(entry.Key, entry.Key.Text, e.Type(), "choose another"), Expr: e})
	}
	return sets
}
