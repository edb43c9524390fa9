package console

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/dashboards"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
)

const (
	sampleInterval = 5 * calendar.Second
	keptMinutes    = 30
	usualMinutes   = 15
)

// metrics holds a worker's recent samples, and the alerts that follow from them.
type metrics struct {
	rules *alerts.Set

	mu        sync.Mutex
	store     *telemetry.Store
	evaluator *alerts.Evaluator
	active    []alerts.Alert
	// latest is the time of the last sample, and samples how many there have been.
	latest, samples int64
	recorder        *telemetry.Recorder
	feed            *telemetry.Feed
}

func newMetrics(p *project.Project) (*metrics, error) {
	rules, err := alerts.For(p)
	if err != nil {
		return nil, err
	}
	return &metrics{rules: rules, store: telemetry.NewStore(keptMinutes*calendar.Minute, dashboards.Metrics()), evaluator: alerts.NewEvaluator(rules)}, nil
}

func (m *metrics) follow(ctx context.Context, recorder func() *telemetry.Recorder) {
	start := time.Now()
	for ticks := time.Tick(time.Duration(sampleInterval) * time.Millisecond); ; {
		m.sample(start.UnixMilli(), time.Since(start).Milliseconds(), recorder())
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// sample dates samples at whole intervals from the start, so that a window
// always holds the same number of them. recorder is nil while the engine is stopped.
func (m *metrics) sample(start, elapsed int64, recorder *telemetry.Recorder) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.samples = elapsed/sampleInterval + 1
	m.latest = start + (m.samples-1)*sampleInterval
	if recorder != m.recorder {
		m.recorder, m.feed = recorder, telemetry.NewFeed(recorder)
	}
	if recorder != nil {
		increments := m.feed.Next(start + elapsed)
		increments.Time = m.latest
		// Most of a thousand triggers do nothing in most intervals.
		increments.Points = slices.DeleteFunc(increments.Points, func(p telemetry.Point) bool {
			return p.Value == 0 && p.Metric.Kind == telemetry.Counter && isOfTrigger(p)
		})
		m.store.Add(increments)
		m.evaluator.Add(increments)
	}
	m.active = m.evaluator.Evaluate(m.latest)
}

type dashboard struct {
	Times  []int64            `json:"times"`
	Panels []dashboards.Chart `json:"panels"`
}

func (m *metrics) dashboard(name string, minutes int) dashboard {
	m.mu.Lock()
	defer m.mu.Unlock()
	points := min(m.samples, int64(minutes)*calendar.Minute/sampleInterval)
	r := dashboards.Range{Start: m.latest - points*sampleInterval}
	for i := range points {
		r.Times = append(r.Times, r.Start+(i+1)*sampleInterval)
	}
	return dashboard{r.Times, dashboards.Evaluate(name, m.store, m.rules, r)}
}

func (c *Console) showDashboard(r *http.Request) (dashboard, error) {
	minutes, err := numberParameter(r, "minutes", usualMinutes, keptMinutes)
	if err != nil {
		return dashboard{}, err
	}
	d := c.metrics.dashboard(r.PathValue("name"), minutes)
	if d.Panels == nil {
		return d, refuse(http.StatusNotFound, "there is no dashboard "+diag.Quote(r.PathValue("name")))
	}
	return d, nil
}
