package telemetry

import (
	"fmt"
	"strings"
)

// ReferencePage returns the catalogue as a page of the manual.
func ReferencePage() string {
	var page strings.Builder
	page.WriteString(`# Metrics

<!-- Generated from engine/telemetry/catalogue.go by ` + "`go generate ./dashboards`" + `. -->

Every series also has the labels ` + "`project` and `worker`" + `, and starts at zero. Events and
notifications are counted when their checkpoint commits, so work that is done again after a crash
counts once.

| Where | Name | Counters | Histograms |
| --- | --- | --- | --- |
| Scenarios | ` + "`events`" + ` | the total since the scenario began | the number of observations |
| InfluxDB | measurement ` + "`weir_events` | field `value` is the increment since the worker's previous point, `rate` the same per second | a counter for each `le`" + ` |
| Prometheus | ` + "`weir_events_total` for a counter, else `weir_lag`" + ` | the total since the worker started | ` + "`_bucket`, `_sum` and `_count`" + ` |

"Across" says how to combine a metric's series, such as those of several workers.

| Metric | Kind | Unit | Labels | Across | Meaning |
| --- | --- | --- | --- | --- | --- |
`)
	for _, m := range catalogue {
		across := m.Reduce
		if across == Increase {
			across = Sum
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s | %s | %s |\n", m.Name, m.Kind, m.Unit, strings.Join(m.Labels, ", "), across, m.Help)
	}
	return page.String()
}
