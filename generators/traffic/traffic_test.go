package traffic_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/generators"
	"github.com/weirlab/weir/generators/traffic"
)

var monday = time.Date(2025, time.January, 6, 0, 0, 0, 0, time.UTC).UnixMilli()

func read(t *testing.T, dir, text string) (*traffic.Plan, error) {
	t.Helper()
	p, err := project.Parse(text, diag.Place{File: "weir.yaml"}, dir)
	if err != nil {
		t.Fatal(err)
	}
	return traffic.Read(p)
}

func plan(t *testing.T, text string) *traffic.Plan {
	t.Helper()
	p, err := read(t, "testdata", text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// orders has its traffic on line 2, from column 14 on.
func orders(section string) string {
	return "sources: {pay: {key: id, fields: {id: string, ref: string}, traffic: {rate: 0}}, orders: {\n    traffic: " + section + `,
    key: id, time: at, fields: {id: string, at: timestamp, ref: string, n: int, amount: decimal, f: "float?", d: duration}}}`
}

func collect(s *traffic.Stream, end int64) (events []traffic.Event) {
	for event := s.Next(end); event != nil; event = s.Next(end) {
		events = append(events, *event)
		events[len(events)-1].Row = slices.Clone(event.Row)
	}
	return events
}

func run(t *testing.T, section string, span int64) []traffic.Event {
	t.Helper()
	return collect(plan(t, orders(section)).Start(1, monday), monday+span)
}

func field(e traffic.Event, name string) value.Value {
	_, i := e.Input.Schema.Type.Field(name)
	return e.Row[i]
}

func count(events []traffic.Event, is func(traffic.Event) bool) (n float64) {
	for _, e := range events {
		if is(e) {
			n++
		}
	}
	return n
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance {
		t.Errorf("%s: got %v, want %v within %v", what, got, want, tolerance)
	}
}

func TestRatesFollowTheirRhythm(t *testing.T) {
	const hour, day = calendar.Hour, calendar.Day
	for _, c := range []struct {
		section  string
		from, to int64
		want     float64
	}{
		{`{}`, 0, calendar.Minute, 600},
		{`{rate: 20000/s}`, 0, calendar.Second, 20000},
		{`{rate: 3/d}`, 0, 10 * day, 30},
		{`{rate: 60/h, weekly: {tue: 0, wed: 2}}`, day, 3 * day, 2880},
		{`{rate: 1/s, daily: {"01:00": 0, "03:00": 2}}`, hour, 2 * hour, 1770},
		{`{rate: 1/s, daily: {"01:00": 0, "23:00": 2}}`, 0, hour, 1830},
		{`{rate: 1/s, bursts: [{every: 1m, for: 10s, times: 7}]}`, 0, 50 * calendar.Second, 50},
		{`{rate: 1/s, bursts: [{every: 1m, for: 10s, times: 7}]}`, 0, hour, 7200},
	} {
		near(t, c.section, count(run(t, c.section, c.to), func(e traffic.Event) bool { return e.Time >= monday+c.from }), c.want, 1)
	}
}

func TestARateChangesFromTheClockOn(t *testing.T) {
	p := plan(t, orders(`{rate: 1/h}`))
	s := p.Start(1, monday)
	for i, rate := range []float64{100, 0, 7} {
		collect(s, monday+int64(2*i+1)*calendar.Minute)
		s.SetRate(p.Project.Input("orders"), rate)
		near(t, "events", float64(len(collect(s, monday+int64(2*i+2)*calendar.Minute))), rate*60, 1)
	}
}

func TestDistributions(t *testing.T) {
	events := run(t, `{rate: 20000, keys: {size: 50000, hot: {count: 1, share: 20%}}, fields: {
      ref: {weights: {a: 3, b: 1, never: 0}}, n: {uniform: [1, 4]}, amount: {normal: {mean: 10.00, stddev: 2, min: 6}},
      f: {lognormal: {median: 3}, nil: 50%}, d: {exponential: {mean: 1m}}}}`, calendar.Second)
	for what, c := range map[string]struct {
		is   func(traffic.Event) bool
		want float64
	}{
		"hot":         {func(e traffic.Event) bool { return field(e, "id").Str() == "weir-generated-0" }, 0.2},
		"weight":      {func(e traffic.Event) bool { return field(e, "ref").Str() == "a" }, 0.75},
		"uniform":     {func(e traffic.Event) bool { return field(e, "n").Int() == 4 }, 0.25},
		"normal":      {func(e traffic.Event) bool { return field(e, "amount").Float() > 12 }, 0.159},
		"min":         {func(e traffic.Event) bool { return field(e, "amount").Text(time.UTC) == "6.00" }, 0.023},
		"nil":         {func(e traffic.Event) bool { return field(e, "f").IsNil() }, 0.5},
		"lognormal":   {func(e traffic.Event) bool { return !field(e, "f").IsNil() && field(e, "f").Float() > 3 }, 0.25},
		"exponential": {func(e traffic.Event) bool { return field(e, "d").Int() > calendar.Minute }, 1 / math.E},
	} {
		near(t, what, count(events, c.is)/float64(len(events)), c.want, 0.01)
	}
}

func TestSharesGoWrongAsStated(t *testing.T) {
	const lateness = 30 * calendar.Second
	events := run(t, `{rate: 2000, out_of_order: 20%, late: 10%, malformed: 5%, duplicate: 25%}`, 10*calendar.Second)
	total := float64(len(events))
	near(t, "events with duplicates", total, 25000, 250)
	near(t, "late", count(events, func(e traffic.Event) bool { return e.Time < e.Arrival-lateness })/total, 0.1, 0.01)
	near(t, "out of order", count(events, func(e traffic.Event) bool { return e.Time < e.Arrival && e.Time >= e.Arrival-lateness })/total, 0.2, 0.01)
	near(t, "malformed", count(events, func(e traffic.Event) bool { return e.IsMalformed })/total, 0.05, 0.01)
	if !slices.IsSortedFunc(events, func(a, b traffic.Event) int { return int(a.Arrival - b.Arrival) }) {
		t.Error("the events are not in the order of their arrival")
	}
}

const journey = `{rate: 100, fields: {ref: {sequence: o-}},
      journeys: [{share: 50%, then: [{source: pay, after: [1s, 2s], share: 50%, fields: {ref: {same: ref}}}]}]}`

func TestAJourneyKeepsItsKeyAndCopiesFields(t *testing.T) {
	started := map[string]traffic.Event{}
	var followed float64
	for _, e := range run(t, journey, 100*calendar.Second) {
		first, isKnown := started[field(e, "ref").Str()]
		switch {
		case e.Input.Name == "orders" && isKnown:
			t.Fatalf("the sequence repeats %v", field(e, "ref").Str())
		case e.Input.Name == "orders":
			started[field(e, "ref").Str()] = e
		case !isKnown || field(e, "id").Str() != field(first, "id").Str() || e.Time-first.Time < 1000 || e.Time-first.Time > 2000:
			t.Fatalf("%v does not follow %v", e, first)
		default:
			followed++
		}
	}
	near(t, "payments", followed, 2460, 150)
}

func asJSON(t *testing.T, events []traffic.Event) string {
	var out bytes.Buffer
	w := traffic.NewJSONWriter(&out, true)
	for _, event := range events {
		if err := w.Write(&event); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOnlyTheSeedDecidesTheEvents(t *testing.T) {
	p, end := plan(t, orders(journey)), monday+10*calendar.Second
	whole := collect(p.Start(7, monday), end)
	var inSteps []traffic.Event
	for s, now := p.Start(7, monday), monday; now < end; now += 125 {
		inSteps = append(inSteps, collect(s, now+125)...)
	}
	if asJSON(t, whole) != asJSON(t, inSteps) || asJSON(t, whole) == asJSON(t, collect(p.Start(8, monday), end)) {
		t.Error("the events must follow the seed, and not how they are taken")
	}
	alone := p.Start(7, monday)
	alone.Keep(p.Project.Input("pay"))
	if want := slices.DeleteFunc(whole, func(e traffic.Event) bool { return e.Input.Name != "pay" }); len(want) == 0 || asJSON(t, collect(alone, end)) != asJSON(t, want) {
		t.Error("leaving a source out changed another")
	}
}

func TestEverySchemaGivesValidEventsOfStrangers(t *testing.T) {
	p := plan(t, `
sources:
  text: {key: who.name, time: who.at, schema: awkward.avsc}
  number: {key: small, schema: awkward.avsc}
tables:
  rows: {key: id, fields: {id: string}, traffic: {keys: {population: few, size: 3}}}`)
	events := collect(p.Start(1, monday), monday+calendar.Minute)
	for _, in := range p.Project.Inputs {
		path := filepath.Join(t.TempDir(), "events.csv")
		var file bytes.Buffer
		w, _ := traffic.NewCSVWriter(&file, in)
		var want [][]byte
		for _, e := range events {
			if e.Input != in {
				continue
			}
			encoded, err := in.Schema.AppendAvro(nil, e.Row)
			if key := in.Key.Of(e.Row).Text(time.UTC); err != nil || !generators.IsStranger(key) || w.Write(&e) != nil {
				t.Fatalf("%s, key %s: %v", in.Name, key, err)
			}
			want = append(want, encoded)
		}
		if w.Flush() != nil || os.WriteFile(path, file.Bytes(), 0o600) != nil || len(want) != map[bool]int{true: 3, false: 600}[in.IsTable] {
			t.Fatalf("%s has %d events", in.Name, len(want))
		}
		for row, err := range eventfile.Read(path, in.Schema, time.UTC) {
			if got, _ := in.Schema.AppendAvro(nil, row.Values); err != nil || !bytes.Equal(got, want[0]) {
				t.Fatalf("%s does not read back: %v", row.Place, err)
			}
			want = want[1:]
		}
	}
}

func TestATextInCSVIsNoFormulaAndReadsBack(t *testing.T) {
	for text, cell := range map[string]string{"=1+1": "'=1+1", "+77010000001": "'+77010000001", "'@me": "''@me", "a-b": "a-b"} {
		event := run(t, fmt.Sprintf("{fields: {ref: %q, n: -5}}", text), calendar.Second)[0]
		var file bytes.Buffer
		w, _ := traffic.NewCSVWriter(&file, event.Input)
		path := filepath.Join(t.TempDir(), "orders.csv")
		if err := errors.Join(w.Write(&event), w.Flush(), os.WriteFile(path, file.Bytes(), 0o600)); err != nil || !strings.Contains(file.String(), ","+cell+",-5,") {
			t.Fatalf("want the cells %s and -5 in\n%s%v", cell, &file, err)
		}
		for row, err := range eventfile.Read(path, event.Input.Schema, time.UTC) {
			if event.Row = row.Values; err != nil || field(event, "ref").Str() != text {
				t.Errorf("%s reads back as %v: %v", text, row.Values, err)
			}
		}
	}
}

func TestMistakesHaveTheirPlaces(t *testing.T) {
	for section, want := range map[string]string{
		`{rat: 5}`:                                                   `2:15: unknown key "rat"; did you mean "rate"?`,
		`{rate: -1}`:                                                 "2:21: expected a rate",
		`{rate: 99999999999}`:                                        "a rate is from 0 to",
		`{late: 150%}`:                                               "2:21: expected a share",
		`{late: 60%, malformed: 60%}`:                                "more than 100%",
		`{daily: {"25:00": 1}}`:                                      "expected a time of day",
		`{weekly: {monday: 1}}`:                                      `unknown key "monday"`,
		`{bursts: [{every: 1s, for: 2s, times: 2}]}`:                 "cannot last longer",
		`{bursts: [{every: 0s, for: 0s, times: NaN}]}`:               "longer than zero",
		`{keys: {size: 0}}`:                                          "from 1 to",
		`{keys: {hot: {count: 5000, share: 1%}}}`:                    "more hot keys",
		`{fields: {id: [a, b]}}`:                                     "the generator sets the key",
		`{fields: {at: 5}}`:                                          "sets the event time",
		`{fields: {n: many}}`:                                        "2:27: ",
		`{fields: {n: []}}`:                                          "nothing to choose",
		`{fields: {n: null}}`:                                        "has no value",
		`{fields: {n: {nil: 1%}}}`:                                   "cannot be nil",
		`{fields: {n: {uniform: [5, 1]}}}`:                           "above the greatest",
		`{fields: {n: {uniform: 5}}}`:                                "the least and the greatest",
		`{fields: {n: {lognormal: {median: 1, sigma: 900}}}}`:        "more than 15 digits",
		`{fields: {n: {normal: {mean: 1}}}}`:                         `"stddev" is missing`,
		`{fields: {ref: {uniform: [1, 2]}}}`:                         "suits a number",
		`{fields: {ref: {weights: {a: 0}}}}`:                         "weight above 0",
		`{fields: {ref: {population: users}}}`:                       `no population "users"`,
		`{fields: {ref: {same: ref}}}`:                               `belongs under "then"`,
		`{journeys: [{share: 1%, then: [{}]}]}`:                      `"after" is missing`,
		`{journeys: [{share: 1, then: [{after: 1s, source: pai}]}]}`: `did you mean "pay"`,
		`{journeys: [{share: 1, then: [{after: 1s, fields: {n: {same: ref}}}]}]}`: "cannot hold every value",
	} {
		if _, err := read(t, ".", orders(section)); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "weir.yaml:2:") {
			t.Errorf("%s: got %v, want %s", section, err, want)
		}
	}
	_, err := read(t, "testdata", `sources: {a: {key: small, schema: awkward.avsc, traffic: {fields: {cents: {uniform: [0, 100]}}}}}`)
	if err == nil {
		t.Error("a range beyond the decimal's precision was taken")
	}
}
