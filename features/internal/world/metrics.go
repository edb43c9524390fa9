package world

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
)

// ExpectMetric checks that a metric is within bounds, for one value of its first
// label or, if that is empty, over all.
func (w *World) ExpectMetric(name, label string, least, most float64) error {
	m := telemetry.Lookup(name)
	if m == nil {
		var known []string
		for _, each := range telemetry.Catalogue() {
			known = append(known, each.Name)
		}
		return unknown("metric", name, known)
	}
	if err := w.checkLabel(m, label); err != nil {
		return err
	}
	if err := w.sample(); err != nil {
		return err
	}
	got, err := w.measure(m, label)
	if err != nil {
		return err
	}
	if got < least || got > most {
		return errors.New("it is " + strconv.FormatFloat(got, 'f', -1, 64))
	}
	if least > 0 && got == w.watch.total(m, "") {
		w.expectRejects(m == telemetry.LateEvents, m == telemetry.FailedEvents)
	}
	return nil
}

// expectRejects notes that a check has accounted for the rejects so far.
func (w *World) expectRejects(late, failed bool) {
	if late {
		w.late.expected = len(w.platform.Results().Rejects)
	}
	if failed {
		w.failed.expected = len(w.platform.Results().Rejects)
	}
}

func (w *World) checkLabel(m *telemetry.Metric, label string) error {
	if label == "" {
		return nil
	}
	if len(m.Labels) == 0 {
		return fmt.Errorf("the metric %q is not kept by source or trigger; leave out \"for\"", m.Name)
	}
	what, known := m.Labels[0], w.namesOf(m.Labels[0])
	if what == telemetry.SourceLabel {
		what = "source or table"
	}
	if !slices.Contains(known, label) {
		return unknown(what, label, known)
	}
	return nil
}

// namesOf returns the values that a label of the metrics can have.
func (w *World) namesOf(label string) []string {
	switch label {
	case telemetry.SourceLabel:
		return w.inputNames()
	case telemetry.ChannelLabel:
		return names(w.project.Channels, func(c *project.Channel) string { return c.Name })
	case telemetry.ServiceLabel:
		return names(w.project.Services, func(s *project.Service) string { return s.Name })
	}
	triggers := map[string]bool{}
	for v := range w.versions {
		triggers[v.trigger] = true
	}
	return slices.Sorted(maps.Keys(triggers))
}

func (w *World) measure(m *telemetry.Metric, label string) (float64, error) {
	switch {
	case m == telemetry.Lag:
		return w.unreadEvents(label), nil
	case m.Kind != telemetry.Gauge:
		return w.watch.total(m, label), nil
	}
	query, store := m.By(), telemetry.NewStore(1, []*telemetry.Metric{m})
	if label != "" {
		query = query.Matching(telemetry.Is(m.Labels[0], label))
	}
	for _, increments := range w.watch.latest {
		store.Add(increments)
	}
	if rows := store.Total(query, w.clock, 1); len(rows) > 0 {
		return rows[0].Value, nil
	} else if m == telemetry.Up {
		return 0, nil
	}
	return 0, errors.New("no worker reports it")
}

// unreadEvents is the lag without the scenario's own pings, whose number it does
// not control. It is known while the engine is stopped, too.
func (w *World) unreadEvents(input string) float64 {
	var produced int64
	for _, f := range w.feeds {
		if input == "" || f.Input.Name == input {
			produced += f.Sent - f.Lost
		}
	}
	return float64(produced) - w.watch.total(telemetry.Events, input)
}

func (s *watch) total(m *telemetry.Metric, label string) (sum float64) {
	for series, n := range s.totals {
		if series.Metric == m && (label == "" || series.Labels[0] == label) {
			sum += n
		}
	}
	return sum
}
