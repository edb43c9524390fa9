package dashboards

import (
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/text"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/telemetry"
)

// Dashboard is the classic model: the one form that import, provisioning and
// the HTTP API all take.
type Dashboard = dashboard.Dashboard //nolint:staticcheck // deprecated in favour of a form that they do not

// variableSources names a metric that has every value of a variable's label.
var variableSources = map[string]*telemetry.Metric{
	telemetry.ProjectLabel: telemetry.Up,
	worker:                 telemetry.Up,
	source:                 telemetry.Events,
	trigger:                telemetry.Notifications,
	channel:                telemetry.Delivered,
}

// A builder writes dashboards for one project and database.
type builder struct {
	alerts *alerts.Set
	// datasource is the one chosen at first; panels use whichever the reader chooses.
	datasource, chosen alerts.Datasource
}

// Build returns the dashboards that go with a set of alerts, the runbook last.
func Build(set *alerts.Set, ds alerts.Datasource) ([]Dashboard, error) {
	b := builder{set, ds, alerts.Datasource{Database: ds.Database, UID: "${datasource}"}}
	var built []Dashboard
	for _, board := range append(slices.Clone(boards), runbook) {
		d, err := b.dashboard(board)
		if err != nil {
			return nil, err
		}
		built = append(built, d)
	}
	return built, nil
}

var runbook = board{name: "runbook", title: "Runbook", description: "What to do when an alert fires."}

func (b builder) uid(board string) string { return alerts.UID(b.alerts.Project, board, "") }

func (b builder) dashboard(spec board) (Dashboard, error) {
	title, tag := "Weir: "+spec.title, b.uid("dashboards")
	if b.alerts.Group() != "weir" {
		title = "Weir " + b.alerts.Project + ": " + spec.title
	}
	d := dashboard.NewDashboardBuilder(title) //nolint:staticcheck // see Dashboard
	d.Uid(b.uid(spec.name)).Description(spec.description).Tags([]string{tag}).
		Time("now-3h", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair)
	d.Link(link{Title: "Weir", Type: dashboard.DashboardLinkTypeDashboards, Tags: []string{tag}, KeepTime: true, IncludeVars: true})
	if spec.name == runbook.name {
		for _, alert := range alerts.Definitions() {
			d.WithPanel(text.NewPanelBuilder().Id(uint32(alerts.PanelID(alert.Name))).Title(alert.Name).
				Span(12).Height(8).Mode(text.TextModeMarkdown).Content(alert.Runbook().String()))
		}
		return d.Build()
	}
	d.WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").
		Type(string(b.datasource.Database)).Current(option(b.datasource.UID, b.datasource.UID)))
	d.WithVariable(b.variable(telemetry.ProjectLabel).Current(option(b.alerts.Group(), b.alerts.Group())))
	for _, label := range spec.variables {
		d.WithVariable(b.variable(label, chosen(telemetry.ProjectLabel)).
			Multi(true).IncludeAll(true).AllValue(".*").Current(option("All", "$__all")))
	}
	for i, p := range spec.panels {
		d.WithPanel(b.panel(spec, p, i+1))
	}
	return d.Build()
}

func chosen(label string) telemetry.Match { return telemetry.Match{Label: label, Variable: true} }

func (b builder) variable(label string, where ...telemetry.Match) *dashboard.QueryVariableBuilder {
	query := b.datasource.Database.Dialect().Values(variableSources[label], label, where...)
	return dashboard.NewQueryVariableBuilder(label).Datasource(b.chosen.Ref()).
		Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

func option(text, value string) dashboard.VariableOption {
	return dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: &text},
		Value: dashboard.StringOrArrayOfString{String: &value},
	}
}

// link is its own builder, because the SDK's hides every link in a menu.
type link dashboard.DashboardLink

func (l link) Build() (dashboard.DashboardLink, error) { return dashboard.DashboardLink(l), nil }

func linkTo(title, url string) link {
	return link{Title: title, Type: dashboard.DashboardLinkTypeLink, Url: &url, Tags: []string{}}
}
