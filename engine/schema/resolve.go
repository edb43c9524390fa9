package schema

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weirlab/weir/engine/value"
)

var errNoAvro = errors.New("this schema has no Avro form")

// AvroDecoder returns a decoder for events that were written with writer, or
// with s itself if that is nil. wanted is by top-level field; nil wants all.
func (s *Schema) AvroDecoder(writer *Schema, wanted []bool) (Decoder, error) {
	if writer == nil {
		writer = s
	}
	if s.root == nil || writer.root == nil {
		return nil, errNoAvro
	}
	p, err := newPlanner(s.zone).plan(writer.root, s.root)
	if err != nil {
		return nil, fmt.Errorf("the writer's schema does not fit: %w", err)
	}
	d := &avroDecoder{steps: slices.Clone(p.steps)}
	for i, step := range d.steps {
		if step.slot >= 0 && wanted != nil && !wanted[step.slot] {
			d.steps[i].slot = -1
		}
	}
	for _, fill := range p.fills {
		if wanted == nil || wanted[fill.slot] {
			d.fills = append(d.fills, fill)
		}
	}
	return d, nil
}

// A planner resolves a writer's types to a reader's.
type planner struct {
	zone *time.Location
	// known ends the recursion of recursive types.
	known map[[2]*node]*plan
}

func newPlanner(zone *time.Location) *planner {
	return &planner{zone, map[[2]*node]*plan{}}
}

// plan returns how to read what w wrote as r. With a nil r it is passed over.
func (pl *planner) plan(w, r *node) (*plan, error) {
	pair := [2]*node{w, r}
	if p := pl.known[pair]; p != nil {
		return p, p.err
	}
	if r != nil && r.base == avroUnion && w.base != avroUnion {
		return pl.planBranch(w, r)
	}
	p := &plan{zone: pl.zone, size: w.size}
	pl.known[pair] = p
	switch {
	case w.base == avroUnion:
		p.err = pl.planUnion(p, w, r)
	case r != nil && closenessOf(w, r) == unfit:
		p.err = fmt.Errorf("%s was written where %s is expected", w.label(), r.label())
	case w.base == avroRecord && (r == nil || r.kind == value.Record):
		p.err = pl.planRecord(p, w, r)
	case w.elem != nil:
		p.op = map[base]op{avroArray: opArray, avroMap: opMap}[w.base]
		var elem *node
		if r != nil {
			elem = r.elem
		}
		p.elem, p.err = pl.plan(w.elem, elem)
	default:
		p.planScalar(w, r)
	}
	if p.err != nil {
		p.op = opFail
	}
	return p, p.err
}

// planUnion fails only if no branch can be read. Otherwise just the events that
// use an unreadable branch fail, as the specification has it.
func (pl *planner) planUnion(p *plan, w, r *node) error {
	p.op = opUnion
	var failure error
	readable := false
	for _, branch := range w.branches {
		inner, err := pl.plan(branch, r)
		p.branches = append(p.branches, inner)
		if err != nil {
			failure = err
		} else if branch.base != avroNull {
			readable = true
		}
	}
	if readable {
		return nil
	}
	return failure
}

func (pl *planner) planRecord(p *plan, w, r *node) error {
	p.op = opRecord
	slotOf := map[*nodeField]int{}
	if r != nil {
		byName := map[string]*nodeField{}
		for _, written := range w.fields {
			byName[written.names[0]] = written
		}
		for slot, field := range r.fields {
			p.names = append(p.names, field.names[0])
			found := slices.IndexFunc(field.names, func(name string) bool { return byName[name] != nil })
			switch {
			case found >= 0:
				slotOf[byName[field.names[found]]] = slot
				delete(byName, field.names[found])
			case field.hasDefault || field.node.isNullable():
				p.fills = append(p.fills, fill{slot, field.defaultValue})
			default:
				return InField(field.names[0], errors.New("it is not written and has no default"))
			}
		}
	}
	for _, written := range w.fields {
		s := step{name: written.names[0], slot: -1}
		var reader *node
		if slot, read := slotOf[written]; read {
			s.slot, reader = slot, r.fields[slot].node
		}
		var err error
		if s.plan, err = pl.plan(written.node, reader); err != nil {
			return InField(s.name, err)
		}
		p.steps = append(p.steps, s)
	}
	return nil
}

var opOfBase = map[base]op{
	avroNull: opNull, avroBoolean: opBool, avroInt: opLong, avroLong: opLong, avroFloat: opFloat,
	avroDouble: opDouble, avroBytes: opString, avroString: opString, avroFixed: opBytes, avroEnum: opEnum,
}

func (p *plan) planScalar(w, r *node) {
	p.op, p.isFixed, p.symbols = opOfBase[w.base], w.base == avroFixed, w.symbols
	if r == nil {
		return
	}
	// What the bytes mean is the writer's to say, unless it gave no logical type.
	source := w
	if w.isPlain() && kindOfBase[w.base] == kindOfBase[r.base] {
		source = r
	}
	p.meaning = source.meaning
	switch {
	case r.kind == value.Timestamp || r.kind == value.Duration:
		p.planTime(w, r, source)
	case source.kind == value.Decimal && r.kind != value.String:
		p.op = opDecimal
	case w.isUUID || r.isUUID && w.isBinary():
		p.op = opUUID
	case p.op == opString && r.isBinary() && !r.isUUID:
		p.op = opBytes
	}
	if r.base == avroEnum && w != r || r.kind.IsNumber() && source.kind.IsNumber() && source.kind != r.kind {
		p.convertWith(func(v value.Value) (value.Value, error) { return convert(v, r) })
	}
}

// planTime reads a timestamp or duration whose meaning is that of source, which is w or r.
func (p *plan) planTime(w, r, source *node) {
	switch {
	case w.base == avroFixed:
		p.op = opDuration
	case w.base == avroDouble:
		p.convertWith(source.readCount)
	case w.base == avroString:
		t, zone := &value.Type{Kind: r.kind, Declared: source}, p.zone
		p.convertWith(func(text value.Value) (value.Value, error) { return cellOf(text.Str()).parse(t, zone) })
	case r.kind == value.Timestamp && source != w && r.isAssumed:
		p.op, p.takesMillis, p.takesMicros = opEpoch, true, true
	default:
		p.op = opTime
		p.meaning.isLocal = source.isLocal || source.hasNoZone && r.isLocal
		isInstant := r.kind == value.Timestamp && !p.meaning.isLocal
		p.takesMillis, p.takesMicros = isInstant && source.unit == millis, isInstant && source.unit == micros
	}
}

// convertWith passes what p reads through convert.
func (p *plan) convertWith(convert func(value.Value) (value.Value, error)) {
	inner := *p
	*p = plan{op: opConvert, elem: &inner, convert: convert}
}

// decode reads one value of n from its binary form.
func (n *node) decode(data []byte, zone *time.Location) (value.Value, error) {
	p, err := newPlanner(zone).plan(n, n)
	if err != nil {
		return value.Value{}, err
	}
	c := cursor{data: data}
	v := p.read(&c, true)
	return v, c.err
}
