package telemetry

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Reduction makes one number of a group of series over a span of time.
type Reduction string

// Increase and Rate, which is per second, suit counters and histograms. The
// others combine the latest values of gauges.
const (
	Increase Reduction = "increase"
	Rate     Reduction = "rate"
	Sum      Reduction = "sum"
	Max      Reduction = "max"
	Min      Reduction = "min"
)

// A Query asks for one number for each combination of the By labels. It means
// the same in InfluxQL, in PromQL and in a Store.
type Query struct {
	Metric *Metric
	Reduce Reduction
	By     []string
	Where  []Match
}

// A Match keeps the series whose label is one of Values, or with Not, none of them.
type Match struct {
	Label  string
	Values []string
	Not    bool
	// Variable stands for Values: those chosen in the dashboard variable named as the label.
	Variable bool
}

// By returns the query that combines a metric's series in their natural way.
func (m *Metric) By(labels ...string) Query { return Query{Metric: m, Reduce: m.Reduce, By: labels} }

// RateBy returns the query for a counter's rate.
func (m *Metric) RateBy(labels ...string) Query { return Query{Metric: m, Reduce: Rate, By: labels} }

// Matching returns q with further matches.
func (q Query) Matching(matches ...Match) Query {
	q.Where = append(q.Where[:len(q.Where):len(q.Where)], matches...)
	return q
}

// Is returns the match for the given values of a label.
func Is(label string, values ...string) Match { return Match{Label: label, Values: values} }

// A Dialect writes queries for one kind of database, with Grafana's macros.
type Dialect interface {
	// Graph gives a series over a panel's range for each group.
	Graph(q Query) string
	// Total gives one number for each group over the last window milliseconds.
	// A window of 0 is a panel's range, and cannot serve a Rate.
	Total(q Query, window int64) string
	// Times multiplies the answers of a Total.
	Times(total string, factor int) string
	// Values lists the values of a metric's label, for a dashboard variable.
	Values(m *Metric, label string, where ...Match) string
}

// InfluxQL is the Dialect of InfluxDB. Total leaves the window to $timeFilter.
type InfluxQL struct{}

// Graph implements Dialect.
func (d InfluxQL) Graph(q Query) string {
	const interval = "time($__interval)"
	switch q.Reduce {
	case Increase:
		return d.selection(`sum("value")`, q, q.By, interval)
	case Rate:
		// A sum over the interval would dip wherever samples and intervals do not line up.
		return d.nested("sum", `mean("rate")`, q, interval)
	case Sum:
		return d.nested("sum", `last("value")`, q, interval)
	default:
		return d.selection(string(q.Reduce)+`("value")`, q, q.By, interval)
	}
}

// Total implements Dialect.
func (d InfluxQL) Total(q Query, window int64) string {
	switch q.Reduce {
	case Increase:
		return d.selection(`sum("value")`, q, q.By, "")
	case Rate:
		return d.selection(fmt.Sprintf(`sum("value") / %d`, window/1000), q, q.By, "")
	default:
		return d.nested(string(q.Reduce), `last("value")`, q, "")
	}
}

// Times implements Dialect.
func (InfluxQL) Times(total string, factor int) string {
	return strings.Replace(total, " AS ", fmt.Sprintf(" * %d AS ", factor), 1)
}

// Values implements Dialect.
func (d InfluxQL) Values(m *Metric, label string, where ...Match) string {
	text := fmt.Sprintf(`SHOW TAG VALUES FROM %q WITH KEY = %q`, m.Measurement(), label)
	if len(where) > 0 {
		text += " WHERE " + strings.Join(d.conditions(where), " AND ")
	}
	return text
}

func (d InfluxQL) selection(field string, q Query, by []string, interval string) string {
	where := append([]string{"$timeFilter"}, d.conditions(q.Where)...)
	return fmt.Sprintf(`SELECT %s AS "value" FROM %q WHERE %s%s`,
		field, q.Metric.Measurement(), strings.Join(where, " AND "), d.grouping(by, interval))
}

// nested reduces each series over time, then the series of each group.
func (d InfluxQL) nested(outer, field string, q Query, interval string) string {
	return fmt.Sprintf(`SELECT %s("value") AS "value" FROM (%s) WHERE $timeFilter%s`,
		outer, d.selection(field, q, q.Metric.AllLabels(), interval), d.grouping(q.By, interval))
}

func (InfluxQL) grouping(labels []string, interval string) string {
	var by []string
	fill := ""
	if interval != "" {
		by, fill = append(by, interval), " fill(null)"
	}
	for _, label := range labels {
		by = append(by, strconv.Quote(label))
	}
	if len(by) == 0 {
		return ""
	}
	return " GROUP BY " + strings.Join(by, ", ") + fill
}

func (InfluxQL) conditions(matches []Match) []string {
	var conditions []string
	for _, m := range matches {
		pattern := strings.ReplaceAll(m.pattern(), "/", `\/`)
		conditions = append(conditions, fmt.Sprintf("%q %s /^%s$/", m.Label, m.operator(), pattern))
	}
	return conditions
}

// PromQL is the Dialect of Prometheus.
type PromQL struct{}

// Graph implements Dialect.
func (d PromQL) Graph(q Query) string {
	switch q.Reduce {
	case Increase, Rate:
		return d.over(q, "sum", string(q.Reduce), "$__rate_interval")
	case Sum:
		return d.over(q, "sum", "last_over_time", "$__rate_interval")
	default:
		return d.over(q, string(q.Reduce), string(q.Reduce)+"_over_time", "$__rate_interval")
	}
}

// Total implements Dialect.
func (d PromQL) Total(q Query, window int64) string {
	span := "$__range"
	if window > 0 {
		span = Span(window)
	}
	if q.Reduce == Increase || q.Reduce == Rate {
		return d.over(q, "sum", string(q.Reduce), span)
	}
	return d.over(q, string(q.Reduce), "last_over_time", span)
}

// Times implements Dialect.
func (PromQL) Times(total string, factor int) string { return fmt.Sprintf("%s * %d", total, factor) }

// Values implements Dialect.
func (d PromQL) Values(m *Metric, label string, where ...Match) string {
	return fmt.Sprintf("label_values(%s, %s)", d.Selector(m, where), label)
}

func (d PromQL) over(q Query, outer, inner, span string) string {
	if len(q.By) > 0 {
		outer += " by (" + strings.Join(q.By, ", ") + ") "
	}
	return fmt.Sprintf("%s(%s(%s[%s]))", outer, inner, d.Selector(q.Metric, q.Where), span)
}

// Selector selects the matching series of a metric.
func (PromQL) Selector(metric *Metric, where []Match) string {
	name := metric.Family()
	if metric.Kind == Histogram {
		name += "_bucket"
	}
	var matches []string
	for _, m := range where {
		switch {
		case m.Variable:
			// Grafana escapes a dot with one backslash, which only a raw string takes.
			matches = append(matches, m.Label+m.operator()+"`"+m.pattern()+"`")
		case len(m.Values) == 1 && !m.Not:
			matches = append(matches, m.Label+"="+strconv.Quote(m.Values[0]))
		default:
			matches = append(matches, m.Label+m.operator()+strconv.Quote(m.pattern()))
		}
	}
	if len(matches) == 0 {
		return name
	}
	return name + "{" + strings.Join(matches, ", ") + "}"
}

func (m Match) operator() string {
	if m.Not {
		return "!~"
	}
	return "=~"
}

func (m Match) pattern() string {
	if m.Variable {
		return "${" + m.Label + ":regex}"
	}
	quoted := make([]string, len(m.Values))
	for i, value := range m.Values {
		quoted[i] = regexp.QuoteMeta(value)
	}
	return "(" + strings.Join(quoted, "|") + ")"
}

// Span writes a duration in whole minutes or seconds, as Grafana and Prometheus read it.
func Span(ms int64) string {
	if ms > 0 && ms%60_000 == 0 {
		return fmt.Sprintf("%dm", ms/60_000)
	}
	return fmt.Sprintf("%ds", ms/1000)
}
