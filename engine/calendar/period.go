package calendar

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

const nominalMonth = 30 * Day

// A Period cuts time into calendar periods of a local clock. It is safe to
// share between goroutines.
type Period struct {
	length int64
	zone   *time.Location
	// recent holds the last answer for each start day, since consecutive events
	// nearly always fall in the same period.
	recent [32]atomic.Pointer[bounds]
}

type bounds struct{ start, end int64 }

// ParsePeriod reads 1w, 1mo, or a duration that divides a day.
func ParsePeriod(text string, zone *time.Location) (*Period, error) {
	if strings.TrimSpace(text) == "1mo" {
		return &Period{length: nominalMonth, zone: zone}, nil
	}
	length, err := ParseDuration(text)
	if err != nil || length == 0 || Day%length != 0 && length != Week {
		return nil, fmt.Errorf("%s is not a calendar period; use one that divides a day, like 15m, 1h or 1d, or 1w or 1mo", diag.Quote(text))
	}
	return &Period{length: length, zone: zone}, nil
}

// Length returns the usual length of a period; for a month, 30 days.
func (p *Period) Length() int64 { return p.length }

// IsMonth reports whether the period is 1mo.
func (p *Period) IsMonth() bool { return p.length == nominalMonth }

// String returns the same text for the same period however it was written.
func (p *Period) String() string {
	switch p.length {
	case nominalMonth:
		return "1mo"
	case Week:
		return "1w"
	default:
		return value.DurationText(p.length)
	}
}

// Bounds returns the period that holds t, with start <= t < end. A month starts
// on startDay, or on its last day if it is shorter; other periods ignore startDay.
func (p *Period) Bounds(t int64, startDay int) (start, end int64) {
	startDay = min(max(startDay, 1), 31)
	recent := &p.recent[startDay]
	if b := recent.Load(); b != nil && b.start <= t && t < b.end {
		return b.start, b.end
	}
	var b bounds
	if p.length < Day {
		b = p.withinDay(t)
	} else {
		b = p.byDate(t, startDay)
	}
	recent.Store(&b)
	return b.start, b.end
}

func (p *Period) byDate(t int64, startDay int) bounds {
	from, until := p.dates(Reading(t, p.zone), startDay)
	b := bounds{FirstAt(from, p.zone), FirstAt(until, p.zone)}
	if b.end <= t {
		// The clock was put back across midnight, and the new day has already begun.
		_, until = p.dates(until, startDay)
		b = bounds{b.end, FirstAt(until, p.zone)}
	}
	return b
}

// dates returns the readings at which the period of a reading starts and ends.
func (p *Period) dates(reading int64, startDay int) (from, until int64) {
	if !p.IsMonth() {
		const firstMonday = 4 * Day
		from = Floor(reading-firstMonday, p.length) + firstMonday
		return from, from + p.length
	}
	year, month, _ := time.UnixMilli(reading).UTC().Date()
	startIn := func(m time.Month) int64 {
		last := time.Date(year, m+1, 0, 0, 0, 0, 0, time.UTC)
		return last.UnixMilli() - int64(max(last.Day()-startDay, 0))*Day
	}
	if reading < startIn(month) {
		month--
	}
	return startIn(month), startIn(month + 1)
}

func (p *Period) withinDay(t int64) bounds {
	here := spanAt(t, p.zone)
	start := Floor(t+here.offset, p.length) - here.offset
	end := start + p.length
	for s := here; start < s.from; {
		if p.startsAtChange(s.from) {
			start = s.from
			break
		}
		change := s.from
		s = spanAt(change-1, p.zone)
		start = Floor(change-1+s.offset, p.length) - s.offset
	}
	for s := here; end >= s.until; {
		change := s.until
		if p.startsAtChange(change) {
			return bounds{start, change}
		}
		s = spanAt(change, p.zone)
		end = Floor(change+s.offset, p.length) + p.length - s.offset
	}
	return bounds{start, end}
}

// startsAtChange reports whether a period starts at a change of offset: the
// clock lands on a multiple of the length, or jumps into a new day.
func (p *Period) startsAtChange(change int64) bool {
	before, after := Reading(change-1, p.zone), Reading(change, p.zone)
	return after%p.length == 0 || Floor(after, Day) > Floor(before, Day)
}
