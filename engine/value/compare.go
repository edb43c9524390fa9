package value

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Compare orders two numbers, strings, bools, timestamps or durations. ok is
// false for any other pair, which includes nil and NaN.
func Compare(a, b Value) (order int, ok bool) {
	switch kind := operands(a, b); {
	case kind == Float:
		x, y := a.Float(), b.Float()
		return cmp.Compare(x, y), !math.IsNaN(x) && !math.IsNaN(y)
	case kind != Nil:
		if x, y, _, fits := aligned(a, b); fits {
			return cmp.Compare(x, y), true
		}
		return a.Decimal().Cmp(b.Decimal()), true
	case a.kind != b.kind:
		return 0, false
	case a.kind == String:
		return strings.Compare(a.Str(), b.Str()), true
	default:
		return cmp.Compare(a.n, b.n), a.kind == Bool || a.kind == Timestamp || a.kind == Duration
	}
}

// Equal reports whether a and b are the same value. Unlike == in an
// expression, it holds nil equal to nil.
func Equal(a, b Value) bool {
	if a.kind == b.kind {
		switch a.kind {
		case Nil:
			return true
		case String:
			return a.Str() == b.Str()
		case List, Map:
			return slices.Equal(a.Names(), b.Names()) && slices.EqualFunc(a.Items(), b.Items(), Equal)
		}
	}
	order, ok := Compare(a, b)
	return ok && order == 0
}
