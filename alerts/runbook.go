package alerts

import (
	"fmt"
	"strings"
)

// An Entry of the runbook says, in Markdown, what to do about one alert.
type Entry struct {
	// Fires describes the condition with the default thresholds.
	Fires, Impact, Check, Fix string
}

// Runbook returns the alert's entry.
func (d *Definition) Runbook() Entry { return runbook[d.Name] }

func (e Entry) String() string {
	return fmt.Sprintf("**Fires** %s\n\n**Impact.** %s\n\n**Check.** %s\n\n**Fix.** %s\n", e.Fires, e.Impact, e.Check, e.Fix)
}

// RunbookPage returns the whole runbook as a page of the manual.
func RunbookPage() string {
	var page strings.Builder
	page.WriteString("# Runbook\n\n<!-- Generated from alerts/runbook.go by `go generate ./dashboards`. -->\n\n" +
		"What to do when an alert fires. The thresholds here are the defaults; " +
		"[observability.md](observability.md#alerts) shows how to change them. " +
		"Each alert links to its entry in the Runbook dashboard, which has the same text.\n")
	for _, d := range definitions {
		fmt.Fprintf(&page, "\n## %s\n\nSeverity: %s. Dashboard: %s.\n\n%s", d.Name, d.Severity, d.Dashboard, d.Runbook())
	}
	return page.String()
}

var runbook = map[string]Entry{
	"SourceRateLow": {
		Fires: "when a source's rate over 5 minutes has been below 50% of its usual rate for 3 minutes. " +
			"It stays quiet if the usual rate is 5 events a minute or less, or the engine is a minute or more behind.",
		Impact: "Triggers miss what the absent events would have caused. While pings still come, `not_followed_by` takes their absence for fact and notifies.",
		Check:  "Compare the rate with the usual one. If other sources fell too, suspect Kafka or a shared producer. `weir audit` shows whether the producer sent less, or events were lost on the way.",
		Fix:    "Restore the producer. Withdraw triggers that fire on absence until it has caught up. For a lull that is expected, lower this source's threshold.",
	},
	"FailedEvents": {
		Fires:  "when any event of a source has failed in the last 15 minutes.",
		Impact: "A `malformed` or `ahead` event reaches no trigger. One that fails in `evaluation` or on a `service` is lost to that trigger only.",
		Check:  "The panel gives the reason. The rejects topic has each event with its bytes, position, trigger and error.",
		Fix:    "`malformed`: fix the producer, or register its schema. `ahead`: fix its clock. `evaluation`: correct the trigger and submit it again. `service`: correct its answer for that key.",
	},
	"LateEvents": {
		Fires:  "when more than 0.1% of a source's events in the last 15 minutes were late.",
		Impact: "No trigger sees a late event. Sums come out low, and `not_followed_by` may have fired for want of it.",
		Check:  "The histogram shows how late they are, and \"Lateness that would have kept 99.9%\" what it would take. A spike at the same hour each day is a batch.",
		Fix:    "Make the producer's pings wait behind its queue, or raise the source's `lateness`, which delays its stateful triggers by as much. The events are in the rejects topic.",
	},
	"ConsumerLag": {
		Fires:  "when the oldest unprocessed record of a source has been more than 2 minutes old for 2 minutes.",
		Impact: "Notifications are late by as much, and those with `expires` are withheld. Results are otherwise the same.",
		Check:  "See whether one partition lags or all, and whether the lag falls. Look for failing checkpoints, slow services and a jump in the rate.",
		Fix:    "Deal with any of those first. If every worker is busy, add workers. If one partition lags, spread the producer's keys.",
	},
	"WatermarkStalled": {
		Fires:  "when a partition's watermark has been more than 3 minutes further behind than the source's `lateness` and `idle_after` allow, for 2 minutes.",
		Impact: "Every stateful trigger that reads the source waits, and its events pile up as state. Nothing is lost.",
		Check:  "If ConsumerLag fires too, start there. Otherwise the named partition gets neither events nor pings.",
		Fix:    "Make the producer ping every partition, also those added lately. If it cannot ping, set `idle_after` on the source.",
	},
	"CheckpointsFailing": {
		Fires:  "when a worker's failed checkpoints over 5 minutes have numbered more than 50% of its committed ones for 2 minutes.",
		Impact: "The work of a failed checkpoint is done again. While all fail, that worker sends nothing; nothing is lost or sent twice.",
		Check:  "The worker's log has the error. Look for brokers that are down, too few replicas in sync, a full disk, and two workers with one id.",
		Fix:    "Repair the brokers or the disk, or give each worker its own id. The worker then catches up by itself.",
	},
	"EngineDown": {
		Fires:  "when no worker has reported for 2 minutes, and that has lasted 2 minutes more.",
		Impact: "No notification is sent, and no other alert can fire. Events wait in Kafka for as long as their topics keep them.",
		Check:  "See whether the workers run. If they do, the metrics are not getting through: their logs say why InfluxDB refuses them, and Prometheus's targets page why a scrape fails.",
		Fix:    "Start the workers, which resume from their last checkpoint, or repair the way to the database.",
	},
	"DeliveryFailing": {
		Fires:  "when a channel's failed attempts over 5 minutes have numbered more than 50% of its deliveries for 2 minutes.",
		Impact: "Notifications wait in their topic and reach people late.",
		Check:  "The worker's log has the webhook's status or the network's error.",
		Fix:    "Restore the webhook, or correct its address or credentials. Delivery resumes by itself.",
	},
	"NotificationStorm": {
		Fires:  "when one trigger's rate over 15 minutes has been above 500% of its whole channel's usual rate, and above 20 a minute, for 2 minutes.",
		Impact: "People get messages that nobody meant to send, and the channel's bill grows.",
		Check:  "The trigger's funnel shows which step lets too much through. See whether it was just submitted, or a table that it looks up has changed.",
		Fix:    "`weir trigger withdraw` it, or submit it with `shadow: true`, which keeps its state. For a planned campaign, give the trigger a threshold of its own.",
	},
	"PingsMissing": {
		Fires:  "when a source that had pings has had none for more than 3 minutes, or a numbered ping was lost in the last 15, and that has lasted 1 minute.",
		Impact: "Without pings, a quiet partition holds triggers back and the audit's minutes stay open. Where pings are lost, events probably are too.",
		Check:  "If events still come, only the producer's ping loop has stopped. For lost pings, look for send errors in the producer's log.",
		Fix:    "Restart the producer's pings. Have it wait for all replicas and retry what fails.",
	},
	"AuditMismatch": {
		Fires:  "when a minute that was judged in the last 15 has events missing or in surplus, and that has lasted 1 minute.",
		Impact: "Missing events triggered nothing. Surplus ones may be duplicates, which count twice.",
		Check:  "`weir audit` names the minute, the producer and the entities. A producer that died before its report shows as surplus.",
		Fix:    "Missing: find the send errors in that producer's log. Surplus: turn on its idempotence, or put a `cooldown` by event id in the triggers.",
	},
	"RecordsLost": {
		Fires:  "when a worker has found, in the last 15 minutes, that records were deleted before it had read them.",
		Impact: "No trigger has seen those events, and `not_followed_by` may have fired for want of them. If the source is the notifications topic, a webhook never got some.",
		Check:  "The worker's log names the partition and the number. Compare the topic's retention with how long the engine or the webhook was away or behind.",
		Fix:    "Raise the retention above the longest outage that you plan for. The records themselves can only come from their producer.",
	},
	"ClockWrong": {
		Fires:  "when a worker's clock is more than 30 seconds from that of every broker that it has asked.",
		Impact: "That worker hands its shards to the others and waits. If all workers do, nothing is sent; nothing is lost.",
		Check:  "The worker's log says by how much, and which way. If every worker reports the same, suspect the brokers' clocks.",
		Fix:    "Repair the machine's time service. The worker then joins again by itself.",
	},
	"ServiceFailing": {
		Fires:  "when more than 50% of the calls to a service over 5 minutes have failed, for 2 minutes.",
		Impact: "The triggers that ask it wait, and no others. With `on_error: fail` or `miss`, their events fail or go on without an answer.",
		Check:  "The worker's log has the error. A refused login counts as an outage.",
		Fix:    "Restore the service or its login. The triggers then catch up by themselves.",
	},
	"ServiceDelaying": {
		Fires:  "when a service has held its triggers more than 2 minutes behind their watermark, for 2 minutes.",
		Impact: "Their notifications are late by as much, those with `expires` are withheld, and their events pile up as state.",
		Check:  "If ServiceFailing fires too, start there. Otherwise the service is too slow for the rate: a worker gets `concurrency` answers in the time of one call.",
		Fix:    "Raise the service's `concurrency` or `cache`, put a filter before the lookup, or keep the data in a table.",
	},
}
