package replay

import (
	"fmt"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/value"
)

// delays counts, for one input's events, the least lateness that would keep each.
type delays struct {
	engine.Histogram
	// longest is exact for files, and a bucket's bound for topics.
	longest int64
	// isGuessed says that the order of a file stood in for arrivals.
	isGuessed bool
}

func (d *delays) observe(delay int64, isStated bool) {
	d.Observe(delay)
	d.longest, d.isGuessed = max(d.longest, delay), d.isGuessed || !isStated
}

func (d *delays) merge(other engine.Histogram) {
	for i, count := range other.Buckets {
		if d.Buckets[i] += count; count > 0 {
			d.longest = max(d.longest, 1<<i-1)
		}
	}
}

// keeping returns a round lateness that keeps a share of the events.
func (d *delays) keeping(share float64) int64 {
	var all, kept int64
	for _, count := range d.Buckets {
		all += count
	}
	enough := d.longest
	for i, count := range d.Buckets[:len(d.Buckets)-1] {
		if kept += count; float64(kept) >= share*float64(all) {
			enough = min(enough, 1<<i-1)
			break
		}
	}
	for _, unit := range []int64{calendar.Day, calendar.Hour, calendar.Minute, calendar.Second} {
		if enough >= 5*unit || unit == calendar.Second {
			enough = (enough + unit - 1) / unit * unit
			break
		}
	}
	return enough
}

func (d *delays) advice(in *project.Input) string {
	if d.isGuessed && d.longest == 0 {
		return `is sorted by time and has no "@arrival", so it tells nothing about lateness`
	}
	all := d.keeping(1)
	text := fmt.Sprintf("%s keeps 99%%, %s keeps 99.9%%, %s keeps all", value.DurationText(d.keeping(0.99)), value.DurationText(d.keeping(0.999)), value.DurationText(all))
	switch lateness := value.DurationText(in.Lateness); {
	case d.longest <= in.Lateness && all < in.Lateness/2:
		text += "; its lateness of " + lateness + " makes triggers wait longer than this traffic needs"
	case d.longest <= in.Lateness:
		text += "; its lateness of " + lateness + " is enough"
	default:
		text += "; its lateness is " + lateness + ", so raise it if the rest matter"
	}
	if d.isGuessed {
		return "if its rows are in the order of their arrival, " + text
	}
	return text
}
