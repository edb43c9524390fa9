package engine

import (
	"github.com/weirlab/weir/engine/calendar"
)

// This file keeps a producer whose clock is fast from making the others' events late.

const (
	// A record that is dated more than clockTolerance past its arrival is from a fast clock.
	// It moves the watermark only if no other kind has come for soundFor.
	clockTolerance = calendar.Second
	soundFor       = calendar.Minute
)

func (p *partition) raiseWatermark(r *reading, clock int64) {
	next, isFast := min(r.time, r.arrival)-r.in.Lateness, r.time > r.arrival+clockTolerance
	if r.stated != Never {
		next, isFast = min(r.stated, r.arrival), r.skew > clockTolerance
		if isFast {
			next = min(r.stated-r.skew, r.arrival)
		}
	}
	switch {
	case isFast && (r.isDoubted || *p.soundAt > clock-soundFor):
	case r.isDoubted:
		p.doubted = max(p.doubted, next)
	case isFast:
		*p.watermark = max(*p.watermark, next)
	default:
		*p.watermark, *p.soundAt = max(*p.watermark, next), clock
	}
}

// forgiveDoubted believes, at the end of a partition, a record that was only out of order.
func (p *partition) forgiveDoubted(lateness int64) {
	if p.doubted != Never && p.doubted-lateness <= *p.watermark {
		*p.watermark = max(*p.watermark, p.doubted)
	}
	p.doubted = Never
}
