package telemetry

import (
	"fmt"
	"testing"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
)

// monday is 2025-03-24 00:00 in Warsaw, where the clocks go forward six days later.
const monday = 1742770800000

func platform(t testing.TB) *project.Project {
	p, err := project.Parse(`
timezone: Europe/Warsaw
sources: {calls: {key: id, fields: {id: string}}}
services: {crm: {url: "http://localhost/{key}", fields: {tier: string}}}
channels: {sms: {}}
`, diag.Place{}, ".")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func events(n int64) engine.Counts {
	return engine.Counts{
		Inputs:   []engine.InputCounts{{Events: n}},
		Triggers: []engine.TriggerCounts{{ID: "hello", Channel: "sms", Sent: n, Steps: []engine.StepCounts{{Kind: "filter", In: n}}}},
	}
}

var reading = engine.Status{Partitions: []engine.PartitionStatus{{Position: engine.Position{Input: "calls"}, Watermark: engine.Never}}}

func value(t *testing.T, r *Recorder, now int64, m *Metric) float64 {
	t.Helper()
	for _, p := range r.Sample(now).Points {
		if p.Metric == m {
			return p.Value
		}
	}
	t.Fatalf("no series of %s", m.Name)
	return 0
}

func TestEverySeriesExistsBeforeAnythingHappens(t *testing.T) {
	r := NewRecorder(platform(t), "w")
	r.Committed(monday, events(0), reading, 0, 0)
	sampled := map[*Metric]bool{}
	for _, p := range r.Sample(monday).Points {
		sampled[p.Metric] = true
		if isSet := p.Metric == Up || p.Metric == Checkpoints || p.Metric == WatermarkAllowance; (p.Value != 0) != isSet {
			t.Errorf("%s is %v", p.Metric.Name, p.Value)
		}
	}
	for _, m := range Catalogue() {
		if !sampled[m] {
			t.Errorf("%s has no series", m.Name)
		}
	}
}

func TestANilRecorderRecordsNothing(t *testing.T) {
	var r *Recorder
	r.Committed(monday, events(1), reading, 0, 0)
	if points := r.Sample(monday).Points; len(points) > 0 {
		t.Error(points)
	}
}

func TestIncrementsAddUpAcrossWorkersAndRestarts(t *testing.T) {
	store := NewStore(calendar.Hour, Catalogue())
	now := int64(monday)
	for _, worker := range []string{"a", "b", "a"} {
		r := NewRecorder(platform(t), worker)
		feed := NewFeed(r)
		for range 3 {
			now += calendar.Minute
			r.Committed(now, events(10), reading, 0, 0)
			r.Lag("calls", 0, (now-monday)/calendar.Minute, 0)
			store.Add(feed.Next(now))
		}
	}
	for _, c := range []struct {
		query  Query
		window int64
		want   string
	}{
		{Events.By(SourceLabel), calendar.Hour, "[{[calls] 90}]"},
		{Events.By(WorkerLabel), calendar.Hour, "[{[a] 60} {[b] 30}]"},
		{Events.RateBy(), 5 * calendar.Minute, fmt.Sprintf("[{[] %v}]", 50.0/300)},
		{Events.By().Matching(Match{Label: WorkerLabel, Values: []string{"a"}, Not: true}), calendar.Hour, "[{[] 30}]"},
		{Lag.By(), calendar.Hour, "[{[] 15}]"},
		{Lag.By(), calendar.Minute, "[{[] 9}]"},
		{Query{Metric: Lag, Reduce: Min}, calendar.Hour, "[{[] 6}]"},
	} {
		if got := fmt.Sprint(store.Total(c.query, now, c.window)); got != c.want {
			t.Errorf("%s: got %s, want %s", PromQL{}.Total(c.query, c.window), got, c.want)
		}
	}
}

// live runs two workers that each read half of the traffic, and returns the
// Recorder of a third that starts at the end.
func live(t *testing.T, until int64, perMinute func(now int64) int64) *Recorder {
	fresh := NewRecorder(platform(t), "fresh")
	for _, worker := range []string{"a", "b"} {
		r := NewRecorder(platform(t), worker)
		for now := int64(monday); now < until; now += calendar.Minute {
			r.Committed(now, events(perMinute(now)/2), reading, 0, 0)
			for _, record := range r.Rates(now + calendar.Minute) {
				if err := fresh.AddRates(record); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	return fresh
}

func TestTheUsualRateSurvivesARestartAndFollowsTheLocalClock(t *testing.T) {
	zone := platform(t).Zone
	rhythm := func(now int64) int64 {
		if hour := time.UnixMilli(now).In(zone).Hour(); hour >= 8 && hour < 22 {
			return 600
		}
		return 60
	}
	for clock, want := range map[string]float64{
		"2025-03-24 00:05": 0,  // too soon to say
		"2025-03-24 08:20": 1,  // the last hour was mostly night
		"2025-03-24 12:00": 10, // the last hour
		"2025-03-31 08:20": 10, // last week, although only 167 hours ago
		"2025-03-31 21:58": 1,  // the evening's drop may come early
	} {
		now, _ := calendar.ParseTime(clock, zone)
		if got := value(t, live(t, now, rhythm), now, UsualEvents); got != want {
			t.Errorf("%s: %v a second is usual, want %v", clock, got, want)
		}
	}
}

func TestABatchDoesNotBecomeTheUsualRate(t *testing.T) {
	now := monday + calendar.Hour
	r := live(t, now, func(now int64) int64 {
		if now == monday+30*calendar.Minute {
			return 1_000_000
		}
		return 60
	})
	if events, sent := value(t, r, now, UsualEvents), value(t, r, now, UsualNotifications); events != 1 || sent != 1 {
		t.Errorf("%v events and %v notifications a second are usual", events, sent)
	}
}

func TestPingSilenceIsRememberedAcrossARestart(t *testing.T) {
	before, after := NewRecorder(platform(t), "w"), NewRecorder(platform(t), "w")
	before.Committed(monday, engine.Counts{Inputs: []engine.InputCounts{{Pings: 1}}}, reading, 0, 0)
	if err := after.AddRates(before.Rates(monday + calendar.Minute)[0]); err != nil {
		t.Fatal(err)
	}
	now := monday + 11*calendar.Minute
	after.Committed(now, events(0), reading, 0, 0)
	if got := value(t, after, now+calendar.Hour, PingSilence); got != 600 {
		t.Errorf("silent for %v s, want 600", got)
	}
	before.Committed(now, events(0), engine.Status{}, 0, 0)
	if got := value(t, before, now, PingSilence); got != 0 {
		t.Errorf("a worker that lost its partitions reports %v s of silence", got)
	}
}

func TestLatenessNeededIgnoresTheWorstThousandth(t *testing.T) {
	counts := events(2000)
	for i := range int64(1998) {
		counts.Inputs[0].Disorder.Observe(i * 10)
	}
	counts.Inputs[0].Disorder.Observe(calendar.Day)
	counts.Inputs[0].Disorder.Observe(calendar.Day)
	r := NewRecorder(platform(t), "w")
	r.Committed(monday, counts, reading, 0, 0)
	if got := value(t, r, monday, LatenessNeeded); got != 32.767 {
		t.Errorf("got %v s", got)
	}
	if got := value(t, r, monday+2*calendar.Hour, LatenessNeeded); got != 0 {
		t.Errorf("two hours later: %v s", got)
	}
}

func TestValuesStayTextInQueries(t *testing.T) {
	q := Events.By().Matching(Is(SourceLabel, `a.b/"c\`))
	for got, want := range map[string]string{
		InfluxQL{}.Total(q, 0):             `SELECT sum("value") AS "value" FROM "weir_events" WHERE $timeFilter AND "source" =~ /^(a\.b\/"c\\)$/`,
		PromQL{}.Total(q, calendar.Minute): `sum(increase(weir_events_total{source="a.b/\"c\\"}[1m]))`,
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func BenchmarkCommitted(b *testing.B) {
	r, counts := NewRecorder(platform(b), "w"), events(1000)
	for now := int64(monday); b.Loop(); now++ {
		r.Committed(now, counts, reading, time.Millisecond, 1000)
	}
}
