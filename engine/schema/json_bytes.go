package schema

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding/charmap"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// JSON has no bytes. Kafka Connect writes them in base64, Avro's JSON form as one
// character for each, and other producers write the value that they stand for.

// parseBinary reads a JSON string for a type that bytes or a fixed carries.
func (s scalar) parseBinary(t *value.Type, zone *time.Location) (value.Value, error) {
	n := nodeOf(t)
	spelled, err := s.parseSpelled(t, zone)
	if t.Kind == value.Decimal {
		return s.chooseDecimal(n, spelled, err)
	}
	data, isBytes := s.avroBytes()
	if !isBytes {
		return spelled, err
	}
	if err == nil && (t.Kind != value.String || isHexFor(n, s.text)) {
		return spelled, nil
	}
	return n.decodeBytes(data)
}

func isHexFor(n *node, text string) bool {
	_, err := appendBytes(nil, n, value.OfString(text))
	return err == nil
}

// avroBytes returns the bytes of Avro's JSON form. Outside a wrapper, only a
// control character tells them from a mistyped value.
func (s scalar) avroBytes() (data []byte, isBytes bool) {
	if !s.isBytes && !strings.ContainsFunc(s.text, unicode.IsControl) {
		return nil, false
	}
	data, err := charmap.ISO8859_1.NewEncoder().Bytes([]byte(s.text))
	return data, err == nil
}

// decodeBytes returns the value of n, which is bytes or a fixed, that data stands for.
func (n *node) decodeBytes(data []byte) (value.Value, error) {
	if n.base == avroBytes {
		return n.decode(appendString(nil, wire.View(data)), nil)
	}
	if len(data) != n.size {
		return value.Value{}, fmt.Errorf("%s is not %d bytes long", diag.Quote(string(data)), n.size)
	}
	return n.decode(data, nil)
}

// chooseDecimal reads s as the bytes of a decimal, or else returns what it gave
// as a number. "1250" is a number and also base64, so it can be ambiguous.
func (s scalar) chooseDecimal(n *node, number value.Value, notNumber error) (value.Value, error) {
	isNumber := notNumber == nil && !number.IsNil()
	// Bytes spell a point followed by just the scale's digits too seldom to matter.
	if isNumber && n.scale > 0 && int(number.Scale()) == n.scale {
		return number, nil
	}
	packed, isPacked := s.packedDecimal(n)
	switch {
	case !isPacked:
		return number, notNumber
	case isNumber:
		return packed, fmt.Errorf("%s is ambiguous: it is a number, and also the bytes of %s; write the number without quotes", diag.Quote(s.text), packed.Text(nil))
	default:
		return packed, nil
	}
}

// packedDecimal returns the decimal whose bytes s holds, if it is within n's precision.
func (s scalar) packedDecimal(n *node) (packed value.Value, isPacked bool) {
	data, isBytes := s.avroBytes()
	if !isBytes && n.isBase64 {
		data, isBytes = fromBase64(s.text)
	}
	if !isBytes || len(data) == 0 {
		return packed, false
	}
	packed, err := n.decodeBytes(data)
	if err == nil {
		_, err = appendDecimal(nil, n, packed)
	}
	return packed, err == nil
}

func fromBase64(text string) (data []byte, isBase64 bool) {
	data, err := base64.StdEncoding.Strict().DecodeString(text)
	// The library passes over line ends, which are bytes like any other in Avro's form.
	return data, err == nil && !strings.ContainsAny(text, "\r\n")
}

// scaleAndValue is how JSON holds Debezium's VariableScaleDecimal.
var scaleAndValue = &value.Type{Kind: value.Record, Fields: []*value.Field{
	{Name: "scale", Type: &value.Type{Kind: value.Int}},
	{Name: "value", Type: &value.Type{Kind: value.String}},
}}

func (r *jsonReader) opensScaledDecimal() bool { return r.opensWith("scale") || r.opensWith("value") }

// scaledDecimal reads {"scale": 2, "value": "BOI="}.
func (r *jsonReader) scaledDecimal() (value.Value, error) {
	var members [2]value.Value
	err := r.fields(scaleAndValue, members[:], nil)
	if err != nil {
		return value.Value{}, err
	}
	scale, text := members[0].Int(), members[1].Str()
	unscaled, isBytes := fromBase64(text)
	if !isBytes {
		unscaled, isBytes = scalar{text: text, isBytes: true}.avroBytes()
	}
	if !isBytes {
		return value.Value{}, errors.New(`its "value" is not bytes; write it in base64`)
	}
	return unpackDecimal(unscaled, scale)
}
