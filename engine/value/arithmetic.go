package value

import (
	"errors"
	"fmt"
	"math"

	"github.com/quagmt/udecimal"
)

// Errors of arithmetic. Each fails one event for one trigger.
var (
	ErrDivisionByZero = errors.New("division by zero")
	ErrOverflow       = errors.New("the result is too large")
)

// operands returns the kind that arithmetic on two numbers works in, and Nil
// unless both are numbers.
func operands(a, b Value) Kind {
	switch {
	case !a.kind.IsNumber() || !b.kind.IsNumber():
		return Nil
	case a.kind == Float || b.kind == Float:
		return Float
	default:
		return max(a.kind, b.kind)
	}
}

// undefined is the result of an operation that has none: nil if an operand is.
func undefined(a Value, operator string, b Value) (Value, error) {
	if a.IsNil() || b.IsNil() {
		return Value{}, nil
	}
	return Value{}, fmt.Errorf("cannot compute %s %s %s", a.kind, operator, b.kind)
}

func finite(f float64) (Value, error) {
	if math.IsInf(f, 0) {
		return Value{}, ErrOverflow
	}
	return OfFloat(f), nil
}

// bounded keeps decimals within 128 bits, so that no state grows without end.
func bounded(d udecimal.Decimal, scale uint8) (Value, error) {
	if _, _, _, _, fits := d.Trunc(0).ToHiLo(); !fits {
		return Value{}, ErrOverflow
	}
	return OfWideDecimal(d, scale), nil
}

func addInts(kind Kind, x, y int64) (Value, error) {
	sum := x + y
	if (sum > x) != (y > 0) {
		return Value{}, ErrOverflow
	}
	return Value{kind: kind, n: sum}, nil
}

// Add adds numbers, durations, or a duration and a timestamp, and joins strings.
func Add(a, b Value) (Value, error) {
	switch kind := operands(a, b); {
	case kind == Int:
		return addInts(Int, a.n, b.n)
	case kind == Decimal:
		if x, y, scale, ok := aligned(a, b); ok {
			if sum, err := addInts(Decimal, x, y); err == nil {
				sum.scale = scale
				return sum, nil
			}
		}
		return bounded(a.Decimal().Add(b.Decimal()), max(a.scale, b.scale))
	case kind == Float:
		return finite(a.Float() + b.Float())
	case a.kind == String && b.kind == String:
		return OfString(a.Str() + b.Str()), nil
	case a.kind == Duration && (b.kind == Duration || b.kind == Timestamp):
		return addInts(b.kind, a.n, b.n)
	case a.kind == Timestamp && b.kind == Duration:
		return addInts(Timestamp, a.n, b.n)
	}
	return undefined(a, "+", b)
}

// Neg negates a number or a duration.
func Neg(v Value) (Value, error) {
	switch {
	case v.kind == Float:
		return OfFloat(-v.Float()), nil
	case v.kind == Decimal && (v.p != nil || v.n == math.MinInt64):
		return OfWideDecimal(v.Decimal().Neg(), v.scale), nil
	case !v.kind.IsNumber() && v.kind != Duration:
		return undefined(OfInt(0), "-", v)
	case v.n == math.MinInt64:
		return Value{}, ErrOverflow
	}
	v.n = -v.n
	return v, nil
}

// Sub subtracts. One timestamp minus another is a duration.
func Sub(a, b Value) (Value, error) {
	if a.kind == Timestamp && b.kind == Timestamp {
		a, b = OfDuration(a.n), OfDuration(b.n)
	}
	if operands(a, b) == Nil && (b.kind != Duration || a.kind != Duration && a.kind != Timestamp) {
		return undefined(a, "-", b)
	}
	negated, err := Neg(b)
	if err != nil {
		return Value{}, err
	}
	return Add(a, negated)
}

// Mul multiplies numbers, or a duration by a number.
func Mul(a, b Value) (Value, error) {
	switch kind := operands(a, b); {
	case kind == Int:
		product := a.n * b.n
		if a.n != 0 && (product/a.n != b.n || a.n == -1 && b.n == math.MinInt64) {
			return Value{}, ErrOverflow
		}
		return OfInt(product), nil
	case kind == Decimal:
		return bounded(a.Decimal().Mul(b.Decimal()), min(a.scale+b.scale, MaxScale))
	case kind == Float:
		return finite(a.Float() * b.Float())
	case a.kind == Duration && b.kind.IsNumber():
		return milliseconds(Mul(OfInt(a.n), b))
	case a.kind.IsNumber() && b.kind == Duration:
		return Mul(b, a)
	}
	return undefined(a, "*", b)
}

// Div divides. Ints and decimals give a decimal with the dividend's scale, or
// as many more digits as it needs, cut off at MaxScale. So do two durations.
func Div(a, b Value) (Value, error) {
	switch kind := operands(a, b); {
	case kind != Nil && b.Float() == 0:
		return Value{}, ErrDivisionByZero
	case kind == Float:
		return finite(a.Float() / b.Float())
	case kind != Nil:
		quotient, err := a.Decimal().Div(b.Decimal())
		if err != nil {
			return Value{}, err
		}
		return bounded(quotient, trimmed(quotient, a.scale).scale)
	case a.kind == Duration && b.kind == Duration:
		return Div(OfInt(a.n), OfInt(b.n))
	case a.kind == Duration && b.kind.IsNumber():
		return milliseconds(Div(OfInt(a.n), b))
	}
	return undefined(a, "/", b)
}

// Mod returns the remainder, which has the sign of a.
func Mod(a, b Value) (Value, error) {
	switch kind := operands(a, b); {
	case kind != Nil && b.Float() == 0:
		return Value{}, ErrDivisionByZero
	case kind == Int:
		return OfInt(a.n % b.n), nil
	case kind == Float:
		return OfFloat(math.Mod(a.Float(), b.Float())), nil
	case kind == Decimal:
		rest, err := a.Decimal().Mod(b.Decimal())
		return OfWideDecimal(rest, max(a.scale, b.scale)), err
	case a.kind == Duration && b.kind == Duration:
		return milliseconds(Mod(OfInt(a.n), OfInt(b.n)))
	}
	return undefined(a, "%", b)
}

// milliseconds turns the result of arithmetic into the nearest duration.
func milliseconds(number Value, err error) (Value, error) {
	if err != nil {
		return Value{}, err
	}
	if number.kind == Int {
		return OfDuration(number.n), nil
	}
	ms := math.Round(number.Float())
	if math.IsNaN(ms) || math.Abs(ms) >= math.MaxInt64 {
		return Value{}, ErrOverflow
	}
	return OfDuration(int64(ms)), nil
}
