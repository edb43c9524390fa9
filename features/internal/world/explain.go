package world

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/value"
)

// causesOf returns the events that led to the first of these notifications.
func (w *World) causesOf(notifications []engine.Notification) []engine.Position {
	var causes []engine.Position
	traces := w.platform.Results().Traces
	for _, n := range notifications[:min(len(notifications), maxPaths)] {
		if i := slices.IndexFunc(traces, func(t engine.Trace) bool { return t.Notification == n.ID }); i >= 0 {
			causes = append(causes, traces[i].Position)
		}
	}
	return causes
}

// candidates returns the latest events that could have led to a missing
// notification: those that mention its recipient, or if that is not known,
// those that led to none of the notifications that came.
func (w *World) candidates(recipient string, came []engine.Notification) []engine.Position {
	ids := map[string]bool{}
	for _, n := range came {
		ids[n.ID] = true
	}
	answered, addressed := map[engine.Position]bool{}, map[engine.Position]bool{}
	for _, t := range w.platform.Results().Traces {
		answered[t.Position] = answered[t.Position] || ids[t.Notification]
		addressed[t.Position] = addressed[t.Position] || t.To == recipient
	}
	isRecipient := func(v value.Value) bool { return v.Text(w.project.Zone) == recipient }
	var found []engine.Position
	for _, e := range slices.Backward(w.events) {
		relevant := !answered[e.Position]
		if recipient != "" {
			relevant = e.key == recipient || addressed[e.Position] || slices.ContainsFunc(e.values, isRecipient)
		}
		if relevant && !w.project.Input(e.Input).IsTable {
			if found = append(found, e.Position); len(found) == maxPaths {
				break
			}
		}
	}
	slices.Reverse(found)
	return found
}

// explain adds the path of each event through each trigger.
func (w *World) explain(found *report, events []engine.Position) {
	shown := 0
	for i, position := range events {
		if slices.Contains(events[:i], position) {
			continue
		}
		if shown++; shown > 2*maxPaths {
			found.add(0, "and more events")
			return
		}
		w.explainEvent(found, position)
	}
}

func (w *World) explainEvent(found *report, position engine.Position) {
	results, name, before := w.platform.Results(), w.showEvent(position), len(*found)
	var traces []engine.Trace
	for _, t := range results.Traces {
		if t.Position == position {
			traces = append(traces, t)
		}
	}
	slices.SortStableFunc(traces, func(a, b engine.Trace) int { return cmp.Or(cmp.Compare(a.Trigger, b.Trigger), a.Index-b.Index) })
	for i, t := range traces {
		if i == 0 || t.Trigger != traces[i-1].Trigger {
			found.add(0, fmt.Sprintf("%s, trigger %s:", name, t.Trigger))
		}
		detail := cmp.Or(t.Detail, string(t.Outcome))
		if t.Time != t.EventTime && (i == 0 || t.Time != traces[i-1].Time) {
			detail = fmt.Sprintf("at %s: %s", w.showTime(t.Time), detail)
		}
		found.add(1, fmt.Sprintf("%-10s %s", t.Step, detail))
		if isLast := i+1 == len(traces) || traces[i+1].Trigger != t.Trigger; isLast && t.Notification != "" {
			if fate := w.explainDelivery(t.Notification); fate != "" {
				found.add(1, fmt.Sprintf("%-10s %s", "delivery", fate))
			}
		}
	}
	for _, reject := range results.Rejects {
		if reject.Position == position && (reject.Trigger == "" || len(traces) == 0) {
			found.add(0, name+" "+showReject(reject))
		}
	}
	if len(*found) == before {
		found.add(0, name+" "+w.whyUnseen(position))
	}
}

func (w *World) event(position engine.Position) *event {
	if i := slices.IndexFunc(w.events, func(e event) bool { return e.Position == position }); i >= 0 {
		return &w.events[i]
	}
	return nil
}

// whyUnseen explains an event that left no trace.
func (w *World) whyUnseen(position engine.Position) string {
	starts := false
	for _, program := range w.active {
		starts = starts || slices.ContainsFunc(program.Sources, w.feeds[w.project.Input(position.Input).Index].is)
	}
	switch e := w.event(position); {
	case position.Offset < 0:
		return "was lost on its way"
	case w.isForeign():
		return "was written to Kafka; what the engine made of it is not known"
	case w.live != nil && starts:
		return "left no trace; a worker traces only the keys that `weir trace` watches"
	case !starts:
		return fmt.Sprintf("is in %q, which starts no submitted trigger", position.Input)
	case e != nil && e.time >= w.clock:
		return "waits for its time: the clock is at " + w.showTime(w.clock)
	default:
		return "reached no trigger; a trigger sees only what arrives after it is submitted"
	}
}

// showEvent names an event by its key, its time and the line that sent it.
func (w *World) showEvent(position engine.Position) string {
	e := w.event(position)
	if e == nil {
		return fmt.Sprintf("a generated event of %q", position.Input)
	}
	place := e.place.String()
	if e.place.File == w.setup.Feature {
		place = fmt.Sprintf("line %d", e.place.Line)
	}
	return fmt.Sprintf("%s at %s (%s)", cmp.Or(e.key, "the record"), w.showTime(e.time), place)
}

// listWaiting adds what the engine still holds, and reports whether there is any.
func (w *World) listWaiting(found *report) bool {
	all := w.platform.Results().Status.Waiting
	found.addSome(0, len(all), func(i int) string {
		return fmt.Sprintf("waiting: %d in %s, until the watermark of %s is past %s; the clock is at %s",
			all[i].Count, all[i].What, strings.Join(all[i].Inputs, " and "), w.showTime(all[i].Due), w.showTime(w.clock))
	})
	return len(all) > 0
}
