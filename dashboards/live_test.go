//go:build servers

package dashboards

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/daemon"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
	"github.com/weirlab/weir/engine/telemetry/monitor"
	"github.com/weirlab/weir/fakes/broker"
	"github.com/weirlab/weir/fakes/servers"
	"github.com/weirlab/weir/generators/audited"
)

const livePlatform = `
name: %[1]s
shards: 4
sources:
  calls: {format: json, partitions: 4, key: id, lateness: 100ms, fields: {id: string, seconds: int}}
services:
  crm: {url: "%[2]s/{key}", fields: {tier: string}}
channels:
  sms: {webhook: "%[2]s"}
metrics: {interval: 1s, influxdb: {url: "%[3]s", bucket: %[1]s}}
logs: {opensearch: {url: "%[4]s"}}
`

const liveTrigger = `
id: gold-call
source: calls
steps:
  - lookup: {from: crm, as: customer}
  - previous: {set: {before: seconds}}
  - filter: customer.tier == "gold"
notify: {channel: sms}
`

// watchedKey would be a date, or several words, to a search server that guessed.
const watchedKey = `2025-01-06 "ann"`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startWorker runs a whole worker until the test ends, and has Prometheus scrape it.
func startWorker(t *testing.T, p *project.Project, name string, brokers kgo.Opt) {
	d, err := daemon.New(daemon.Config{Project: p, Worker: kafka.Config{Worker: name, Client: []kgo.Opt{brokers}}, Logs: io.Discard})
	check(t, err)
	mux := http.NewServeMux()
	d.Mount(mux)
	server := httptest.NewServer(mux)
	target := filepath.Join(prometheusFolder(t), "targets", p.Name+name+".json")
	check(t, os.WriteFile(target, fmt.Appendf(nil, `[{"targets": [%q]}]`, server.Listener.Addr()), 0o644))
	var running sync.WaitGroup
	running.Go(func() {
		if err := d.Run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { running.Wait(); server.Close(); os.Remove(target) })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check(t, d.AwaitReady(ctx))
}

func TestTwoWorkersOnKafkaFeedTheRealServers(t *testing.T) {
	influx := newInfluxDB(t, servers.Address(t, "influxdb"))
	prometheus := database{kind: alerts.Prometheus, url: servers.Address(t, "prometheus")}
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"tier": "gold"}`) }))
	defer outside.Close()
	p, err := project.Parse(fmt.Sprintf(livePlatform, influx.bucket, outside.URL, influx.url, servers.Address(t, "opensearch")), diag.Place{}, ".")
	check(t, err)
	cluster, err := broker.Start(broker.Options{})
	check(t, err)
	t.Cleanup(cluster.Close)
	brokers := kgo.SeedBrokers(cluster.Addr())
	client, err := kgo.NewClient(brokers)
	check(t, err)
	defer client.Close()

	startWorker(t, p, "a", brokers)
	startWorker(t, p, "b", brokers)
	_, err = kafka.Control{Client: client, Topics: kafka.Topics{Project: p}}.Request(t.Context(),
		control.Request{Action: control.Submit, Text: liveTrigger}, control.Request{Action: control.Watch, Trigger: watchedKey})
	check(t, err)
	recent := func() request {
		now := time.Now().UnixMilli()
		return request{from: now - 2*calendar.Minute, to: now, interval: 2 * calendar.Second, variables: map[string][]string{telemetry.ProjectLabel: {p.Name}}}
	}
	value := func(db database, q telemetry.Query) float64 {
		text := db.kind.Dialect().Total(q.Matching(chosen(telemetry.ProjectLabel)), 0)
		for _, s := range db.ask(t, model{Query: text, Expr: text}, recent()) {
			return s.only()
		}
		return -1
	}
	eventually(t, "Prometheus has the series at zero", func() bool {
		return value(prometheus, telemetry.Up.By()) == 2 && value(prometheus, telemetry.Notifications.By()) == 0
	})
	sendTraffic(t, p, client, brokers)

	set, err := alerts.For(p)
	check(t, err)
	for _, db := range []database{influx, prometheus} {
		eventually(t, string(db.kind)+" has everything", func() bool {
			return value(db, telemetry.Delivered.By()) >= 20 && value(db, telemetry.UsualEvents.By()) == 10 &&
				value(db, telemetry.AuditSurplus.By()) == 1 && value(db, telemetry.AuditOpen.By()) == 0
		})
		v := validate(export(t, set, defaultOptions(db.kind)))
		eachTarget(v, p.Name, func(_ panel, _ telemetry.Query, target model) {
			if !slices.ContainsFunc(db.ask(t, target, recent()), func(s series) bool { return len(s.values) > 0 }) {
				t.Errorf("no data for %s", target.text())
			}
		})
		var holding []string
		for i, rule := range v.Groups[0].Rules {
			if len(db.holding(t, rule, time.Now().UnixMilli())) > 0 {
				holding = append(holding, set.Rules[i].Name)
			}
		}
		if want := []string{"SourceRateLow", "FailedEvents", "AuditMismatch"}; !slices.Equal(holding, want) {
			t.Errorf("in %s the conditions of %v hold, want %v", db.kind, holding, want)
		}
	}
	if events, sent := value(influx, telemetry.Events.By()), value(influx, telemetry.Notifications.By()); events != 21 || sent != 20 {
		t.Errorf("InfluxDB has %v events and %v notifications", events, sent)
	}
	checkStories(t, p)
}

// sendTraffic sends 20 events and one that is malformed and uncounted, after an
// hour in which earlier workers read 10 a second.
func sendTraffic(t *testing.T, p *project.Project, client *kgo.Client, brokers kgo.Opt) {
	for age := range int64(60) {
		minute := audit.MinuteOf(time.Now().UnixMilli()) - (age+2)*calendar.Minute
		rates := fmt.Appendf(nil, `{"minute":%d,"events":{"calls":600},"notifications":{"sms":600}}`, minute)
		check(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: p.Topic(monitor.RatesTopic), Value: rates}).FirstErr())
	}
	event := func(id string, seconds int) []byte { return fmt.Appendf(nil, `{"id": %q, "seconds": %d}`, id, seconds) }
	// A ping between an event's date and its sending could make it late, so this producer has only its first and last.
	config := audited.Config{ID: "edge", Topic: "calls", Interval: time.Hour, Ping: func(time.Time) []byte { return event("ping", 0) }}
	producer, err := audited.Start(t.Context(), config, brokers)
	check(t, err)
	check(t, client.ProduceSync(t.Context(), &kgo.Record{
		Topic: "calls", Value: []byte("{"), Headers: []kgo.RecordHeader{{Key: audit.ProducerHeader, Value: []byte("edge")}},
	}).FirstErr())
	for i := range 20 {
		id := []string{watchedKey, "2025-01-06 ann"}[min(i/2, 1)]
		producer.Send(t.Context(), []byte(id), event(id, i+1), time.Now(), "")
	}
	check(t, producer.Close(t.Context()))
	// Another producer's pings release the events.
	config.ID, config.Interval = "pinger", 20*time.Millisecond
	pinger, err := audited.Start(t.Context(), config, brokers)
	check(t, err)
	t.Cleanup(func() { check(t, pinger.Close(context.Background())) })
}

func checkStories(t *testing.T, p *project.Project) {
	settings, err := monitor.ReadSettings(p)
	check(t, err)
	var story monitor.Story
	eventually(t, "OpenSearch has the story", func() bool {
		story, _ = settings.Search.Story(t.Context(), watchedKey)
		return len(story) >= 8
	})
	var told strings.Builder
	story.Write(&told, time.UTC)
	if strings.Count(told.String(), "notify") != 2 || !strings.Contains(told.String(), "before = 1") {
		t.Errorf("the story is:\n%s", &told)
	}
	if other, err := settings.Search.Story(t.Context(), "2025-01-06 ann"); err != nil || len(other) > 0 {
		t.Errorf("a key that is not watched has %d traces; error %v", len(other), err)
	}
}
