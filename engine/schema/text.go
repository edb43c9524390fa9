package schema

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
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
	case t.Kind == value.Mixed && !jsontext.Value(text).IsValid():
		return value.OfString(text), nil
	case t.Kind >= value.List:
		return ParseJSON([]byte(text), t, zone)
	default:
		return parseScalar(text, t, zone)
	}
}

func parseScalar(text string, t *value.Type, zone *time.Location) (value.Value, error) {
	if t.Kind == value.String {
		return value.OfString(text), checkSymbol(text, t.Symbols)
	}
	if text = strings.TrimSpace(text); text == "" && t.Nullable {
		return value.Value{}, nil
	}
	switch t.Kind {
	case value.Int:
		return parseInt(text)
	case value.Decimal:
		return parseDecimal(text)
	case value.Float:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return value.Value{}, notANumber(text)
		}
		return value.OfFloat(f), nil
	case value.Bool:
		return parseBool(text)
	case value.Timestamp:
		ms, err := parseTimestamp(text, zone)
		return value.OfTime(ms), err
	case value.Duration:
		length, negative := strings.CutPrefix(text, "-")
		ms, err := calendar.ParseDuration(length)
		if negative {
			ms = -ms
		}
		return value.OfDuration(ms), err
	default:
		return value.Value{}, fmt.Errorf("expected %v, found %s", t, diag.Quote(text))
	}
}

// parseInt also takes 12.0 and 1e3, as programs that know only floats write them.
func parseInt(text string) (value.Value, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value.OfInt(n), nil
	}
	if exact, err := parseDecimal(text); err == nil {
		if n, err := strconv.ParseInt(exact.Decimal().String(), 10, 64); err == nil {
			return value.OfInt(n), nil
		}
	} else if ambiguousComma.MatchString(text) {
		return value.Value{}, err
	}
	return value.Value{}, fmt.Errorf("%s is not a whole number of at most 64 bits", diag.Quote(text))
}

func parseBool(text string) (value.Value, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return value.OfBool(true), nil
	case "false", "f", "no", "n", "0":
		return value.OfBool(false), nil
	default:
		return value.Value{}, fmt.Errorf("%s is not a bool; write true or false", diag.Quote(text))
	}
}

// parseTimestamp tells the unit of an epoch number by its size. It refuses the
// sizes of 20250301, 20250301100000 and a spreadsheet's day number.
func parseTimestamp(text string, zone *time.Location) (int64, error) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	if whole == "" || !isDigits(whole) || !isDigits(fraction) {
		return calendar.ParseTime(text, zone)
	}
	digits := whole
	switch size := len(whole); {
	case whole == "0" && fraction == "":
	case size == 9 || size == 10:
		digits += (fraction + "000")[:3]
	case size == 16 || size == 19:
		digits = whole[:13]
	case size < 9 || size == 14 || size > 15 || size == 12 && isCompactTime(whole):
		return 0, fmt.Errorf("the time %s is ambiguous; write it like 2025-03-01 10:00:05, or as epoch seconds or milliseconds", diag.Quote(text))
	}
	ms, err := strconv.ParseInt(digits, 10, 64)
	if text[0] == '-' {
		ms = -ms
	}
	return min(max(ms, firstTime), lastTime), err
}

func isCompactTime(digits string) bool {
	t, err := time.Parse("200601021504", digits)
	return err == nil && t.Year() >= 2000 && t.Year() < 2100
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return true
}
