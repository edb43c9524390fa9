package eventfile

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

// maxTitleLines is how many lines may stand above the header.
const maxTitleLines = 50

// A header is the line of a CSV file that names the most fields.
type header struct {
	// line and lastLine differ if a quoted name holds a line break.
	line, lastLine int
	delimiter      byte
	columns        []column
	matches        int
	// fault is why the line is not valid CSV to its end.
	fault error
}

type column struct {
	name string
	// field is nil if the column is ignored or is an extra.
	field *value.Field
	path  schema.Path
}

func (c column) extra() (string, bool) {
	if !strings.HasPrefix(c.name, "@") {
		return "", false
	}
	return strings.ToLower(c.name), true
}

func splitText(text string) *splitter {
	return &splitter{in: bufio.NewReader(strings.NewReader(text))}
}

func (r *reader) findHeader(sample string) (header, error) {
	var best header
	lines, below := splitText(sample), sample
	for lines.line < maxTitleLines && lines.readLine() == nil {
		for _, delimiter := range []byte(",;\t|") {
			row := splitText(below)
			row.delimiter = delimiter
			// A title need not be valid CSV.
			cells, _, err := row.next()
			h := r.headerOf(cells)
			h.line, h.lastLine, h.delimiter, h.fault = lines.line, lines.line+row.line-1, delimiter, err
			if h.isBetterThan(best) {
				best = h
			}
		}
		below = below[len(lines.rest):]
	}
	if first, _, _ := strings.Cut(sample, "\n"); best.matches == 0 && !diag.IsText(first) {
		return best, r.problem(1, diag.NotUTF8)
	} else if best.matches == 0 {
		return best, r.problem(1, "no header names a field; start with a line like "+strings.Join(r.schema.Type.FieldNames(), ","))
	}
	if best.fault != nil {
		return best, r.problem(best.line, best.fault.Error())
	}
	used := slices.DeleteFunc(slices.Clone(best.columns), func(c column) bool { return c.field == nil })
	for i, a := range used {
		for _, b := range used[:i] {
			if shared := min(len(a.path), len(b.path)); slices.Equal(a.path[:shared], b.path[:shared]) {
				return best, r.problem(best.line, fmt.Sprintf("the columns %s and %s give the same field; remove or rename one", diag.Quote(b.name), diag.Quote(a.name)))
			}
		}
	}
	return best, nil
}

func (h header) isBetterThan(best header) bool {
	return h.matches > best.matches || h.matches > 0 && h.matches == best.matches && h.line == best.line && len(h.columns) > len(best.columns)
}

func (r *reader) headerOf(cells []cell) (h header) {
	for _, cell := range cells {
		c := column{name: cell.text}
		if _, isExtra := c.extra(); !isExtra {
			c.path, c.field = findField(r.schema.Type, c.name)
		}
		if c.field != nil {
			h.matches++
		}
		h.columns = append(h.columns, c)
	}
	return h
}

// findField returns the field of a column, which may be nested, like "device.imei".
func findField(record *value.Type, name string) (path schema.Path, field *value.Field) {
	for part := range strings.SplitSeq(name, ".") {
		slot := schema.MatchColumn(record, part)
		if slot < 0 {
			return nil, nil
		}
		path, field = append(path, slot), record.Fields[slot]
		record = field.Type
	}
	return path, field
}

func (h header) rowsBelow(text *bufio.Reader) *splitter {
	rows := &splitter{in: text, delimiter: h.delimiter}
	for range h.lastLine {
		// The sample held the start of these lines. An error comes again with the rows.
		_ = rows.readLine()
	}
	return rows
}
