package world

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weirlab/weir/engine"
)

// A metric gives its total for each value of its label, which is "" if it has none.
type metric struct {
	label  string
	series func(w *World) map[string]int64
}

const bySource, byTrigger = "source or table", "trigger"

var metrics = map[string]metric{
	"events": {bySource, func(w *World) map[string]int64 {
		return w.byFeed(func(f *feed) int64 { return w.platform.Results().Events[f.Input.Name] })
	}},
	"lag": {bySource, func(w *World) map[string]int64 {
		return w.byFeed(func(f *feed) int64 { return f.Sent - f.Lost - w.platform.Results().Events[f.Input.Name] })
	}},
	"late_events":   {bySource, func(w *World) map[string]int64 { return w.rejectsByFeed(true) }},
	"failed_events": {bySource, func(w *World) map[string]int64 { return w.rejectsByFeed(false) }},
	"notifications": {byTrigger, func(w *World) map[string]int64 { return w.countByTrigger(w.platform.Results().Sent) }},
	"withheld_notifications": {byTrigger, func(w *World) map[string]int64 {
		return w.countByTrigger(slices.Concat(w.platform.Results().Withheld, w.post.withheld))
	}},
	"checkpoints": {"", func(w *World) map[string]int64 {
		return map[string]int64{"": w.platform.Results().Checkpoints}
	}},
	"failed_checkpoints": {"", func(w *World) map[string]int64 {
		return map[string]int64{"": w.platform.Results().FailedCheckpoints}
	}},
}

func (w *World) byFeed(of func(*feed) int64) map[string]int64 {
	series := map[string]int64{}
	for _, f := range w.feeds {
		series[f.Input.Name] = of(f)
	}
	return series
}

func (w *World) rejectsByFeed(late bool) map[string]int64 {
	series := w.byFeed(func(*feed) int64 { return 0 })
	for _, rejects := range w.rejected(0, late) {
		series[rejects[0].Input]++
	}
	return series
}

func (w *World) countByTrigger(notifications []engine.Notification) map[string]int64 {
	series := map[string]int64{}
	for v := range w.versions {
		series[v.trigger] = 0
	}
	for _, n := range notifications {
		series[n.Trigger]++
	}
	return series
}

// ExpectMetric checks that a metric is within bounds, for one source or trigger
// or, if label is empty, in total.
func (w *World) ExpectMetric(name, label string, least, most int64) error {
	m, ok := metrics[name]
	if !ok {
		return unknown("metric", name, slices.Sorted(maps.Keys(metrics)))
	}
	if err := w.checkpoint(); err != nil {
		return err
	}
	series := m.series(w)
	got, ok := series[label]
	switch {
	case label == "":
		got = sum(series)
	case m.label == "":
		return fmt.Errorf("the metric %q is not kept by source or trigger; leave out \"for\"", name)
	case !ok:
		return unknown(m.label, label, slices.Sorted(maps.Keys(series)))
	}
	if got < least || got > most {
		return fmt.Errorf("it is %d", got)
	}
	if cursor := map[string]*rejectCursor{"late_events": &w.late, "failed_events": &w.failed}[name]; cursor != nil && least > 0 && got == sum(series) {
		cursor.expected = len(w.platform.Results().Rejects)
	}
	return nil
}

func sum(series map[string]int64) (total int64) {
	for _, n := range series {
		total += n
	}
	return total
}
