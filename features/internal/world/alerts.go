package world

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/telemetry"
)

// ExpectAlert checks whether an alert fires, for one source, trigger, channel or service
// or, if subject is empty, for any.
func (w *World) ExpectAlert(name, subject string, firing bool) error {
	if !slices.Contains(alerts.Names(), name) {
		return unknown("alert", name, alerts.Names())
	}
	if subject != "" {
		known := slices.Concat(w.namesOf(telemetry.SourceLabel), w.namesOf(telemetry.TriggerLabel), w.namesOf(telemetry.ChannelLabel), w.namesOf(telemetry.ServiceLabel))
		if !slices.Contains(known, subject) {
			return unknown("source, trigger, channel or service", subject, known)
		}
	}
	if err := w.sample(); err != nil {
		return err
	}
	matching := slices.DeleteFunc(slices.Clone(w.watch.current), func(a alerts.Alert) bool {
		return a.Name != name || subject != "" && !strings.Contains(a.Labels+" ", "="+subject+" ")
	})
	if slices.ContainsFunc(matching, isFiring) == firing {
		w.expectRejects(firing && name == "LateEvents", firing && name == "FailedEvents")
		return nil
	}
	var found report
	if slices.Contains(w.watch.rules.Off, name) {
		found.add(0, "the platform switches it off")
	} else if len(matching) == 0 {
		found.add(0, "its condition does not hold at "+w.showTime(w.clock))
	}
	w.listAlerts(&found, matching)
	w.explainAlert(&found, name)
	return found.err()
}

func isFiring(a alerts.Alert) bool { return a.Firing }

// ExpectNoAlert checks that none fires now or, with ever, that none has yet.
func (w *World) ExpectNoAlert(ever bool) error {
	if err := w.sample(); err != nil {
		return err
	}
	firing := slices.DeleteFunc(slices.Clone(w.watch.current), func(a alerts.Alert) bool { return !a.Firing })
	if ever {
		firing = nil
		for _, name := range slices.Sorted(maps.Keys(w.watch.fired)) {
			firing = append(firing, w.watch.fired[name])
		}
	}
	var found report
	w.listAlerts(&found, firing)
	if len(firing) > 0 && !ever {
		w.explainAlert(&found, firing[0].Name)
	}
	return found.err()
}

func (w *World) listAlerts(found *report, all []alerts.Alert) {
	for _, a := range all {
		state := "fired"
		if !a.Firing {
			state = "is pending"
		}
		found.add(0, fmt.Sprintf("%s %s: its condition held from %s", a, state, w.showTime(a.Since)))
	}
}

func (w *World) explainAlert(found *report, name string) {
	for _, line := range w.watch.evaluator.Explain(name, w.clock) {
		found.add(1, line)
	}
}
