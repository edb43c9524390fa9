package calendar

import (
	"math"
	"time"
)

// A span is a stretch of time in which a zone keeps one offset. A "reading" is
// what the local clock shows: a time plus the offset.
type span struct{ from, until, offset int64 }

func spanAt(t int64, zone *time.Location) span {
	local := time.UnixMilli(t).In(zone)
	_, offset := local.Zone()
	s := span{math.MinInt64, math.MaxInt64, int64(offset) * Second}
	from, until := local.ZoneBounds()
	if !from.IsZero() {
		s.from = from.UnixMilli()
	}
	if !until.IsZero() {
		s.until = until.UnixMilli()
	}
	// Where a zone's rule is extrapolated, the standard library ends a leap year a day early.
	if s.until <= t {
		s.from, s.until = s.until, s.until+Day
	}
	return s
}

// Reading returns what the local clock shows at t, as if that were UTC.
func Reading(t int64, zone *time.Location) int64 { return t + spanAt(t, zone).offset }

// FirstAt returns the first time at which the clock shows reading or more.
func FirstAt(reading int64, zone *time.Location) int64 {
	for s := spanAt(reading-Day, zone); ; s = spanAt(s.until, zone) {
		if t := reading - s.offset; t < s.until {
			return max(t, s.from)
		}
	}
}

// Floor rounds n down to a multiple of length, also before 1970.
func Floor(n, length int64) int64 {
	rest := n % length
	if rest < 0 {
		rest += length
	}
	return n - rest
}
