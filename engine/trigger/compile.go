package trigger

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/yamldoc"
)

// A compiler goes on after a mistake, so that all are reported at once.
type compiler struct {
	yamldoc.Reader
	project  *project.Project
	program  *Program
	scope    *expr.Scope
	isPolicy bool
}

func newCompiler(p *project.Project) *compiler {
	reads := expr.NewReads()
	return &compiler{
		project: p,
		program: &Program{From: math.MinInt64, Until: math.MaxInt64, Reads: reads.Fields},
		scope:   &expr.Scope{Zone: p.Zone, Reads: reads},
	}
}

func (c *compiler) finish() (*Program, error) {
	if err := c.Problems.Err(); err != nil {
		return nil, err
	}
	for _, v := range c.scope.Vars {
		c.program.Vars = append(c.program.Vars, v.Name)
	}
	if !c.isPolicy {
		c.markCaps()
		c.markHoldouts()
	}
	return c.program, nil
}

// Compile checks a trigger against a project. start is where the text begins in
// its file. The error is a diag.Problems.
func Compile(p *project.Project, text string, start diag.Place) (*Program, error) {
	root, err := yamldoc.Parse(text, start)
	if err != nil {
		return nil, err
	}
	c := newCompiler(p)
	if max(len(text), textBytes(root)) > MaxBytes {
		c.Fail(root, fmt.Sprintf("the trigger is larger than the limit of %d KiB; keep long lists in a table, or split it", MaxBytes>>10))
	} else if reset := root.Get("reset"); reset != nil {
		c.Fail(reset, "`reset` is no key of a trigger, since it would empty the state at every submission; remove it, "+
			"and submit with --drop-state to drop the steps that this version lacks, or with --reset to start empty")
	} else if c.Keys(root, "id", "description", "source", "steps", "notify", "shadow", "active") {
		c.program.ID = c.id(c.Require(root, "id"))
		if description := root.Get("description"); description != nil && description.Kind != yamldoc.Null {
			c.program.Description = c.Text(description)
		}
		c.program.Shadow = c.Bool(root.Get("shadow"))
		c.active(root.Get("active"))
		c.sources(c.Require(root, "source"))
		c.steps(root.Get("steps"))
		c.notify(c.Require(root, "notify"))
	}
	return c.finish()
}

// MaxBytes lets a submission fit a record of the size that brokers take by default.
const MaxBytes = 512 << 10

// textBytes counts what an alias stands for each time that it is used.
func textBytes(n *yamldoc.Node) int {
	total := len(n.Text)
	for _, item := range n.Items {
		total += textBytes(item)
	}
	for _, entry := range n.Entries {
		total += textBytes(entry.Key) + textBytes(entry.Value)
	}
	return total
}

// An id goes into metric labels, record keys and file names.
var validID = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

func (c *compiler) id(n *yamldoc.Node) string {
	id, ok := c.scalar(n)
	if ok && (!validID.MatchString(id) || utf8.RuneCountInString(id) > 100) {
		c.Fail(n, fmt.Sprintf(`%s cannot be an id; use up to 100 letters, digits, "-", "_" and ".", as in promo-bonus`, diag.Quote(id)))
	}
	return id
}

// scalar returns a node's text. If there is none to check, ok is false, and any
// problem is noted already.
func (c *compiler) scalar(n *yamldoc.Node) (text string, ok bool) {
	return c.Text(n), n != nil && n.Kind == yamldoc.Scalar
}

func (c *compiler) length(n *yamldoc.Node) int64 {
	return c.Positive(n, c.Duration, "give a duration of at least 1ms")
}

func (c *compiler) active(n *yamldoc.Node) {
	if !c.Keys(n, "from", "until") {
		return
	}
	read := func(n *yamldoc.Node, bound *int64) {
		if text, ok := c.scalar(n); ok {
			t, err := calendar.ParseTime(text, c.project.Zone)
			if c.Problems.Include(n.Place, err); err == nil {
				*bound = t
			}
		}
	}
	read(n.Get("from"), &c.program.From)
	read(n.Get("until"), &c.program.Until)
	if c.program.Until <= c.program.From {
		c.Fail(n.Get("until"), `the trigger would never be active; put "until" after "from"`)
	}
}

func (c *compiler) sources(n *yamldoc.Node) {
	for _, in := range c.project.Inputs {
		c.scope.Inputs = append(c.scope.Inputs, expr.Input{Name: in.Name, Row: in.Schema.Type, Key: in.Key})
	}
	names := c.List(n)
	if n != nil && n.Kind != yamldoc.Map && len(names) == 0 {
		c.Fail(n, "a trigger needs a source"+diag.Suggest("", c.inputNames(false)))
	}
	c.scope.Incomplete = len(names) == 0
	for _, name := range names {
		switch in := c.source(name); {
		case in == nil:
			c.scope.Incomplete = true
		case slices.Contains(c.program.Sources, in):
			c.Fail(name, fmt.Sprintf("source %q is listed twice; remove one", in.Name))
		default:
			c.program.Sources = append(c.program.Sources, in)
		}
	}
	for _, in := range sortedInputs(c.program.Sources) {
		c.scope.Sources = append(c.scope.Sources, in.Index)
	}
}

// source returns the named source, or nil.
func (c *compiler) source(n *yamldoc.Node) *project.Input {
	name, ok := c.scalar(n)
	switch in := c.project.InputOnceNamed(name); {
	case !ok:
	case in == nil:
		c.Fail(n, "unknown source "+diag.Quote(name)+diag.Suggest(name, c.inputNames(false)))
	case in.IsTable:
		c.Fail(n, fmt.Sprintf("%q is a table, not a source; read it with a lookup step", name))
	default:
		c.scope.Rename(in.Name, name)
		return in
	}
	return nil
}

func (c *compiler) inputNames(tables bool) (names []string) {
	for _, in := range c.project.Inputs {
		if in.IsTable == tables {
			names = append(names, in.Name)
		}
	}
	return names
}

func (c *compiler) notify(n *yamldoc.Node) {
	if !c.Keys(n, "channel", "to", "text", "fields", "expires") {
		return
	}
	notify := &Notify{Channel: c.channel(c.Require(n, "channel")), Expires: c.length(n.Get("expires"))}
	c.program.Notify = notify
	closesByAnotherKey := func(s *Step) bool { return s.EmitOnClose && len(s.By) > 0 }
	if to := n.Get("to"); to != nil {
		notify.To = c.recipient(to)
	} else if i := slices.IndexFunc(c.program.Steps, closesByAnotherKey); i >= 0 {
		window := c.program.Steps[i]
		c.Fail(n, fmt.Sprintf(`notify.to is required, since the window on line %d closes by another key; add a recipient, such as "to: %s"`, window.Line, window.By[0]))
	} else {
		c.scope.ReadKey()
	}
	if text := n.Get("text"); text != nil && text.Kind == yamldoc.Map {
		c.Fail(text, `YAML reads text that starts with "{{" as a map; put it in quotes`)
	} else if written, ok := c.scalar(text); ok {
		var problems []expr.Problem
		notify.Text, problems = c.scope.Template(written)
		c.include(text, problems, "")
	}
	for _, entry := range c.Entries(n.Get("fields")) {
		if own, _ := notification.Type.Field(entry.Key.Text); own != nil {
			c.Fail(entry.Key, fmt.Sprintf("every notification has its own %q; give the field another name", own.Name))
		}
		notify.Fields = append(notify.Fields, Assignment{Name: entry.Key.Text, Expr: c.expression(entry.Value, c.scope.Compile)})
	}
}

func (c *compiler) channel(n *yamldoc.Node) *project.Channel {
	name, ok := c.scalar(n)
	channel := c.project.Channel(name)
	if ok && channel == nil {
		var names []string
		for _, each := range c.project.Channels {
			names = append(names, each.Name)
		}
		c.Fail(n, "unknown channel "+diag.Quote(name)+diag.Suggest(name, names))
	}
	return channel
}
