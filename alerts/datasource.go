package alerts

import (
	"regexp"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"

	"github.com/weirlab/weir/engine/telemetry"
)

// Database is the id of a Grafana data source plugin.
type Database string

// The databases that hold Weir's metrics.
const (
	InfluxDB   Database = "influxdb"
	Prometheus Database = "prometheus"
)

// Dialect returns the database's query language.
func (d Database) Dialect() telemetry.Dialect {
	if d == Prometheus {
		return telemetry.PromQL{}
	}
	return telemetry.InfluxQL{}
}

// A Datasource is a database as Grafana knows it.
type Datasource struct {
	Database Database
	UID      string
}

// Ref returns the reference that panels and queries carry.
func (d Datasource) Ref() common.DataSourceRef {
	return common.DataSourceRef{Type: new(string(d.Database)), Uid: &d.UID}
}

// A Target is a query of a panel or of an alert.
type Target struct {
	RefID, Text string
	// Legend names the series, with labels as {{name}}.
	Legend string
	// Instant asks for one number for each series.
	Instant bool
}

var legendLabel = regexp.MustCompile(`\{\{(\w+)\}\}`)

// Model returns the target in the form that the database's plugin reads.
func (d Datasource) Model(t Target) cog.Builder[variants.Dataquery] {
	if d.Database == InfluxDB {
		return influxTarget{
			RefID: t.RefID, Datasource: d.Ref(), Query: t.Text, RawQuery: true, ResultFormat: "time_series",
			Alias: legendLabel.ReplaceAllString(t.Legend, "[[tag_$1]]"),
		}
	}
	model := prometheus.NewDataqueryBuilder().RefId(t.RefID).Datasource(d.Ref()).Expr(t.Text).
		EditorMode(prometheus.QueryEditorModeCode).Range()
	if t.Instant {
		model.Instant()
	}
	if t.Legend != "" {
		model.LegendFormat(t.Legend)
	}
	return model
}

// influxTarget stands in for the InfluxDB package that the SDK lacks. It is its own builder.
type influxTarget struct {
	RefID        string               `json:"refId"`
	Datasource   common.DataSourceRef `json:"datasource"`
	Query        string               `json:"query"`
	RawQuery     bool                 `json:"rawQuery"`
	ResultFormat string               `json:"resultFormat"`
	Alias        string               `json:"alias,omitempty"`
}

func (t influxTarget) Build() (variants.Dataquery, error)   { return t, nil }
func (t influxTarget) Equals(other variants.Dataquery) bool { return other == t }
func (influxTarget) ImplementsDataqueryVariant()            {}
func (influxTarget) DataqueryType() string                  { return string(InfluxDB) }
func (influxTarget) Validate() error                        { return nil }
