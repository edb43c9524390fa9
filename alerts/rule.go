// Package alerts defines Weir's alerts once. It writes them for Grafana and for
// Prometheus, and evaluates the same rules in process, on any clock. Times and
// durations are in milliseconds unless a name says otherwise.
package alerts

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/telemetry"
)

// Interval is how often rules are evaluated.
const Interval = calendar.Minute

// A Term is a query over the window that ends at the evaluation.
type Term struct {
	telemetry.Query
	Window int64
}

// A Test compares Left with Factor times Right plus Offset. Right's labels are
// some or all of Left's. A group that either side lacks does not pass.
type Test struct {
	Left Term
	// Below asks for less than; otherwise the test is for more than.
	Below  bool
	Factor float64
	// Right has no Metric in a comparison with Offset alone.
	Right  Term
	Offset float64
}

func (t Test) hasRight() bool { return t.Right.Metric != nil }

// text writes the test in the infix notation that Grafana and Prometheus share.
func (t Test) text(term func(Term) string, join string) string {
	operator := " > "
	if t.Below {
		operator = " < "
	}
	left := term(t.Left) + operator
	if !t.hasRight() {
		return left + number(t.Offset)
	}
	right := term(t.Right)
	if t.Factor != 1 {
		right += " * " + number(t.Factor)
	}
	if t.Offset != 0 {
		right += " + " + number(t.Offset)
	}
	return left + join + "(" + right + ")"
}

func number(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

// A Rule is an alert with its thresholds filled in.
type Rule struct {
	*Definition
	// Only names the source, trigger or channel that has this threshold to itself.
	// It is empty in the rule for all the others.
	Only string
	// For is how long the condition must hold before the alert fires.
	For int64
	// Tests all have Left terms with the same labels, which are the alert's.
	Tests []Test
}

// Title is unique among a project's rules.
func (r Rule) Title() string {
	if r.Only == "" {
		return r.Name
	}
	return r.Name + " (" + r.Only + ")"
}

// UID returns an identifier that Grafana accepts, for a thing of one project.
// It is readable where it can be, and distinct for distinct arguments.
func UID(project, thing, variant string) string {
	if project == "" {
		project = "weir"
	}
	if project == "weir" && variant == "" {
		return "weir-" + thing
	}
	sum := sha256.Sum256([]byte(project + "/" + variant))
	return fmt.Sprintf("weir-%s-%x", thing, sum[:6])
}

func (r Rule) terms() []Term {
	var terms []Term
	for _, t := range r.Tests {
		terms = append(terms, t.Left)
		if t.hasRight() {
			terms = append(terms, t.Right)
		}
	}
	return terms
}

// narrow adds a match to each term that is grouped by its label.
func (r *Rule) narrow(m telemetry.Match) {
	for i := range r.Tests {
		for _, term := range []*Term{&r.Tests[i].Left, &r.Tests[i].Right} {
			if slices.Contains(term.By, m.Label) {
				term.Query = term.Matching(m)
			}
		}
	}
}
