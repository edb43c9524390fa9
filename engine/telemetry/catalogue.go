// Package telemetry defines Weir's metrics once, records them, and asks
// questions of them. Times and durations are in milliseconds unless a metric's
// unit says otherwise.
package telemetry

import "slices"

// Kind says how a metric's values combine.
type Kind string

// The kinds of metric.
const (
	Counter   Kind = "counter"
	Gauge     Kind = "gauge"
	Histogram Kind = "histogram"
)

// Unit is what a metric's values measure.
type Unit string

// The units of the catalogue.
const (
	Count     Unit = "count"
	PerSecond Unit = "per second"
	Seconds   Unit = "seconds"
	Bytes     Unit = "bytes"
	Epoch     Unit = "epoch seconds"
)

// Labels. Every series has ProjectLabel and WorkerLabel besides its metric's own.
const (
	ProjectLabel   = "project"
	WorkerLabel    = "worker"
	SourceLabel    = "source"
	PartitionLabel = "partition"
	ReasonLabel    = "reason"
	TriggerLabel   = "trigger"
	StepLabel      = "step"
	ChannelLabel   = "channel"
	ServiceLabel   = "service"
	// BoundLabel holds the upper bound of a histogram's bucket, in seconds.
	BoundLabel = "le"
)

// A Metric is one entry of the catalogue.
type Metric struct {
	Name string
	Kind Kind
	Unit Unit
	// Labels has at most two entries, and in a histogram one.
	Labels []string
	// Reduce is how its series add up to one number, across workers for one.
	Reduce Reduction
	Help   string
}

var catalogue []*Metric

// Catalogue returns every metric, in the order of the reference page.
func Catalogue() []*Metric { return slices.Clone(catalogue) }

// Lookup returns the named metric, or nil.
func Lookup(name string) *Metric {
	for _, m := range catalogue {
		if m.Name == name {
			return m
		}
	}
	return nil
}

// Measurement returns the metric's name in InfluxDB.
func (m *Metric) Measurement() string { return "weir_" + m.Name }

// Family returns the metric's name in Prometheus.
func (m *Metric) Family() string {
	if m.Kind == Counter {
		return m.Measurement() + "_total"
	}
	return m.Measurement()
}

// AllLabels returns the labels of each stored series of the metric.
func (m *Metric) AllLabels() []string {
	labels := append([]string{ProjectLabel, WorkerLabel}, m.Labels...)
	if m.Kind == Histogram {
		labels = append(labels, BoundLabel)
	}
	return labels
}

func define(m Metric) *Metric {
	catalogue = append(catalogue, &m)
	return &m
}

func counter(name string, unit Unit, help string, labels ...string) *Metric {
	return define(Metric{name, Counter, unit, labels, Increase, help})
}

func gauge(name string, unit Unit, reduce Reduction, help string, labels ...string) *Metric {
	return define(Metric{name, Gauge, unit, labels, reduce, help})
}

func histogram(name, help, label string) *Metric {
	return define(Metric{name, Histogram, Count, []string{label}, Increase, help})
}

// The metrics of sources and tables.
var (
	Events = counter("events", Count,
		"Events read: on time, late or failed. Pings are not events.", SourceLabel)
	UsualEvents = gauge("usual_events_per_second", PerSecond, Max,
		"The usual rate of events over all workers: that of the same time last week, or of the last hour until there is a last week.", SourceLabel)
	FailedEvents = counter("failed_events", Count,
		"Events that failed. One that fails in two triggers counts twice.", SourceLabel, ReasonLabel)
	LostRecords = counter("lost_records", Count,
		"Records that retention deleted before they were read. For those that a webhook had yet to get, the source is the notifications topic.", SourceLabel)
	RecentlyLost = gauge("recently_lost_records", Count, Sum,
		"Those of them that were found lately. It is 0 again after 15 minutes without a loss.", SourceLabel)
	Lag = gauge("lag", Count, Sum,
		"Records that are in Kafka and not yet in a checkpoint.", SourceLabel, PartitionLabel)
	LagSeconds = gauge("lag_seconds", Seconds, Max,
		"How long the oldest record that is not yet in a checkpoint has been in Kafka.", SourceLabel, PartitionLabel)
	Pings = counter("pings", Count,
		"Pings read.", SourceLabel)
	PingSilence = gauge("ping_silence_seconds", Seconds, Max,
		"Time from the last ping to the last checkpoint. Zero for a source that has never had a ping.", SourceLabel)
)

// The metrics of event time.
var (
	Watermark = gauge("watermark_seconds", Epoch, Min,
		"The watermark. Zero until the partition has carried a record.", SourceLabel, PartitionLabel)
	WatermarkDelay = gauge("watermark_delay_seconds", Seconds, Max,
		"The clock minus the watermark. For a partition that has none, the time since another first had one.", SourceLabel, PartitionLabel)
	WatermarkAllowance = gauge("watermark_allowance_seconds", Seconds, Max,
		"The delay that weir.yaml asks for: lateness plus idle_after.", SourceLabel)
	LateEvents = counter("late_events", Count,
		"Events older than their partition's watermark.", SourceLabel)
	LateBy = histogram("late_by_seconds",
		"How far late events were behind the watermark.", SourceLabel)
	LatenessNeeded = gauge("lateness_needed_seconds", Seconds, Max,
		"The lateness that would have kept 99.9% of the events of the last one to two hours, rounded up by at most a factor of two.", SourceLabel)
)

// The metrics of workers, checkpoints and state.
var (
	Up = gauge("up", Count, Sum,
		"1 while the worker runs.")
	ClockSkew = gauge("clock_skew_seconds", Seconds, Max,
		"How far the worker's clock is from that of the nearest broker, either way.")
	Checkpoints = counter("checkpoints", Count,
		"Checkpoints committed.")
	FailedCheckpoints = counter("failed_checkpoints", Count,
		"Checkpoints that could not be committed. Their work is done again.")
	CheckpointDuration = gauge("checkpoint_duration_seconds", Seconds, Max,
		"The longest checkpoint of the last one to two minutes.")
	CheckpointSize = gauge("checkpoint_size_bytes", Bytes, Max,
		"The largest checkpoint of the last one to two minutes.")
	CheckpointAge = gauge("checkpoint_age_seconds", Seconds, Max,
		"Time since the last committed checkpoint, or since the worker started.")
	StateMemory = gauge("state_memory_bytes", Bytes, Sum,
		"State held in memory.")
	StateDisk = gauge("state_disk_bytes", Bytes, Sum,
		"State held on the worker's disk.")
	BufferedEvents = gauge("buffered_events", Count, Sum,
		"Events that wait for a watermark before any trigger sees them, and notifications that wait in a channel.")
	WaitingEvents = gauge("waiting_events", Count, Sum,
		"Events and timers that wait in a trigger's steps.", TriggerLabel)
)

// The metrics of triggers, channels and services.
var (
	StepIn = counter("step_in", Count,
		"Events that reached a step. Steps are named by position and kind, as in 01_filter.", TriggerLabel, StepLabel)
	StepOut = counter("step_out", Count,
		"Events that went on from a step.", TriggerLabel, StepLabel)
	Notifications = counter("notifications", Count,
		"Notifications sent: committed to the notifications topic.", TriggerLabel, ChannelLabel)
	UsualNotifications = gauge("usual_notifications_per_second", PerSecond, Max,
		"The usual rate of a channel over all workers: its busiest minute around this time last week, or its median of the last hour until there is a last week.", ChannelLabel)
	Withheld = counter("withheld_notifications", Count,
		"Notifications withheld.", TriggerLabel, ReasonLabel)
	Latency = histogram("notification_latency_seconds",
		"From a notification's event time to its being sent.", ChannelLabel)
	LatencyP99 = gauge("notification_latency_p99_seconds", Seconds, Max,
		"The latency that 99% of the notifications of the last one to two minutes kept, rounded up by at most a factor of two.", ChannelLabel)
	Delivered = counter("delivered_notifications", Count,
		"Notifications that a channel's webhook has taken.", ChannelLabel)
	FailedDeliveries = counter("failed_deliveries", Count,
		"Attempts at delivery that failed.", ChannelLabel)
	Undelivered = gauge("undelivered_notifications", Count, Sum,
		"Notifications that a worker has read for delivery, and that wait for their webhook or their channel's hours.", ChannelLabel)
	UndeliveredAge = gauge("undelivered_age_seconds", Seconds, Max,
		"The age of the oldest of those.", ChannelLabel)
	DeliveryLatency = histogram("delivery_latency_seconds",
		"From a notification's event time to its delivery.", ChannelLabel)
	ServiceCalls = counter("service_calls", Count,
		"Calls to a service, answered or not.", ServiceLabel)
	FailedServiceCalls = counter("failed_service_calls", Count,
		"Calls that a service did not answer.", ServiceLabel)
	ServiceDuration = gauge("service_duration_seconds", Seconds, Max,
		"The longest call of the last one to two minutes.", ServiceLabel)
	ServiceDelay = gauge("service_delay_seconds", Seconds, Max,
		"How far in event time a service holds its triggers behind their watermark.", ServiceLabel)
)

// The metrics of the audit. Every worker reports the whole platform's.
var (
	AuditSent = gauge("audit_sent_events", Count, Max,
		"Events that producers say they sent, in the minutes with activity in the last 15.", SourceLabel)
	AuditMissing = gauge("audit_missing_events", Count, Max,
		"Events sent and never read, in those minutes.", SourceLabel)
	AuditSurplus = gauge("audit_surplus_events", Count, Max,
		"Events read that their producer did not count, in those minutes.", SourceLabel)
	AuditOpen = gauge("audit_open_minutes", Count, Max,
		"How many of those minutes have no verdict yet, counting each producer's.", SourceLabel)
	LostPings = gauge("lost_pings", Count, Max,
		"Gaps in the numbers of the producers' pings, found in the last 15 minutes.", SourceLabel)
)
