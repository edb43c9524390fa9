package fakes

import (
	"errors"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
)

// Telemetry stands in for each worker's monitor, on a clock that the caller
// moves. It has production's Recorders, and keeps the audit and rates topics in
// memory. It is safe for concurrent use.
type Telemetry struct {
	project *project.Project

	mu      sync.Mutex
	workers map[string]*observed
	// unsampled is what workers did between their last sample and their end.
	unsampled []telemetry.Increments
	audits    []audit.Record
	rates     [][]byte
	ledger    *audit.Ledger
	err       error
}

type observed struct {
	recorder *telemetry.Recorder
	feed     *telemetry.Feed
}

// NewTelemetry returns a Telemetry with no workers.
func NewTelemetry(p *project.Project) *Telemetry {
	return &Telemetry{project: p, workers: map[string]*observed{}, ledger: audit.NewLedger(math.MaxInt64)}
}

// Start returns the Recorder of a worker that starts, which knows only what the
// two topics hold. It is nil if t is.
func (t *Telemetry) Start(worker string) *telemetry.Recorder {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	r := telemetry.NewRecorder(t.project, worker)
	for _, record := range t.audits {
		r.AddAudit(record)
	}
	for _, record := range t.rates {
		t.fail(r.AddRates(record))
	}
	t.workers[worker] = &observed{r, telemetry.NewFeed(r)}
	return r
}

// Stop ends a worker, if it runs. Unlike a real one that crashes, it loses none
// of what it has counted, so that a scenario's totals are exact.
func (t *Telemetry) Stop(worker string, now int64) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	w := t.workers[worker]
	if w == nil {
		return
	}
	last := w.feed.Next(now)
	last.Points = slices.DeleteFunc(last.Points, func(p telemetry.Point) bool { return p.Metric.Kind == telemetry.Gauge })
	t.unsampled = append(t.unsampled, last)
	delete(t.workers, worker)
	t.publish(w.recorder.Rates(math.MaxInt64))
}

// Committed counts a worker's checkpoint, unless r is nil. No time passes in one.
func (t *Telemetry) Committed(r *telemetry.Recorder, now int64, checkpoint engine.Checkpoint, status engine.Status) {
	if r == nil {
		return
	}
	size := 0
	for _, output := range checkpoint.Outputs {
		size += len(output.Key) + len(output.Value)
		if output.Topic == engine.AuditTopic {
			t.audit(now, output.Value)
		}
	}
	r.Committed(now, checkpoint.Counts, status, 0, int64(size))
}

func (t *Telemetry) audit(now int64, value []byte) {
	record, err := audit.Decode(now, value)
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.audits) > 0 && t.audits[0].Time < now-telemetry.AuditReplay {
		t.audits = t.audits[1:]
	}
	t.audits = append(t.audits, record)
	t.fail(err)
	t.ledger.Add(record)
	for _, w := range t.workers {
		w.recorder.AddAudit(record)
	}
}

func (t *Telemetry) publish(records [][]byte) {
	t.rates = append(t.rates, records...)
	for _, w := range t.workers {
		for _, record := range records {
			t.fail(w.recorder.AddRates(record))
		}
	}
}

func (t *Telemetry) fail(err error) { t.err = errors.Join(t.err, err) }

// Recorders returns those of the running workers, by name.
func (t *Telemetry) Recorders() []*telemetry.Recorder {
	t.mu.Lock()
	defer t.mu.Unlock()
	var recorders []*telemetry.Recorder
	for _, name := range slices.Sorted(maps.Keys(t.workers)) {
		recorders = append(recorders, t.workers[name].recorder)
	}
	return recorders
}

// Sample returns what each worker would write to InfluxDB now.
func (t *Telemetry) Sample(now int64) ([]telemetry.Increments, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, w := range t.workers {
		t.publish(w.recorder.Rates(now))
	}
	samples := t.unsampled
	t.unsampled = nil
	for _, w := range t.workers {
		samples = append(samples, w.feed.Next(now))
	}
	return samples, t.err
}

// Minutes returns the audit of a source since the beginning.
func (t *Telemetry) Minutes(source string) ([]audit.Minute, audit.Summary) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ledger.Minutes(source), t.ledger.Summary(source)
}
