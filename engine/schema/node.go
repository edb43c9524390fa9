package schema

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/value"
)

// base is an Avro type, apart from any logical type.
type base string

const (
	avroNull    base = "null"
	avroBoolean base = "boolean"
	avroInt     base = "int"
	avroLong    base = "long"
	avroFloat   base = "float"
	avroDouble  base = "double"
	avroBytes   base = "bytes"
	avroString  base = "string"
	avroFixed   base = "fixed"
	avroEnum    base = "enum"
	avroArray   base = "array"
	avroMap     base = "map"
	avroRecord  base = "record"
	avroUnion   base = "union"
)

var kindOfBase = map[base]value.Kind{
	avroNull: value.Nil, avroBoolean: value.Bool, avroInt: value.Int, avroLong: value.Int,
	avroFloat: value.Float, avroDouble: value.Float, avroBytes: value.String, avroString: value.String,
	avroFixed: value.String, avroEnum: value.String, avroArray: value.List, avroMap: value.Map,
	avroRecord: value.Record, avroUnion: value.Mixed,
}

// A unit says what a number counts: it is `times / per` milliseconds.
type unit struct {
	kind       value.Kind
	times, per int64
	// local is true if it counts on the local clock.
	local bool
}

var units = map[string]unit{
	"date":                   {value.Timestamp, calendar.Day, 1, true},
	"timestamp-millis":       {value.Timestamp, 1, 1, false},
	"timestamp-micros":       {value.Timestamp, 1, 1e3, false},
	"timestamp-nanos":        {value.Timestamp, 1, 1e6, false},
	"local-timestamp-millis": {value.Timestamp, 1, 1, true},
	"local-timestamp-micros": {value.Timestamp, 1, 1e3, true},
	"local-timestamp-nanos":  {value.Timestamp, 1, 1e6, true},
	"time-millis":            {value.Duration, 1, 1, false},
	"time-micros":            {value.Duration, 1, 1e3, false},
	"duration-millis":        {value.Duration, 1, 1, false},
}

// A node is an Avro type with its names resolved, so recursive types are cycles.
type node struct {
	base base
	// kind is what its values are once the logical type is applied.
	kind value.Kind
	// names holds a named type's own name and its aliases, without namespaces.
	names            []string
	unit             unit
	isBigDecimal     bool
	isUUID           bool
	precision, scale int
	size             int
	symbols          []string
	// fallback is the symbol that stands for unknown ones, or empty.
	fallback string
	elem     *node
	branches []*node
	fields   []*nodeField
}

type nodeField struct {
	// names holds the field's name, then its aliases.
	names        []string
	node         *node
	hasDefault   bool
	defaultValue value.Value
}

func (n *node) String() string {
	switch {
	case n.base == avroUnion:
		return fmt.Sprint(n.branches)
	case n.kind != kindOfBase[n.base]:
		return n.kind.String()
	default:
		return string(n.base)
	}
}

func (n *node) isNullable() bool {
	return n.base == avroNull || slices.ContainsFunc(n.branches, (*node).isNullable)
}

type nodeBuilder struct {
	named map[string]*node
	zone  *time.Location
	// defaults wait until every type that they can mention is built.
	defaults []pendingDefault
}

type pendingDefault struct {
	field   *nodeField
	written *avro.SchemaField
}

func (b *nodeBuilder) build(written *avro.SchemaNode, namespace string) *node {
	n := &node{base: base(written.Type)}
	if written.Type == "error" {
		n.base = avroRecord
	}
	kind, isBase := kindOfBase[n.base]
	if !isBase || n.base == avroUnion && written.Branches == nil {
		return b.lookUp(written.Type, namespace)
	}
	n.kind = kind
	if n.base == avroRecord || n.base == avroEnum || n.base == avroFixed {
		namespace = b.define(n, written)
	}
	switch n.base {
	case avroFixed:
		n.size = written.Size
	case avroEnum:
		n.symbols, n.fallback = written.Symbols, written.EnumDefault
	case avroArray:
		n.elem = b.build(written.Items, namespace)
	case avroMap:
		n.elem = b.build(written.Values, namespace)
	case avroUnion:
		for i := range written.Branches {
			n.branches = append(n.branches, b.build(&written.Branches[i], namespace))
		}
	case avroRecord:
		for i := range written.Fields {
			f := &written.Fields[i]
			field := &nodeField{names: append([]string{f.Name}, f.Aliases...), node: b.build(&f.Type, namespace), hasDefault: f.HasDefault}
			if f.Default != nil {
				b.defaults = append(b.defaults, pendingDefault{field, f})
			}
			n.fields = append(n.fields, field)
		}
	}
	n.applyLogicalType(written)
	return n
}

// define records a named type, and returns its namespace.
func (b *nodeBuilder) define(n *node, written *avro.SchemaNode) string {
	namespace, name := written.Namespace, written.Name
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	}
	b.named[namespace+"."+name], n.names = n, []string{name}
	for _, alias := range written.Aliases {
		n.names = append(n.names, alias[strings.LastIndexByte(alias, '.')+1:])
	}
	return namespace
}

// lookUp returns a named type. One that is used before it is defined, which the
// specification forbids, gives a union of nothing, which no value fits.
func (b *nodeBuilder) lookUp(name, namespace string) *node {
	for _, full := range []string{name, namespace + "." + name, "." + name} {
		if n := b.named[full]; n != nil {
			return n
		}
	}
	return &node{base: avroUnion, kind: value.Mixed, names: []string{name}}
}

func (n *node) applyLogicalType(written *avro.SchemaNode) {
	switch logical := written.LogicalType; {
	case n.kind == value.Int && units[logical].per != 0:
		n.kind, n.unit = units[logical].kind, units[logical]
	case logical == "decimal" && (n.base == avroBytes || n.base == avroFixed) && written.Precision > 0:
		n.kind, n.precision, n.scale = value.Decimal, written.Precision, written.Scale
	case logical == "big-decimal" && n.base == avroBytes:
		n.kind, n.isBigDecimal = value.Decimal, true
	case logical == "uuid" && n.size == 16:
		n.isUUID = true
	case logical == "duration" && n.size == 12:
		n.kind = value.Duration
	}
}

// finish reads the defaults. They go through their binary form, so that they
// are converted by the same code as an event's values.
func (b *nodeBuilder) finish() error {
	for _, pending := range b.defaults {
		var err error
		if pending.field.defaultValue, err = b.readDefault(pending); err != nil {
			return InField(pending.written.Name, fmt.Errorf("its default cannot be used: %w", err))
		}
	}
	return nil
}

func (b *nodeBuilder) readDefault(pending pendingDefault) (value.Value, error) {
	fieldSchema, err := pending.written.Type.Schema(avro.WithLaxNames(nil))
	if err != nil {
		return value.Value{}, err
	}
	encoded, err := fieldSchema.Encode(pending.written.Default)
	if err != nil {
		return value.Value{}, err
	}
	p, err := newPlanner(b.zone).plan(pending.field.node, pending.field.node)
	if err != nil {
		return value.Value{}, err
	}
	c := cursor{data: encoded}
	v := p.read(&c, true)
	return v, c.err
}
