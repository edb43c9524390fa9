package telemetry

import (
	"maps"
	"slices"
)

// A Store keeps the recent increments of any number of workers and answers
// queries in process. It is not safe for concurrent use.
type Store struct {
	keep    int64
	tracks  map[*Metric]map[trackKey]*track
	trimmed int64
}

// A trackKey holds a series' values for its metric's AllLabels.
type trackKey [4]string

type track struct {
	times  []int64
	values []float64
}

// A Row is a query's answer for one group.
type Row struct {
	// Labels holds the values of the query's By labels, in their order.
	Labels []string
	Value  float64
}

// NewStore returns a Store that can answer for windows of up to keep
// milliseconds about the given metrics, and drops the others.
func NewStore(keep int64, metrics []*Metric) *Store {
	s := &Store{keep: keep, tracks: map[*Metric]map[trackKey]*track{}}
	for _, m := range metrics {
		s.tracks[m] = map[trackKey]*track{}
	}
	return s
}

// Add stores a worker's increments. Those of one worker must come in order of time.
func (s *Store) Add(in Increments) {
	for _, p := range in.Points {
		tracks := s.tracks[p.Metric]
		if tracks == nil {
			continue
		}
		key := trackKey{in.Project, in.Worker, p.Labels[0], p.Labels[1]}
		t := tracks[key]
		if t == nil {
			t = &track{}
			tracks[key] = t
		}
		t.times, t.values = append(t.times, in.Time), append(t.values, p.Value)
	}
	if in.Time-s.trimmed > s.keep {
		s.trimmed = in.Time
		for _, tracks := range s.tracks {
			maps.DeleteFunc(tracks, func(_ trackKey, t *track) bool {
				first := t.after(in.Time - s.keep)
				t.times, t.values = slices.Delete(t.times, 0, first), slices.Delete(t.values, 0, first)
				return len(t.times) == 0
			})
		}
	}
}

// after returns the index of the first value later than a time.
func (t *track) after(time int64) int {
	i, _ := slices.BinarySearch(t.times, time+1)
	return i
}

// Total answers a query over the window that ends at now and includes it. Groups
// with no sample in the window are left out; the rest are sorted by their labels.
func (s *Store) Total(q Query, now, window int64) []Row {
	labels := q.Metric.AllLabels()
	groups := map[trackKey]float64{}
	for key, t := range s.tracks[q.Metric] {
		values := t.values[t.after(now-window):t.after(now)]
		if len(values) == 0 || !matches(q.Where, labels, key) {
			continue
		}
		var group trackKey
		for i, label := range q.By {
			group[i] = key[slices.Index(labels, label)]
		}
		sofar, seen := groups[group]
		groups[group] = q.Reduce.fold(sofar, seen, values)
	}
	rows := make([]Row, 0, len(groups))
	for group, value := range groups {
		if q.Reduce == Rate {
			value /= float64(window) / 1000
		}
		rows = append(rows, Row{group[:len(q.By)], value})
	}
	slices.SortFunc(rows, func(a, b Row) int { return slices.Compare(a.Labels, b.Labels) })
	return rows
}

func matches(where []Match, labels []string, key trackKey) bool {
	for _, m := range where {
		if slices.Contains(m.Values, key[slices.Index(labels, m.Label)]) == m.Not {
			return false
		}
	}
	return true
}

// fold adds one series' values to the result of the others in its group.
func (r Reduction) fold(sofar float64, seen bool, values []float64) float64 {
	latest := values[len(values)-1]
	switch {
	case r == Increase || r == Rate:
		for _, v := range values {
			sofar += v
		}
		return sofar
	case r == Sum || !seen:
		return sofar + latest
	case r == Max:
		return max(sofar, latest)
	default:
		return min(sofar, latest)
	}
}
