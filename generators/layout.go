package generators

import (
	"slices"

	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

// A Layout is a version of an input's schema, with the places of the key and
// the event time in it. A path is empty if this version lacks that field.
type Layout struct {
	Schema    *schema.Schema
	Key, Time schema.Path
}

// Filler returns a valid row that says nothing.
func (l Layout) Filler() []value.Value {
	row := make([]value.Value, len(l.Schema.Type.Fields))
	for i, field := range l.Schema.Type.Fields {
		row[i] = schema.Filler(field.Type)
	}
	return row
}

func (l Layout) key(row []value.Value) []byte {
	if len(l.Key) == 0 {
		return nil
	}
	return value.AppendKey(nil, l.Key.Of(row))
}

func (l Layout) setTime(row []value.Value, time int64) {
	if len(l.Time) > 0 {
		set(row, l.Schema.Type, l.Time, value.OfTime(time))
	}
}

// Set puts v at a path in a row.
func (l Layout) Set(row []value.Value, path schema.Path, v value.Value) {
	set(row, l.Schema.Type, path, v)
}

// set puts v at a path in a row of type t, and makes the records on the way if they are nil.
func set(row []value.Value, t *value.Type, path schema.Path, v value.Value) {
	if len(path) > 1 {
		inner := t.Fields[path[0]].Type
		items := slices.Clone(row[path[0]].Items())
		if row[path[0]].IsNil() {
			items = Layout{Schema: &schema.Schema{Type: inner}}.Filler()
		}
		set(items, inner, path[1:], v)
		v = value.OfMap(inner.FieldNames(), items)
	}
	row[path[0]] = v
}

// translate finds, by name, the field that a path means in another version of a record.
func translate(path schema.Path, from, to *value.Type) schema.Path {
	var found schema.Path
	for _, i := range path {
		field, j := to.Field(from.Fields[i].Name)
		if field == nil {
			return nil
		}
		found, from, to = append(found, j), from.Fields[i].Type, field.Type
	}
	return found
}
