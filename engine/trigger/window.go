package trigger

import (
	"fmt"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
)

// maxOverlap bounds how many hopping windows one event falls into.
const maxOverlap = 10_080

func (c *compiler) window(step *Step, n *yamldoc.Node) {
	var size *yamldoc.Node
	for _, kind := range []StepKind{Sliding, Tumbling, Hopping, Session} {
		if found := n.Get(string(kind)); found != nil && size != nil {
			c.Fail(found, fmt.Sprintf("a window is either %s or %s; remove one", step.Kind, kind))
		} else if found != nil {
			step.Kind, size = kind, found
		}
	}
	switch step.Kind {
	case Tumbling:
		step.Period = c.period(size)
	case Hopping:
		c.hopping(step, size, c.Require(n, "every"))
	case Sliding, Session:
		step.Duration = c.length(size)
	default:
		c.Fail(n, `the window has no length; add sliding, tumbling, hopping or session, as in "sliding: 1h"`)
	}
	if every := n.Get("every"); every != nil && step.Kind != Hopping {
		c.Fail(every, `"every" is only for a hopping window; remove it, or write "hopping"`)
	}
	c.starts(step, n, string(Tumbling))
	step.By, step.EmitOnClose = c.by(n), c.emitsOnClose(step.Kind, n.Get("emit"))
	if step.EmitOnClose && c.isPolicy {
		c.Fail(n, "a channel's steps cannot have a window that closes; use a sliding window, or emit: each")
	}
	// A window that closes picks out the last event, which is of use with no values.
	if !step.EmitOnClose {
		c.Require(n, "set")
	}
	c.scope.Window = &expr.Window{Known: step.Known}
	step.Sets = c.assignments(n.Get("set"), c.scope)
	step.Aggregates, c.scope.Window = c.scope.Window.Aggregates, nil
}

func (c *compiler) hopping(step *Step, size, every *yamldoc.Node) {
	step.Duration, step.Period = c.length(size), c.period(every)
	switch {
	case step.Period == nil || step.Duration <= 0:
	case step.Period.IsMonth():
		c.Fail(every, `months differ in length, so a window cannot hop by them; write "tumbling: 1mo", or hop by 1d or 1w`)
	case step.Duration < step.Period.Length():
		c.Fail(every, fmt.Sprintf(`windows of %s every %s would leave events out; make "every" no longer than "hopping"`, size.Text, every.Text))
	case step.Duration/step.Period.Length() > maxOverlap:
		c.Fail(every, fmt.Sprintf(`each event would fall into more than %d windows; make "every" longer, or use a sliding window`, maxOverlap))
	}
}

func (c *compiler) emitsOnClose(kind StepKind, n *yamldoc.Node) bool {
	switch emit, ok := c.scalar(n); {
	case !ok:
	case emit != "each" && emit != "close":
		c.Fail(n, "unknown emit "+diag.Quote(emit)+diag.Suggest(emit, []string{"each", "close"}))
	case emit == "close" && kind == Sliding:
		c.Fail(n, "a sliding window never closes; remove emit, or use a hopping window")
	case emit == "each" && kind == Hopping:
		c.Fail(n, "a hopping window always emits on close; remove emit, or use a sliding window")
	default:
		return emit == "close"
	}
	return kind == Hopping
}

func (c *compiler) period(n *yamldoc.Node) *calendar.Period {
	text, ok := c.scalar(n)
	if !ok {
		return nil
	}
	period, err := calendar.ParsePeriod(text, c.project.Zone)
	c.Problems.Include(n.Place, err)
	return period
}

// starts compiles the day on which a month starts. periodKey names the period in n.
func (c *compiler) starts(step *Step, n *yamldoc.Node, periodKey string) {
	starts := n.Get("starts")
	if starts == nil {
		return
	}
	if n.Get(periodKey) == nil || step.Period != nil && !step.Period.IsMonth() {
		c.Fail(starts, fmt.Sprintf(`"starts" gives the day on which a month starts; remove it, or write "%s: 1mo"`, periodKey))
	}
	step.Starts = c.expression(starts, c.scope.Compile)
	day, isConstant := step.Starts.Constant()
	if t := step.Starts.Type(); t.Kind != value.Int && t.Kind != value.Mixed || isConstant && (day.Int() < 1 || day.Int() > 31) {
		c.Fail(starts, `"starts" needs a day of the month, an int from 1 to 31; day(t) gives that of a timestamp`)
	}
}
