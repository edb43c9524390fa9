package telemetry

import (
	"strconv"

	"github.com/weirlab/weir/engine"
)

// A Bound is the upper end of an exported bucket. Each bucket also counts what
// the lower ones hold.
type Bound struct {
	Seconds float64
	// Label is the value of BoundLabel, as Prometheus writes it.
	Label string
	// last is the last bucket of an engine.Histogram that it covers.
	last int
}

// Unbounded is the BoundLabel of the bucket that holds everything.
const Unbounded = "+Inf"

// Bounds rise fourfold from 63 ms to 18.6 hours.
var Bounds = func() (bounds []Bound) {
	for last := 6; last <= 26; last += 2 {
		seconds := float64(int64(1)<<last-1) / 1000
		bounds = append(bounds, Bound{seconds, strconv.FormatFloat(seconds, 'g', -1, 64), last})
	}
	return bounds
}()

// Of returns how many of a histogram's durations are within the bound.
func (b Bound) Of(h *engine.Histogram) int64 { return total(h.Buckets[:b.last+1]) }

// Observations returns how many durations a histogram holds.
func Observations(h *engine.Histogram) int64 { return total(h.Buckets[:]) }

func total(buckets []int64) (n int64) {
	for _, each := range buckets {
		n += each
	}
	return n
}
