package dashboards

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	statpanel "github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/telemetry"
)

var units = map[telemetry.Unit]string{
	telemetry.Count:     "short",
	telemetry.PerSecond: "cps",
	telemetry.Seconds:   "s",
	telemetry.Bytes:     "bytes",
	telemetry.Epoch:     "dateTimeAsIso",
}

func (p panel) unit() telemetry.Unit {
	if p.lines[0].query.Reduce == telemetry.Rate {
		return telemetry.PerSecond
	}
	return p.lines[0].query.Metric.Unit
}

func (p panel) help() string { return cmp.Or(p.description, p.lines[0].query.Metric.Help) }

func (b builder) panel(in board, p panel, position int) *dashboard.PanelBuilder {
	first := p.lines[0].query
	out := dashboard.NewPanelBuilder().Type(string(p.view)).Id(uint32(position)).Title(p.title).
		Description(p.help()).Datasource(b.chosen.Ref()).
		Span(12).Height(9).Unit(units[p.unit()]).Thresholds(b.thresholds(p))
	b.style(out, p)
	if p.view != graph && first.Metric.Kind == telemetry.Gauge {
		// Otherwise a worker that is long gone would still count.
		out.TimeFrom("2m").HideTimeOverride(true)
	}
	if p.each != "" {
		out.Repeat(p.each).RepeatDirection(dashboard.PanelRepeatDirectionH).MaxPerRow(2).Span(24)
	}
	var links []cog.Builder[dashboard.DashboardLink]
	if p.alert != "" {
		id := alerts.PanelID(p.alert)
		out.Id(uint32(id))
		links = append(links, linkTo("Runbook: "+p.alert, fmt.Sprintf("/d/%s?viewPanel=%d", b.uid(runbook.name), id)))
	}
	if p.details != "" {
		links = append(links, linkTo("Details", "/d/"+b.uid(p.details)+"?${__url_time_range}&${__all_variables}"))
	}
	out.Links(links)
	for i, l := range p.lines {
		out.WithTarget(b.chosen.Model(alerts.Target{
			RefID: string(rune('A' + i)), Text: b.query(in, p, l.query), Legend: l.legend, Instant: p.view != graph,
		}))
	}
	return out
}

// query writes q for the values of the variables that apply to its metric.
func (b builder) query(in board, p panel, q telemetry.Query) string {
	for _, label := range append([]string{telemetry.ProjectLabel}, in.variables...) {
		if slices.Contains(q.Metric.AllLabels(), label) {
			q = q.Matching(chosen(label))
		}
	}
	dialect := b.datasource.Database.Dialect()
	if p.view == graph {
		return dialect.Graph(q)
	}
	text := dialect.Total(q, 0)
	if q.Metric.Unit == telemetry.Epoch {
		return dialect.Times(text, 1000) // Grafana's dates are in milliseconds
	}
	return text
}

// style takes the options of a kind of panel from the SDK's builder for it.
func (b builder) style(out *dashboard.PanelBuilder, p panel) {
	latest := common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})
	var styled cog.Builder[dashboard.Panel]
	switch p.view {
	case graph:
		threshold := common.GraphThresholdsStyleModeOff
		if p.limit != "" {
			threshold = common.GraphThresholdsStyleModeDashed
		}
		styled = timeseries.NewPanelBuilder().FillOpacity(8).ShowPoints(common.VisibilityModeNever).AxisSoftMin(0).
			ThresholdsStyle(common.NewGraphThresholdsStyleConfigBuilder().Mode(threshold)).
			Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
				DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
			Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
		out.Interval("30s")
	case stat:
		styled = statpanel.NewPanelBuilder().ReduceOptions(latest).Orientation(common.VizOrientationAuto).
			GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeBackground)
		out.Span(4).Height(4)
	case bars:
		styled = bargauge.NewPanelBuilder().ReduceOptions(latest).Orientation(common.VizOrientationHorizontal).
			DisplayMode(common.BarGaugeDisplayModeBasic)
		out.Min(0)
	}
	model, err := styled.Build()
	if err != nil {
		out.RecordError("options", err)
		return
	}
	out.Options(model.Options)
	if model.FieldConfig != nil {
		out.Custom(model.FieldConfig.Defaults.Custom)
	}
}

func (b builder) thresholds(p panel) *dashboard.ThresholdsConfigBuilder {
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(p.colors(b.alerts))
}

func (p panel) colors(set *alerts.Set) []dashboard.Threshold {
	steps := []dashboard.Threshold{{Color: "blue"}}
	switch {
	case p.limit != "":
		// A step includes its value, and an alert fires above its threshold.
		steps = []dashboard.Threshold{{Color: "green"}, {Color: "red", Value: new(math.Floor(set.Threshold(p.limit)) + 1)}}
	case p.healthy == zero:
		steps = []dashboard.Threshold{{Color: "green"}, {Color: "orange", Value: new(0.5)}}
	case p.healthy == aboveZero:
		steps = []dashboard.Threshold{{Color: "red"}, {Color: "green", Value: new(1.0)}}
	}
	return steps
}
