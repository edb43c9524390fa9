package expr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/value"
)

var (
	nilType       = &value.Type{Kind: value.Nil}
	boolType      = &value.Type{Kind: value.Bool}
	intType       = &value.Type{Kind: value.Int}
	floatType     = &value.Type{Kind: value.Float}
	decimalType   = &value.Type{Kind: value.Decimal}
	stringType    = &value.Type{Kind: value.String}
	timestampType = &value.Type{Kind: value.Timestamp}
	durationType  = &value.Type{Kind: value.Duration}
	// Unknown is the type of a value that is checked only at run time. A wrong
	// expression has it too, so that one mistake gives one report.
	Unknown = &value.Type{Kind: value.Mixed}
)

func listOf(item *value.Type) *value.Type { return &value.Type{Kind: value.List, Elem: item} }

// itemOf returns the type of a list's items or a map's values.
func itemOf(t *value.Type) *value.Type { return cmp.Or(t.Elem, Unknown) }

// isOpen reports whether a type says too little to rule any use out.
func isOpen(t *value.Type) bool { return t.Kind == value.Mixed || t.Kind == value.Nil }

// kinds is a set of value.Kind.
type kinds uint16

const (
	bools      kinds = 1 << value.Bool
	ints       kinds = 1 << value.Int
	numbers          = ints | 1<<value.Float | 1<<value.Decimal
	texts      kinds = 1 << value.String
	timestamps kinds = 1 << value.Timestamp
	durations  kinds = 1 << value.Duration
	lists      kinds = 1 << value.List
	mappings   kinds = 1<<value.Map | 1<<value.Record
	amounts          = numbers | durations
	ordered          = amounts | texts | timestamps
	anything         = ordered | bools | lists | mappings
)

func (set kinds) has(k value.Kind) bool { return set&(1<<k) != 0 }

func (set kinds) admits(t *value.Type) bool { return isOpen(t) || set.has(t.Kind) }

func (set kinds) String() string {
	var names []string
	if set&numbers == numbers {
		names, set = []string{"a number"}, set&^numbers
	}
	for k := value.Bool; k <= value.Map; k++ {
		if set.has(k) {
			names = append(names, article(k.String()))
		}
	}
	return strings.Join(names, " or ")
}

func article(noun string) string {
	switch noun {
	case "nil":
		return noun
	case "int":
		return "an int"
	}
	return "a " + noun
}

func described(t *value.Type) string { return article(t.String()) }

// wider returns the type that arithmetic on two numbers gives.
func wider(a, b *value.Type) *value.Type {
	switch {
	case a.Kind == value.Float || b.Kind == value.Float:
		return floatType
	case a.Kind == value.Decimal || b.Kind == value.Decimal:
		return decimalType
	}
	return intType
}

// quotientOf returns the type of an amount that is divided by a count.
func quotientOf(t *value.Type) *value.Type {
	if t.Kind == value.Int {
		return decimalType
	}
	return t
}

// either returns the type of a value that has type a or type b. a may be absent.
func (r *Reads) either(a, b *value.Type) *value.Type {
	switch {
	case a == nil || a == b || a.Kind == value.Nil:
		return b
	case b.Kind == value.Nil:
		return a
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return wider(a, b)
	case a.Kind != b.Kind:
		// What is read of a mixed value cannot be followed any further.
		r.addAll(a)
		r.addAll(b)
		return Unknown
	case a.Kind == value.Record:
		return r.eitherRecord(a, b)
	case a.Elem != nil:
		return &value.Type{Kind: a.Kind, Elem: r.either(a.Elem, b.Elem)}
	case len(a.Symbols) > 0 && len(b.Symbols) > 0:
		symbols := slices.Concat(a.Symbols, b.Symbols)
		slices.Sort(symbols)
		return &value.Type{Kind: value.String, Symbols: slices.Compact(symbols)}
	}
	return &value.Type{Kind: a.Kind}
}

func (r *Reads) eitherRecord(a, b *value.Type) *value.Type {
	merged := &value.Type{Kind: value.Record}
	for _, f := range slices.Concat(a.Fields, b.Fields) {
		if first, i := merged.Field(f.Name); first != nil {
			merged.Fields[i] = r.derive(f.Name, r.either(first.Type, f.Type), first, f)
		} else {
			merged.Fields = append(merged.Fields, f)
		}
	}
	return merged
}

// canEqual reports whether a value of type a can ever equal one of type b.
func canEqual(a, b *value.Type) bool {
	switch {
	case isOpen(a) || isOpen(b) || a.Kind.IsNumber() && b.Kind.IsNumber():
		return true
	case a.Kind == value.List && b.Kind == value.List:
		return canEqual(a.Elem, b.Elem)
	}
	return a.Kind == b.Kind || mappings.has(a.Kind) && mappings.has(b.Kind)
}

// conversionHint says how to mend the usual mismatches of two types.
func conversionHint(a, b *value.Type) string {
	switch pair := kinds(1<<a.Kind | 1<<b.Kind); {
	case pair == timestamps|texts:
		return `; write a time as timestamp("2025-03-01 10:00"), or use date() or hour()`
	case pair&(durations|timestamps) != 0 && pair&(numbers|texts) != 0:
		return `; write a length of time as duration("1h")`
	case pair&texts != 0 && pair&numbers != 0:
		return "; text needs quotes and a number has none; string(), int() and decimal() convert"
	}
	return ""
}
