package world

import (
	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/deliver"
	"github.com/weirlab/weir/engine/telemetry"
	"github.com/weirlab/weir/fakes"
)

// Attention is how closely a scenario's checks need its platform to be watched.
// Each level costs more than the one before, and includes it.
type Attention uint8

// The levels of Attention.
const (
	Unwatched Attention = iota
	// Metrics are recorded, and sampled at checks.
	Metrics
	// Audits also has the producers count their events and report each minute.
	Audits
	// Alerts also samples the metrics and evaluates the rules each minute.
	Alerts
)

// quietLead is how much of the time before the first event is sampled. Nothing
// differs from minute to minute then, and no default rule looks further back.
const quietLead = 30 * calendar.Minute

// producerID names the scenario's generators in the audit.
const producerID = "scenario"

// A watch stands in for the metrics database and the evaluation of alerts.
type watch struct {
	telemetry *fakes.Telemetry
	// latest is the last sample, and totals adds up the counters of all.
	latest []telemetry.Increments
	totals map[telemetry.Series]float64

	rules     *alerts.Set
	evaluator *alerts.Evaluator
	// current are the alerts at the last sample. fired holds each that has ever
	// fired, as it first did.
	current []alerts.Alert
	fired   map[string]alerts.Alert
}

// startWatch begins, or begins again after the clock has been set back.
func (w *World) startWatch() (err error) {
	if w.setup.Attention == Unwatched {
		return nil
	}
	w.watch = &watch{telemetry: fakes.NewTelemetry(w.project), totals: map[telemetry.Series]float64{}, fired: map[string]alerts.Alert{}}
	if w.watch.rules, err = alerts.For(w.project); err != nil {
		return err
	}
	w.watch.evaluator = alerts.NewEvaluator(w.watch.rules)
	w.platform.Observe(w.watch.telemetry)
	for _, f := range w.feeds {
		if w.setup.Attention >= Audits {
			if err := f.Audit(producerID); err != nil {
				return err
			}
		}
	}
	// Workers learn their partitions before any fault can come.
	return w.checkpoint()
}

// nextSample returns when the alerts are next evaluated, on the way to a time.
func (w *World) nextSample(to int64) int64 {
	if w.setup.Attention < Alerts {
		return to
	}
	from := w.clock
	if !w.running {
		from = max(from, to-quietLead)
	}
	return min(to, audit.MinuteOf(from)+alerts.Interval)
}

// trafficSlice returns how much of a feed's traffic the engine gets at a time.
// Samples alone are enough where nothing depends on it and a minute fits in memory.
func (w *World) trafficSlice(f *feed) int64 {
	if w.setup.Attention == Alerts && !w.watchesClock() && f.traffic.Count <= f.traffic.Period {
		return alerts.Interval
	}
	return 10 * calendar.Second
}

func (w *World) isSampleTime() bool {
	return w.setup.Attention == Alerts && w.clock == audit.MinuteOf(w.clock)
}

// sample waits for a checkpoint attempt, reads the metrics and evaluates the alerts.
func (w *World) sample() (err error) {
	if err := w.checkpoint(); err != nil {
		return err
	}
	s := w.watch
	if s.latest, err = s.telemetry.Sample(w.clock); err != nil {
		return err
	}
	for _, increments := range s.latest {
		s.evaluator.Add(increments)
		for _, p := range increments.Points {
			isCounted := p.Metric.Kind == telemetry.Counter || p.Labels[1] == telemetry.Unbounded
			if isCounted && p.Value > 0 {
				s.totals[p.Series] += p.Value
			}
		}
	}
	s.current = s.evaluator.Evaluate(w.clock)
	for _, alert := range s.current {
		if name := alert.String(); alert.Firing && !s.fired[name].Firing {
			s.fired[name] = alert
		}
	}
	return nil
}

// report has the generators send their counts: all that run, or those that are due.
func (w *World) report(all bool) error {
	for _, f := range w.feeds {
		// After a settling the line stands still for the lateness, and only reports show that pings go on.
		hasNews := f.Sent > 0 || w.pings(f) && w.line(f) == w.settledAt
		if hasNews && !f.stopped && (all || f.ReportIsDue(w.clock)) {
			if err := f.Report(w.ctx, w.clock); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordDelivery counts a channel's attempts as the first worker's.
func (w *World) recordDelivery(o *outlet, result deliver.Result) {
	if w.watch == nil {
		return
	}
	recorder, channel, age := w.watch.telemetry.Recorders()[0], o.channel.Name, int64(0)
	if oldest, waits := o.Oldest(); waits {
		age = w.clock - oldest
	}
	recorder.Undelivered(channel, o.Len(), age)
	for _, n := range result.Delivered {
		recorder.Delivered(channel, w.clock-n.Time.UnixMilli())
	}
	for _, n := range result.Withheld {
		recorder.Withheld(n.Trigger, n.Reason)
	}
	for range result.Failed {
		recorder.DeliveryFailed(channel)
	}
}
