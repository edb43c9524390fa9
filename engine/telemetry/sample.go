package telemetry

import (
	"fmt"
	"strconv"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/deliver"
	"github.com/weirlab/weir/engine/project"
)

// auditSpan is how long a mismatch stays in the audit's gauges.
const auditSpan = 15 * calendar.Minute

var (
	failureCauses   = []engine.Cause{engine.Malformed, engine.Ahead, engine.Evaluation, engine.ServiceError}
	withheldReasons = []string{engine.WithheldShadow, engine.WithheldHoldout, engine.WithheldExpired, engine.WithheldPolicy, deliver.WithheldRefused}
)

// A Series is a metric with values for its own labels, in their order.
type Series struct {
	Metric *Metric
	Labels [2]string
}

// A Point is the value of a series. Counters and histograms count from the
// worker's start.
type Point struct {
	Series
	Value float64
	// Histogram is set instead of Value in a metric of that kind.
	Histogram *engine.Histogram
}

// A Sample holds every series of one worker at one time.
type Sample struct {
	Time            int64
	Project, Worker string
	Points          []Point
}

func (s *Sample) add(m *Metric, value float64, labels ...string) {
	p := Point{Series: Series{Metric: m}, Value: value}
	copy(p.Labels[:], labels)
	s.Points = append(s.Points, p)
}

func (s *Sample) count(m *Metric, n int64, labels ...string) { s.add(m, float64(n), labels...) }

func (s *Sample) seconds(m *Metric, ms int64, labels ...string) {
	s.add(m, float64(ms)/1000, labels...)
}

func (s *Sample) histogram(m *Metric, h engine.Histogram, label string) {
	s.Points = append(s.Points, Point{Series: Series{m, [2]string{label}}, Histogram: &h})
}

// Sample returns the metrics as of now, in no particular order.
func (r *Recorder) Sample(now int64) (s Sample) {
	r.update(func() {
		s = Sample{Time: now, Project: r.project.Name, Worker: r.worker, Points: make([]Point, 0, 128)}
		r.sampleWorker(&s)
		for _, in := range r.project.Inputs {
			r.sampleInput(&s, in)
		}
		r.samplePartitions(&s)
		r.sampleTriggers(&s)
		r.sampleOutside(&s)
	})
	return s
}

func (r *Recorder) sampleWorker(s *Sample) {
	if r.committed == engine.Never {
		r.committed = s.Time
	}
	s.count(Up, 1)
	s.seconds(ClockSkew, r.skew)
	for source, lost := range r.losses {
		s.count(LostRecords, lost.total, source)
		s.count(RecentlyLost, lost.recentAt(s.Time), source)
	}
	s.count(Checkpoints, r.checkpoints)
	s.count(FailedCheckpoints, r.failedCheckpoints)
	s.add(CheckpointDuration, time.Duration(r.checkpointTime.at(s.Time)).Seconds())
	s.count(CheckpointSize, r.checkpointSize.at(s.Time))
	s.seconds(CheckpointAge, max(s.Time-r.committed, 0))
	s.count(StateMemory, r.status.StateBytes)
	s.count(StateDisk, r.disk)
}

func (r *Recorder) sampleInput(s *Sample, in *project.Input) {
	totals, name := &r.inputs[in.Index], in.Name
	s.count(Events, totals.events, name)
	for _, cause := range failureCauses {
		s.count(FailedEvents, totals.failed[cause], name, string(cause))
	}
	s.count(LateEvents, totals.late, name)
	if !in.IsTable {
		s.add(UsualEvents, float64(r.history.usualEvents(name, s.Time))/60, name)
	}
	if in.HasWatermark {
		s.count(Pings, totals.pings, name)
		s.seconds(PingSilence, r.pingSilence(in), name)
		s.seconds(WatermarkAllowance, in.Lateness+in.IdleAfter, name)
		s.histogram(LateBy, totals.lateBy, name)
		s.seconds(LatenessNeeded, totals.disorder.quantile(s.Time, calendar.Hour, 0.999), name)
	}
	audited, lostPings := r.ledger.Recent(name, s.Time-auditSpan)
	s.count(AuditSent, audited.Sent, name)
	s.count(AuditMissing, audited.Missing, name)
	s.count(AuditSurplus, audited.Surplus, name)
	s.count(AuditOpen, audited.Open, name)
	s.count(LostPings, lostPings, name)
}

// pingSilence ends at the last checkpoint: a worker that does not read cannot
// tell whether pings still come.
func (r *Recorder) pingSilence(in *project.Input) int64 {
	heard := r.inputs[in.Index].heard
	if heard == engine.Never {
		minute, ok := r.history.pinged[in.Name]
		if !ok || !r.reads(in.Name) {
			return 0
		}
		heard = minute + calendar.Minute
	}
	return max(r.committed-heard, 0)
}

func (r *Recorder) samplePartitions(s *Sample) {
	for key, lag := range r.lags {
		partition := strconv.Itoa(key.partition)
		s.count(Lag, lag.records, key.source, partition)
		s.seconds(LagSeconds, lag.behind, key.source, partition)
	}
	for _, p := range r.status.Partitions {
		partition := strconv.Itoa(p.Partition)
		if _, measured := r.lags[partitionKey{p.Input, p.Partition}]; !measured {
			s.count(Lag, 0, p.Input, partition)
			s.count(LagSeconds, 0, p.Input, partition)
		}
		if !r.project.Input(p.Input).HasWatermark {
			continue
		}
		var watermark, delay int64
		if p.Watermark != engine.Never {
			watermark, delay = p.Watermark, s.Time-p.Watermark
		} else if r.flowing != engine.Never {
			delay = s.Time - r.flowing
		}
		s.seconds(Watermark, watermark, p.Input, partition)
		s.seconds(WatermarkDelay, max(delay, 0), p.Input, partition)
	}
}

func (r *Recorder) sampleTriggers(s *Sample) {
	waiting := map[string]int64{}
	for _, w := range r.status.Waiting {
		waiting[w.Trigger] += w.Count
	}
	s.count(BufferedEvents, waiting[""])
	for id, t := range r.triggers {
		if r.committed-t.listed > withdrawnFor {
			delete(r.triggers, id)
			continue
		}
		s.count(WaitingEvents, waiting[id], id)
		s.count(Notifications, t.sent, id, t.channel)
		for _, reason := range withheldReasons {
			s.count(Withheld, t.withheld[reason], id, reason)
		}
		for i, step := range t.steps {
			name := fmt.Sprintf("%02d_%s", i+1, step.Kind)
			s.count(StepIn, step.In, id, name)
			s.count(StepOut, step.Out, id, name)
		}
	}
}

func (r *Recorder) sampleOutside(s *Sample) {
	for name, c := range r.channels {
		s.add(UsualNotifications, float64(r.history.usualNotifications(name, s.Time))/60, name)
		s.histogram(Latency, c.latency, name)
		s.seconds(LatencyP99, c.recentLatency.quantile(s.Time, calendar.Minute, 0.99), name)
		s.count(Delivered, c.delivered, name)
		s.count(FailedDeliveries, c.failed, name)
		s.count(Undelivered, c.waiting, name)
		s.seconds(UndeliveredAge, c.oldest, name)
		s.histogram(DeliveryLatency, c.deliveryLatency, name)
	}
	for name, service := range r.services {
		s.count(ServiceCalls, service.calls, name)
		s.count(FailedServiceCalls, service.failed, name)
		s.add(ServiceDuration, time.Duration(service.longest.at(s.Time)).Seconds(), name)
		s.seconds(ServiceDelay, r.status.ServiceDelays[name], name)
	}
}
