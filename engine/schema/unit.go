package schema

import (
	"fmt"
	"math"
	"time"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/value"
)

// The first and last millisecond of the years 1 to 9999. Within these, a time
// is safe in arithmetic and text.
const (
	firstTime int64 = -62135596800000
	lastTime  int64 = 253402300799999
)

// A unit says what a number counts: each one is `times / per` milliseconds.
type unit struct {
	name       string
	times, per int64
}

var (
	days    = unit{"days", calendar.Day, 1}
	seconds = unit{"seconds", calendar.Second, 1}
	millis  = unit{"milliseconds", 1, 1}
	micros  = unit{"microseconds", 1, 1e3}
	nanos   = unit{"nanoseconds", 1, 1e6}
)

// toMillis rounds down, and stops at the ends of 64 bits.
func (u *unit) toMillis(n int64) int64 {
	switch {
	case u.per > 1:
		return calendar.Floor(max(n, math.MinInt64+u.per), u.per) / u.per
	case u.times > 1:
		return min(max(n, math.MinInt64/u.times), math.MaxInt64/u.times) * u.times
	default:
		return n
	}
}

// isEndless reports whether n is how producers write "never" or "since always":
// the greatest or least number. PostgreSQL's driver rounds those to a day.
func (u *unit) isEndless(n int64) bool {
	if *u == days && (n == math.MaxInt32 || n == -math.MaxInt32 || n == math.MinInt32) {
		return true
	}
	return n > math.MaxInt64-calendar.Day || n < math.MinInt64+calendar.Day
}

// read returns the timestamp or duration that n stands for.
func (m *meaning) read(n int64, zone *time.Location) (value.Value, error) {
	ms := m.unit.toMillis(n)
	if m.kind == value.Duration {
		return value.OfDuration(ms), nil
	}
	// The last day of 9999 ends in the year 10000 for zones west of UTC.
	if (ms < firstTime-calendar.Day || ms > lastTime+calendar.Day) && !m.unit.isEndless(n) {
		return value.Value{}, fmt.Errorf("%d %s since 1970 is outside the years 1 to 9999; check the unit in the schema", n, m.unit.name)
	}
	if m.isLocal {
		ms = calendar.FirstAt(withinYears(ms), zone)
	}
	return value.OfTime(withinYears(ms)), nil
}

// write is the reverse of read.
func (m *meaning) write(ms int64, zone *time.Location) (int64, error) {
	if m.isLocal {
		ms = calendar.Reading(ms, zone)
	}
	u := m.unit
	if ms > math.MaxInt64/u.per || ms < math.MinInt64/u.per {
		return 0, fmt.Errorf("the %v is out of the range of its Avro type", m.kind)
	}
	return calendar.Floor(ms, u.times) / u.times * u.per, nil
}

func withinYears(ms int64) int64 { return min(max(ms, firstTime), lastTime) }
