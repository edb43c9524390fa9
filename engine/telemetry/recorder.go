package telemetry

import (
	"cmp"
	"sync"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
)

// withdrawnFor is how long a withdrawn trigger's series remain.
const withdrawnFor = calendar.Day

// A Recorder holds the metrics of one worker. It is safe for concurrent use and
// reads no clock. A nil Recorder records nothing.
type Recorder struct {
	project *project.Project
	worker  string

	mu       sync.Mutex
	inputs   []inputTotals
	triggers map[string]*triggerTotals
	channels map[string]*channelTotals
	services map[string]*serviceTotals
	lags     map[partitionKey]lag
	status   engine.Status
	losses   map[string]*loss
	disk     int64
	skew     int64

	checkpoints, failedCheckpoints int64
	checkpointTime, checkpointSize peak
	// committed is the time of the last checkpoint, or of the first sample.
	committed int64
	// flowing is when a partition first had a watermark.
	flowing int64

	history history
	ledger  *audit.Ledger
}

type inputTotals struct {
	events, pings, late int64
	failed              map[engine.Cause]int64
	lateBy              engine.Histogram
	disorder            recent
	// heard is when a ping was last read; Never if the source has had none.
	heard int64
}

type triggerTotals struct {
	channel  string
	steps    []engine.StepCounts
	sent     int64
	withheld map[string]int64
	// listed is the last checkpoint at which it was submitted.
	listed int64
}

type channelTotals struct {
	waiting, oldest          int64
	delivered, failed        int64
	latency, deliveryLatency engine.Histogram
	recentLatency            recent
}

type serviceTotals struct {
	calls, failed int64
	longest       peak
}

// lossSpan is how long a loss stays in its gauge. A counter alone would not do: most
// losses are found as a worker starts, before there is a sample to compare with.
const lossSpan = 15 * calendar.Minute

type loss struct{ total, recent, found int64 }

func (l *loss) add(now, records int64) {
	if records > 0 {
		l.total, l.recent, l.found = l.total+records, l.recentAt(now)+records, now
	}
}

func (l *loss) recentAt(now int64) int64 {
	if now >= l.found+lossSpan {
		return 0
	}
	return l.recent
}

type partitionKey struct {
	source    string
	partition int
}

type lag struct{ records, behind int64 }

// NewRecorder returns the Recorder of a worker that has just started. Give it the
// audit and rates topics through AddAudit and AddRates.
func NewRecorder(p *project.Project, worker string) *Recorder {
	r := &Recorder{
		project:   p,
		worker:    worker,
		inputs:    make([]inputTotals, len(p.Inputs)),
		triggers:  map[string]*triggerTotals{},
		channels:  map[string]*channelTotals{},
		services:  map[string]*serviceTotals{},
		lags:      map[partitionKey]lag{},
		losses:    map[string]*loss{},
		committed: engine.Never,
		flowing:   engine.Never,
		history:   newHistory(p.Zone),
		ledger:    audit.NewLedger(AuditReplay),
	}
	for i := range r.inputs {
		r.inputs[i] = inputTotals{failed: map[engine.Cause]int64{}, heard: engine.Never}
		r.losses[p.Inputs[i].Name] = &loss{}
	}
	for _, c := range p.Channels {
		r.channels[c.Name] = &channelTotals{}
	}
	for _, s := range p.Services {
		r.services[s.Name] = &serviceTotals{}
	}
	return r
}

// update runs change under the lock, unless the Recorder is nil.
func (r *Recorder) update(change func()) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// Committed records a checkpoint of the given duration and size. Call it on an
// idle worker too, or silence cannot be told from a worker that is stuck. It
// keeps status, which the caller must not change afterwards.
func (r *Recorder) Committed(now int64, counts engine.Counts, status engine.Status, took time.Duration, bytes int64) {
	r.update(func() {
		r.checkpoints++
		r.checkpointTime.observe(now, int64(took))
		r.checkpointSize.observe(now, bytes)
		r.committed = now
		minute := r.history.pendingAt(now)
		for i := range counts.Inputs {
			r.addInput(now, i, &counts.Inputs[i], minute)
		}
		for i := range counts.Triggers {
			r.addTrigger(now, &counts.Triggers[i], minute)
		}
		r.setStatus(now, status)
	})
}

func (r *Recorder) addInput(now int64, index int, c *engine.InputCounts, minute *rates) {
	in, name := &r.inputs[index], r.project.Inputs[index].Name
	in.events += c.Events
	in.pings += c.Pings
	in.late += c.Late
	r.losses[name].add(now, c.Lost)
	for cause, n := range c.Failed {
		in.failed[cause] += n
	}
	if c.Events > 0 {
		addHistogram(&in.lateBy, &c.LateBy)
		in.disorder.add(now, calendar.Hour, &c.Disorder)
		minute.Events[name] += c.Events
	}
	if c.Pings > 0 {
		in.heard = now
		minute.Pings[name] += c.Pings
	}
}

func (r *Recorder) addTrigger(now int64, c *engine.TriggerCounts, minute *rates) {
	t := r.triggers[c.ID]
	if t == nil || t.channel != c.Channel {
		t = &triggerTotals{channel: c.Channel, withheld: map[string]int64{}}
		r.triggers[c.ID] = t
	}
	t.listed = now
	if len(t.steps) != len(c.Steps) {
		t.steps = append(t.steps, make([]engine.StepCounts, len(c.Steps))...)[:len(c.Steps)]
	}
	for i, step := range c.Steps {
		if t.steps[i].Kind != step.Kind {
			t.steps[i] = engine.StepCounts{Kind: step.Kind}
		}
		t.steps[i].In += step.In
		t.steps[i].Out += step.Out
	}
	for reason, n := range c.Withheld {
		t.withheld[reason] += n
	}
	t.sent += c.Sent
	if channel := r.channels[c.Channel]; channel != nil && c.Sent > 0 {
		addHistogram(&channel.latency, &c.Latency)
		channel.recentLatency.add(now, calendar.Minute, &c.Latency)
		minute.Notifications[c.Channel] += c.Sent
	}
}

func (r *Recorder) setStatus(now int64, status engine.Status) {
	r.status = status
	for _, p := range status.Partitions {
		if r.flowing == engine.Never && p.Watermark != engine.Never {
			r.flowing = now
		}
	}
	for i, in := range r.project.Inputs {
		// Another worker hears the pings of a source that this one does not read.
		if r.inputs[i].heard != engine.Never && !r.reads(in.Name) {
			r.inputs[i].heard = now
		}
	}
}

func (r *Recorder) reads(source string) bool {
	for _, p := range r.status.Partitions {
		if p.Input == source {
			return true
		}
	}
	return false
}

// CheckpointFailed records a checkpoint that was aborted.
func (r *Recorder) CheckpointFailed() { r.update(func() { r.failedCheckpoints++ }) }

// Lag records how many records of one of this worker's partitions are not yet in
// a checkpoint, and how long the oldest has waited. Keep calling it while the
// worker is paused or its checkpoints fail.
func (r *Recorder) Lag(source string, partition int, records, behindMs int64) {
	r.update(func() { r.lags[partitionKey{source, partition}] = lag{records, behindMs} })
}

// Unassigned forgets the lag of every partition. Call it when partitions move
// between workers.
func (r *Recorder) Unassigned() { r.update(func() { clear(r.lags) }) }

// ClockSkew records how far the worker's clock is from the brokers'.
func (r *Recorder) ClockSkew(ms int64) { r.update(func() { r.skew = ms }) }

// Lost records that retention has deleted records of the notifications topic before a
// channel's delivery had read them.
func (r *Recorder) Lost(now, records int64) {
	r.update(func() {
		topic := r.project.Topic(string(engine.NotificationsTopic))
		r.losses[topic] = cmp.Or(r.losses[topic], &loss{})
		r.losses[topic].add(now, records)
	})
}

// StateOnDisk records the size of the worker's store.
func (r *Recorder) StateOnDisk(bytes int64) { r.update(func() { r.disk = bytes }) }

// ServiceCalled records one call to a service of the project, and its error.
func (r *Recorder) ServiceCalled(now int64, service string, took time.Duration, err error) {
	r.update(func() {
		s := r.services[service]
		s.calls++
		s.longest.observe(now, int64(took))
		if err != nil {
			s.failed++
		}
	})
}

// Delivered records that the webhook of one of the project's channels took a
// notification, latencyMs after the notification's time.
func (r *Recorder) Delivered(channel string, latencyMs int64) {
	r.update(func() {
		r.channels[channel].delivered++
		r.channels[channel].deliveryLatency.Observe(latencyMs)
	})
}

// DeliveryFailed records an attempt that such a webhook did not take.
func (r *Recorder) DeliveryFailed(channel string) { r.update(func() { r.channels[channel].failed++ }) }

// Undelivered records how many notifications wait in a channel, and the age of the oldest.
func (r *Recorder) Undelivered(channel string, waiting int, ageMs int64) {
	r.update(func() { r.channels[channel].waiting, r.channels[channel].oldest = int64(waiting), ageMs })
}

// Withheld records a notification that was sent, and then withheld instead of delivered.
func (r *Recorder) Withheld(trigger, reason string) {
	r.update(func() {
		if t := r.triggers[trigger]; t != nil {
			t.withheld[reason]++
		}
	})
}

// AuditReplay is how much of the audit topic a new Recorder needs.
const AuditReplay = calendar.Hour

// AddAudit takes the next committed record of the audit topic.
func (r *Recorder) AddAudit(record audit.Record) { r.update(func() { r.ledger.Add(record) }) }

// Rates returns a record for each minute that has ended since the last call.
// Append them to the rates topic, outside any transaction.
func (r *Recorder) Rates(now int64) (records [][]byte) {
	r.update(func() { records = r.history.finish(now) })
	return records
}

// AddRates takes a record of the rates topic. A new Recorder needs RatesReplay of
// it, and then the records of all workers, its own too.
func (r *Recorder) AddRates(record []byte) (err error) {
	r.update(func() { err = r.history.add(record) })
	return err
}
