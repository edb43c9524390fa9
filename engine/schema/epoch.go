package schema

import (
	"fmt"
	"strconv"
	"time"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// isRecentMillis reports whether n has the 13 digits of milliseconds since 2001.
func isRecentMillis(n int64) bool { return n >= 1e12 && n < 1e13 }

// readEpoch reads a time for which no schema states a unit.
func readEpoch(n int64) (value.Value, error) {
	u, isClear := unitBySize(n)
	if !isClear {
		return value.Value{}, ambiguousTime(strconv.FormatInt(n, 10))
	}
	instant := meaning{kind: value.Timestamp, unit: u}
	return instant.read(n, time.UTC)
}

// unitBySize tells the unit of an epoch number by its digits. It refuses the
// sizes of 20250301, 20250301100000 and a spreadsheet's day number.
func unitBySize(n int64) (u unit, isClear bool) {
	size := max(n, -n)
	switch {
	case n == 0, isRecentMillis(n), millis.isEndless(n), isPlaceholder(n):
		return millis, true
	case size >= 1e8 && size < 1e10:
		return seconds, true
	case isPlaceholder(seconds.toMillis(n)) && isWholeDay(n):
		return seconds, true
	case size >= 1e10 && size < 1e13:
		return millis, !isCompactTime(strconv.FormatInt(n, 10))
	case size >= 1e15 && size < 1e16, isPlaceholder(micros.toMillis(n)):
		return micros, true
	default:
		return nanos, size >= 1e18
	}
}

// isPlaceholder reports whether a time is the first day of the year 1 or the last
// of 9999, in some zone. Databases write those for "none" and "never".
func isPlaceholder(ms int64) bool {
	return ms >= firstTime-calendar.Day && ms <= firstTime+calendar.Day || ms >= lastTime-2*calendar.Day && ms <= lastTime+calendar.Day
}

// isWholeDay reports whether a second is the first or the last of its day. The
// others around a placeholder are likelier to be milliseconds of 1968 or 1978.
func isWholeDay(second int64) bool {
	const day = calendar.Day / calendar.Second
	return second%day == 0 || (second+1)%day == 0
}

// isCompactTime reports whether digits spell a time of this century, as
// 20250301, 202503011000 and 20250301100005 do.
func isCompactTime(digits string) bool {
	const layout = "20060102150405"
	if len(digits) != 8 && len(digits) != 12 && len(digits) != 14 {
		return false
	}
	t, err := time.Parse(layout[:len(digits)], digits)
	return err == nil && t.Year() >= 2000 && t.Year() < 2100
}

// spellsOtherTime reports whether n, which should count the stated unit, is a time
// of 2000 to 2049 in another notation: a compact date, a spreadsheet's day number
// or another unit.
func spellsOtherTime(n int64, stated unit) bool {
	const (
		firstDay, endDay = 36526, 54789
		first, end       = 946_684_800_000, 2_524_608_000_000
	)
	other, isClear := unitBySize(n)
	if isClear && other == stated {
		return false
	}
	ms := other.toMillis(n)
	return isClear && ms >= first && ms < end || n >= firstDay && n < endDay || isCompactTime(strconv.FormatInt(n, 10))
}

func ambiguousTime(text string) error {
	return fmt.Errorf("the time %s is ambiguous; write it like 2025-03-01 10:00:05, or as a whole number of the unit that an .avsc file states", diag.Quote(text))
}
