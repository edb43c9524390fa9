// Package value holds the values that events carry and expressions compute,
// with their types, arithmetic and encodings.
package value

import (
	"math"
	"slices"
	"unsafe"
)

// Kind tells what a Value holds.
type Kind uint8

// The numbers are stored, so new kinds go at the end.
const (
	Nil Kind = iota
	Bool
	Int
	Float
	Decimal
	String
	Timestamp
	Duration
	List
	// Map is also the run-time form of a record.
	Map
	// Record is a Map whose names are known. Only a Type has this kind.
	Record
	// Mixed is a union of several kinds. Only a Type has this kind.
	Mixed
)

var kindNames = [...]string{"nil", "bool", "int", "float", "decimal", "string", "timestamp", "duration", "list", "map", "record", "mixed"}

func (k Kind) String() string { return kindNames[k] }

// IsNumber reports whether k is Int, Float or Decimal.
func (k Kind) IsNumber() bool { return k >= Int && k <= Decimal }

// A Value is immutable and fits in registers. The zero Value is nil. A string
// may be a view of the buffer that it was decoded from.
type Value struct {
	kind  Kind
	scale uint8
	// n is the number, a string's or list's length, or a map's Branch.
	n int64
	// p points to string bytes, list items, a mapping or a wide decimal.
	p unsafe.Pointer
}

type mapping struct {
	names []string
	items []Value
}

// OfBool returns a bool.
func OfBool(b bool) Value {
	if b {
		return Value{kind: Bool, n: 1}
	}
	return Value{kind: Bool}
}

// OfInt returns an int.
func OfInt(n int64) Value { return Value{kind: Int, n: n} }

// OfFloat returns a float.
func OfFloat(f float64) Value { return Value{kind: Float, n: int64(math.Float64bits(f))} }

// OfTime returns the timestamp ms milliseconds after the Unix epoch.
func OfTime(ms int64) Value { return Value{kind: Timestamp, n: ms} }

// OfDuration returns a duration of ms milliseconds.
func OfDuration(ms int64) Value { return Value{kind: Duration, n: ms} }

// OfString returns a string.
func OfString(s string) Value {
	return Value{kind: String, n: int64(len(s)), p: unsafe.Pointer(unsafe.StringData(s))}
}

// OfList returns a list that keeps items.
func OfList(items []Value) Value {
	return Value{kind: List, n: int64(len(items)), p: unsafe.Pointer(unsafe.SliceData(items))}
}

// OfMap returns a record or a map that keeps both slices. A record's names are
// in the schema's order; a map's must be sorted, so that results repeat.
func OfMap(names []string, items []Value) Value {
	return Value{kind: Map, p: unsafe.Pointer(&mapping{names, items})}
}

// InBranch notes which branch of a union a record or a map was read from, so that
// it can be written to the same one. Nothing else heeds it, and it is not stored.
func (v Value) InBranch(index int) Value {
	if v.kind == Map {
		v.n = int64(max(index, 0))
	}
	return v
}

// Branch returns what InBranch noted, or 0.
func (v Value) Branch() int {
	if v.kind != Map {
		return 0
	}
	return int(v.n)
}

// Kind returns what v holds.
func (v Value) Kind() Kind { return v.kind }

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v.kind == Nil }

// IsTrue reports whether v is the bool true.
func (v Value) IsTrue() bool { return v.kind == Bool && v.n != 0 }

// Int returns an int, or the milliseconds of a timestamp or duration.
func (v Value) Int() int64 { return v.n }

// Float returns any number as a float.
func (v Value) Float() float64 {
	switch v.kind {
	case Float:
		return math.Float64frombits(uint64(v.n))
	case Decimal:
		// Both operands are exact as floats, so the quotient is correctly rounded.
		if v.p == nil && v.n < 1<<53 && v.n > -1<<53 {
			return float64(v.n) / math.Pow10(int(v.scale))
		}
		return v.Decimal().InexactFloat64()
	default:
		return float64(v.n)
	}
}

// Str returns a string's text, and "" for other kinds.
func (v Value) Str() string {
	if v.kind != String {
		return ""
	}
	return unsafe.String((*byte)(v.p), v.n)
}

// Items returns the items of a list or the values of a map.
func (v Value) Items() []Value {
	switch v.kind {
	case List:
		return unsafe.Slice((*Value)(v.p), v.n)
	case Map:
		return (*mapping)(v.p).items
	default:
		return nil
	}
}

// Names returns a map's names, in the order of Items.
func (v Value) Names() []string {
	if v.kind != Map {
		return nil
	}
	return (*mapping)(v.p).names
}

// Member returns the named member of a map, or nil. hint is where to look
// first: a stored record may have been written with another schema.
func (v Value) Member(name string, hint int) Value {
	names := v.Names()
	if uint(hint) >= uint(len(names)) || names[hint] != name {
		if hint = slices.Index(names, name); hint < 0 {
			return Value{}
		}
	}
	return v.Items()[hint]
}
