package alerts

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/telemetry"
)

// An Alert is a rule whose condition holds for one set of labels.
type Alert struct {
	Name string
	// Labels reads like "source=calls partition=1".
	Labels string
	// Since is when the condition began to hold.
	Since int64
	// Firing is false while it has not held for long enough.
	Firing bool
}

func (a Alert) String() string { return strings.TrimSpace(a.Name + " " + a.Labels) }

// An Evaluator runs rules over the metrics that it is given, as Grafana and
// Prometheus do. It is not safe for concurrent use.
type Evaluator struct {
	rules []Rule
	store *telemetry.Store
	// since holds, for each rule, when the condition began to hold for each set of labels.
	since []map[string]int64
}

// NewEvaluator returns an Evaluator with no metrics yet.
func NewEvaluator(s *Set) *Evaluator {
	var metrics []*telemetry.Metric
	for _, rule := range s.Rules {
		for _, term := range rule.terms() {
			metrics = append(metrics, term.Metric)
		}
	}
	return &Evaluator{
		rules: s.Rules,
		store: telemetry.NewStore(lasting, metrics),
		since: make([]map[string]int64, len(s.Rules)),
	}
}

// Add takes one worker's metrics.
func (e *Evaluator) Add(in telemetry.Increments) { e.store.Add(in) }

// Evaluate returns the alerts that fire or are about to. Call it at every
// Interval, with times that do not fall.
func (e *Evaluator) Evaluate(now int64) []Alert {
	var alerts []Alert
	for i, rule := range e.rules {
		var since map[string]int64
		for _, labels := range e.holding(rule, now) {
			began, held := e.since[i][labels]
			if !held {
				began = now
			}
			if since == nil {
				since = map[string]int64{}
			}
			since[labels] = began
			alerts = append(alerts, Alert{rule.Name, labels, began, now-began >= rule.For})
		}
		e.since[i] = since
	}
	return alerts
}

// Explain returns the values that an alert's rules compare now, a line for each
// test and set of labels.
func (e *Evaluator) Explain(name string, now int64) []string {
	var lines []string
	for _, rule := range e.rules {
		if rule.Name != name {
			continue
		}
		for _, test := range rule.Tests {
			left, right := e.sides(test, now)
			if len(left) == 0 {
				lines = append(lines, "no worker has reported "+test.Left.Metric.Name)
			}
			for _, row := range left {
				if limit, ok := test.limit(row, right); ok {
					lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s of %s is %.4g; it alerts %s %.4g",
						describe(test.Left.By, row.Labels), test.Left.Reduce, test.Left.Metric.Name, row.Value, test.direction(), limit)))
				}
			}
		}
	}
	return lines
}

func (e *Evaluator) sides(t Test, now int64) (left, right []telemetry.Row) {
	if t.hasRight() {
		right = e.store.Total(t.Right.Query, now, t.Right.Window)
	}
	return e.store.Total(t.Left.Query, now, t.Left.Window), right
}

// holding returns the sets of labels for which a rule's condition holds.
func (e *Evaluator) holding(rule Rule, now int64) []string {
	passed := map[string]int{}
	for i, test := range rule.Tests {
		if i > 0 && len(passed) == 0 && !rule.either {
			return nil
		}
		left, right := e.sides(test, now)
		if rule.absent && len(left) == 0 {
			return []string{""}
		}
		for _, row := range left {
			if limit, ok := test.limit(row, right); ok && test.passes(row.Value, limit) {
				passed[describe(test.Left.By, row.Labels)]++
			}
		}
	}
	if !rule.either {
		maps.DeleteFunc(passed, func(_ string, n int) bool { return n < len(rule.Tests) })
	}
	return slices.Sorted(maps.Keys(passed))
}

// limit returns what a row of the left side is compared with, if anything.
func (t Test) limit(left telemetry.Row, right []telemetry.Row) (float64, bool) {
	if !t.hasRight() {
		return t.Offset, true
	}
	for _, row := range right {
		// Definitions put the labels that the two sides share first.
		if slices.Equal(row.Labels, left.Labels[:len(row.Labels)]) {
			return t.Factor*row.Value + t.Offset, true
		}
	}
	return 0, false
}

func (t Test) passes(value, limit float64) bool {
	return t.Below && value < limit || !t.Below && value > limit
}

func (t Test) direction() string {
	if t.Below {
		return "below"
	}
	return "above"
}

// describe leaves out the project, which comes first.
func describe(names, values []string) string {
	var parts []string
	for i := 1; i < len(names); i++ {
		parts = append(parts, fmt.Sprintf("%s=%s", names[i], values[i]))
	}
	return strings.Join(parts, " ")
}
