// Package dashboards builds Weir's Grafana dashboards from the metrics catalogue,
// and exports or pushes them with the alerts.
package dashboards

//go:generate go test -run TestGeneratedFilesAreCurrent -update .

import (
	"fmt"
	"time"

	tm "github.com/weirlab/weir/engine/telemetry"
)

// A board is a dashboard before it is written for one database.
type board struct {
	name, title, description string
	// variables are the labels that the reader can choose values of, besides the project.
	variables []string
	panels    []panel
}

type view string

const (
	// graph draws each line over time.
	graph view = "timeseries"
	// stat and bars show a counter's increase over the range, or a gauge's latest value.
	stat view = "stat"
	bars view = "bargauge"
)

type panel struct {
	view  view
	title string
	// description defaults to the help of the first line's metric.
	description string
	lines       []line
	// alert is the one that links here.
	alert string
	// limit is the alert whose threshold this panel's values are compared with directly.
	limit string
	// healthy says which values of a stat are green, where no limit does.
	healthy health
	// details is the board that says more.
	details string
	// each repeats the panel for every chosen value of a variable.
	each string
}

type health int

const (
	anyValue health = iota
	zero
	aboveZero
)

type line struct {
	query  tm.Query
	legend string
}

const (
	source    = tm.SourceLabel
	partition = tm.PartitionLabel
	worker    = tm.WorkerLabel
	trigger   = tm.TriggerLabel
	channel   = tm.ChannelLabel
	service   = tm.ServiceLabel
)

// of returns a line named by its labels, and then by note.
func of(q tm.Query, note string) line {
	legend := ""
	for _, label := range q.By {
		legend += "{{" + label + "}} "
	}
	if legend += note; note == "" {
		legend = legend[:len(legend)-1]
	}
	return line{q, legend}
}

func plain(q tm.Query) []line { return []line{of(q, "")} }

// buckets returns a line for each bucket of a histogram, in order.
func buckets(m *tm.Metric) []line {
	var lines []line
	for _, bound := range tm.Bounds {
		span := time.Duration(bound.Seconds * float64(time.Second))
		if span > time.Second {
			span = span.Round(time.Second)
		}
		lines = append(lines, line{m.By().Matching(tm.Is(tm.BoundLabel, bound.Label)), fmt.Sprint("up to ", span)})
	}
	return append(lines, line{m.By().Matching(tm.Is(tm.BoundLabel, tm.Unbounded)), "all"})
}

var (
	incoming = []line{of(tm.Events.RateBy(source), ""), of(tm.UsualEvents.By(source), "usual")}
	delays   = []line{of(tm.WatermarkDelay.By(source, partition), ""), of(tm.WatermarkAllowance.By(source), "allowed")}
)

var boards = []board{{
	name: "overview", title: "Overview",
	description: "Whether the platform is healthy. Each panel links to the dashboard that has the details.",
	panels: []panel{
		{view: stat, title: "Workers", lines: []line{of(tm.Up.By(), "workers")}, healthy: aboveZero, details: "checkpoints"},
		{view: stat, title: "Behind", lines: []line{of(tm.LagSeconds.By(), "behind")}, limit: "ConsumerLag", details: "sources"},
		{view: stat, title: "Failed checkpoints", lines: []line{of(tm.FailedCheckpoints.By(), "failed")}, healthy: zero, details: "checkpoints"},
		{view: stat, title: "Failed events", lines: []line{of(tm.FailedEvents.By(), "failed")}, healthy: zero, details: "sources"},
		{view: stat, title: "Late events", lines: []line{of(tm.LateEvents.By(), "late")}, healthy: zero, details: "event-time"},
		{view: stat, title: "Most missing from a source", lines: []line{of(tm.AuditMissing.By(), "missing")}, limit: "AuditMismatch", details: "audit"},
		{view: graph, title: "Incoming events", lines: incoming, details: "sources"},
		{view: graph, title: "Notifications sent", lines: plain(tm.Notifications.RateBy(trigger)), details: "triggers"},
		{view: graph, title: "Time behind", lines: plain(tm.LagSeconds.By(source)), limit: "ConsumerLag", details: "sources"},
		{view: graph, title: "Watermark delay", lines: []line{of(tm.WatermarkDelay.By(source), ""), delays[1]}, details: "event-time"},
		{view: graph, title: "Failed deliveries", lines: plain(tm.FailedDeliveries.RateBy(channel)), details: "triggers"},
		{view: graph, title: "Workers reporting", lines: plain(tm.Up.By(worker)), alert: "EngineDown", details: "checkpoints"},
	},
}, {
	name: "sources", title: "Sources and lag", variables: []string{source},
	description: "What arrives, what fails, and how far behind the engine is.",
	panels: []panel{
		{view: graph, title: "Incoming events and the usual rate", lines: incoming, alert: "SourceRateLow",
			description: tm.Events.Help + " " + tm.UsualEvents.Help},
		{view: graph, title: "Failed events by reason", lines: plain(tm.FailedEvents.RateBy(source, tm.ReasonLabel)), alert: "FailedEvents"},
		{view: graph, title: "Records lost to retention, lately", lines: plain(tm.RecentlyLost.By(source)), alert: "RecordsLost", limit: "RecordsLost"},
		{view: graph, title: "Records lost to retention", lines: plain(tm.LostRecords.RateBy(source))},
		{view: graph, title: "Lag in time", lines: plain(tm.LagSeconds.By(source, partition)), alert: "ConsumerLag", limit: "ConsumerLag",
			description: "How long the oldest record that is not yet in a checkpoint has been in Kafka, by source and partition."},
		{view: graph, title: "Lag in records", lines: plain(tm.Lag.By(source, partition))},
	},
}, {
	name: "event-time", title: "Event time", variables: []string{source},
	description: "Which partition holds triggers back, and what lateness the sources need.",
	panels: []panel{
		{view: graph, title: "Watermark delay by partition", lines: delays, alert: "WatermarkStalled"},
		{view: bars, title: "Watermarks", lines: plain(tm.Watermark.By(source))},
		{view: graph, title: "Late events", lines: plain(tm.LateEvents.RateBy(source)), alert: "LateEvents"},
		{view: bars, title: "How late", lines: buckets(tm.LateBy)},
		{view: graph, title: "Lateness that would have kept 99.9%", lines: []line{of(tm.LatenessNeeded.By(source), "needed"), delays[1]}},
		{view: graph, title: "Events waiting for a watermark", lines: plain(tm.BufferedEvents.By(worker))},
	},
}, {
	name: "checkpoints", title: "Checkpoints and state", variables: []string{worker},
	description: "Whether each worker commits its work, and how much it holds.",
	panels: []panel{
		{view: graph, title: "Checkpoints", alert: "CheckpointsFailing",
			lines: []line{of(tm.FailedCheckpoints.RateBy(worker), "failed"), of(tm.Checkpoints.RateBy(worker), "committed")}},
		{view: graph, title: "Age of the last checkpoint", lines: plain(tm.CheckpointAge.By(worker))},
		{view: graph, title: "Checkpoint duration", lines: plain(tm.CheckpointDuration.By(worker))},
		{view: graph, title: "Checkpoint size", lines: plain(tm.CheckpointSize.By(worker))},
		{view: graph, title: "State", description: "State held in memory and on disk.",
			lines: []line{of(tm.StateMemory.By(worker), "memory"), of(tm.StateDisk.By(worker), "disk")}},
		{view: graph, title: "Clocks against the brokers'", lines: plain(tm.ClockSkew.By(worker)), alert: "ClockWrong", limit: "ClockWrong"},
		{view: graph, title: "Waiting in triggers", lines: plain(tm.WaitingEvents.By(trigger))},
	},
}, {
	name: "triggers", title: "Triggers", variables: []string{trigger, channel},
	description: "What each trigger lets through, and what becomes of its notifications.",
	panels: []panel{
		{view: graph, title: "Sent, and each channel's usual rate", alert: "NotificationStorm",
			description: tm.Notifications.Help + " " + tm.UsualNotifications.Help,
			lines:       []line{of(tm.Notifications.RateBy(trigger), ""), of(tm.UsualNotifications.By(channel), "usual")}},
		{view: graph, title: "Withheld", lines: plain(tm.Withheld.RateBy(trigger, tm.ReasonLabel))},
		{view: graph, title: "Delivery", alert: "DeliveryFailing", description: tm.Delivered.Help + " " + tm.FailedDeliveries.Help,
			lines: []line{of(tm.Delivered.RateBy(channel), "delivered"), of(tm.FailedDeliveries.RateBy(channel), "failed")}},
		{view: graph, title: "Latency, 99th percentile", lines: plain(tm.LatencyP99.By(channel))},
		{view: graph, title: "Waiting for delivery", lines: plain(tm.Undelivered.By(channel))},
		{view: graph, title: "Oldest undelivered notification", lines: plain(tm.UndeliveredAge.By(channel)),
			description: "The age of the oldest notification that waits for its webhook or its channel's hours."},
		{view: bars, title: "Latency until sent", lines: buckets(tm.Latency)},
		{view: bars, title: "Latency until delivered", lines: buckets(tm.DeliveryLatency)},
		{view: graph, title: "Service calls", alert: "ServiceFailing",
			lines: []line{of(tm.ServiceCalls.RateBy(service), ""), of(tm.FailedServiceCalls.RateBy(service), "failed")}},
		{view: graph, title: "Waiting for services", alert: "ServiceDelaying", description: tm.ServiceDelay.Help + " " + tm.ServiceDuration.Help,
			lines: []line{of(tm.ServiceDelay.By(service), "held back"), of(tm.ServiceDuration.By(service), "longest call")}},
		{view: bars, title: "Funnel of $trigger", each: trigger,
			description: "How many events reached each step and went on from it, and what was sent and withheld.",
			lines: []line{
				of(tm.StepIn.By(tm.StepLabel), "in"), of(tm.StepOut.By(tm.StepLabel), "out"),
				of(tm.Notifications.By(), "sent"), of(tm.Withheld.By(), "withheld"),
			}},
	},
}, {
	name: "audit", title: "Audit", variables: []string{source},
	description: `Whether all that producers sent was read. "weir audit" names the minutes and producers.`,
	panels: []panel{
		{view: graph, title: "Missing and surplus events", alert: "AuditMismatch", limit: "AuditMismatch",
			description: "The difference between what producers counted and what was read, in the minutes with activity in the last 15.",
			lines:       []line{of(tm.AuditMissing.By(source), "missing"), of(tm.AuditSurplus.By(source), "surplus")}},
		{view: graph, title: "Counted by producers", lines: plain(tm.AuditSent.By(source))},
		{view: graph, title: "Time since the last ping", lines: plain(tm.PingSilence.By(source)), alert: "PingsMissing", limit: "PingsMissing"},
		{view: graph, title: "Lost pings", lines: plain(tm.LostPings.By(source))},
		{view: graph, title: "Pings", lines: plain(tm.Pings.RateBy(source))},
		{view: graph, title: "Open minutes", lines: plain(tm.AuditOpen.By(source)),
			description: "Recent minutes that wait for a producer's counts, or for a partition to be read that far."},
	},
}}
