package value_test

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/weirlab/weir/engine/value"
)

type operation func(a, b value.Value) (value.Value, error)

func decimal(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := value.ParseDecimal(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestArithmetic(t *testing.T) {
	d := func(text string) value.Value { return decimal(t, text) }
	hour, noon := value.OfDuration(3_600_000), value.OfTime(43_200_000)
	for _, c := range []struct {
		a    value.Value
		op   operation
		b    value.Value
		want string
	}{
		{d("16.01"), value.Sub, d("6.01"), "decimal 10.00"},
		{d("6.01"), value.Sub, d("6.01"), "decimal 0.00"},
		{value.OfInt(700), value.Add, d("0.50"), "decimal 700.50"},
		{d("1.10"), value.Mul, d("-0.5"), "decimal -0.550"},
		{d("0.00"), value.Mul, d("-1.5"), "decimal 0.000"},
		{value.OfInt(7), value.Div, value.OfInt(2), "decimal 3.5"},
		{d("10.00"), value.Div, value.OfInt(4), "decimal 2.50"},
		{value.OfInt(2), value.Div, value.OfInt(3), "decimal 0.6666666666666666666"},
		{value.OfInt(-7), value.Mod, value.OfInt(2), "int -1"},
		{d("7.5"), value.Mod, value.OfInt(2), "decimal 1.5"},
		{d("92233720368547758.07"), value.Add, d("0.01"), "decimal 92233720368547758.08"},
		{value.OfFloat(0.5), value.Add, d("0.25"), "float 0.75"},
		{value.OfString("a"), value.Add, value.OfString("b"), "string ab"},
		{noon, value.Sub, value.OfTime(0), "duration 12h"},
		{noon, value.Sub, hour, "timestamp 1970-01-01 11:00:00"},
		{hour, value.Add, noon, "timestamp 1970-01-01 13:00:00"},
		{d("1.5"), value.Mul, hour, "duration 1h30m"},
		{hour, value.Div, value.OfInt(7), "duration 8m34s286ms"},
		{hour, value.Div, value.OfDuration(2_400_000), "decimal 1.5"},
		{value.Value{}, value.Div, value.OfInt(0), "nil "},
		{noon, value.Sub, value.Value{}, "nil "},
	} {
		got, err := c.op(c.a, c.b)
		if text := got.Kind().String() + " " + got.Text(time.UTC); err != nil || text != c.want {
			t.Errorf("got %s, %v; want %s", text, err, c.want)
		}
	}
}

func TestArithmeticErrors(t *testing.T) {
	huge := decimal(t, strings.Repeat("9", 38))
	for i, c := range []struct {
		a    value.Value
		op   operation
		b    value.Value
		want error
	}{
		{value.OfInt(1), value.Div, decimal(t, "0.00"), value.ErrDivisionByZero},
		{value.OfFloat(1), value.Mod, value.OfInt(0), value.ErrDivisionByZero},
		{value.OfDuration(1), value.Div, value.OfDuration(0), value.ErrDivisionByZero},
		{value.OfInt(math.MaxInt64), value.Add, value.OfInt(1), value.ErrOverflow},
		{value.OfInt(math.MinInt64), value.Sub, value.OfInt(1), value.ErrOverflow},
		{value.OfInt(-1), value.Mul, value.OfInt(math.MinInt64), value.ErrOverflow},
		{value.OfInt(math.MinInt64), value.Mul, value.OfInt(-1), value.ErrOverflow},
		{value.OfFloat(math.MaxFloat64), value.Mul, value.OfInt(2), value.ErrOverflow},
		{huge, value.Mul, huge, value.ErrOverflow},
	} {
		if _, err := c.op(c.a, c.b); !errors.Is(err, c.want) {
			t.Errorf("case %d: got %v, want %v", i, err, c.want)
		}
	}
	if _, err := value.Add(value.OfTime(1), value.OfTime(1)); err == nil {
		t.Error("two timestamps were added")
	}
}

func exact(v value.Value) *big.Rat {
	r, _ := new(big.Rat).SetString(v.Text(time.UTC))
	return r
}

// truncated cuts r off after value.MaxScale digits.
func truncated(r *big.Rat) *big.Rat {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(value.MaxScale), nil)
	digits := new(big.Int).Mul(r.Num(), unit)
	return new(big.Rat).SetFrac(digits.Quo(digits, r.Denom()), unit)
}

func TestDecimalsAgreeWithFractions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() value.Value {
		v := value.OfDecimal(int64(random.Uint64())>>random.IntN(64), uint8(random.IntN(value.MaxScale+1)))
		if random.IntN(4) == 0 {
			v, _ = value.Div(v, value.OfInt(7))
		}
		return v
	}
	operations := map[string]struct {
		op   operation
		want func(z, x, y *big.Rat) *big.Rat
	}{"+": {value.Add, (*big.Rat).Add}, "-": {value.Sub, (*big.Rat).Sub}, "*": {value.Mul, (*big.Rat).Mul}, "/": {value.Div, (*big.Rat).Quo}}
	for range 10_000 {
		a, b := draw(), draw()
		x, y := exact(a), exact(b)
		if order, ok := value.Compare(a, b); !ok || order != x.Cmp(y) {
			t.Fatalf("%s compared with %s gives %d", x, y, order)
		}
		if want, _ := x.Float64(); a.Float() != want {
			t.Fatalf("%s as a float is %v", x, a.Float())
		}
		for name, each := range operations {
			if name == "/" && y.Sign() == 0 {
				continue
			}
			got, err := each.op(a, b)
			want := truncated(each.want(new(big.Rat), x, y))
			if err != nil || exact(got).Cmp(want) != 0 {
				t.Fatalf("%s %s %s = %s, %v; want %s", a.Text(time.UTC), name, b.Text(time.UTC), got.Text(time.UTC), err, want.FloatString(value.MaxScale))
			}
		}
	}
}

func TestComparisonsWithoutAnOrder(t *testing.T) {
	for _, pair := range [][2]value.Value{
		{{}, {}}, {value.OfInt(1), {}}, {value.OfInt(1), value.OfString("1")},
		{value.OfTime(1), value.OfDuration(1)}, {value.OfFloat(math.NaN()), value.OfInt(1)},
	} {
		if _, ok := value.Compare(pair[0], pair[1]); ok {
			t.Errorf("%s and %s were ordered", pair[0].Quoted(time.UTC), pair[1].Quoted(time.UTC))
		}
	}
}
