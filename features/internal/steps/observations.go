package steps

import (
	"math"
	"strconv"

	"github.com/weirlab/weir/features/internal/world"
)

var observations = []Step{
	{
		Pattern: `the metric {name}(?: for {name})? is(?: at (least|most))? (\d{1,15}(?:\.\d+)?)`, Check: true, Needs: world.Metrics,
		Examples: []string{`the metric "events" for "topups" is 3`, `the metric "checkpoints" is at least 1`, `the metric "lag" is at most 0`},
		Summary: "Checks any metric in docs/metrics.md, over all workers: a counter's total since the scenario began, or a gauge's value now. " +
			"`for` names a value of its first label. Here `lag` leaves out pings, and is known while the engine is stopped.",
		Run: func(w *world.World, c Call) error {
			least, err := strconv.ParseFloat(c.Args[3], 64)
			if err != nil {
				return err
			}
			most := least
			switch c.Args[2] {
			case "least":
				most = math.Inf(1)
			case "most":
				least = 0
			}
			return w.ExpectMetric(c.Args[0], c.Args[1], least, most)
		},
	},
	{
		Pattern: `the alert {name} is (not )?firing(?: for {name})?`, Check: true, Needs: world.Alerts,
		Examples: []string{`the alert "ConsumerLag" is firing`, `the alert "SourceRateLow" is firing for "topups"`, `the alert "EngineDown" is not firing`},
		Summary: "Checks the rule that Grafana and Prometheus get, which is evaluated once a minute throughout the scenario. " +
			"`for` names a source, a trigger, a channel or a service. A firing `LateEvents` or `FailedEvents` expects those events.",
		Run: func(w *world.World, c Call) error { return w.ExpectAlert(c.Args[0], c.Args[2], c.Args[1] == "") },
	},
	{
		Pattern: `no alert (is firing|has fired)`, Check: true, Needs: world.Alerts,
		Examples: []string{`no alert is firing`, `no alert has fired`},
		Summary:  "Checks every alert, now or since the scenario began.",
		Run:      func(w *world.World, c Call) error { return w.ExpectNoAlert(c.Args[0] == "has fired") },
	},
	{
		Pattern: `the audit of {name} is (?:complete|missing {n} events?)`, Check: true, Needs: world.Audits,
		Examples: []string{`the audit of "topups" is complete`, `the audit of "topups" is missing 3 events`},
		Summary:  "Has the producer report its counts, and compares them with all that the engine has read since the scenario began. It moves no watermark.",
		Run:      func(w *world.World, c Call) error { return w.ExpectAudit(c.Args[0], c.Count(1)) },
	},
}
