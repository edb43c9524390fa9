package traffic

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
	"github.com/weirlab/weir/generators"
)

var distributions = []string{"weights", "uniform", "normal", "lognormal", "exponential", "population", "sequence", "same"}

// described reads what `fields` says of one field: a value, a list to choose
// from, or a distribution with a share of nil.
func (b rowBuilder) described(at place, n *yamldoc.Node) maker {
	switch n.Kind {
	case yamldoc.Null, yamldoc.Scalar:
		return constant(b.literal(at, n))
	case yamldoc.List:
		var choices []maker
		for _, item := range b.List(n) {
			choices = append(choices, constant(b.literal(at, item)))
		}
		if len(choices) == 0 {
			b.Fail(n, "there is nothing to choose from")
		}
		return oneOf(choices)
	}
	b.Keys(n, append(slices.Clip(distributions), "nil")...)
	if n.Get("nil") != nil && !at.Nullable {
		b.Fail(n.Get("nil"), fmt.Sprintf("%q cannot be nil; make its type nullable first", at.name))
	}
	var made maker
	for _, entry := range n.Entries {
		if !slices.Contains(distributions, entry.Key.Text) {
			continue
		} else if made != nil {
			b.Fail(entry.Key, "a field has one distribution; remove one")
		}
		made = b.distribution(at, entry.Key.Text, entry.Value)
	}
	if made == nil {
		made = b.plausible(at)
	}
	return sometimesNil(b.share(n.Get("nil")), made)
}

func (b rowBuilder) literal(at place, n *yamldoc.Node) (v value.Value) {
	var err error
	before := len(b.Problems)
	if n.Kind != yamldoc.Null {
		v, err = schema.ParseText(b.Text(n), at.Type, b.Project.Zone)
	}
	if err == nil && len(b.Problems) == before {
		err = b.misfitOf(at, v)
	}
	b.Problems.Include(n.Place, err)
	return v
}

func (b rowBuilder) distribution(at place, name string, n *yamldoc.Node) maker {
	refuse := func(message string) maker {
		b.Fail(n, message)
		return constant(value.Value{})
	}
	switch {
	case name == "weights":
		return b.weighted(at, n)
	case name == "same" && b.origin == nil:
		return refuse(`"same" copies from the event that started a journey, so it belongs under "then"`)
	case name == "same":
		path, field, err := b.origin.Schema.Find(b.Text(n))
		if err != nil {
			return refuse(fmt.Sprintf("%q has %v", b.origin.Name, err))
		} else if field.Type.Kind != at.Kind || field.Type.Nullable && !at.Nullable {
			return refuse(fmt.Sprintf("%q cannot hold every value of %q; give the two one type", at.name, n.Text))
		}
		return func(d *draw) value.Value { return path.Of(d.origin) }
	case name != "population" && name != "sequence":
		return b.numeric(at, name, n)
	case !canHoldMember(at.Type):
		return refuse(fmt.Sprintf("%q suits a string or an int, and %q is neither", name, at.name))
	case name == "sequence":
		return sequence(at.Kind, generators.StrangerPrefix+b.Text(n))
	case b.populations[b.Text(n)] == nil:
		return refuse("there is no population " + diag.Quote(n.Text) + diag.Suggest(n.Text, slices.Sorted(maps.Keys(b.populations))))
	}
	return memberOf(b.populations[n.Text], at.Kind)
}

func sequence(kind value.Kind, prefix string) maker {
	if kind == value.Int {
		return func(d *draw) value.Value {
			return value.OfInt(generators.FirstStranger + d.serial%generators.StrangerCount)
		}
	}
	return func(d *draw) value.Value { return value.OfString(prefix + strconv.FormatInt(d.serial, 10)) }
}

func (b rowBuilder) weighted(at place, n *yamldoc.Node) maker {
	var values []value.Value
	var bounds []float64
	var total float64
	before := len(b.Problems)
	for _, entry := range b.Entries(n) {
		v, weight := b.literal(at, entry.Key), b.factor(entry.Value)
		if total += weight; weight > 0 {
			values, bounds = append(values, v), append(bounds, total)
		}
	}
	if total == 0 && len(b.Problems) == before {
		b.Fail(n, "some value needs a weight above 0, as in {CARD: 3, CASH: 1}")
	}
	return func(d *draw) value.Value {
		chosen, _ := slices.BinarySearch(bounds, d.random.Float64()*total)
		return values[chosen]
	}
}
