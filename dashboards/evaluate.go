package dashboards

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/telemetry"
)

const (
	// smoothing is the window of each point of a graph.
	smoothing = 15_000
	// maxLines is how many lines of one query a graph has room for.
	maxLines = 40
)

// A Page names a dashboard.
type Page struct {
	Name        string `json:"name"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

// A Chart is a panel with its answers.
type Chart struct {
	View        string         `json:"view"`
	Title       string         `json:"title"`
	Description string         `json:"description"`
	Unit        telemetry.Unit `json:"unit"`
	// Details names the dashboard that says more.
	Details string `json:"details,omitempty"`
	// Color is the one that Grafana gives the value of a stat.
	Color string `json:"color,omitempty"`
	// Limit is the threshold of the panel's alert.
	Limit *float64 `json:"limit,omitempty"`
	Lines []Line   `json:"lines"`
	// Omitted counts the lower lines that a graph has no room for.
	Omitted int `json:"omitted,omitzero"`
}

// A Line has a value for each time of a graph, nil where there was no sample,
// and one value in the other views.
type Line struct {
	Name   string     `json:"name"`
	Values []*float64 `json:"values"`
}

// Pages lists the dashboards that Evaluate knows.
func Pages() []Page {
	pages := make([]Page, len(boards))
	for i, b := range boards {
		pages[i] = Page{b.name, b.title, b.description}
	}
	return pages
}

// Metrics returns those that Evaluate reads.
func Metrics() (metrics []*telemetry.Metric) {
	for _, b := range boards {
		for _, p := range b.unrepeated() {
			for _, l := range p.lines {
				metrics = append(metrics, l.query.Metric)
			}
		}
	}
	return metrics
}

func (b board) unrepeated() []panel {
	return slices.DeleteFunc(slices.Clone(b.panels), func(p panel) bool { return p.each != "" })
}

// A Range is the times of a graph's points, ascending and all after Start.
type Range struct {
	// Start is when the range begins. A Store must have every sample since then.
	Start int64
	Times []int64
}

// Evaluate answers a dashboard's panels in process, except those that repeat for
// each value of a variable. It returns nil for an unknown name.
func Evaluate(name string, store *telemetry.Store, set *alerts.Set, r Range) (charts []Chart) {
	at := slices.IndexFunc(boards, func(b board) bool { return b.name == name })
	if at < 0 {
		return nil
	}
	for _, p := range boards[at].unrepeated() {
		chart := Chart{View: string(p.view), Title: p.title, Description: p.help(), Unit: p.unit(), Details: p.details}
		for _, l := range p.lines {
			lines, omitted := l.evaluate(p.view, store, r)
			chart.Lines, chart.Omitted = append(chart.Lines, lines...), chart.Omitted+omitted
		}
		if p.limit != "" {
			chart.Limit = new(set.Threshold(p.limit))
		}
		if p.view == stat && len(chart.Lines) > 0 {
			for _, step := range p.colors(set) {
				if step.Value == nil || *chart.Lines[0].Values[0] >= *step.Value {
					chart.Color = step.Color
				}
			}
		}
		charts = append(charts, chart)
	}
	return charts
}

// fillZeros says that a counter with no sample did not grow, where a worker was up.
func fillZeros(lines []Line, store *telemetry.Store, times []int64) {
	for i, t := range times {
		isUp := len(store.Total(telemetry.Up.By(), t, smoothing)) > 0
		for _, l := range lines {
			if isUp && l.Values[i] == nil {
				l.Values[i] = new(0.0)
			}
		}
	}
}

// highest narrows a query to the values of its first label that have the highest
// lines: over the whole range for a rate, and at its end for a gauge.
func highest(q telemetry.Query, store *telemetry.Store, start, end int64) (narrowed telemetry.Query, omitted int) {
	rows := store.Total(q, end, end-start)
	if len(rows) <= maxLines {
		return q, 0
	}
	slices.SortStableFunc(rows, func(a, b telemetry.Row) int { return cmp.Compare(b.Value, a.Value) })
	kept := telemetry.Match{Label: q.By[0]}
	for i, row := range rows {
		switch {
		case slices.Contains(kept.Values, row.Labels[0]):
		case i < maxLines:
			kept.Values = append(kept.Values, row.Labels[0])
		default:
			omitted++
		}
	}
	return q.Matching(kept), omitted
}

func (l line) evaluate(v view, store *telemetry.Store, r Range) (lines []Line, omitted int) {
	times, window := r.Times, int64(smoothing)
	if v != graph {
		times = times[max(len(times)-1, 0):]
	} else if len(times) > 0 {
		l.query, omitted = highest(l.query, store, r.Start, times[len(times)-1])
	}
	index := map[string]int{}
	for i, t := range times {
		if v != graph && l.query.Reduce == telemetry.Increase {
			window = t - r.Start
		}
		for _, row := range store.Total(l.query, t, min(window, t-r.Start)) {
			name := l.legend
			for j, label := range l.query.By {
				name = strings.Replace(name, "{{"+label+"}}", row.Labels[j], 1)
			}
			if _, known := index[name]; !known {
				index[name], lines = len(lines), append(lines, Line{name, make([]*float64, len(times))})
			}
			lines[index[name]].Values[i] = new(row.Value)
		}
	}
	if l.query.Metric.Kind == telemetry.Counter {
		fillZeros(lines, store, times)
	}
	slices.SortFunc(lines, func(a, b Line) int { return strings.Compare(a.Name, b.Name) })
	return lines, omitted
}
