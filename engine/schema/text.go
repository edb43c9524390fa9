package schema

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirlab/weir/engine/value"
)

// MatchColumn returns the position of the field that a column is for, or -1.
// "Customer ID" and customer_id are both for customerId.
func MatchColumn(record *value.Type, column string) int {
	if _, slot := record.Field(column); slot >= 0 {
		return slot
	}
	wanted := loosely(column)
	return slices.IndexFunc(record.Fields, func(f *value.Field) bool { return wanted != "" && loosely(f.Name) == wanted })
}

func loosely(name string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsSpace(char) || char == '_' || char == '-' || char == '\ufeff' {
			return -1
		}
		return unicode.ToLower(char)
	}, name)
}

// ParseText reads one cell of a table. An empty cell is nil, whatever its type.
// Lists, maps and records are written as JSON.
func ParseText(text string, t *value.Type, zone *time.Location) (value.Value, error) {
	switch {
	case text == "":
		return value.Value{}, nil
	case t.Kind == value.Mixed || len(t.Branches) > 0:
		return parseUnionCell(text, t, zone)
	case t.Kind >= value.List:
		return ParseJSON([]byte(text), t, zone)
	default:
		return cellOf(text).parse(t, zone)
	}
}

// parseUnionCell reads a cell as JSON if it is that, and else as a string would be.
func parseUnionCell(text string, t *value.Type, zone *time.Location) (value.Value, error) {
	cell := cellOf(text)
	if t.Kind != value.String && jsontext.Value(text).IsValid() {
		cell.token = jsontext.Value(text).Kind()
		isBare := cell.token == '0' || cell.token == 't' || cell.token == 'f'
		if !isBare {
			return ParseJSON([]byte(text), t, zone)
		}
	}
	if len(t.Branches) == 0 {
		return cell.parseUntyped()
	}
	chosen, err := cell.choose(t, zone)
	return chosen.value, err
}

// TakesAsText reports whether a cell that was put in quotes is a string of type t
// as it stands. In a union, a list, map or record has no other way to be written.
func TakesAsText(text string, t *value.Type) bool {
	isText := func(t *value.Type) bool { return t.Kind == value.String && t.Symbols == nil }
	if len(t.Branches) == 0 {
		return isText(t)
	}
	isNested := func(t *value.Type) bool { return t.Kind >= value.List }
	kind := jsontext.Value(text).Kind()
	if (kind == '{' || kind == '[') && slices.ContainsFunc(t.Branches, isNested) && jsontext.Value(text).IsValid() {
		return false
	}
	return slices.ContainsFunc(t.Branches, isText)
}
