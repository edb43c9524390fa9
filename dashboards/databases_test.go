//go:build servers

package dashboards

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/telemetry"
)

// A series is one of a database's answers. Null values are left out.
type series struct {
	labels map[string]string
	// values are by time. An answer for one instant has one.
	values map[int64]float64
}

func (s series) only() (value float64) {
	for _, value = range s.values {
	}
	return value
}

// A request is what Grafana knows when it expands a query.
type request struct {
	from, to, interval int64
	// variables hold the chosen values. One that is absent has All chosen.
	variables map[string][]string
}

var regexVariable = regexp.MustCompile(`\$\{(\w+):regex\}`)

func (r request) expand(text string) string {
	text = regexVariable.ReplaceAllStringFunc(text, func(use string) string {
		var escaped []string
		for _, value := range r.variables[regexVariable.FindStringSubmatch(use)[1]] {
			escaped = append(escaped, strings.ReplaceAll(regexp.QuoteMeta(value), "/", `\/`))
		}
		switch len(escaped) {
		case 0:
			return ".*"
		case 1:
			return escaped[0]
		}
		return "(" + strings.Join(escaped, "|") + ")"
	})
	return strings.NewReplacer(
		"$timeFilter", fmt.Sprintf("time >= %dms and time <= %dms", r.from, r.to),
		"$__interval", telemetry.Span(r.interval),
		"$__rate_interval", telemetry.Span(2*r.interval),
		"$__range", telemetry.Span(r.to-r.from),
	).Replace(text)
}

// A database is a real server.
type database struct {
	kind alerts.Database
	url  string
	// bucket is InfluxDB's.
	bucket string
}

func post(t *testing.T, address string, form url.Values, answer any) {
	t.Helper()
	response, err := http.PostForm(address, form)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK || strings.Contains(string(body), `"error":`) || json.Unmarshal(body, answer) != nil {
		t.Fatalf("%v: %s: %s", form, response.Status, body)
	}
}

func newInfluxDB(t *testing.T, address string) database {
	db := database{alerts.InfluxDB, address, fmt.Sprint("test", time.Now().UnixNano())}
	db.influxQL(t, "CREATE DATABASE "+db.bucket)
	t.Cleanup(func() { db.influxQL(t, "DROP DATABASE "+db.bucket) })
	return db
}

type influxSeries struct {
	Tags    map[string]string
	Columns []string
	Values  [][]any
}

func (db database) influxQL(t *testing.T, query string) []influxSeries {
	t.Helper()
	var answer struct {
		Results []struct{ Series []influxSeries }
	}
	post(t, db.url+"/query", url.Values{"db": {db.bucket}, "epoch": {"ms"}, "q": {query}}, &answer)
	return answer.Results[0].Series
}

// ask sends a panel's or an alert's query as Grafana does.
func (db database) ask(t *testing.T, m model, r request) (all []series) {
	t.Helper()
	if db.kind == alerts.InfluxDB {
		for _, each := range db.influxQL(t, r.expand(m.Query)) {
			if len(each.Columns) != 2 {
				t.Fatalf("%s has the columns %v", m.Query, each.Columns)
			}
			s := series{each.Tags, map[int64]float64{}}
			for _, row := range each.Values {
				if value, ok := row[1].(float64); ok {
					s.values[int64(row[0].(float64))] = value
				}
			}
			all = append(all, s)
		}
		return all
	}
	seconds := func(ms int64) []string { return []string{strconv.FormatFloat(float64(ms)/1000, 'f', 3, 64)} }
	path, form := "/api/v1/query", url.Values{"query": {r.expand(m.Expr)}, "time": seconds(r.to)}
	if m.Range {
		path += "_range"
		form["start"], form["end"], form["step"] = seconds(r.from), seconds(r.to), seconds(r.interval)
	}
	var answer struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  []any
				Values [][]any
			}
		}
	}
	post(t, db.url+path, form, &answer)
	for _, each := range answer.Data.Result {
		s := series{each.Metric, map[int64]float64{}}
		if each.Value != nil {
			each.Values = append(each.Values, each.Value)
		}
		for _, row := range each.Values {
			s.values[int64(row[0].(float64)*1000+0.5)], _ = strconv.ParseFloat(row[1].(string), 64)
		}
		all = append(all, s)
	}
	return all
}

var labelValues = regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)

// options returns the choices of a dashboard variable.
func (db database) options(t *testing.T, query string, r request) (values []string) {
	t.Helper()
	if db.kind == alerts.InfluxDB {
		for _, each := range db.influxQL(t, r.expand(query)) {
			for _, row := range each.Values {
				values = append(values, row[1].(string))
			}
		}
		return values
	}
	parts := labelValues.FindStringSubmatch(r.expand(query))
	grouped := fmt.Sprintf("sort(count by (%s) (last_over_time(%s[$__range])))", parts[2], parts[1])
	for _, each := range db.ask(t, model{Expr: grouped}, r) {
		values = append(values, each.labels[parts[2]])
	}
	return values
}

// eventually waits for something that a server does in its own time.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.After(time.Minute)
	for ticks := time.Tick(200 * time.Millisecond); !holds(); {
		select {
		case <-ticks:
		case <-deadline:
			t.Fatal("gave up waiting until " + what)
		}
	}
}
