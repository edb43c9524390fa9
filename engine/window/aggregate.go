package window

import (
	"math"
	"slices"

	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// A Tag names an aggregate in stored state: its function, and a number that
// stays the same for as long as versions of a trigger keep that aggregate.
type Tag int

type function int

// The numbers are stored. Those from distinct on need the values themselves.
const (
	count function = iota
	sum
	avg
	least
	greatest
	first
	last
	stddev
	distinct
	list
	median
)

var functionNames = []string{"count", "sum", "avg", "min", "max", "first", "last", "stddev", "distinct", "list", "median"}

// NewTag returns the tag of an aggregate such as "sum".
func NewTag(name string, number int) Tag { return Tag(number<<4 | slices.Index(functionNames, name)) }

func (t Tag) function() function { return function(t & 15) }

// overflowed is the n of a summary whose sum has no value.
const overflowed = -1

// A summary stands for a run of values. Two that are adjacent merge exactly, so
// a sliding window never has to subtract.
type summary struct {
	tag Tag
	n   int64
	// value is the sum, the chosen value, or for stddev the mean.
	value value.Value
	// squares is stddev's sum of squared distances from the mean.
	squares float64
}

// merge adds the values that came after those of s.
func (s *summary) merge(later summary) {
	if s.n == 0 || later.n == overflowed {
		*s = later
		return
	}
	if s.n == overflowed {
		return
	}
	switch s.tag.function() {
	case sum, avg:
		var err error
		if s.value, err = value.Add(s.value, later.value); err != nil {
			s.n = overflowed
			return
		}
	case least, greatest:
		if order, _ := value.Compare(later.value, s.value); order != 0 && order < 0 == (s.tag.function() == least) {
			s.value = later.value
		}
	case last:
		s.value = later.value
	case stddev:
		gap, share := later.value.Float()-s.value.Float(), float64(later.n)/float64(s.n+later.n)
		s.squares += later.squares + float64(gap*gap*float64(s.n)*share)
		s.value = value.OfFloat(s.value.Float() + float64(gap*share))
	}
	s.n += later.n
}

func (s summary) result() (value.Value, error) {
	switch f := s.tag.function(); {
	case s.n == overflowed:
		return value.Value{}, value.ErrOverflow
	case f == count || f == distinct:
		return value.OfInt(s.n), nil
	case s.n == 0:
		return value.Value{}, nil
	case f == avg:
		return value.Div(s.value, value.OfInt(s.n))
	case f == stddev:
		return value.OfFloat(math.Sqrt(s.squares / float64(s.n))), nil
	}
	return s.value, nil
}

func medianOf(values []value.Value) (value.Value, error) {
	if len(values) == 0 {
		return value.Value{}, nil
	}
	slices.SortStableFunc(values, func(a, b value.Value) int {
		order, _ := value.Compare(a, b)
		return order
	})
	middle := len(values) / 2
	if len(values)%2 == 1 {
		return value.Div(values[middle], value.OfInt(1))
	}
	both, err := value.Add(values[middle-1], values[middle])
	if err != nil {
		return value.Value{}, err
	}
	return value.Div(both, value.OfInt(2))
}

// summaries holds one summary for each tag that has had a value.
type summaries []summary

func (all *summaries) of(tag Tag) *summary {
	for i := range *all {
		if (*all)[i].tag == tag {
			return &(*all)[i]
		}
	}
	*all = append(*all, summary{tag: tag})
	return &(*all)[len(*all)-1]
}

func (all *summaries) add(tag Tag, v value.Value) {
	all.of(tag).merge(summary{tag: tag, n: 1, value: v})
}

func (all *summaries) merge(later summaries) {
	for _, s := range later {
		all.of(s.tag).merge(s)
	}
}

func (all summaries) appendTo(dst []byte) []byte {
	dst = wire.AppendCount(dst, len(all))
	for _, s := range all {
		dst = value.AppendBinary(wire.AppendInt(wire.AppendCount(dst, int(s.tag)), s.n), s.value)
		if s.tag.function() == stddev {
			dst = wire.AppendOrdered(dst, int64(math.Float64bits(s.squares)))
		}
	}
	return dst
}

func (all *summaries) read(r *wire.Reader) {
	*all = (*all)[:0]
	for range r.Length() {
		s := summary{tag: Tag(r.Count()), n: r.Int(), value: value.ReadBinary(r)}
		if s.tag.function() == stddev {
			s.squares = math.Float64frombits(uint64(r.Ordered()))
		}
		*all = append(*all, s)
	}
}
