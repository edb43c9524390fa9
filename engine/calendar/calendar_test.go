package calendar

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func zoneNamed(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// oddDays are days on which a zone's clock changes.
var oddDays = [][2]string{
	{"UTC", "1970-01-01"}, {"Asia/Kathmandu", "2025-03-01"},
	{"Europe/Warsaw", "2025-03-30"}, {"Europe/Warsaw", "2025-10-26"}, {"Europe/Warsaw", "2040-12-31"},
	{"Asia/Almaty", "2024-02-29"}, {"Australia/Lord_Howe", "2025-04-06"}, {"Australia/Lord_Howe", "2025-10-05"},
	{"America/Havana", "2025-03-09"}, {"America/Havana", "2020-11-01"}, {"America/Santiago", "2025-04-06"},
	{"Pacific/Apia", "2011-12-30"}, {"America/St_Johns", "2009-11-01"}, {"Antarctica/Troll", "2025-10-26"},
}

// watchClock returns the times around a day at which starts says that a period
// starts, given the local time and whether it is the first sight of its date.
func watchClock(day string, zone *time.Location, days int, step time.Duration, starts func(local time.Time, newDay bool) bool) (found []int64) {
	middle, _ := time.Parse(time.DateOnly, day)
	dateOf := func(t time.Time) int { y, m, d := t.In(zone).Date(); return y*10000 + int(m)*100 + d }
	from, until := middle.AddDate(0, 0, -days), middle.AddDate(0, 0, days)
	latest := dateOf(from)
	for at := from; at.Before(until); at = at.Add(step) {
		if starts(at.In(zone), dateOf(at) > latest) {
			found = append(found, at.UnixMilli())
		}
		latest = max(latest, dateOf(at))
	}
	return found
}

func checkBounds(t *testing.T, text string, zone *time.Location, startDay int, starts []int64) {
	t.Helper()
	if len(starts) < 2 {
		t.Fatalf("%s in %s: no whole period was seen", text, zone)
	}
	shared, _ := ParsePeriod(text, zone)
	for i, end := range starts[1:] {
		start := starts[i]
		for _, at := range []int64{start, start + (end-start)/50, (start + end) / 2, end - 1} {
			fresh := &Period{length: shared.length, zone: zone}
			for _, p := range []*Period{fresh, shared} {
				if from, until := p.Bounds(at, startDay); from != start || until != end {
					local := func(ms int64) time.Time { return time.UnixMilli(ms).In(zone) }
					t.Fatalf("%s in %s at %v: got %v to %v, want %v to %v", text, zone, local(at), local(from), local(until), local(start), local(end))
				}
			}
		}
	}
}

func TestPeriodsFollowTheLocalClock(t *testing.T) {
	for _, odd := range oddDays {
		zone := zoneNamed(t, odd[0])
		for _, text := range []string{"5m", "20m", "45m", "1h", "1h30m", "2h", "3h", "12h"} {
			length, _ := time.ParseDuration(text)
			checkBounds(t, text, zone, 1, watchClock(odd[1], zone, 2, time.Minute, func(local time.Time, newDay bool) bool {
				return newDay || (local.Hour()*60+local.Minute())%int(length.Minutes()) == 0
			}))
		}
		checkBounds(t, "1d", zone, 1, watchClock(odd[1], zone, 3, time.Minute, func(_ time.Time, newDay bool) bool { return newDay }))
		checkBounds(t, "1w", zone, 1, watchClock(odd[1], zone, 15, 15*time.Minute, func(local time.Time, newDay bool) bool {
			return newDay && local.Weekday() == time.Monday
		}))
		for _, startDay := range []int{1, 9, 31} {
			checkBounds(t, "1mo", zone, startDay, watchClock(odd[1], zone, 65, 15*time.Minute, func(local time.Time, newDay bool) bool {
				return newDay && local.Day() == min(startDay, time.Date(local.Year(), local.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day())
			}))
		}
	}
}

func TestOpeningIsTheFirstOpenMinute(t *testing.T) {
	for _, odd := range oddDays {
		zone := zoneNamed(t, odd[0])
		for _, text := range []string{"08:00-21:00", "22:00-06:00", "02:30-02:45", "00:00-24:00", "23:30-00:00"} {
			hours, err := ParseHours(text, zone)
			if err != nil || hours.String() != text {
				t.Fatalf("%s: got %v, %v", text, hours, err)
			}
			opens, closes := text[:5], text[6:]
			open := watchClock(odd[1], zone, 4, time.Minute, func(local time.Time, _ bool) bool {
				shown := local.Format("15:04")
				return opens <= shown && shown < closes || closes < opens && (opens <= shown || shown < closes)
			})
			for at := open[0]; at < open[len(open)-1]; at += 5 * Minute {
				next, _ := slices.BinarySearch(open, at)
				if got := hours.Opening(at); got != open[next] {
					t.Fatalf("%s in %s at %d: got %d, want %d", text, zone, at, got, open[next])
				}
			}
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "0s": 0, "250ms": 250, "1h30m": 90 * Minute, "1h 30m": 90 * Minute, "1.5d": 36 * Hour, "1w": Week, "010s": 10 * Second} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "5", "-5m", "1mo", "5M", "h", "0.5ms", "1h30", "999999999999999999w"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q: got %d", text, got)
		}
	}
}

func TestPeriodsAndHoursAsWritten(t *testing.T) {
	for text, want := range map[string]string{"60m": "1h", "24h": "1d", "7d": "1w", "1mo": "1mo", "7m": "", "2d": "", "30d": "", "0s": "", "2mo": ""} {
		if p, err := ParsePeriod(text, time.UTC); (err == nil) != (want != "") || err == nil && p.String() != want {
			t.Errorf("%q: got %v, %v", text, p, err)
		}
	}
	for _, text := range []string{"", "8-21", "08:00-08:00", "08:00-24:30", "25:00-03:00"} {
		if _, err := ParseHours(text, time.UTC); err == nil {
			t.Errorf("the hours %q were accepted", text)
		}
	}
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"2025-03-01T10:00:05.2509Z":  "2025-03-01T10:00:05.25Z",
		"2025-03-01 10:00:05,25":     "2025-03-01T09:00:05.25Z",
		"2025-07-01T10:00":           "2025-07-01T08:00:00Z",
		"2025/3/1 12:05 am":          "2025-02-28T23:05:00Z",
		"2025-03-01 10:00:00 -0330":  "2025-03-01T13:30:00Z",
		"2025-03-01 10:00:00+02":     "2025-03-01T08:00:00Z",
		"2025-03-01":                 "2025-02-28T23:00:00Z",
		"2025-10-26 02:30":           "2025-10-26T00:30:00Z",
		"2025-10-26 02:30:00":        "2025-10-26T00:30:00Z",
		"2025-03-30T02:30:00":        "skip",
		"2025-03-01 10:00:00+02:00":  "2025-03-01T08:00:00Z",
		"2025-03-01 10:00:00 PM":     "2025-03-01T21:00:00Z",
		"2025-03-30 02:30":           "skip",
		"03/04/2025":                 "ambiguous",
		"2025-02-30":                 "not in the calendar",
		"2025-03-01 24:00":           "not in the calendar",
		"2025-03-01 10:00 somewhere": "not a time",
	} {
		ms, err := ParseTime(text, zoneNamed(t, "Europe/Warsaw"))
		got := time.UnixMilli(ms).UTC().Format(time.RFC3339Nano)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func BenchmarkBounds(b *testing.B) {
	p, _ := ParsePeriod("1h", zoneNamed(b, "Europe/Warsaw"))
	for at := int64(1_740_000_000_000); b.Loop(); at++ {
		p.Bounds(at, 1)
	}
}
