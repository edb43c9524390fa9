package monitor

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
)

var quiet = slog.New(slog.DiscardHandler)

func platform(t *testing.T, settings string) *project.Project {
	t.Helper()
	p, err := project.Parse(settings+"\nsources: {calls: {key: id, fields: {id: string}}}", diag.Place{File: "weir.yaml"}, ".")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %s in:\n%s", want, text)
		}
	}
}

func TestWrongSettingsAreAllPlacedAndShowNoSecret(t *testing.T) {
	_, err := ReadSettings(platform(t, `metrics: {listen: 9464, interval: 5m, influxdb: {url: "http://me:secret@db", buckit: x}}
logs: {level: loud, opensearch: {index: Logs}}`))
	contains(t, fmt.Sprint(err), "1:19: expected host:port", "1:35: expected from 1s to 1m", "no login in it",
		`did you mean "bucket"?`, `2:15: unknown level "loud"`, `"url" is missing`, "an index starts with")
	if strings.Contains(fmt.Sprint(err), "secret") {
		t.Error(err)
	}
}

func TestVariablesAreNeededOnlyToRun(t *testing.T) {
	s, err := ReadSettings(platform(t, "metrics:\n  influxdb:\n    url: ${WEIR_TEST_URL}"))
	if err != nil {
		t.Fatal(err)
	}
	unset := s
	contains(t, fmt.Sprint(unset.Expand()), "WEIR_TEST_URL")
	t.Setenv("WEIR_TEST_URL", "db:8086")
	contains(t, fmt.Sprint(s.Expand()), "metrics.influxdb.url")
}

func TestAWorkerIdThatWouldCorruptALineIsRefused(t *testing.T) {
	_, err := Start(platform(t, ""), `a\`, nil, io.Discard)
	contains(t, fmt.Sprint(err), "cannot be a worker's id")
}

func TestADeadServerCostsOnlyTheOldestLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stored []string
		revived := time.Now().Add(time.Hour)
		var log bytes.Buffer
		o := newOutbox(func(ctx context.Context, lines []string) ([]string, error) {
			if time.Now().Before(revived) {
				<-ctx.Done()
				return lines, ctx.Err()
			}
			stored = append(stored, lines...)
			return nil, nil
		}, slog.New(slog.NewTextHandler(&log, nil)))
		o.add("first")
		synctest.Wait()
		began := time.Now()
		for i := range outboxLines + 7 {
			o.add(fmt.Sprint(i))
		}
		if time.Since(began) > 0 {
			t.Error("adding waited")
		}
		o.close(t.Context())
		if len(stored) != outboxLines+1 || stored[0] != "first" || stored[1] != "7" {
			t.Errorf("stored %d lines, beginning %q", len(stored), stored[:2])
		}
		if contains(t, log.String(), "dropped=7"); strings.Count(log.String(), "\n") != 2 {
			t.Errorf("one outage was logged as:\n%s", &log)
		}
	})
}

func TestClosingGivesUpOnADeadServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		o := newOutbox(func(_ context.Context, lines []string) ([]string, error) { return lines, io.EOF }, slog.New(slog.NewTextHandler(&log, nil)))
		o.add("line")
		ctx, cancel := context.WithTimeout(t.Context(), flushTimeout)
		defer cancel()
		o.close(ctx)
		contains(t, log.String(), "unsent\" lines=1")
	})
}

func recorded(t *testing.T) *telemetry.Recorder {
	r := telemetry.NewRecorder(platform(t, ""), "w")
	counts := engine.Counts{Inputs: []engine.InputCounts{{Events: 3, Late: 1}}}
	counts.Inputs[0].LateBy.Observe(2000)
	r.Committed(1000, counts, engine.Status{}, 0, 0)
	return r
}

func TestInfluxIsTriedAgainAfterAnOutage(t *testing.T) {
	var stored bytes.Buffer
	outages := 1
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if outages--; outages >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := gzip.NewReader(r.Body)
		_, _ = stored.ReadFrom(body)
		stored.WriteByte('\n')
		w.WriteHeader(http.StatusNoContent)
	}))
	defer server.Close()
	w := NewInfluxWriter(InfluxDB{URL: server.URL, Bucket: "weir"}, quiet)
	w.Write(telemetry.NewFeed(recorded(t)).Next(5000))
	w.Close(t.Context())
	contains(t, stored.String(), "weir_events,project=weir,source=calls,worker=w value=3 5000\n",
		"weir_late_by_seconds,le=1.023,project=weir,source=calls,worker=w value=0 5000\n",
		"weir_late_by_seconds,le=4.095,project=weir,source=calls,worker=w value=1 5000\n")
}

func TestMetricsPage(t *testing.T) {
	r, page := recorded(t), httptest.NewRecorder()
	Handler(func() telemetry.Sample { return r.Sample(5000) }).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	contains(t, page.Body.String(), `weir_events_total{project="weir",source="calls",worker="w"} 3`,
		`weir_late_by_seconds_bucket{project="weir",source="calls",worker="w",le="4.095"} 1`,
		`weir_checkpoint_age_seconds{project="weir",worker="w"} 4`)
}

func TestOnlyDocumentsThatMaySucceedAreShippedAgain(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/_bulk" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"errors":true,"items":[{"index":{"status":201}},{"index":{"status":429}},{"index":{"status":400}}]}`)
	}))
	defer server.Close()
	s := &shipper{server: Search{URL: server.URL, Index: "logs"}, log: quiet}
	if again, err := s.send(t.Context(), []string{"stored\n", "busy\n", "malformed\n"}); !slices.Equal(again, []string{"busy\n"}) || err == nil {
		t.Errorf("again %q, error %v", again, err)
	}
}

func TestAStoryIsReadBackFromALogAtAnyLevel(t *testing.T) {
	const key = `c-"1"`
	var out, told bytes.Buffer
	out.WriteString("not JSON\npod-1 | ")
	log := NewLog(Settings{Level: slog.LevelError}, "shop", "w", &out)
	log.Info("hidden")
	at := engine.Position{Input: "calls", Partition: 1, Offset: 7}
	log.Traces([]engine.Trace{
		{Position: at, Key: key, Trigger: "t", Index: 1, Time: 60_000, Step: "delay", Outcome: engine.Passed, Detail: "1m is over"},
		{Position: at, Key: "c-2", Trigger: "t", Step: "filter", Outcome: engine.Stopped},
		{Position: at, Key: key, Trigger: "t", Step: "delay", Outcome: engine.Waits, Detail: "for 1m"},
	})
	if contains(t, out.String(), `{"@timestamp":"`, `"project":"shop","worker":"w"`); strings.Contains(out.String(), "hidden") {
		t.Error("the level is ignored")
	}
	story, err := ReadStory(&out, key)
	if err != nil {
		t.Fatal(err)
	}
	story.Write(&told, time.UTC)
	if want := `1970-01-01 00:00:00.000  calls, partition 1, offset 7
  trigger t
    delay           waits   for 1m
    delay           passed  at 1970-01-01 00:01:00.000: 1m is over
`; told.String() != want {
		t.Errorf("got:\n%s", &told)
	}
}

func TestAKeyFromAFileLogsInAndFollowsNoRedirect(t *testing.T) {
	var logins []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		logins = append(logins, r.Header.Get("Authorization"))
		http.Redirect(w, r, "/login", http.StatusFound)
	}))
	defer server.Close()
	t.Setenv("SEARCH_KEY", "abc\r\n")
	search := Search{URL: server.URL, Index: "logs", APIKey: "${SEARCH_KEY}"}
	if err := search.Expand(); err != nil {
		t.Fatal(err)
	}
	_, err := search.Story(t.Context(), "ann")
	if fmt.Sprint(err) != "cannot search the log: the answer was 302 Found" || !slices.Equal(logins, []string{"ApiKey abc"}) {
		t.Errorf("logins %q, error %v", logins, err)
	}
}
