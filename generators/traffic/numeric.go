package traffic

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
)

const (
	// deviations is how far a tail goes unless min and max say otherwise.
	deviations = 4
	// longestWait is the same for an exponential tail, in means.
	longestWait = 10
	// exactUnits is the most that a float64 counts without gaps.
	exactUnits = 1 << 53
)

// A numberReader reads the parameters of one distribution as values of its field.
type numberReader struct {
	rowBuilder
	at place
	// scale is the most decimal places that a parameter has.
	scale uint8
}

func (r *numberReader) number(n *yamldoc.Node, otherwise float64) float64 {
	if n == nil {
		return otherwise
	}
	t := &value.Type{Kind: r.at.Kind}
	if t.Kind == value.Int {
		// The mean of whole numbers need not be one.
		t.Kind = value.Float
	}
	if n.Kind == yamldoc.Scalar && n.Text == "" {
		r.Fail(n, "expected a number")
	}
	v, err := schema.ParseText(r.Text(n), t, r.Project.Zone)
	switch r.Problems.Include(n.Place, err); v.Kind() {
	case value.Decimal:
		r.scale = max(r.scale, v.Scale())
	case value.Duration:
		return float64(v.Int())
	case value.Nil:
		return otherwise
	}
	return v.Float()
}

func (b rowBuilder) numeric(at place, name string, n *yamldoc.Node) maker {
	if !at.Kind.IsNumber() && at.Kind != value.Duration {
		b.Fail(n, fmt.Sprintf(`%q suits a number or a duration, and %q has the type %v; list its values, or give "weights"`, name, at.name, at.Type))
		return constant(value.Value{})
	}
	r, before := &numberReader{rowBuilder: b, at: at}, len(b.Problems)
	sample, least, most := r.shape(name, n)
	least, most = r.number(n.Get("min"), least), r.number(n.Get("max"), most)
	// A unit is the step between two values: 1, a millisecond or a decimal's last place.
	units, of := math.Pow10(int(r.scale)), r.valueOf()
	if at.Kind != value.Float {
		least, most = math.Round(least*units), math.Round(most*units)
	}
	switch {
	case len(b.Problems) > before:
	case least > most:
		b.Fail(n, "the least value is above the greatest")
	case math.IsInf(most-least, 0) || at.Kind != value.Float && max(-least, most) >= exactUnits:
		b.Fail(n, `these values can have more than 15 digits; bound them with "min" and "max"`)
	default:
		b.Problems.Include(n.Place, b.misfitOf(at, of(least), of(most)))
	}
	if name == "uniform" && at.Kind != value.Float {
		return func(d *draw) value.Value { return of(least + float64(d.random.Int64N(int64(most-least)+1))) }
	}
	return func(d *draw) value.Value { return of(min(max(sample(d.random)*units, least), most)) }
}

// shape returns a distribution with its natural bounds.
func (r *numberReader) shape(name string, n *yamldoc.Node) (sample func(*rand.Rand) float64, least, most float64) {
	positive := func(key string) float64 {
		number := r.number(r.Require(n, key), 1)
		if number <= 0 {
			r.Fail(n.Get(key), "this must be above zero")
		}
		return number
	}
	switch name {
	case "normal":
		r.Keys(n, "mean", "stddev", "min", "max")
		mean, stddev := r.number(r.Require(n, "mean"), 0), positive("stddev")
		return func(random *rand.Rand) float64 { return mean + stddev*random.NormFloat64() }, mean - deviations*stddev, mean + deviations*stddev
	case "lognormal":
		r.Keys(n, "median", "sigma", "min", "max")
		median, sigma := positive("median"), r.factor(n.Get("sigma"))
		return func(random *rand.Rand) float64 { return median * math.Exp(sigma*random.NormFloat64()) }, 0, median * math.Exp(deviations*sigma)
	case "exponential":
		r.Keys(n, "mean", "min", "max")
		mean := positive("mean")
		return func(random *rand.Rand) float64 { return mean * random.ExpFloat64() }, 0, longestWait * mean
	}
	if len(n.Items) != 2 {
		r.Fail(n, "expected the least and the greatest value, like [1, 50]")
		return nil, 0, 0
	}
	from, to := r.number(n.Items[0], 0), r.number(n.Items[1], 0)
	return func(random *rand.Rand) float64 { return from + (to-from)*random.Float64() }, from, to
}

func (r *numberReader) valueOf() func(units float64) value.Value {
	switch scale := r.scale; r.at.Kind {
	case value.Int:
		return func(units float64) value.Value { return value.OfInt(int64(math.Round(units))) }
	case value.Duration:
		return func(units float64) value.Value { return value.OfDuration(int64(math.Round(units))) }
	case value.Decimal:
		return func(units float64) value.Value { return value.OfDecimal(int64(math.Round(units)), scale) }
	}
	return value.OfFloat
}
