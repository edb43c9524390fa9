package telemetry

import "github.com/weirlab/weir/engine"

// A Feed turns one Recorder's totals into increments, which add up across
// workers and restarts with no need to recognise a reset. It is not safe for
// concurrent use.
type Feed struct {
	recorder     *Recorder
	totals, next map[Series]float64
	last         int64
	size         int
}

// Increments is a Sample whose counters hold what was added since the previous
// one. Each histogram has become a counter for each of its Bounds.
type Increments struct {
	Sample
	// Elapsed is the time since the previous one; zero in the first.
	Elapsed int64
}

// NewFeed returns a Feed whose first increments run from the Recorder's start.
func NewFeed(r *Recorder) *Feed {
	return &Feed{recorder: r, totals: map[Series]float64{}, next: map[Series]float64{}, last: engine.Never}
}

// Next samples the Recorder.
func (f *Feed) Next(now int64) Increments {
	out := Increments{Sample: f.recorder.Sample(now)}
	if f.last != engine.Never {
		out.Elapsed = now - f.last
	}
	points := make([]Point, 0, f.size)
	for _, p := range out.Points {
		switch p.Metric.Kind {
		case Gauge:
			points = append(points, p)
		case Counter:
			points = append(points, f.increment(p.Series, p.Value))
		case Histogram:
			for _, bound := range Bounds {
				p.Labels[1] = bound.Label
				points = append(points, f.increment(p.Series, float64(bound.Of(p.Histogram))))
			}
			p.Labels[1] = Unbounded
			points = append(points, f.increment(p.Series, float64(Observations(p.Histogram))))
		}
	}
	clear(f.totals)
	f.totals, f.next, f.last = f.next, f.totals, now
	out.Points, f.size = points, len(points)
	return out
}

func (f *Feed) increment(s Series, total float64) Point {
	if total == 0 {
		return Point{Series: s}
	}
	f.next[s] = total
	// A total falls only when a trigger was replaced and its series began again.
	if before := f.totals[s]; before <= total {
		total -= before
	}
	return Point{Series: s, Value: total}
}
