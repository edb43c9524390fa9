package telemetry

import (
	"math"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
)

// rolling holds one value for the current span of time and one for the span
// before. Together they cover the recent past whenever they are sampled.
type rolling[T int64 | engine.Histogram] struct {
	span              int64
	current, previous T
}

func (r *rolling[T]) roll(now, length int64) {
	span := now / length
	if span <= r.span {
		return
	}
	var zero T
	r.previous = zero
	if span == r.span+1 {
		r.previous = r.current
	}
	r.span, r.current = span, zero
}

// peak is the greatest value of the last one to two minutes.
type peak struct{ rolling[int64] }

func (p *peak) observe(now, value int64) {
	p.roll(now, calendar.Minute)
	p.current = max(p.current, value)
}

func (p *peak) at(now int64) int64 {
	p.roll(now, calendar.Minute)
	return max(p.current, p.previous)
}

// recent is a histogram of the last one to two spans.
type recent struct{ rolling[engine.Histogram] }

func (r *recent) add(now, span int64, h *engine.Histogram) {
	r.roll(now, span)
	addHistogram(&r.current, h)
}

// quantile returns the bound of the bucket that holds the q-th quantile, or 0.
func (r *recent) quantile(now, span int64, q float64) int64 {
	r.roll(now, span)
	both := r.current
	addHistogram(&both, &r.previous)
	wanted := int64(math.Ceil(q * float64(Observations(&both))))
	bucket := 0
	for seen := both.Buckets[0]; seen < wanted; seen += both.Buckets[bucket] {
		bucket++
	}
	return 1<<bucket - 1
}

func addHistogram(to, from *engine.Histogram) {
	for i, n := range from.Buckets {
		to.Buckets[i] += n
	}
	to.Sum += from.Sum
}
