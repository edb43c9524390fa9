package trigger

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
)

// maxSteps bounds the depth of the engine's exchanges.
const maxSteps = 100

var stepReaders = map[string]struct {
	// keys are those of a step that is written as a map of options.
	keys []string
	read func(*compiler, *Step, *yamldoc.Node)
}{
	"filter":          {nil, (*compiler).filter},
	"set":             {nil, (*compiler).set},
	"delay":           {nil, (*compiler).delay},
	"previous":        {[]string{"set", "by", "within"}, (*compiler).previous},
	"lookup":          {[]string{"from", "by", "as"}, (*compiler).lookup},
	"window":          {[]string{"sliding", "tumbling", "hopping", "session", "every", "starts", "set", "by", "emit"}, (*compiler).window},
	"followed_by":     {patternKeys, (*compiler).pattern},
	"not_followed_by": {patternKeys, (*compiler).pattern},
	"limit":           {[]string{"count", "per", "starts", "by"}, (*compiler).limit},
	"cooldown":        {[]string{"for", "by"}, (*compiler).cooldown},
	"holdout":         {[]string{"percent", "by", "salt"}, (*compiler).holdout},
}

var patternKeys = []string{"source", "within", "where", "as", "by", "match"}

func (c *compiler) steps(n *yamldoc.Node) {
	items := c.List(n)
	if n != nil && n.Kind == yamldoc.Map {
		c.scope.Incomplete = true
	}
	if len(items) > maxSteps {
		c.Fail(items[maxSteps], fmt.Sprintf("there are more than %d steps; join filters with \"and\", or split the trigger", maxSteps))
	}
	for _, item := range items {
		if item.Kind != yamldoc.Map || len(item.Entries) == 0 {
			c.Fail(item, `a step is a keyword with its settings, as in "- filter: amount > 10"`)
			c.scope.Incomplete = true
			continue
		}
		for i, entry := range c.Entries(item) {
			if i == 0 {
				c.step(entry)
				continue
			}
			c.Fail(entry.Key, fmt.Sprintf(`%s stands beside %s in one step; indent it if it is a setting, or start a new step with "- "`, diag.Quote(entry.Key.Text), diag.Quote(item.Entries[0].Key.Text)))
			c.scope.Incomplete = true
		}
	}
}

func (c *compiler) step(entry yamldoc.Entry) {
	keyword := entry.Key.Text
	reader, known := stepReaders[keyword]
	if !known {
		c.Fail(entry.Key, "unknown step "+diag.Quote(keyword)+diag.Suggest(keyword, slices.Sorted(maps.Keys(stepReaders))))
	}
	before := len(c.Problems)
	isRead := known && (reader.keys == nil || c.Keys(entry.Value, reader.keys...))
	// A misspelt `as` or `set` leaves names undefined.
	c.scope.Incomplete = c.scope.Incomplete || !isRead
	if !isRead {
		return
	}
	misspelt := len(c.Problems) > before && (slices.Contains(reader.keys, "as") || slices.Contains(reader.keys, "set"))
	step := &Step{Kind: StepKind(keyword), Line: entry.Key.Place.Line, Known: len(c.scope.Vars)}
	reader.read(c, step, entry.Value)
	c.scope.Incomplete = c.scope.Incomplete || misspelt && len(step.Sets) == 0 && entry.Value.Get("as") == nil
	c.program.Steps = append(c.program.Steps, step)
}

func (c *compiler) by(n *yamldoc.Node) []*expr.Expr { return c.key(n.Get("by"), c.scope, "") }

func (c *compiler) filter(step *Step, n *yamldoc.Node) {
	step.Condition = c.expression(n, c.scope.Condition)
}

func (c *compiler) set(step *Step, n *yamldoc.Node) { step.Sets = c.assignments(n, c.scope) }

func (c *compiler) delay(step *Step, n *yamldoc.Node) {
	step.Duration = c.Positive(n, c.Duration, "give a delay of at least 1ms, or remove the step")
}

func (c *compiler) previous(step *Step, n *yamldoc.Node) {
	step.By, step.Duration = c.by(n), c.length(n.Get("within"))
	before := *c.scope
	step.Sets = c.assignments(c.Require(n, "set"), &before)
}

func (c *compiler) lookup(step *Step, n *yamldoc.Node) {
	if step.By = c.by(n); len(step.By) > 1 {
		c.Fail(n.Get("by"), `a table or a service has one key; join the parts, as in a + ":" + b`)
	}
	from := c.Require(n, "from")
	name, ok := c.scalar(from)
	row := expr.Unknown
	switch in, service := c.project.InputOnceNamed(name), c.project.Service(name); {
	case !ok:
		name = "row"
	case service != nil:
		step.Service, row = service, service.Schema.Type
	case in == nil:
		known := c.inputNames(true)
		for _, each := range c.project.Services {
			known = append(known, each.Name)
		}
		c.Fail(from, "unknown table or service "+diag.Quote(name)+diag.Suggest(name, known))
	case !in.IsTable:
		c.Fail(from, fmt.Sprintf("%q is a source; declare it under tables to look it up, or wait for it with followed_by", name))
	default:
		step.Input, row = in, in.Schema.Type
	}
	step.As = c.alias(n, name, row)
}

func (c *compiler) pattern(step *Step, n *yamldoc.Node) {
	if c.isPolicy {
		c.Fail(n, "a channel's steps cannot wait for a source; move the step into a trigger")
	}
	step.Input, step.Duration, step.By = c.source(c.Require(n, "source")), c.length(c.Require(n, "within")), c.by(n)
	awaited, row := *c.scope, expr.Unknown
	awaited.Sources, awaited.Incomplete = nil, step.Input == nil || c.isPolicy
	if !awaited.Incomplete {
		awaited.Sources, row = []int{step.Input.Index}, step.Input.Schema.Type
	}
	step.As = c.alias(n, "next", row)
	name := c.scope.Vars[step.As].Name
	awaited.Vars = append(make([]expr.Var, step.As), c.scope.Vars[step.As])
	step.Match = c.key(n.Get("match"), &awaited, name)
	if by, match := max(len(step.By), 1), max(len(step.Match), 1); by != match {
		c.Fail(n, fmt.Sprintf(`"by" and "match" have %d and %d parts, so they are never equal; give both the same number`, by, match))
	}
	if where := n.Get("where"); where != nil {
		step.Condition = c.expression(where, c.scope.Condition)
	}
	if step.Kind == NotFollowedBy {
		// What goes on has had no such event, so the name is free again.
		c.scope.Vars[step.As].Name = ""
	}
}

func (c *compiler) limit(step *Step, n *yamldoc.Node) {
	step.Count = c.Positive(c.Require(n, "count"), c.Int, "give a count of at least 1; to send nothing, use shadow: true")
	step.By, step.Period = c.by(n), c.period(n.Get("per"))
	c.starts(step, n, "per")
}

func (c *compiler) cooldown(step *Step, n *yamldoc.Node) {
	step.Duration, step.By = c.length(c.Require(n, "for")), c.by(n)
}

// millionthsInPercent turns Step.Share into a percentage.
const millionthsInPercent = 10_000

func (c *compiler) holdout(step *Step, n *yamldoc.Node) {
	step.By, step.Salt = c.by(n), c.program.ID
	if salt, ok := c.scalar(n.Get("salt")); ok {
		step.Salt = salt
	}
	text, ok := c.scalar(c.Require(n, "percent"))
	if !ok {
		return
	}
	// A text that is no number gives nil, which equals no share.
	percent, _ := value.ParseDecimal(strings.TrimSuffix(text, "%"))
	share, _ := value.Mul(percent, value.OfInt(millionthsInPercent))
	whole := int64(min(max(share.Float(), 0), 100*millionthsInPercent))
	if !value.Equal(share, value.OfInt(whole)) {
		c.Fail(n.Get("percent"), "expected a percentage from 0 to 100 with at most 4 digits after the point, found "+diag.Quote(text))
	}
	step.Share = uint64(whole)
}
