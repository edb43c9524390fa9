package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/quagmt/udecimal"

	"github.com/weirlab/weir/engine/value"
)

var numberFunctions = map[string]function{
	"abs":      {params: []kinds{amounts}, result: same, run: abs},
	"floor":    {params: []kinds{numbers}, result: same, run: toWhole(math.Floor, udecimal.Decimal.Floor)},
	"ceil":     {params: []kinds{numbers}, result: same, run: toWhole(math.Ceil, udecimal.Decimal.Ceil)},
	"round":    {params: []kinds{numbers, ints}, optional: 1, result: same, run: round},
	"int":      {params: []kinds{numbers | texts}, result: is(intType), run: toInt},
	"float":    {params: []kinds{numbers | texts}, result: is(floatType), run: toFloat},
	"decimal":  {params: []kinds{numbers | texts}, result: is(decimalType), run: toDecimal},
	"sqrt":     ofFloat(math.Sqrt),
	"log":      ofFloat(math.Log),
	"log2":     ofFloat(math.Log2),
	"log10":    ofFloat(math.Log10),
	"distance": {params: []kinds{numbers, numbers, numbers, numbers}, result: is(floatType), run: distance},
}

func realNumber(f float64) (value.Value, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return value.Value{}, errors.New("the result is not a finite number")
	}
	return value.OfFloat(f), nil
}

func ofFloat(f func(float64) float64) function {
	return function{params: []kinds{numbers}, result: is(floatType), run: func(a arguments) (value.Value, error) { return realNumber(f(a.v[0].Float())) }}
}

func abs(a arguments) (value.Value, error) {
	if a.v[0].Float() < 0 {
		return value.Neg(a.v[0])
	}
	return a.v[0], nil
}

func toWhole(float func(float64) float64, decimal func(udecimal.Decimal) udecimal.Decimal) func(arguments) (value.Value, error) {
	return func(a arguments) (value.Value, error) {
		switch v := a.v[0]; v.Kind() {
		case value.Float:
			return value.OfFloat(float(v.Float())), nil
		case value.Decimal:
			return value.OfWideDecimal(decimal(v.Decimal()), 0), nil
		default:
			return v, nil
		}
	}
}

// round rounds halves away from zero. A decimal gets exactly that many digits.
func round(a arguments) (value.Value, error) {
	v, digits := a.v[0], a.v[1].Int()
	switch {
	case digits < 0 || digits > value.MaxScale:
		return value.Value{}, fmt.Errorf("round keeps 0 to %d digits, not %d", value.MaxScale, digits)
	case v.Kind() == value.Float:
		unit := math.Pow10(int(digits))
		return realNumber(math.Round(v.Float()*unit) / unit)
	case v.Kind() == value.Decimal:
		return value.OfWideDecimal(v.Decimal().RoundHAZ(uint8(digits)), uint8(digits)), nil
	}
	return v, nil
}

func toInt(a arguments) (value.Value, error) {
	exact, err := toDecimal(a)
	if err != nil {
		return value.Value{}, err
	}
	n, fits := value.OfWideDecimal(exact.Decimal(), 0).Coefficient()
	if !fits {
		return value.Value{}, value.ErrOverflow
	}
	return value.OfInt(n), nil
}

func toFloat(a arguments) (value.Value, error) {
	if a.v[0].Kind() != value.String {
		return value.OfFloat(a.v[0].Float()), nil
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(a.v[0].Str()), 64)
	if err != nil {
		return value.Value{}, notNumber(a.v[0].Str())
	}
	return realNumber(f)
}

// toDecimal gives a float the fewest digits that tell it from its neighbours.
func toDecimal(a arguments) (value.Value, error) {
	v := a.v[0]
	if v.Kind() == value.Int || v.Kind() == value.Decimal {
		return value.OfWideDecimal(v.Decimal(), v.Scale()), nil
	}
	text := strings.TrimSpace(v.Text(a.zone))
	if point := strings.IndexByte(text, '.'); point >= 0 && v.Kind() == value.Float {
		text = text[:min(len(text), point+1+value.MaxScale)]
	}
	parsed, err := value.ParseDecimal(text)
	if err != nil {
		return value.Value{}, notNumber(text)
	}
	return parsed, nil
}

func notNumber(text string) error { return fmt.Errorf("cannot read %.40q as a number", text) }

// earthRadius is the mean one, in kilometres.
const earthRadius = 6371.0088

// distance is the length of the great circle between two points.
func distance(a arguments) (value.Value, error) {
	radians := func(i int) float64 { return a.v[i].Float() * math.Pi / 180 }
	haversine := func(angle float64) float64 { return math.Pow(math.Sin(angle/2), 2) }
	h := haversine(radians(2)-radians(0)) + math.Cos(radians(0))*math.Cos(radians(2))*haversine(radians(3)-radians(1))
	return realNumber(2 * earthRadius * math.Asin(math.Sqrt(min(max(h, 0), 1))))
}
