//go:build servers

package dashboards

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/telemetry"
)

// afterSample keeps the ends of ranges off the samples, where the databases
// and their versions differ in what they include.
const afterSample = calendar.Second

func TestRealDatabasesAgreeWithTheSimulation(t *testing.T) {
	h := record(t)
	for _, name := range alerts.Names() {
		fired := func(minute int64) bool { return strings.Contains(fmt.Sprint(h.firing[minute]), name) }
		if !slices.ContainsFunc(h.minutes, fired) {
			t.Errorf("%s never fires, so its verdicts prove little", name)
		}
	}
	for _, db := range h.databases {
		files := export(t, h.set, defaultOptions(db.kind))
		v := validate(files)
		// Prometheus estimates a counter's increase, so it may see a change a little sooner or later.
		slack := map[alerts.Database]int{alerts.Prometheus: 2}[db.kind]
		t.Run(string(db.kind)+" alerts in Grafana", func(t *testing.T) {
			got := timeline{}
			for i, rule := range v.Groups[0].Rules {
				got.add(t, h.set.Rules[i].Name, rule.For, h.minutes, func(minute int64) []string { return db.holding(t, rule, minute+afterSample) })
			}
			got.compare(t, h.firing, h.minutes, slack)
		})
		t.Run(string(db.kind)+" panels", func(t *testing.T) { h.checkPanels(t, db, v) })
		t.Run(string(db.kind)+" variables", func(t *testing.T) { h.checkVariables(t, db, v) })
		if db.kind == alerts.Prometheus {
			t.Run("prometheus rule file", func(t *testing.T) {
				h.ruleFile(t, db, files["prometheus/bad.day.yaml"]).compare(t, h.firing, h.minutes, slack)
			})
		}
	}
}

func (h *history) whole() request {
	return request{
		from: h.minutes[0] + afterSample, to: h.minutes[len(h.minutes)-1] + afterSample, interval: calendar.Minute,
		variables: map[string][]string{telemetry.ProjectLabel: {h.set.Project}},
	}
}

func (h *history) ruleFile(t *testing.T, db database, content []byte) timeline {
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr, For string }
		}
	}
	if err := yaml.Unmarshal(content, &file); err != nil {
		t.Fatal(err)
	}
	got := timeline{}
	for _, rule := range file.Groups[0].Rules {
		answer := db.ask(t, model{Expr: rule.Expr, Range: true}, h.whole())
		got.add(t, rule.Alert, rule.For, h.minutes, func(minute int64) (instances []string) {
			for _, s := range answer {
				if _, holds := s.values[minute+afterSample]; holds {
					instances = append(instances, instance(s.labels))
				}
			}
			return instances
		})
	}
	return got
}

func (h *history) checkVariables(t *testing.T, db database, v *validator) {
	want := map[string]string{
		telemetry.ProjectLabel: "bad.day", source: "calls-eu calls.eu", worker: "worker-1 worker-2 worker-3", trigger: "follow.up", channel: "sms",
	}
	for _, board := range v.boards {
		for _, variable := range board.Templating.List {
			if variable.Type != "query" {
				continue
			}
			if got := strings.Join(slices.Sorted(slices.Values(db.options(t, variable.Query, h.whole()))), " "); got != want[variable.Name] {
				t.Errorf("%s: %s offers %q", board.Title, variable.Name, got)
			}
		}
	}
	incoming := v.boards[alerts.UID(h.set.Project, "sources", "")].Panels[0].Targets[0]
	for _, chosen := range [][]string{{"calls.eu"}, {"calls-eu"}, {"calls.eu", "calls-eu"}} {
		r := h.whole()
		r.variables[source] = chosen
		if got := db.ask(t, incoming, r); len(got) != len(chosen) || !slices.Contains(chosen, got[0].labels[source]) {
			t.Errorf("choosing %v shows %d series", chosen, len(got))
		}
	}
}

// eachTarget visits every query of every panel, as exported, with what it should mean.
func eachTarget(v *validator, project string, visit func(p panel, q telemetry.Query, target model)) {
	for _, spec := range boards {
		for i, p := range v.boards[alerts.UID(project, spec.name, "")].Panels {
			for j, target := range p.Targets {
				visit(spec.panels[i], spec.panels[i].lines[j].query, target)
			}
		}
	}
}

func (h *history) checkPanels(t *testing.T, db database, v *validator) {
	checked := 0
	eachTarget(v, h.set.Project, func(p panel, q telemetry.Query, target model) {
		r := h.whole()
		if p.view != graph && q.Metric.Kind == telemetry.Gauge {
			r.from = r.to - 2*calendar.Minute
		}
		answer, groups := db.ask(t, target, r), h.store.Total(q, r.to, r.to-r.from)
		if len(answer) != len(groups) || len(answer) == 0 {
			t.Errorf("%s: %d series, want %d", target.text(), len(answer), len(groups))
		}
		for _, s := range answer {
			own := q
			for _, label := range q.By {
				own = own.Matching(telemetry.Is(label, s.labels[label]))
			}
			if p.view == graph {
				h.checkGraph(t, db, own, target, s)
				continue
			}
			want := h.store.Total(own, r.to, r.to-r.from)[0].Value
			if q.Metric.Unit == telemetry.Epoch {
				want *= 1000
			}
			// Prometheus misses what a worker counted before its first scrape.
			tolerance := 1e-9
			if db.kind == alerts.Prometheus && q.Metric.Kind != telemetry.Gauge {
				tolerance = 0.1
			}
			if got := s.only(); math.Abs(got-want) > tolerance*want {
				t.Errorf("%s: %v is %v, want %v", target.text(), s.labels, got, want)
			}
		}
		checked++
	})
	t.Logf("%d queries", checked)
}

// checkGraph compares each point with the samples that it covers: one in
// InfluxDB, two in Prometheus.
func (h *history) checkGraph(t *testing.T, db database, q telemetry.Query, target model, s series) {
	at := func(minute int64) (float64, bool) {
		if rows := h.store.Total(q, minute, calendar.Minute); len(rows) > 0 {
			return rows[0].Value, true
		}
		return 0, false
	}
	for _, minute := range h.minutes[2:] {
		want, ok := at(minute)
		before, wasThere := at(minute - calendar.Minute)
		// A rate needs two samples of each worker.
		if !ok || !wasThere || h.workersChange(minute) {
			continue
		}
		got, drawn := s.values[minute]
		least, most := want, want
		if db.kind == alerts.Prometheus {
			got, drawn = s.values[minute+afterSample]
			// An increase that began from zero is not extrapolated below it.
			least, most = min(want, before), max(want, before)
			if q.Reduce == telemetry.Rate {
				least = min(least, want/2)
			}
		}
		if !drawn || got < least-1e-6 || got > most+1e-6 {
			t.Errorf("%s: %v is %v (drawn: %v) in minute %d, want %v", target.text(), s.labels, got, drawn, (minute-h.minutes[0])/calendar.Minute, want)
			return
		}
	}
}

func (h *history) workersChange(minute int64) bool {
	workers := func(minute int64) string {
		return fmt.Sprint(h.store.Total(telemetry.Up.By(worker), minute, calendar.Minute))
	}
	return workers(minute) != workers(minute-calendar.Minute)
}

func TestPromtoolAcceptsTheRules(t *testing.T) {
	programs, dir := prometheusFolder(t), t.TempDir()
	if err := Write(dir, export(t, alertsOf(t, awkward), defaultOptions(alerts.Prometheus))); err != nil {
		t.Fatal(err)
	}
	exported, _ := filepath.Glob(filepath.Join(dir, "prometheus", "*"))
	promtool(t, programs, "", "check", "rules", "--lint-fatal", "../alerts/prometheus/rules.yaml", exported[0])
}
