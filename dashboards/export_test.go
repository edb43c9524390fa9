package dashboards

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
)

func alertsOf(t *testing.T, settings string) *alerts.Set {
	t.Helper()
	p, err := project.Parse(settings, diag.Place{}, ".")
	if err != nil {
		t.Fatal(err)
	}
	set, err := alerts.For(p)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// awkward has the longest names, and texts that YAML or Grafana could take for something else.
var awkward = fmt.Sprintf(`
name: %s
sources:
  %s: {key: id, fields: {id: string}}
  "10.0": {key: id, fields: {id: string}}
channels: {"null": {}}
alerts:
  receiver: 'on $call: "ops"'
  labels: {cost: $5, tier: "1", paged: "no"}
  EngineDown: off
  WatermarkStalled: {for: 90s, sources: {%[2]s: 2w, "10.0": off}}
  DeliveryFailing: {channels: {"null": 200%%}}
  NotificationStorm: {triggers: {big.sale: 5000%%}}
`, strings.Repeat("P.", 50), strings.Repeat("s", 100))

func TestExportsAreValid(t *testing.T) {
	for _, db := range databases {
		odd := defaultOptions(db)
		odd.Folder, odd.Path = `$HOME: "ops" #1`, `C:\boards $1`
		for name, files := range map[string]map[string][]byte{
			"default": export(t, alerts.Defaults(), defaultOptions(db)),
			"awkward": export(t, alertsOf(t, awkward), odd),
		} {
			v := validate(files)
			for _, problem := range v.problems {
				t.Errorf("%s for %s: %s", name, db, problem)
			}
			if len(v.boards) != 7 || len(v.Groups[0].Rules) < 11 || v.Groups[0].Folder != v.Providers[0].Folder {
				t.Errorf("%s for %s is incomplete", name, db)
			}
		}
	}
}

func TestTheValidatorNoticesWhatBreaksGrafana(t *testing.T) {
	const rules, board = "provisioning/alerting/weir.yaml", "dashboards/weir-sources.json"
	for _, c := range [][3]string{
		{rules, "interval: 1m", "interval: 45s"},
		{rules, "for: 3m", "For: 3m"},
		{rules, "from: 300", "from: 0"},
		{rules, "uid: weir-LateEvents", "uid: weir.LateEvents"},
		{rules, "noDataState: OK", "noDataState: Ok"},
		{rules, "condition: condition", "condition: A"},
		{rules, "${events}", "${A}"},
		{rules, "folder: Weir", "folder: $Weir"},
		{rules, "rawQuery: true", "rawQuery: false"},
		{board, `"id": 100`, `"id": 99`},
		{board, `"uid": "${datasource}"`, `"uid": "${DS_INFLUX}"`},
		{board, `${source:regex}`, `${sauce:regex}`},
		{board, `"title"`, `"__inputs": [], "title"`},
	} {
		files := export(t, alerts.Defaults(), defaultOptions(alerts.InfluxDB))
		files[c[0]] = bytes.ReplaceAll(files[c[0]], []byte(c[1]), []byte(c[2]))
		if len(validate(files).problems) == 0 {
			t.Errorf("%s passes for %s", c[2], c[1])
		}
	}
}

func TestEveryMetricIsOnADashboardAndEveryAlertOnItsPanel(t *testing.T) {
	shown := map[*telemetry.Metric]bool{}
	linked := map[string]*telemetry.Metric{}
	for _, board := range boards {
		for _, p := range board.panels {
			linked[board.name+p.alert] = p.lines[0].query.Metric
			for _, l := range p.lines {
				shown[l.query.Metric] = true
			}
		}
	}
	for _, m := range telemetry.Catalogue() {
		if !shown[m] {
			t.Errorf("%s is on no dashboard", m.Name)
		}
	}
	for _, rule := range alerts.Defaults().Rules {
		if m := linked[rule.Dashboard+rule.Name]; m != rule.Tests[0].Left.Metric && m != rule.Tests[0].Right.Metric {
			t.Errorf("the panel of %s shows something else", rule.Name)
		}
	}
}

func TestWrongOptionsAreAllNamed(t *testing.T) {
	_, err := Files(alerts.Defaults(), Options{
		Datasource: alerts.Datasource{Database: "influx", UID: "a b"}, Folder: "a/b", DatabaseURL: "http://me:secret@db",
	})
	for _, want := range []string{"influxdb", "uid has up to 40", "cannot be the folder", "no login"} {
		if !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("want %s in: %v", want, err)
		}
	}
}
