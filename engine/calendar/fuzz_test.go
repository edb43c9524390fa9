package calendar_test

import (
	"testing"
	"time"

	"github.com/weirlab/weir/engine/calendar"
)

func FuzzTimes(f *testing.F) {
	zone, err := time.LoadLocation("Europe/Warsaw")
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{"2025-10-26 02:30", "2025-03-01T10:00:05.250+01:00", "1740823200", "03/04/2025", "1h30m", "45m", "1mo", "1w", "22:00-06:00"} {
		f.Add(text, int64(1761438600000), uint8(30))
	}
	f.Fuzz(func(t *testing.T, text string, at int64, day uint8) {
		at %= 250_000_000_000_000
		if ms, err := calendar.ParseTime(text, zone); err == nil {
			if utc := time.UnixMilli(ms).UTC(); utc.Year() > 1 && utc.Year() < 9999 {
				if again, err := calendar.ParseTime(utc.Format(time.RFC3339Nano), zone); again != ms {
					t.Errorf("%d was read again as %d: %v", ms, again, err)
				}
			}
		}
		if ms, err := calendar.ParseDuration(text); err == nil && (ms < 0 || ms > calendar.MaxDuration) {
			t.Errorf("a duration of %d ms", ms)
		}
		if period, err := calendar.ParsePeriod(text, zone); err == nil {
			if start, end := period.Bounds(at, int(day%31)+1); start > at || end <= at {
				t.Errorf("%d is not in its period, from %d to %d", at, start, end)
			}
		}
		if hours, err := calendar.ParseHours(text, zone); err == nil {
			if opening := hours.Opening(at); opening < at || hours.Opening(opening) != opening {
				t.Errorf("at %d the opening is %d, and then %d", at, opening, hours.Opening(opening))
			}
		}
	})
}
