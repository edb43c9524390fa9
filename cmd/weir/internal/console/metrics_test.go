package console

import (
	"fmt"
	"slices"
	"testing"

	"github.com/weirlab/weir/dashboards"
	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
)

func TestAGraphOfManyTriggersHasTheBusiest(t *testing.T) {
	p := must(project.Load("testdata/shop"))
	m, recorder := must(newMetrics(p)), telemetry.NewRecorder(p, "w1")
	counts := engine.Counts{Inputs: make([]engine.InputCounts, len(p.Inputs))}
	for sent := int64(100); sent < 200; sent++ {
		counts.Triggers = append(counts.Triggers, engine.TriggerCounts{ID: fmt.Sprint("t", sent), Channel: "push", Sent: sent})
	}
	recorder.Committed(0, counts, engine.Status{}, 0, 0)
	m.sample(0, 0, recorder)
	sent := m.dashboard("triggers", 5).Panels[0]
	if first := sent.Lines[0]; sent.Omitted != 60 || first.Name != "t160" || *first.Values[0] != 32 || sent.Lines[39].Name != "t199" {
		t.Errorf("%d lines are omitted, and the first is %s at %v", sent.Omitted, first.Name, *first.Values[0])
	}
}

func TestChartsAndAlertsFollowTheMetrics(t *testing.T) {
	const start = 1_736_121_600_123
	p := must(project.Load("testdata/shop"))
	m, recorder, elapsed := must(newMetrics(p)), telemetry.NewRecorder(p, "w1"), int64(0)
	pass := func(minutes int64, recorder *telemetry.Recorder, orders engine.InputCounts) {
		for end := elapsed + minutes*calendar.Minute; elapsed < end; elapsed += sampleInterval {
			counts := engine.Counts{Inputs: make([]engine.InputCounts, len(p.Inputs))}
			counts.Inputs[p.Input("orders").Index] = orders
			recorder.Committed(start+elapsed, counts, engine.Status{}, 0, 0)
			m.sample(start, elapsed+elapsed%7, recorder)
		}
	}
	panel := func(title string) dashboards.Chart {
		panels := m.dashboard("overview", 5).Panels
		return panels[slices.IndexFunc(panels, func(c dashboards.Chart) bool { return c.Title == title })]
	}
	expect := func(workers int, name string, want alertState) alertView {
		t.Helper()
		views := m.alertStates(workers)
		view := views[slices.IndexFunc(views, func(v alertView) bool { return v.Name == name })]
		if view.State != want {
			t.Errorf("%s is %s, want %s", name, view.State, want)
		}
		return view
	}

	pass(2, recorder, engine.InputCounts{Events: 50})
	lines := panel("Incoming events").Lines
	for _, rate := range lines[slices.IndexFunc(lines, func(l dashboards.Line) bool { return l.Name == "orders" })].Values {
		if *rate != 10 {
			t.Fatalf("a steady 10 a second is drawn as %v", *rate)
		}
	}
	expect(1, "LateEvents", quiet)
	expect(1, "SourceRateLow", quiet)
	expect(2, "SourceRateLow", unknown)

	pass(10, recorder, engine.InputCounts{Events: 50, Late: 25})
	if late := panel("Late events"); *late.Lines[0].Values[0] != 25*60 || late.Color != "orange" {
		t.Errorf("five minutes have %v late events, in %s", *late.Lines[0].Values[0], late.Color)
	}
	if got := expect(2, "LateEvents", firing).Instances[0].Summary; got != "Events of orders arrive too late to be processed" {
		t.Errorf("got the summary %q", got)
	}

	pass(10, nil, engine.InputCounts{})
	expect(0, "EngineDown", firing)
	pass(1, telemetry.NewRecorder(p, "w1"), engine.InputCounts{})
	expect(1, "EngineDown", quiet)
}
