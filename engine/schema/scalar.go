package schema

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// A scalar is the text of one value that is no list, map or record.
type scalar struct {
	text string
	// token is the kind of JSON value that it is, or that a cell looks like.
	token  jsontext.Kind
	isCell bool
	// isBytes is true inside the wrapper of bytes or a fixed in Avro's JSON form.
	isBytes bool
}

func cellOf(text string) scalar { return scalar{text: text, token: '"', isCell: true} }

func (s scalar) isJSONNumber() bool { return s.token == '0' && !s.isCell }
func (s scalar) isJSONString() bool { return s.token == '"' && !s.isCell }

// parse reads s as a t, which is no union of several.
func (s scalar) parse(t *value.Type, zone *time.Location) (value.Value, error) {
	if s.isJSONString() && nodeOf(t).isBinary() {
		return s.parseBinary(t, zone)
	}
	return s.parseSpelled(t, zone)
}

// parseSpelled reads the forms that people write.
func (s scalar) parseSpelled(t *value.Type, zone *time.Location) (value.Value, error) {
	if t.Kind == value.String {
		return value.OfString(s.text), checkSymbol(s.text, t.Symbols)
	}
	s.text = strings.TrimSpace(s.text)
	if s.text == "" && t.Nullable {
		return value.Value{}, nil
	}
	switch t.Kind {
	case value.Int:
		return parseInt(s.text)
	case value.Decimal:
		return parseDecimal(s.text)
	case value.Float:
		return parseFloat(s.text)
	case value.Bool:
		return parseBool(s.text)
	case value.Timestamp:
		return s.parseTimestamp(nodeOf(t), zone)
	case value.Duration:
		return s.parseDuration(nodeOf(t))
	default:
		return value.Value{}, fmt.Errorf("expected %v, found %s", t, diag.Quote(s.text))
	}
}

// parseUntyped reads s where no schema guides it.
func (s scalar) parseUntyped() (value.Value, error) {
	if s.token == '"' {
		return value.OfString(s.text), nil
	}
	if s.token != '0' {
		return value.OfBool(s.token == 't'), nil
	}
	exact, err := parseDecimal(s.text)
	if err != nil {
		return parseFloat(s.text)
	}
	n, isNarrow := exact.Coefficient()
	if isNarrow && exact.Scale() == 0 {
		return value.OfInt(n), nil
	}
	return exact, nil
}

func parseFloat(text string) (value.Value, error) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return value.Value{}, notANumber(text)
	}
	return value.OfFloat(f), nil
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
