//go:build servers

package dashboards

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/expr-lang/expr"

	"github.com/weirlab/weir/engine/telemetry"
)

// instance names an alert's labels as alerts.Alert does.
func instance(labels map[string]string) string {
	var parts []string
	for _, name := range []string{worker, source, partition, channel, service, trigger} {
		if labels[name] != "" {
			parts = append(parts, name+"="+labels[name])
		}
	}
	return strings.Join(parts, " ")
}

// holding evaluates a rule of a provisioning file at one time, as Grafana does,
// and returns the instances for which its condition holds.
func (db database) holding(t *testing.T, rule alertRule, now int64) (instances []string) {
	t.Helper()
	answers := map[string][]series{}
	var math string
	for _, node := range rule.Data {
		switch m := node.Model; m.Type {
		case "reduce":
			answers[node.RefID] = answers[m.Expression]
		case "math":
			math = m.Expression
		default:
			answers[node.RefID] = db.ask(t, m, request{from: now - int64(node.Range.From)*1000, to: now})
			if len(answers[node.RefID]) == 0 {
				return map[string][]string{"Alerting": {""}}[rule.NoDataState]
			}
			if answers[node.RefID][0].labels[telemetry.ProjectLabel] == "" {
				t.Fatalf("%s: a series without labels joins with nothing", rule.Title)
			}
		}
	}
	names := variablesIn(math)
	for _, first := range answers[names[0]] {
		numbers := map[string]any{}
		for _, name := range names {
			for _, other := range answers[name] {
				joined := maps.Clone(first.labels)
				if maps.Copy(joined, other.labels); maps.Equal(joined, first.labels) {
					numbers[name] = other.only()
				}
			}
		}
		if slices.ContainsFunc(names, func(name string) bool { return numbers[name] == nil }) {
			continue
		}
		holds, err := expr.Eval(variableUse.ReplaceAllString(math, "$1"), numbers)
		if err != nil {
			t.Fatal(err)
		}
		if holds.(bool) {
			instances = append(instances, instance(first.labels))
		}
	}
	return instances
}

// A timeline holds the alerts that fire in each minute, as "Name labels".
type timeline map[int64]map[string]bool

// add applies a rule's `for` to its condition in each minute.
func (line timeline) add(t *testing.T, name, wait string, minutes []int64, holding func(minute int64) []string) {
	t.Helper()
	duration, err := time.ParseDuration(wait)
	if err != nil {
		t.Fatal(err)
	}
	var since map[string]int64
	for _, minute := range minutes {
		still := map[string]int64{}
		for _, labels := range holding(minute) {
			began, held := since[labels]
			if !held {
				began = minute
			}
			if still[labels] = began; minute-began >= duration.Milliseconds() {
				line.fire(minute, name+" "+labels)
			}
		}
		since = still
	}
}

func (line timeline) fire(minute int64, alert string) {
	if line[minute] == nil {
		line[minute] = map[string]bool{}
	}
	line[minute][strings.TrimSpace(alert)] = true
}

// compare lets a verdict differ only within slack minutes of a change in want.
func (line timeline) compare(t *testing.T, want timeline, minutes []int64, slack int) {
	t.Helper()
	for i, minute := range minutes {
		all := map[string]bool{}
		maps.Copy(all, line[minute])
		maps.Copy(all, want[minute])
		for alert := range all {
			got, near := line[minute][alert], minutes[max(i-slack, 0):min(i+slack+1, len(minutes))]
			if !slices.ContainsFunc(near, func(m int64) bool { return want[m][alert] == got }) {
				t.Errorf("minute %d: %s fires: %v, but in process: %v", i, alert, got, !got)
			}
		}
	}
}
