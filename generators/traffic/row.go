package traffic

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
	"github.com/weirlab/weir/generators"
)

const (
	// defaultNil is how often a nullable field that nothing describes is nil.
	defaultNil = 0.1
	// trials is how many of a maker's values must fit the schema.
	trials = 64
	// An Avro fixed type of more than maxFixedBytes gets zeros.
	maxFixedBytes = 64
)

// A draw is what the values of one event are made from.
type draw struct {
	random *rand.Rand
	key    member
	time   int64
	// serial counts the stream's events.
	serial int64
	// origin is the event that started the journey.
	origin []value.Value
}

type maker func(*draw) value.Value

// A rowMaker has a maker for each top-level field.
type rowMaker []maker

func (makers rowMaker) fill(row []value.Value, d *draw) {
	for i, makeValue := range makers {
		row[i] = makeValue(d)
	}
}

func constant(v value.Value) maker { return func(*draw) value.Value { return v } }

func sometimesNil(share float64, otherwise maker) maker {
	if share == 0 {
		return otherwise
	}
	return func(d *draw) value.Value {
		if d.random.Float64() < share {
			return value.Value{}
		}
		return otherwise(d)
	}
}

// A rowBuilder puts an input's makers together.
type rowBuilder struct {
	*reader
	*model
	// origin is the input that starts the journey, or nil.
	origin *project.Input
	// given holds descriptions by the fields' dotted names.
	given map[string]*yamldoc.Node
}

// A place is a field of the row, or of a record in it.
type place struct {
	*value.Type
	name string
	path schema.Path
}

// row reads `fields` sections, of which a later one overrides an earlier one.
func (r *reader) row(m *model, origin *project.Input, sections ...*yamldoc.Node) rowMaker {
	b := rowBuilder{r, m, origin, map[string]*yamldoc.Node{}}
	for _, section := range sections {
		for _, entry := range r.Entries(section) {
			switch path, field, err := m.in.Schema.Find(entry.Key.Text); {
			case err != nil:
				r.Fail(entry.Key, fmt.Sprintf("%q has %v", m.in.Name, err))
			case slices.Equal(path, m.in.Time):
				r.Fail(entry.Key, `the generator sets the event time; shape it with "rate", "out_of_order" and "late"`)
			case slices.Equal(path, m.in.Key) && canHoldMember(field.Type):
				r.Fail(entry.Key, `the generator sets the key, so that it is none of a scenario's; shape it with "keys"`)
			default:
				b.given[entry.Key.Text] = entry.Value
			}
		}
	}
	return b.members(place{Type: m.in.Schema.Type})
}

func (b rowBuilder) members(record place) (makers rowMaker) {
	for i, field := range record.Fields {
		name := strings.TrimPrefix(record.name+"."+field.Name, ".")
		makers = append(makers, b.field(place{field.Type, name, append(slices.Clip(record.path), i)}))
	}
	return makers
}

func (b rowBuilder) field(at place) maker {
	if n := b.given[at.name]; n != nil {
		before := len(b.Problems)
		made := b.described(at, n)
		if len(b.Problems) == before && (b.origin == nil || n.Get("same") == nil) {
			b.Problems.Include(n.Place, b.misfit(at, made))
		}
		return made
	}
	if slices.Equal(at.path, b.in.Time) {
		return func(d *draw) value.Value { return value.OfTime(d.time) }
	}
	made := b.plausible(at)
	if at.Nullable && !b.isSpokenFor(at) {
		return sometimesNil(defaultNil, made)
	}
	return made
}

// isSpokenFor reports whether a field is or holds the key, the time or one that is described.
func (b rowBuilder) isSpokenFor(at place) bool {
	for name := range b.given {
		if strings.HasPrefix(name, at.name+".") {
			return true
		}
	}
	return slices.ContainsFunc([]schema.Path{b.in.Key, b.in.Time}, func(path schema.Path) bool {
		return len(path) >= len(at.path) && slices.Equal(path[:len(at.path)], at.path)
	})
}

// plausible makes values that are never nil, from the type alone. A type does not
// tell a decimal's digits or whether a string is bytes, so the encoder picks.
func (b rowBuilder) plausible(at place) maker {
	if at.Kind == value.Record {
		return recordOf(at.Type, b.members(at))
	}
	candidates := []maker{anyOf(at.Type, at.name, false), anyOf(at.Type, at.name, true)}
	if canHoldMember(at.Type) {
		if slices.Equal(at.path, b.in.Key) {
			candidates[0] = func(d *draw) value.Value { return d.key.as(at.Kind) }
		} else if other := b.keyedBy(at.name); other != nil {
			candidates[0] = memberOf(other.population(), at.Kind)
		}
	}
	for size := 1; size <= maxFixedBytes && at.Kind == value.String; size++ {
		candidates = append(candidates, constant(value.OfString(strings.Repeat("ab", size))))
	}
	for _, made := range candidates {
		if b.misfit(at, made) == nil {
			return made
		}
	}
	return constant(schema.Filler(&value.Type{Kind: at.Kind, Elem: at.Elem, Symbols: at.Symbols, Branches: at.Branches}))
}

func (m *model) population() *population { return m.keys.population }

// keyedBy returns the first input whose key has the given name, or nil.
func (b rowBuilder) keyedBy(name string) *model {
	for _, other := range b.models {
		if path, _, err := other.in.Schema.Find(name); err == nil && slices.Equal(path, other.in.Key) {
			return other
		}
	}
	return nil
}

func memberOf(p *population, kind value.Kind) maker {
	return func(d *draw) value.Value { return keys{population: p}.draw(d.random).as(kind) }
}

func recordOf(t *value.Type, members rowMaker) maker {
	names := t.FieldNames()
	return func(d *draw) value.Value {
		items := make([]value.Value, len(members))
		members.fill(items, d)
		return value.OfMap(names, items)
	}
}

// misfit returns why the input's format cannot hold some of a maker's values, or nil.
func (b rowBuilder) misfit(at place, made maker) error {
	d := draw{random: rand.New(rand.NewPCG(1, 1)), key: member{b.population(), 0}}
	if b.origin != nil {
		d.origin = generators.Layout{Schema: b.origin.Schema}.Filler()
	}
	values := make([]value.Value, trials)
	for i := range values {
		values[i] = made(&d)
	}
	return b.misfitOf(at, values...)
}

func (b rowBuilder) misfitOf(at place, values ...value.Value) error {
	layout, encode := generators.Layout{Schema: b.in.Schema}, b.in.Schema.AppendAvro
	if b.in.Format == project.JSON {
		encode = b.in.Schema.AppendJSON
	}
	row := layout.Filler()
	for _, v := range values {
		layout.Set(row, at.path, v)
		if _, err := encode(nil, row); err != nil {
			return err
		}
	}
	return nil
}
