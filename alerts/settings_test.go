package alerts

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
)

func platform(t *testing.T, alerts string) *project.Project {
	t.Helper()
	p, err := project.Parse("alerts: "+alerts+`
sources:
  billing: {key: id, lateness: 2h, fields: {id: string}}
  calls: {key: id, fields: {id: string}}
channels: {sms: {}}
`, diag.Place{File: "weir.yaml"}, ".")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// firing returns the alerts that fire after minutes in which both sources' watermarks stand still.
func firing(t *testing.T, alerts string, minutes int64) []string {
	t.Helper()
	p := platform(t, alerts)
	set, err := For(p)
	if err != nil {
		t.Fatal(err)
	}
	recorder, evaluator := telemetry.NewRecorder(p, "w"), NewEvaluator(set)
	var status engine.Status
	for _, in := range p.Inputs {
		status.Partitions = append(status.Partitions, engine.PartitionStatus{Position: engine.Position{Input: in.Name}, Watermark: -in.Lateness})
	}
	feed := telemetry.NewFeed(recorder)
	var names []string
	for now := int64(0); now <= minutes*calendar.Minute; now += Interval {
		recorder.Committed(now, engine.Counts{}, status, 0, 0)
		evaluator.Add(feed.Next(now))
		names = nil
		for _, alert := range evaluator.Evaluate(now) {
			if alert.Firing {
				names = append(names, alert.String())
			}
		}
	}
	return names
}

func TestThresholdsFollowTheProjectAndItsSettings(t *testing.T) {
	const billing, calls = "WatermarkStalled source=billing partition=0", "WatermarkStalled source=calls partition=0"
	for _, c := range []struct {
		alerts  string
		minutes int64
		want    []string
	}{
		{"{}", 5, nil},
		{"{}", 6, []string{billing, calls}},
		{"{WatermarkStalled: {for: 0s}}", 4, []string{billing, calls}},
		{"{WatermarkStalled: {threshold: 10m}}", 12, nil},
		{"{WatermarkStalled: {sources: {billing: 10m}}}", 12, []string{calls}},
		{"{WatermarkStalled: {sources: {billing: 10m}}}", 13, []string{calls, billing}},
		{"{WatermarkStalled: {sources: {calls: off}}}", 60, []string{billing}},
		{"{WatermarkStalled: off}", 60, nil},
	} {
		if got := firing(t, c.alerts, c.minutes); !slices.Equal(got, c.want) {
			t.Errorf("%s after %d minutes: got %q, want %q", c.alerts, c.minutes, got, c.want)
		}
	}
}

func TestATriggerInAnyScriptCanHaveItsOwnThreshold(t *testing.T) {
	set, err := For(platform(t, "{NotificationStorm: {triggers: {пополнение-2: 900%}}}"))
	if err != nil || !slices.ContainsFunc(set.Rules, func(r Rule) bool { return r.Only == "пополнение-2" && r.Tests[0].Factor == 9 }) {
		t.Errorf("it has no rule of its own: %v", err)
	}
}

func TestWrongSettingsAreAllPlaced(t *testing.T) {
	_, err := For(platform(t, `
  SourceRateLo: {}
  LateEvents: {threshold: 5, sources: {cals: 1%}}
  ConsumerLag: {threshold: soon, for: 1500ms}
  EngineDown: {threshold: 1m}
  NotificationStorm: {minimum: NaN, triggers: {"a b": 900%}}
  grafana: https://me:secret@grafana.example
  labels: {severity: low, my-team: x, note: "{{ .Value }}"}`))
	for _, want := range []string{
		`2:3: unknown key "SourceRateLo"; did you mean "SourceRateLow"?`,
		`3:27: expected a percentage like 50%`,
		`3:40: there is no source "cals"; did you mean "calls"?`,
		"4:28: ", "4:39: expected whole seconds",
		`5:16: unknown key "threshold"`,
		"6:32: expected a number", `"a b" cannot be a trigger's id`,
		"7:12: expected Grafana's address",
		`sets the label "severity" itself`, "a label's name starts", "would start a template",
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("want %s in:\n%v", want, err)
		}
	}
}

func TestEveryAlertHasItsRunbookAndJoinsOnLeadingLabels(t *testing.T) {
	for _, rule := range Defaults().Rules {
		if e := rule.Runbook(); e.Fires == "" || e.Impact == "" || e.Check == "" || e.Fix == "" {
			t.Errorf("%s: incomplete runbook entry", rule.Name)
		}
		labels := rule.Tests[0].Left.By
		for _, test := range rule.Tests {
			if !slices.Equal(test.Left.By, labels) || !slices.Equal(test.Right.By, labels[:len(test.Right.By)]) {
				t.Errorf("%s: cannot join %v with %v", rule.Name, test.Left.By, test.Right.By)
			}
		}
	}
}
