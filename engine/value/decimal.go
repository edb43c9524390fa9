package value

import (
	"math"
	"unsafe"

	"github.com/quagmt/udecimal"
)

// MaxScale is the most digits that a decimal has after its point.
const MaxScale = 19

// OfDecimal returns coefficient / 10^scale. scale is at most MaxScale.
func OfDecimal(coefficient int64, scale uint8) Value {
	return Value{kind: Decimal, n: coefficient, scale: scale}
}

// OfWideDecimal returns d with the given scale, which must not cut digits off.
func OfWideDecimal(d udecimal.Decimal, scale uint8) Value {
	if d.PrecUint() > scale {
		d = d.Trunc(scale)
	}
	negative, high, low, prec, fits := d.ToHiLo()
	for ; fits && prec < scale && low <= math.MaxInt64/10; prec++ {
		low *= 10
	}
	if !fits || high != 0 || low > math.MaxInt64 || prec != scale {
		wide := d
		return Value{kind: Decimal, scale: scale, p: unsafe.Pointer(&wide)}
	}
	if negative {
		return OfDecimal(-int64(low), scale)
	}
	return OfDecimal(int64(low), scale)
}

// ParseDecimal reads digits with an optional sign and point, and keeps the scale.
func ParseDecimal(text string) (Value, error) {
	d, err := udecimal.Parse(text)
	if err != nil {
		return Value{}, err
	}
	scale := 0
	for i := range len(text) {
		if text[i] == '.' {
			scale = len(text) - i - 1
		}
	}
	return OfWideDecimal(d, uint8(min(scale, MaxScale))), nil
}

// Decimal returns an int or a decimal for exact arithmetic.
func (v Value) Decimal() udecimal.Decimal {
	if v.kind == Decimal && v.p != nil {
		return *(*udecimal.Decimal)(v.p)
	}
	return udecimal.MustFromInt64(v.n, v.scale)
}

// Scale returns the number of digits after a decimal's point.
func (v Value) Scale() uint8 { return v.scale }

// Coefficient returns the digits of an int or decimal, if they fit in 64 bits.
func (v Value) Coefficient() (int64, bool) { return v.n, v.p == nil }

// trimmed drops trailing zeros of a decimal, down to the scale atLeast.
func trimmed(d udecimal.Decimal, atLeast uint8) Value {
	scale := atLeast
	for scale < d.PrecUint() && !d.Trunc(scale).Equal(d) {
		scale++
	}
	return OfWideDecimal(d, scale)
}

// aligned brings two narrow ints or decimals to one scale, if that fits.
func aligned(a, b Value) (x, y int64, scale uint8, ok bool) {
	if a.p != nil || b.p != nil {
		return 0, 0, 0, false
	}
	scale = max(a.scale, b.scale)
	x, okX := shifted(a.n, scale-a.scale)
	y, okY := shifted(b.n, scale-b.scale)
	return x, y, scale, okX && okY
}

func shifted(n int64, digits uint8) (int64, bool) {
	for ; digits > 0; digits-- {
		if n > math.MaxInt64/10 || n < math.MinInt64/10 {
			return 0, false
		}
		n *= 10
	}
	return n, true
}
