package value

import (
	"time"

	"github.com/weirlab/weir/engine/wire"
)

const (
	// wideDecimal tags a decimal that is stored as text.
	wideDecimal = 0x80 | byte(Decimal)
	maxDepth    = 200
)

// AppendBinary appends the stored form of v. It names kinds and members, so it
// can be read after a change of schema or trigger.
func AppendBinary(dst []byte, v Value) []byte {
	if v.kind == Decimal && v.p != nil {
		return wire.AppendBytes(append(dst, wideDecimal), v.Text(time.UTC))
	}
	dst = append(dst, byte(v.kind))
	switch v.kind {
	case Nil:
		return dst
	case Decimal:
		return wire.AppendInt(append(dst, v.scale), v.n)
	case String:
		return wire.AppendBytes(dst, v.Str())
	case List, Map:
		dst = wire.AppendCount(dst, len(v.Items()))
		for i, item := range v.Items() {
			if v.kind == Map {
				dst = wire.AppendBytes(dst, v.Names()[i])
			}
			dst = AppendBinary(dst, item)
		}
		return dst
	default:
		return wire.AppendInt(dst, v.n)
	}
}

// ReadBinary reads what AppendBinary wrote. Strings are views of r's buffer.
func ReadBinary(r *wire.Reader) Value { return readBinary(r, 0) }

func readBinary(r *wire.Reader, depth int) Value {
	switch kind := Kind(r.Byte()); kind {
	case Nil:
		return Value{}
	case Bool, Int, Float, Timestamp, Duration:
		return Value{kind: kind, n: r.Int()}
	case String:
		return OfString(r.Text())
	case Decimal:
		if scale := r.Byte(); scale <= MaxScale {
			return OfDecimal(r.Int(), scale)
		}
	case Kind(wideDecimal):
		if v, err := ParseDecimal(r.Text()); err == nil {
			return v
		}
	case List, Map:
		if depth < maxDepth {
			return readItems(r, kind, depth+1)
		}
	}
	r.Fail()
	return Value{}
}

func readItems(r *wire.Reader, kind Kind, depth int) Value {
	items := make([]Value, r.Length())
	var names []string
	for i := range items {
		if kind == Map {
			names = append(names, r.Text())
		}
		items[i] = readBinary(r, depth)
	}
	if kind == Map {
		return OfMap(names, items)
	}
	return OfList(items)
}
