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

// holding returns the sets of labels for which a rule's condition holds.
func (e *Evaluator) holding(rule Rule, now int64) []string {
	passed := map[string]int{}
	for i, test := range rule.Tests {
		if i > 0 && len(passed) == 0 && !rule.either {
			return nil
		}
		left := e.store.Total(test.Left.Query, now, test.Left.Window)
		if rule.absent && len(left) == 0 {
			return []string{""}
		}
		var right []telemetry.Row
		if test.hasRight() {
			right = e.store.Total(test.Right.Query, now, test.Right.Window)
		}
		for _, row := range left {
			if test.passes(row, right) {
				passed[describe(test.Left.By, row.Labels)]++
			}
		}
	}
	if !rule.either {
		maps.DeleteFunc(passed, func(_ string, n int) bool { return n < len(rule.Tests) })
	}
	return slices.Sorted(maps.Keys(passed))
}

func (t Test) passes(left telemetry.Row, right []telemetry.Row) bool {
	limit := t.Offset
	if t.hasRight() {
		// Definitions put the labels that the two sides share first.
		i := slices.IndexFunc(right, func(r telemetry.Row) bool {
			return slices.Equal(r.Labels, left.Labels[:len(r.Labels)])
		})
		if i < 0 {
			return false
		}
		limit += t.Factor * right[i].Value
	}
	if t.Below {
		return left.Value < limit
	}
	return left.Value > limit
}

// describe leaves out the project, which comes first.
func describe(names, values []string) string {
	var parts []string
	for i := 1; i < len(names); i++ {
		parts = append(parts, fmt.Sprintf("%s=%s", names[i], values[i]))
	}
	return strings.Join(parts, " ")
}
