// Package schema describes events, and converts them between rows of values
// and their Avro, JSON and text forms.
package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// Limits of one schema and of one event.
const (
	// MaxFields counts a named record's fields once for each use of it.
	MaxFields = 10_000
	// MaxDepth is how deep records, lists and maps may nest.
	MaxDepth = 32
	// MaxItems is how many items and nested fields an event may hold in all.
	MaxItems = 1 << 20
)

var (
	errTooDeep = fmt.Errorf("it nests deeper than the limit of %d levels", MaxDepth)
	errTooMany = fmt.Errorf("it holds more than the limit of %d items", MaxItems)
)

// A Schema is the shape of an event. It is immutable. One that has only a Type
// can read and write JSON, but not Avro.
type Schema struct {
	// Type is a Record.
	Type *value.Type
	// Avro is the Avro schema's JSON.
	Avro string

	root *node
	// zone places Avro's dates and local timestamps.
	zone *time.Location
	// badDefault is a fault only in the project's own schemas: the defaults of a
	// writer's are never used, and databases have ones such as "0000-00-00".
	badDefault error
}

// A Decoder turns an event's bytes into a row. It is safe to share.
type Decoder interface {
	// Decode sets the wanted slots of row, which has one for each top-level
	// field. Strings may be views of body. What is wanted never decides whether
	// body is valid.
	Decode(body []byte, row []value.Value) error
}

// A Path locates a field: its position in the schema, then in each nested
// record on the way.
type Path []int

// Of returns the field's value, or nil if the path is empty or a record on it is nil.
func (p Path) Of(row []value.Value) (v value.Value) {
	for _, index := range p {
		if index >= len(row) {
			return value.Value{}
		}
		v = row[index]
		row = v.Items()
	}
	return v
}

// Name returns the dotted name of the path's field in a record.
func (p Path) Name(record *value.Type) string {
	names := make([]string, len(p))
	for depth, index := range p {
		names[depth], record = record.Fields[index].Name, record.Fields[index].Type
	}
	return strings.Join(names, ".")
}

// Find returns the field with a dotted name such as "device.imei".
func (s *Schema) Find(name string) (Path, *value.Field, error) {
	var path Path
	field := &value.Field{Type: s.Type}
	for part := range strings.SplitSeq(name, ".") {
		inner, index := field.Type.Field(part)
		if inner == nil {
			return nil, nil, fmt.Errorf("no field %s%s", diag.Quote(name), diag.Suggest(part, field.Type.FieldNames()))
		}
		path, field = append(path, index), inner
	}
	return path, field, nil
}

// FromAvro parses an Avro record schema, whose dates are in UTC. referenced
// holds the schemas whose types it names, each after those that it needs.
func FromAvro(text string, referenced ...string) (*Schema, error) {
	return parse(time.UTC, text, referenced)
}

func parse(zone *time.Location, text string, referenced []string) (*Schema, error) {
	var cache avro.SchemaCache
	b := nodeBuilder{named: map[string]*node{}, zone: zone}
	s := &Schema{Avro: text, zone: zone}
	for _, each := range append(referenced[:len(referenced):len(referenced)], text) {
		// Registries hold names that the specification forbids, such as with hyphens.
		parsed, err := cache.Parse(each, avro.WithLaxNames(nil))
		if err != nil {
			return nil, fmt.Errorf("invalid Avro schema: %w", err)
		}
		s.root = b.build(parsed.Root(), "")
	}
	if s.root.kind != value.Record {
		return nil, fmt.Errorf(`an event's schema must have the type "record", not %q`, s.root.base)
	}
	s.badDefault = b.readDefaults()
	types := newTypeBuilder()
	s.Type = types.build(s.root, 0)
	if types.err != nil {
		return nil, types.err
	}
	return s, nil
}

// Filler returns a value of type t for a field that nobody cares about.
func Filler(t *value.Type) value.Value {
	if t.Nullable {
		return value.Value{}
	}
	if len(t.Branches) > 1 {
		return Filler(simplestBranch(t))
	}
	switch t.Kind {
	case value.Bool:
		return value.OfBool(false)
	case value.Int:
		return value.OfInt(0)
	case value.Float:
		return value.OfFloat(0)
	case value.Decimal:
		return value.OfDecimal(0, 0)
	case value.Timestamp:
		return value.OfTime(0)
	case value.Duration:
		return value.OfDuration(0)
	case value.List:
		return value.OfList(nil)
	case value.Map:
		return value.OfMap(nil, nil)
	case value.Record:
		items := make([]value.Value, len(t.Fields))
		for i, field := range t.Fields {
			items[i] = LeftOut(field)
		}
		return value.OfMap(t.FieldNames(), items)
	}
	if len(t.Symbols) > 0 {
		return value.OfString(t.Symbols[0])
	}
	return value.OfString("")
}

// isFiller reports whether v is what Filler gives where it knows only the kind Mixed.
func isFiller(v value.Value) bool { return v.Kind() == value.String && v.Str() == "" }

// simplestBranch prefers the first scalar, and takes a record inside itself last.
func simplestBranch(union *value.Type) *value.Type {
	const lastScalar = value.List - 1
	return slices.MinFunc(union.Branches, func(a, b *value.Type) int {
		return cmp.Compare(max(a.Kind, lastScalar), max(b.Kind, lastScalar))
	})
}

// LeftOut returns what a field gets when a row leaves it out: its default, nil or a filler.
func LeftOut(field *value.Field) value.Value {
	if field.HasDefault {
		return field.Default
	}
	return Filler(field.Type)
}

// IsRequired reports whether an event must state the field.
func IsRequired(field *value.Field) bool { return !field.HasDefault && !field.Type.Nullable }

// A fieldError is a fault in the field that path names.
type fieldError struct {
	path  string
	cause error
}

func (e *fieldError) Error() string { return fmt.Sprintf("field %q: %v", e.path, e.cause) }
func (e *fieldError) Unwrap() error { return e.cause }

// InField says that err is about the named field, or about something inside it.
func InField(name string, err error) error {
	if inner, ok := errors.AsType[*fieldError](err); ok {
		return &fieldError{name + "." + inner.path, inner.cause}
	}
	return &fieldError{name, err}
}
