package traffic

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/yamldoc"
)

const minutesPerDay = 24 * 60

// A rhythm multiplies a rate as time goes by. The zero rhythm is flat.
type rhythm struct {
	// daily is sorted. weekly is by time.Weekday, or empty.
	daily  []dayPoint
	weekly []float64
	bursts []burst
}

type dayPoint struct {
	minute int
	factor float64
}

// A burst takes up the end of each of its periods, counted from the stream's start.
type burst struct {
	every, length int64
	factor        float64
}

var weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

func (r *reader) rhythm(n *yamldoc.Node) (rh rhythm) {
	for _, entry := range r.Entries(n.Get("daily")) {
		at, err := time.Parse("15:04", entry.Key.Text)
		if err != nil {
			r.Fail(entry.Key, `expected a time of day like "19:30", found `+diag.Quote(entry.Key.Text))
		}
		rh.daily = append(rh.daily, dayPoint{at.Hour()*60 + at.Minute(), r.factor(entry.Value)})
	}
	slices.SortStableFunc(rh.daily, func(a, b dayPoint) int { return a.minute - b.minute })
	if weekly := n.Get("weekly"); r.Keys(weekly, weekdays...) {
		for _, day := range weekdays {
			rh.weekly = append(rh.weekly, r.factor(weekly.Get(day)))
		}
	}
	for _, item := range r.List(n.Get("bursts")) {
		if !r.Keys(item, "every", "for", "times") {
			continue
		}
		b := burst{r.span(r.Require(item, "every")), r.span(r.Require(item, "for")), r.factor(r.Require(item, "times"))}
		if rh.bursts = append(rh.bursts, b); b.length > b.every && item.Get("every") != nil {
			r.Fail(item.Get("for"), `a burst cannot last longer than its "every"`)
		}
	}
	return rh
}

// at returns the factor at a time, and until when it stays the same.
func (rh rhythm) at(now, start int64, zone *time.Location) (factor float64, until int64) {
	factor, until = 1, engine.Forever
	if len(rh.daily)+len(rh.weekly) > 0 {
		local := time.UnixMilli(now).In(zone)
		factor, until = rh.atMinute(local.Hour()*60+local.Minute()), local.Truncate(time.Minute).UnixMilli()+calendar.Minute
		if len(rh.weekly) > 0 {
			factor *= rh.weekly[local.Weekday()]
		}
	}
	for _, b := range rh.bursts {
		left := b.every - (now-start)%b.every
		if left <= b.length {
			factor, until = factor*b.factor, min(until, now+left)
		} else {
			until = min(until, now+left-b.length)
		}
	}
	return factor, until
}

// atMinute draws a straight line between the points around a minute, also over midnight.
func (rh rhythm) atMinute(minute int) float64 {
	count := len(rh.daily)
	if count == 0 {
		return 1
	}
	next := max(slices.IndexFunc(rh.daily, func(p dayPoint) bool { return p.minute > minute }), 0)
	from, to := rh.daily[(next+count-1)%count], rh.daily[next]
	since := func(minute int) int { return (minute - from.minute + minutesPerDay) % minutesPerDay }
	return from.factor + (to.factor-from.factor)*float64(since(minute))/float64(cmp.Or(since(to.minute), minutesPerDay))
}
