package eventfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

type table struct {
	*reader
	header
	unknown []string
	// marks reads the whole file, once, when a number alone is ambiguous.
	marks func() []mark
}

func (r *reader) readCSV(text *bufio.Reader, sample string, reopen func() *bufio.Reader) error {
	h, err := r.findHeader(sample)
	if err != nil {
		return err
	}
	t := table{reader: r, header: h, marks: sync.OnceValue(func() []mark { return h.findMarks(reopen()) })}
	for _, c := range h.columns {
		if _, isExtra := c.extra(); c.field == nil && !isExtra && c.name != "" {
			t.unknown = append(t.unknown, c.name)
		}
	}
	rows := h.rowsBelow(text)
	for {
		cells, line, err := rows.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return r.problem(line, err.Error())
		}
		if !t.holdsEvent(cells) || t.skipsCells(cells) {
			continue
		}
		row := r.newRow(line)
		if err := t.fill(&row, cells); !r.emit(row, err) {
			return nil
		}
	}
}

// holdsEvent is false for an empty row, and for the header where joined files repeat it.
func (t *table) holdsEvent(cells []cell) bool {
	isName := func(c cell, of column) bool { return strings.TrimPrefix(c.text, "\ufeff") == of.name }
	if slices.EqualFunc(cells, t.columns, isName) {
		return false
	}
	// Some programs quote every cell, also in an empty row.
	return slices.ContainsFunc(cells, func(c cell) bool { return c.text != "" }) || slices.EqualFunc(cells, t.columns, cell.isTextOf)
}

// isTextOf reports whether the cell is a text in quotes, which nothing may change.
func (c cell) isTextOf(of column) bool {
	return c.isQuoted && of.field != nil && schema.TakesAsText(c.quoted, of.field.Type)
}

func (t *table) fill(row *Row, cells []cell) error {
	if len(cells) > len(t.columns) {
		return fmt.Errorf("the row has %d cells and the header %d; put a value that holds %q in quotes", len(cells), len(t.columns), t.delimiter)
	}
	row.Unknown = t.unknown
	var nested []leaf
	for i, c := range t.columns {
		var written cell
		if i < len(cells) {
			written = cells[i]
		}
		if name, isExtra := c.extra(); isExtra {
			row.setExtra(name, written.text)
		}
		if c.field == nil {
			continue
		}
		v, err := t.parseCell(written, i)
		if err == nil && len(c.path) == 1 {
			row.Values[c.path[0]], err = orDefault(v, c.field)
		} else if err == nil && !v.IsNil() {
			nested = append(nested, leaf{c.path, v})
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", diag.Quote(c.name), err)
		}
		row.Given[c.path[0]] = true
	}
	for _, c := range t.columns {
		if len(c.path) > 1 && row.Values[c.path[0]].IsNil() {
			var err error
			if row.Values[c.path[0]], err = assemble(t.schema.Type, c.path[0], nested); err != nil {
				return err
			}
		}
	}
	return nil
}

// orDefault fills in an empty cell of a field that cannot be nil.
func orDefault(v value.Value, field *value.Field) (value.Value, error) {
	switch {
	case !v.IsNil() || field.Type.Nullable:
		return v, nil
	case field.HasDefault:
		return field.Default, nil
	default:
		return v, schema.ErrEmpty
	}
}

// A leaf is the value of a column such as device.imei.
type leaf struct {
	path  schema.Path
	value value.Value
}

// assemble builds one field of a record from the leaves inside it.
func assemble(record *value.Type, slot int, leaves []leaf) (v value.Value, err error) {
	field := record.Fields[slot]
	var inside []leaf
	for _, l := range leaves {
		if l.path[0] == slot && len(l.path) == 1 {
			return l.value, nil
		} else if l.path[0] == slot {
			inside = append(inside, leaf{l.path[1:], l.value})
		}
	}
	if inside == nil {
		v, err = orDefault(v, field)
	} else {
		items := make([]value.Value, len(field.Type.Fields))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = assemble(field.Type, i, inside)
		}
		v = value.OfMap(field.Type.FieldNames(), items)
	}
	if err != nil {
		return v, schema.InField(field.Name, err)
	}
	return v, nil
}

var (
	// A spreadsheet shows, and saves, a long number as 4.85001E+10.
	roundedNumber = regexp.MustCompile(`^\d(?:[.,]\d+)?E\+\d\d$`)
	// Exports write these for no value. In a text column they may be the value.
	nullWords = []string{"null", "NULL", `\N`, "NA", "N/A", "n/a", "#N/A", "NaN", "None"}
)

func (t *table) parseCell(written cell, index int) (value.Value, error) {
	c := t.columns[index]
	kind := c.field.Type.Kind
	if !diag.IsText(written.text) {
		return value.Value{}, errors.New(diag.NotUTF8)
	}
	if written.isTextOf(c) {
		return value.OfString(strings.TrimPrefix(written.quoted, guardInQuotes)), nil
	}
	cell := unguarded(written.text)
	if v, ok := t.ownTime(cell, c.field.Type); ok && len(c.path) == 1 {
		return v, nil
	}
	switch {
	case kind != value.Float && kind != value.Decimal && strings.Contains(cell, "E+") && roundedNumber.MatchString(cell):
		return value.Value{}, fmt.Errorf("%s has lost its digits to a spreadsheet; format the column as text and export it again", diag.Quote(cell))
	case kind != value.String && c.field.Type.Nullable && slices.Contains(nullWords, cell):
		return value.Value{}, nil
	case kind.IsNumber():
		var err error
		if cell, err = t.plainNumber(cell, index); err != nil {
			return value.Value{}, err
		}
	}
	return schema.ParseText(cell, c.field.Type, t.zone)
}
