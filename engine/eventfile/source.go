package eventfile

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/weirlab/weir/engine/diag"
)

// SourceColumn names each row's source, in a file that holds several.
const SourceColumn = "@source"

// For refuses the rows whose SourceColumn names another source than this one:
// where their fields are alike, they would pass for its events.
func For(source string) Option { return func(r *reader) { r.source = source } }

// Where leaves out the CSV and JSON rows whose SourceColumn, or "" for none,
// takes does not want. Their values are not read.
func Where(takes func(source string) bool) Option { return func(r *reader) { r.takes = takes } }

func (r *reader) checkSource(row Row) error {
	if named := row.Extra[SourceColumn]; r.source != "" && named != "" && named != r.source {
		return fmt.Errorf("its %s is %s, so it is no event of %q; give each source its own rows", SourceColumn, diag.Quote(named), r.source)
	}
	return nil
}

func (r *reader) skipsObject(object []byte) bool {
	if r.takes == nil {
		return false
	}
	var named struct {
		Source string `json:"@source"`
	}
	if bytes.Contains(object, []byte(SourceColumn)) {
		// What is no object, or has no text there, names no source.
		_ = json.Unmarshal(object, &named)
	}
	return !r.takes(named.Source)
}

func (t *table) skipsCells(cells []cell) bool {
	if t.takes == nil {
		return false
	}
	i := slices.IndexFunc(t.columns, func(c column) bool {
		name, _ := c.extra()
		return name == SourceColumn
	})
	if i < 0 || i >= len(cells) {
		return !t.takes("")
	}
	return !t.takes(cells[i].text)
}
