//go:build servers

package dashboards

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
	"github.com/weirlab/weir/engine/telemetry/monitor"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/fakes/servers"
	"github.com/weirlab/weir/fakes/sim"
	"github.com/weirlab/weir/features"
)

// A history is hours of a simulated engine's metrics, which production's
// exporters have put in both databases.
type history struct {
	*sim.Platform
	telemetry *fakes.Telemetry
	clock     int64
	feeds     map[*telemetry.Recorder]*telemetry.Feed
	influx    *monitor.InfluxWriter
	scrapes   bytes.Buffer
	evaluator *alerts.Evaluator

	set       *alerts.Set
	minutes   []int64
	store     *telemetry.Store
	firing    timeline
	databases []database
}

func (h *history) SetClock(now int64)         { h.clock = now; h.Platform.SetClock(now) }
func (h *history) Observe(t *fakes.Telemetry) { h.telemetry = t; h.Platform.Observe(t) }

// Sync samples once in each minute.
func (h *history) Sync(ctx context.Context) error {
	if err := h.Platform.Sync(ctx); err != nil || h.clock%calendar.Minute != 0 || len(h.minutes) > 0 && h.minutes[len(h.minutes)-1] == h.clock {
		return err
	}
	h.minutes = append(h.minutes, h.clock)
	h.addFaultsOfKafka()
	for _, r := range h.telemetry.Recorders() {
		if h.feeds[r] == nil {
			h.feeds[r] = telemetry.NewFeed(r)
		}
		increments := h.feeds[r].Next(h.clock)
		h.influx.Write(increments)
		h.store.Add(increments)
		h.evaluator.Add(increments)

		page := httptest.NewRecorder()
		monitor.Handler(func() telemetry.Sample { return r.Sample(h.clock) }).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
		for line := range strings.Lines(page.Body.String()) {
			if line[0] != '#' {
				fmt.Fprintln(&h.scrapes, strings.TrimSpace(line), h.clock/1000)
			}
		}
	}
	for _, alert := range h.evaluator.Evaluate(h.clock) {
		if alert.Firing {
			h.firing.fire(h.clock, alert.String())
		}
	}
	return nil
}

// addFaultsOfKafka records what only a real cluster brings about.
func (h *history) addFaultsOfKafka() {
	switch len(h.minutes) {
	case 25:
		h.telemetry.Recorders()[0].Lost(h.clock, 7)
		h.telemetry.Recorders()[0].ClockSkew(calendar.Hour)
	case 28:
		h.telemetry.Recorders()[0].ClockSkew(0)
	}
}

func record(t *testing.T) *history {
	influx, programs := newInfluxDB(t, servers.Address(t, "influxdb")), prometheusFolder(t)
	h := &history{
		feeds: map[*telemetry.Recorder]*telemetry.Feed{}, firing: timeline{},
		store:  telemetry.NewStore(calendar.Week, telemetry.Catalogue()),
		influx: monitor.NewInfluxWriter(monitor.InfluxDB{URL: influx.url, Bucket: influx.bucket}, slog.New(slog.NewTextHandler(t.Output(), nil))),
	}
	var report strings.Builder
	err := features.Run(t.Context(), features.Options{
		Paths: []string{"testdata/faults.feature"}, Output: &report,
		Target: func(_ context.Context, p *project.Project, services engine.Services) (_ fakes.Platform, err error) {
			if h.set, err = alerts.For(p); err != nil {
				return nil, err
			}
			h.evaluator = alerts.NewEvaluator(h.set)
			h.Platform, err = sim.New(p, sim.Options{Services: services})
			return h, err
		},
	})
	if h.influx.Close(t.Context()); err != nil {
		t.Fatal(err, "\n", &report)
	}
	h.databases = []database{influx, backfill(t, programs, h.scrapes.String()+"# EOF\n")}
	return h
}

// prometheusFolder returns the folder with the test server's programs and targets.
func prometheusFolder(t *testing.T) string {
	response, err := http.Get(servers.Address(t, "prometheus") + "/api/v1/status/flags")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var flags struct{ Data map[string]string }
	if err := json.NewDecoder(response.Body).Decode(&flags); err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(flags.Data["config.file"])
}

func promtool(t *testing.T, programs, input string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(programs, "promtool"), args...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("promtool %v: %v\n%s", args, err, out)
	}
}

// backfill starts a Prometheus of its own, since a running one takes no old samples.
func backfill(t *testing.T, programs, openMetrics string) database {
	dir := t.TempDir()
	if err := Write(dir, map[string][]byte{"samples": []byte(openMetrics), "empty.yaml": nil}); err != nil {
		t.Fatal(err)
	}
	promtool(t, programs, "", "tsdb", "create-blocks-from", "openmetrics", filepath.Join(dir, "samples"), filepath.Join(dir, "data"))
	address := freeAddress(t)
	server := exec.CommandContext(t.Context(), filepath.Join(programs, "prometheus"),
		"--config.file=empty.yaml", "--storage.tsdb.path=data", "--log.level=error", "--web.listen-address="+address)
	server.Dir, server.Stderr = dir, os.Stderr
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context has killed it
	eventually(t, "Prometheus is ready", func() bool {
		response, err := http.Get("http://" + address + "/-/ready")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return database{kind: alerts.Prometheus, url: "http://" + address}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
