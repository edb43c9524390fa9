package eventfile

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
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
	line      int
	delimiter rune
	columns   []column
	matches   int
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

func newCSVReader(text io.Reader, delimiter rune) *csv.Reader {
	records := csv.NewReader(text)
	records.Comma, records.FieldsPerRecord, records.TrimLeadingSpace, records.ReuseRecord = delimiter, -1, delimiter != '\t', true
	return records
}

func (r *reader) findHeader(sample string) (header, error) {
	var best header
	line := 0
	for text := range strings.Lines(sample) {
		if line++; line > maxTitleLines {
			break
		}
		for _, delimiter := range ",;\t|" {
			// A title need not be valid CSV.
			cells, _ := newCSVReader(strings.NewReader(text), delimiter).Read()
			if h := r.headerOf(cells); h.matches > best.matches || h.matches > 0 && h.matches == best.matches && line == best.line && len(h.columns) > len(best.columns) {
				best, best.line, best.delimiter = h, line, delimiter
			}
		}
	}
	if first, _, _ := strings.Cut(sample, "\n"); best.matches == 0 && !diag.IsText(first) {
		return best, r.problem(1, diag.NotUTF8)
	} else if best.matches == 0 {
		return best, r.problem(1, "no header names a field; start with a line like "+strings.Join(r.schema.Type.FieldNames(), ","))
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

func (r *reader) headerOf(cells []string) (h header) {
	for _, cell := range cells {
		c := column{name: strings.TrimSpace(cell)}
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

// records returns a reader of the rows below the header.
func (h header) records(text *bufio.Reader) (*csv.Reader, *rowLimit) {
	for range h.line {
		// The sample held the start of these lines. An error comes again with the rows.
		_, _ = text.ReadString('\n')
	}
	limit := &rowLimit{Reader: text}
	return newCSVReader(limit, h.delimiter), limit
}
