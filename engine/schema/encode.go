package schema

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// ErrEmpty reports nil in a field that cannot hold it.
var ErrEmpty = errors.New(`it has no value; give it one, or make its type nullable, like "string?"`)

// AppendAvro appends a row, which has a value for each field, as Avro binary.
func (s *Schema) AppendAvro(dst []byte, row []value.Value) ([]byte, error) {
	if s.root == nil {
		return dst, errNoAvro
	}
	if err := s.checkWidth(row); err != nil {
		return dst, err
	}
	out := dst
	for i, field := range s.root.fields {
		var err error
		if out, err = s.appendValue(out, field.node, row[i]); err != nil {
			return dst, InField(field.names[0], err)
		}
	}
	return out, nil
}

// AppendJSON appends a row as a JSON object.
func (s *Schema) AppendJSON(dst []byte, row []value.Value) ([]byte, error) {
	if err := s.checkWidth(row); err != nil {
		return dst, err
	}
	out := append(dst, '{')
	for i, field := range s.Type.Fields {
		if row[i].IsNil() && !field.Type.Nullable {
			return dst, InField(field.Name, ErrEmpty)
		}
		v := row[i]
		if field.Type.Kind >= value.List || len(field.Type.Branches) > 0 {
			var err error
			v, err = withWrappers(v, field.Type)
			if err != nil {
				return dst, InField(field.Name, err)
			}
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = value.AppendJSON(append(value.AppendJSONString(out, field.Name), ':'), v)
	}
	return append(out, '}'), nil
}

func (s *Schema) checkWidth(row []value.Value) error {
	if len(row) != len(s.Type.Fields) {
		return fmt.Errorf("the row has %d values for %d fields", len(row), len(s.Type.Fields))
	}
	return nil
}

func (n *node) holds(v value.Value) bool {
	return n.kind == v.Kind() || n.kind == value.Record && v.Kind() == value.Map
}

func (s *Schema) appendValue(dst []byte, n *node, v value.Value) (_ []byte, err error) {
	if n.base == avroUnion {
		return s.appendUnion(dst, n, v)
	}
	if !n.holds(v) {
		if v, err = s.coerce(v, n); err != nil {
			return dst, err
		}
	}
	switch n.base {
	case avroNull:
		return dst, nil
	case avroBoolean:
		return append(dst, byte(v.Int())), nil
	case avroInt, avroLong:
		return s.appendLong(dst, n, v.Int())
	case avroFloat:
		return appendFloat(dst, v.Float())
	case avroDouble:
		number := v.Float()
		if n.kind == value.Duration {
			number *= float64(n.unit.per)
		}
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(number)), nil
	case avroString:
		if n.kind != value.String {
			return appendString(dst, n.spell(v.Int(), s.zone)), nil
		}
		return appendString(dst, v.Str()), nil
	case avroEnum:
		return binary.AppendVarint(dst, int64(slices.Index(n.symbols, v.Str()))), checkSymbol(v.Str(), n.symbols)
	case avroRecord:
		if n.kind == value.Decimal {
			return appendDecimal(dst, n, v)
		}
		return s.appendRecord(dst, n, v)
	case avroArray, avroMap:
		return s.appendItems(dst, n, v)
	default:
		return appendBytes(dst, n, v)
	}
}

// coerce converts a value that was made without regard to its type, as for a Mixed place.
func (s *Schema) coerce(v value.Value, n *node) (value.Value, error) {
	switch {
	case v.IsNil():
		return v, ErrEmpty
	case v.Kind().IsNumber() && (n.kind == value.Float || n.kind == value.Decimal):
		return convert(v, n)
	case isFiller(v) && n.kind != value.Nil:
		return Filler(newTypeBuilder().build(n, 0)), nil
	case v.Kind() == value.String && n.kind > value.Nil && n.kind < value.List:
		return cellOf(v.Str()).parse(&value.Type{Kind: n.kind, Declared: n}, s.zone)
	default:
		return v, fmt.Errorf("expected %v, found %v", n, v.Kind())
	}
}

func (s *Schema) appendLong(dst []byte, n *node, number int64) (_ []byte, err error) {
	if n.kind != value.Int {
		number, err = n.write(number, s.zone)
	}
	if n.base == avroInt && err == nil {
		err = checkInt(number)
	}
	return binary.AppendVarint(dst, number), err
}

func appendFloat(dst []byte, wide float64) ([]byte, error) {
	narrow := float32(wide)
	if math.IsInf(float64(narrow), 0) && !math.IsInf(wide, 0) {
		return dst, fmt.Errorf("%g does not fit an Avro float", wide)
	}
	return binary.LittleEndian.AppendUint32(dst, math.Float32bits(narrow)), nil
}

func appendString(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

func appendBytes(dst []byte, n *node, v value.Value) ([]byte, error) {
	switch n.kind {
	case value.Decimal:
		return appendDecimal(dst, n, v)
	case value.Duration:
		if v.Int() < 0 || v.Int()/calendar.Day > math.MaxUint32 {
			return dst, fmt.Errorf("%s does not fit an Avro duration", v.Text(nil))
		}
		dst = binary.LittleEndian.AppendUint32(append(dst, 0, 0, 0, 0), uint32(v.Int()/calendar.Day))
		return binary.LittleEndian.AppendUint32(dst, uint32(v.Int()%calendar.Day)), nil
	}
	data, err := hex.DecodeString(strings.ReplaceAll(v.Str(), "-", ""))
	switch {
	case err != nil:
		return dst, fmt.Errorf("%s is not bytes; write them in hex, like 0aff", diag.Quote(v.Str()))
	case n.base == avroBytes:
		return appendString(dst, wire.View(data)), nil
	case len(data) == 0:
		// The filler of a fixed type.
		return append(dst, make([]byte, n.size)...), nil
	case len(data) != n.size:
		return dst, fmt.Errorf("%s is not %d bytes long", diag.Quote(v.Str()), n.size)
	default:
		return append(dst, data...), nil
	}
}

func (s *Schema) appendRecord(dst []byte, n *node, v value.Value) (_ []byte, err error) {
	for i, field := range n.fields {
		member := v.Member(field.names[0], i)
		if member.IsNil() && !slices.Contains(v.Names(), field.names[0]) {
			member = field.defaultValue
		}
		if dst, err = s.appendValue(dst, field.node, member); err != nil {
			return dst, InField(field.names[0], err)
		}
	}
	return dst, nil
}

func (s *Schema) appendItems(dst []byte, n *node, v value.Value) (_ []byte, err error) {
	if count := len(v.Items()); count > 0 {
		dst = binary.AppendVarint(dst, int64(count))
	}
	for i, item := range v.Items() {
		if n.base == avroMap {
			dst = appendString(dst, v.Names()[i])
		}
		if dst, err = s.appendValue(dst, n.elem, item); err != nil {
			return dst, err
		}
	}
	return append(dst, 0), nil
}
