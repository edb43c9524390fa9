package schema

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// widen returns the float with the same shortest digits, so that a producer's
// 0.1 equals a trigger's 0.1 and not 0.10000000149.
func widen(f float32, keep bool) value.Value {
	if !keep || f == float32(int16(f)) {
		return value.OfFloat(float64(f))
	}
	var digits [32]byte
	// Whatever AppendFloat writes can be parsed.
	wide, _ := strconv.ParseFloat(wire.View(strconv.AppendFloat(digits[:0], float64(f), 'e', -1, 32)), 64)
	return value.OfFloat(wide)
}

// convert makes a number one of target's kind, or a text one of its symbols.
func convert(v value.Value, target *node) (value.Value, error) {
	switch {
	case target.base == avroEnum && target.fallback != "" && !slices.Contains(target.symbols, v.Str()):
		return value.OfString(target.fallback), nil
	case target.base == avroEnum:
		return v, checkSymbol(v.Str(), target.symbols)
	case target.kind == value.Float:
		return value.OfFloat(v.Float()), nil
	case v.Kind() == value.Float:
		// Digits past MaxScale are a binary fraction's noise.
		if math.Abs(v.Float()) < 0.01 {
			return parseDecimal(strconv.FormatFloat(math.Round(v.Float()*1e17)/1e17, 'f', -1, 64))
		}
		return parseDecimal(strconv.FormatFloat(v.Float(), 'f', -1, 64))
	default:
		return value.OfDecimal(v.Int(), 0), nil
	}
}

func checkSymbol(text string, symbols []string) error {
	if len(symbols) > 0 && !slices.Contains(symbols, text) {
		return fmt.Errorf("%s is not a symbol of the enum%s", diag.Quote(text), diag.Suggest(text, symbols))
	}
	return nil
}
