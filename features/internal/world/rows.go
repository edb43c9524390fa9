package world

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

// The columns that are not fields.
const (
	timeColumn    = "@time"
	arrivalColumn = "@arrival"
	sourceColumn  = "@source"
)

// given holds the values that a row states, by column. The column of a nested
// field is its path with dots.
type given map[string]value.Value

// A filler stands where a row gave no value for a field that needs one.
type filler struct {
	place         diag.Place
	owner, column string
	field         *value.Field
}

// columnsOf lists the columns that a table of records of type t may have.
func columnsOf(t *value.Type) []string {
	var columns []string
	for _, field := range t.Fields {
		columns = append(columns, field.Name)
		if field.Type.Kind == value.Record {
			for _, inner := range columnsOf(field.Type) {
				columns = append(columns, field.Name+"."+inner)
			}
		}
	}
	return columns
}

// fieldAt returns the field that a column names, or nil.
func fieldAt(t *value.Type, column string) *value.Field {
	if field, _ := t.Field(column); field != nil {
		return field
	}
	outer, inner, nested := strings.Cut(column, ".")
	if field, _ := t.Field(outer); nested && field != nil {
		return fieldAt(field.Type, inner)
	}
	return nil
}

// checkColumns reports every column that is repeated or unknown.
func checkColumns(columns []string, owner string, isKnown func(string) bool, known func() []string) error {
	var found report
	for i, column := range columns {
		switch {
		case slices.Contains(columns[:i], column):
			found.add(0, fmt.Sprintf("the column %s is there twice; remove one", diag.Quote(column)))
		case !isKnown(column):
			found.add(0, fmt.Sprintf("unknown column %s for %s%s", diag.Quote(column), owner, diag.Suggest(column, known())))
		}
	}
	return found.err()
}

// parseCells reads the cells whose columns are fields of t.
func (w *World) parseCells(t *value.Type, columns, cells []string) (given, error) {
	values := make(given, len(columns))
	for i, column := range columns {
		field := fieldAt(t, column)
		if field == nil {
			continue
		}
		values[column] = value.Value{}
		if cells[i] != "" {
			v, err := w.parseCell(cells[i], field.Type, w.clock)
			if err != nil {
				return nil, fmt.Errorf("column %q: %w", column, err)
			}
			values[column] = v
		}
	}
	return values, nil
}

// A builder makes whole records from what rows give.
type builder struct {
	given given
	// filled lists the columns that got a filler.
	filled []string
}

// record gives each field that was left out its default, nil, or a filler.
func (b *builder) record(t *value.Type, prefix string) ([]value.Value, error) {
	row := make([]value.Value, len(t.Fields))
	for i, field := range t.Fields {
		column := prefix + field.Name
		v, stated := b.given[column]
		hasParts := field.Type.Kind == value.Record && b.hasParts(column+".", field.Type.Nullable)
		switch {
		case stated && hasParts:
			return nil, fmt.Errorf("%q is given both whole and by its fields; keep one of them", column)
		case stated && v.IsNil() && !field.Type.Nullable:
			return nil, fmt.Errorf("the cell of %q is empty, which is nil, and that field is not nullable; give a value, or leave the column out", column)
		case stated:
			row[i] = v
		case !hasParts && field.HasDefault:
			row[i] = field.Default
		case !hasParts && field.Type.Nullable:
		case field.Type.Kind == value.Record:
			items, err := b.record(field.Type, column+".")
			if err != nil {
				return nil, err
			}
			row[i] = value.OfMap(field.Type.FieldNames(), items)
		default:
			row[i] = schema.Filler(field.Type)
			b.filled = append(b.filled, column)
		}
	}
	return row, nil
}

// hasParts reports whether the row gives fields of a nested record. Cells that
// are all empty leave a nullable record nil.
func (b *builder) hasParts(prefix string, nullable bool) bool {
	for column, v := range b.given {
		if strings.HasPrefix(column, prefix) && (!nullable || !v.IsNil()) {
			return true
		}
	}
	return false
}

// refuseFillers fails if a submitted trigger reads a filled column of a record
// of type t. With stored, a trigger that is submitted later fails likewise.
func (w *World) refuseFillers(t *value.Type, owner string, filled []string, place diag.Place, stored bool) error {
	for _, column := range filled {
		f := filler{place: place, owner: owner, column: column, field: fieldAt(t, column)}
		var reader *trigger.Program
		for _, program := range w.active {
			if program.Reads[f.field] && (reader == nil || program.ID < reader.ID) {
				reader = program
			}
		}
		if reader != nil {
			return f.refusal(reader)
		}
		if stored && !slices.ContainsFunc(w.fillers, func(known filler) bool { return known.field == f.field }) {
			w.fillers = append(w.fillers, f)
		}
	}
	return nil
}

func (w *World) refuseStoredFillers(program *trigger.Program) error {
	for _, f := range w.fillers {
		if program.Reads[f.field] {
			return f.refusal(program)
		}
	}
	return nil
}

func (f filler) refusal(reader *trigger.Program) error {
	return diag.Problem{Place: f.place, Message: fmt.Sprintf(
		"the trigger %q reads %q of %q, which this row leaves out, so it would see a filler; give it a value", reader.ID, f.column, f.owner)}
}
