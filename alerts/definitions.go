package alerts

import (
	"slices"

	"github.com/weirlab/weir/engine/calendar"
	tm "github.com/weirlab/weir/engine/telemetry"
)

// A Definition is one alert before weir.yaml has had its say.
type Definition struct {
	Name     string
	Severity string
	// Summary may name the alert's labels as {{ $labels.name }}.
	Summary string
	// Dashboard is the one that holds the alert's panel.
	Dashboard string

	// subject is the label whose values may have thresholds of their own.
	subject string
	// scale is what the threshold measures; empty if there is none.
	scale    scale
	defaults limits
	tests    func(l limits) []Test
	// either fires on any one test instead of on all of them.
	either bool
	// absent also fires when there is no data.
	absent bool
}

// limits are what weir.yaml can adjust.
type limits struct {
	// threshold is a fraction, seconds or a count, as the scale says.
	threshold float64
	// minimum is a rate per minute; zero where the alert has none.
	minimum float64
	wait    int64
}

type scale string

const (
	share    scale = "share"
	duration scale = "duration"
	count    scale = "count"
)

const (
	// latest is how old a gauge's value may be: two of Prometheus's default scrapes.
	latest = 2 * calendar.Minute
	// steady smooths a rate.
	steady = 5 * calendar.Minute
	// lasting keeps a fault that takes an instant in sight for long enough to be seen.
	lasting = 15 * calendar.Minute
	// keepingUp is the lag in seconds beyond which what the engine reads says
	// nothing of what arrives.
	keepingUp = 60
)

func over(window int64, q tm.Query) Term {
	q.By = append([]string{tm.ProjectLabel}, q.By...)
	return Term{q, window}
}

func above(left Term, offset float64) Test { return Test{Left: left, Offset: offset} }

// exceeds tests whether a gauge is above the threshold.
func exceeds(gauge tm.Query) func(limits) []Test {
	return func(l limits) []Test { return []Test{above(over(latest, gauge), l.threshold)} }
}

// exceedsShare tests whether one counter grew by more than a share of another.
func exceedsShare(part, whole *tm.Metric, label string, window int64) func(limits) []Test {
	return func(l limits) []Test {
		return []Test{{Left: over(window, part.By(label)), Factor: l.threshold, Right: over(window, whole.By(label))}}
	}
}

var definitions = []*Definition{{
	Name: "SourceRateLow", Severity: "warning", Dashboard: "sources",
	Summary: "{{ $labels.source }} carries far fewer events than usual",
	subject: tm.SourceLabel, scale: share, defaults: limits{threshold: 0.5, minimum: 5, wait: 3 * calendar.Minute},
	tests: func(l limits) []Test {
		usual := over(latest, tm.UsualEvents.By(tm.SourceLabel))
		return []Test{
			{Left: over(steady, tm.Events.RateBy(tm.SourceLabel)), Below: true, Factor: l.threshold, Right: usual},
			above(usual, l.minimum/60),
			{Left: over(latest, tm.LagSeconds.By(tm.SourceLabel)), Below: true, Offset: keepingUp},
		}
	},
}, {
	Name: "FailedEvents", Severity: "warning", Dashboard: "sources",
	Summary: "Events of {{ $labels.source }} fail",
	subject: tm.SourceLabel, scale: share,
	tests: exceedsShare(tm.FailedEvents, tm.Events, tm.SourceLabel, lasting),
}, {
	Name: "LateEvents", Severity: "warning", Dashboard: "event-time",
	Summary: "Events of {{ $labels.source }} arrive too late to be processed",
	subject: tm.SourceLabel, scale: share, defaults: limits{threshold: 0.001},
	tests: exceedsShare(tm.LateEvents, tm.Events, tm.SourceLabel, lasting),
}, {
	Name: "ConsumerLag", Severity: "critical", Dashboard: "sources",
	Summary: "The engine is behind on {{ $labels.source }}",
	subject: tm.SourceLabel, scale: duration, defaults: limits{threshold: 120, wait: 2 * calendar.Minute},
	tests: exceeds(tm.LagSeconds.By(tm.SourceLabel)),
}, {
	Name: "WatermarkStalled", Severity: "critical", Dashboard: "event-time",
	Summary: "Partition {{ $labels.partition }} of {{ $labels.source }} holds its triggers back",
	subject: tm.SourceLabel, scale: duration, defaults: limits{threshold: 180, wait: 2 * calendar.Minute},
	tests: func(l limits) []Test {
		return []Test{{
			Left:   over(latest, tm.WatermarkDelay.By(tm.SourceLabel, tm.PartitionLabel)),
			Factor: 1, Right: over(latest, tm.WatermarkAllowance.By(tm.SourceLabel)), Offset: l.threshold,
		}}
	},
}, {
	Name: "CheckpointsFailing", Severity: "critical", Dashboard: "checkpoints",
	Summary: "Worker {{ $labels.worker }} cannot commit its work",
	scale:   share, defaults: limits{threshold: 0.5, wait: 2 * calendar.Minute},
	tests: exceedsShare(tm.FailedCheckpoints, tm.Checkpoints, tm.WorkerLabel, steady),
}, {
	Name: "EngineDown", Severity: "critical", Dashboard: "overview",
	Summary:  "No worker reports metrics",
	defaults: limits{wait: 2 * calendar.Minute}, absent: true,
	tests: func(limits) []Test {
		return []Test{{Left: over(latest, tm.Up.By()), Below: true, Offset: 1}}
	},
}, {
	Name: "DeliveryFailing", Severity: "critical", Dashboard: "triggers",
	Summary: "The webhook of {{ $labels.channel }} does not take notifications",
	subject: tm.ChannelLabel, scale: share, defaults: limits{threshold: 0.5, wait: 2 * calendar.Minute},
	tests: exceedsShare(tm.FailedDeliveries, tm.Delivered, tm.ChannelLabel, steady),
}, {
	Name: "NotificationStorm", Severity: "critical", Dashboard: "triggers",
	Summary: "{{ $labels.trigger }} sends far more than is usual for all of {{ $labels.channel }}",
	subject: tm.TriggerLabel, scale: share, defaults: limits{threshold: 5, minimum: 20, wait: 2 * calendar.Minute},
	tests: func(l limits) []Test {
		sent := over(lasting, tm.Notifications.RateBy(tm.ChannelLabel, tm.TriggerLabel))
		return []Test{
			{Left: sent, Factor: l.threshold, Right: over(latest, tm.UsualNotifications.By(tm.ChannelLabel))},
			above(sent, l.minimum/60),
		}
	},
}, {
	Name: "PingsMissing", Severity: "warning", Dashboard: "audit",
	Summary: "Pings of {{ $labels.source }} have stopped, or some were lost",
	subject: tm.SourceLabel, scale: duration, defaults: limits{threshold: 180, wait: calendar.Minute}, either: true,
	tests: func(l limits) []Test {
		return []Test{
			above(over(latest, tm.PingSilence.By(tm.SourceLabel)), l.threshold),
			above(over(latest, tm.LostPings.By(tm.SourceLabel)), 0),
		}
	},
}, {
	Name: "AuditMismatch", Severity: "warning", Dashboard: "audit",
	Summary: "What was read from {{ $labels.source }} differs from what its producers sent",
	subject: tm.SourceLabel, scale: count, defaults: limits{wait: calendar.Minute}, either: true,
	tests: func(l limits) []Test {
		return []Test{
			above(over(latest, tm.AuditMissing.By(tm.SourceLabel)), l.threshold),
			above(over(latest, tm.AuditSurplus.By(tm.SourceLabel)), l.threshold),
		}
	},
}, {
	Name: "RecordsLost", Severity: "critical", Dashboard: "sources",
	Summary: "Records of {{ $labels.source }} were deleted before they were read",
	subject: tm.SourceLabel, scale: count,
	tests: exceeds(tm.RecentlyLost.By(tm.SourceLabel)),
}, {
	Name: "ClockWrong", Severity: "critical", Dashboard: "checkpoints",
	Summary: "The clock of worker {{ $labels.worker }} differs from the brokers'",
	scale:   duration, defaults: limits{threshold: 30},
	tests: exceeds(tm.ClockSkew.By(tm.WorkerLabel)),
}, {
	Name: "ServiceFailing", Severity: "critical", Dashboard: "triggers",
	Summary: "Calls to {{ $labels.service }} fail",
	subject: tm.ServiceLabel, scale: share, defaults: limits{threshold: 0.5, wait: 2 * calendar.Minute},
	tests: exceedsShare(tm.FailedServiceCalls, tm.ServiceCalls, tm.ServiceLabel, steady),
}, {
	Name: "ServiceDelaying", Severity: "critical", Dashboard: "triggers",
	Summary: "{{ $labels.service }} holds its triggers back",
	subject: tm.ServiceLabel, scale: duration, defaults: limits{threshold: 120, wait: 2 * calendar.Minute},
	tests: exceeds(tm.ServiceDelay.By(tm.ServiceLabel)),
}}

// Definitions returns every alert.
func Definitions() []*Definition { return slices.Clone(definitions) }

// Names returns the name of every alert.
func Names() []string {
	names := make([]string, len(definitions))
	for i, d := range definitions {
		names[i] = d.Name
	}
	return names
}

// PanelID returns the id of an alert's panel, in its dashboard and in the runbook.
// Other panels have ids below 100.
func PanelID(name string) int { return 100 + slices.Index(Names(), name) }
