package dashboards

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/alerting"

	"github.com/weirlab/weir/alerts"
)

// fakeGrafana keeps the rules of Grafana 11.5.1's HTTP API that a push depends on.
type fakeGrafana struct {
	datasources                []named
	folders, dashboards, rules map[string]named
}

func startGrafana(t *testing.T, datasources ...named) (*fakeGrafana, Grafana) {
	g := &fakeGrafana{datasources, map[string]named{}, map[string]named{}, map[string]named{}}
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(r *http.Request, body []byte) (status int, value any)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			status, value := http.StatusUnauthorized, any(map[string]string{"message": "Invalid API key"})
			if r.Header.Get("Authorization") == "Bearer right" {
				status, value = answer(r, body)
			}
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(value)
		})
	}
	create := func(all map[string]named, body []byte) (int, any) {
		var thing named
		if _ = json.Unmarshal(body, &thing); !validUID.MatchString(thing.UID) || all[thing.UID] != (named{}) {
			return http.StatusConflict, nil
		}
		all[thing.UID] = thing
		return http.StatusCreated, nil
	}
	const rules = "/api/v1/provisioning/alert-rules"
	handle("GET /api/datasources", func(*http.Request, []byte) (int, any) { return http.StatusOK, g.datasources })
	handle("GET /api/folders", func(*http.Request, []byte) (int, any) { return http.StatusOK, slices.Collect(maps.Values(g.folders)) })
	handle("GET "+rules, func(*http.Request, []byte) (int, any) { return http.StatusOK, slices.Collect(maps.Values(g.rules)) })
	handle("POST /api/folders", func(_ *http.Request, body []byte) (int, any) { return create(g.folders, body) })
	handle("POST "+rules, func(_ *http.Request, body []byte) (int, any) {
		var rule alerting.Rule
		if problems(rule.UnmarshalJSONStrict(body)) != "" || g.folders[rule.FolderUID].UID == "" {
			return http.StatusBadRequest, nil
		}
		return create(g.rules, body)
	})
	handle("POST /api/dashboards/db", func(_ *http.Request, body []byte) (int, any) {
		var saved struct {
			Dashboard named
			FolderUID string
			Overwrite bool
		}
		_ = json.Unmarshal(body, &saved)
		if g.folders[saved.FolderUID].UID == "" || g.dashboards[saved.Dashboard.UID].UID != "" && !saved.Overwrite {
			return http.StatusPreconditionFailed, nil
		}
		g.dashboards[saved.Dashboard.UID] = saved.Dashboard
		return http.StatusOK, nil
	})
	handle("PUT /api/v1/provisioning/folder/{folder}/rule-groups/{group}", func(r *http.Request, body []byte) (int, any) {
		var group alerting.RuleGroup
		if json.Unmarshal(body, &group) != nil || *group.Interval != 60 || g.folders[r.PathValue("folder")].UID == "" {
			return http.StatusBadRequest, nil
		}
		kept := map[string]named{}
		for _, rule := range group.Rules {
			if kept[*rule.Uid] = g.rules[*rule.Uid]; kept[*rule.Uid].UID == "" || *rule.Data[0].DatasourceUid != "metrics" {
				return http.StatusInternalServerError, nil
			}
		}
		g.rules = kept
		return http.StatusOK, nil
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return g, Grafana{server.URL + "/", "right\n"}
}

func TestPushingAgainReplacesWhatWasPushed(t *testing.T) {
	g, client := startGrafana(t, named{UID: "metrics", Type: "influxdb"}, named{UID: "other", Type: "prometheus"})
	const sources = "sources: {calls: {key: id, fields: {id: string}}}\n"
	for _, c := range []struct {
		settings string
		rules    int
	}{{"", 15}, {"", 15}, {"alerts: {ConsumerLag: {sources: {calls: 1h}}}", 16}, {"alerts: {ConsumerLag: off}", 14}} {
		pushed, err := client.Push(t.Context(), alertsOf(t, sources+c.settings), defaultOptions(alerts.InfluxDB))
		if err != nil {
			t.Fatal(err)
		}
		if len(g.folders) != 1 || len(g.dashboards) != 7 || len(g.rules) != c.rules || pushed.Rules != c.rules {
			t.Errorf("%q left %d folders, %d dashboards and %d rules", c.settings, len(g.folders), len(g.dashboards), len(g.rules))
		}
	}
}

func TestAPushThatCannotWorkSaysWhyAndStoresNothing(t *testing.T) {
	g, client := startGrafana(t, named{UID: "a", Type: "influxdb"}, named{UID: "b", Type: "influxdb"})
	login := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound))
	defer login.Close()
	for want, c := range map[string]struct {
		client Grafana
		db     alerts.Database
	}{
		"--datasource-uid: a, b":           {client, alerts.InfluxDB},
		"no prometheus data source":        {client, alerts.Prometheus},
		"Invalid API key; check the token": {Grafana{client.URL, "secret"}, alerts.InfluxDB},
		"GRAFANA_TOKEN":                    {Grafana{client.URL, ""}, alerts.InfluxDB},
		"302 Found":                        {Grafana{login.URL, "secret"}, alerts.InfluxDB},
	} {
		_, err := c.client.Push(t.Context(), alerts.Defaults(), defaultOptions(c.db))
		if !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "secret") || len(g.folders) > 0 {
			t.Errorf("want %s in: %v", want, err)
		}
	}
}
