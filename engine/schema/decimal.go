package schema

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// maxDigits is the most digits that a decimal may have before its point.
const maxDigits = 38

var errDecimalRange = fmt.Errorf("a decimal is past the limit of %d digits before the point and %d after it", maxDigits, value.MaxScale)

func (p *plan) readDecimal(c *cursor) value.Value {
	scale := int64(p.meaning.scale)
	if p.meaning.packing == scaleBefore {
		scale = c.long()
	}
	unscaled := p.readBytes(c)
	if p.meaning.packing == scaleAfter {
		inner := cursor{data: unscaled}
		unscaled = inner.take(inner.long())
		if scale = inner.long(); inner.err != nil || inner.at < len(inner.data) {
			c.fail(errBigDecimal)
		}
	}
	return c.checked(unpackDecimal(unscaled, scale))
}

// unpackDecimal returns unscaled / 10^scale, where unscaled is in two's complement.
func unpackDecimal(unscaled []byte, scale int64) (value.Value, error) {
	for len(unscaled) > 8 && unscaled[0] == byte(int8(unscaled[1])>>7) {
		unscaled = unscaled[1:]
	}
	if len(unscaled) <= 8 && uint64(scale) <= value.MaxScale {
		var n int64
		if len(unscaled) > 0 {
			n = int64(int8(unscaled[0]) >> 7)
		}
		for _, b := range unscaled {
			n = n<<8 | int64(b)
		}
		return value.OfDecimal(n, uint8(scale)), nil
	}
	return wideDecimal(unscaled, scale)
}

func wideDecimal(unscaled []byte, scale int64) (value.Value, error) {
	if len(unscaled) > 2*maxDigits {
		return value.Value{}, errDecimalRange
	}
	n := new(big.Int).SetBytes(unscaled)
	negative := len(unscaled) > 0 && unscaled[0] >= 0x80
	if negative {
		n.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))), n)
	}
	return decimalOf(negative, n.String(), scale)
}

// decimalOf returns digits / 10^scale, dropping only zeros to fit the limits.
func decimalOf(negative bool, digits string, scale int64) (value.Value, error) {
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return value.OfDecimal(0, uint8(min(max(scale, 0), value.MaxScale))), nil
	}
	for scale > value.MaxScale && strings.HasSuffix(digits, "0") {
		digits, scale = digits[:len(digits)-1], scale-1
	}
	if scale > value.MaxScale || scale < int64(len(digits)-maxDigits) {
		return value.Value{}, errDecimalRange
	}
	if scale <= 0 {
		digits += strings.Repeat("0", int(-scale))
	} else {
		digits = strings.Repeat("0", max(int(scale)+1-len(digits), 0)) + digits
		digits = digits[:len(digits)-int(scale)] + "." + digits[len(digits)-int(scale):]
	}
	if negative {
		digits = "-" + digits
	}
	return value.ParseDecimal(digits)
}

var numberForm = regexp.MustCompile(`^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,4}))?$`)

// parseDecimal reads a number exactly, and keeps its scale.
func parseDecimal(text string) (value.Value, error) {
	if v, ok := parseShortDecimal(text); ok {
		return v, nil
	}
	m := numberForm.FindStringSubmatch(text)
	if m == nil || m[2]+m[3] == "" {
		return value.Value{}, notANumber(text)
	}
	// No exponent is 0.
	exponent, _ := strconv.Atoi(m[4])
	return decimalOf(m[1] == "-", m[2]+m[3], int64(len(m[3])-exponent))
}

var (
	ambiguousComma = regexp.MustCompile(`^[+-]?[1-9]\d{0,2},\d{3}$`)
	decimalComma   = regexp.MustCompile(`^[+-]?\d+,\d+$`)
)

// notANumber does not guess at a comma: a value alone has no others to tell what it means.
func notANumber(text string) error {
	quoted, withPoint := diag.Quote(text), diag.Quote(strings.Replace(text, ",", ".", 1))
	switch {
	case ambiguousComma.MatchString(text):
		return fmt.Errorf("%s is ambiguous, as its comma may be for thousands or decimals; write %q or %s", quoted, strings.Replace(text, ",", "", 1), withPoint)
	case decimalComma.MatchString(text):
		return fmt.Errorf("%s has a decimal comma; write %s", quoted, withPoint)
	default:
		return fmt.Errorf("%s is not a number; write it like 1234.50", quoted)
	}
}

// parseShortDecimal reads the usual form without allocating.
func parseShortDecimal(text string) (value.Value, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if len(digits) == 0 || len(digits) > 18 {
		return value.Value{}, false
	}
	var n int64
	scale := 0
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			n = n*10 + int64(digit)
		} else if digits[i] != '.' || scale != 0 || i == len(digits)-1 {
			return value.Value{}, false
		} else {
			scale = len(digits) - 1 - i
		}
	}
	if negative {
		n = -n
	}
	return value.OfDecimal(n, uint8(scale)), true
}

func appendDecimal(dst []byte, n *node, v value.Value) ([]byte, error) {
	var buffer [8]byte
	scale := int(v.Scale())
	if n.packing == scaleInSchema {
		scale = n.scale
	}
	unscaled, digits, exact := twosComplement(buffer[:0], v, scale)
	switch {
	case n.packing == scaleBefore:
		dst = binary.AppendVarint(dst, int64(scale))
		dst = binary.AppendVarint(dst, int64(len(unscaled)))
	case n.packing == scaleAfter:
		var whole [16]byte
		inner := append(binary.AppendVarint(whole[:0], int64(len(unscaled))), unscaled...)
		unscaled = binary.AppendVarint(inner, int64(scale))
		dst = binary.AppendVarint(dst, int64(len(unscaled)))
	case !exact || digits > n.precision || n.base == avroFixed && len(unscaled) > n.size:
		return dst, fmt.Errorf("%s does not fit a decimal of %d digits with %d after the point", v.Text(nil), n.precision, n.scale)
	case n.base == avroFixed:
		dst = append(dst, slices.Repeat([]byte{byte(int8(unscaled[0]) >> 7)}, n.size-len(unscaled))...)
	default:
		dst = binary.AppendVarint(dst, int64(len(unscaled)))
	}
	return append(dst, unscaled...), nil
}

// twosComplement appends v * 10^scale in the fewest bytes, and counts its digits.
func twosComplement(dst []byte, v value.Value, scale int) (unscaled []byte, digits int, exact bool) {
	if n, narrow := v.Coefficient(); narrow && scale == int(v.Scale()) {
		for size := bits.Len64(uint64(n^n>>63))/8 + 1; size > 0; size-- {
			dst = append(dst, byte(n>>(8*(size-1))))
		}
		for ; n != 0; n /= 10 {
			digits++
		}
		return dst, digits, true
	}
	ratio, _ := new(big.Rat).SetString(v.Text(nil) + "e" + strconv.Itoa(min(max(scale, -1000), 1000)))
	n := ratio.Num()
	digits = len(new(big.Int).Abs(n).String())
	size := n.BitLen()/8 + 1
	if n.Sign() < 0 {
		size = new(big.Int).Not(n).BitLen()/8 + 1
		n = new(big.Int).Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	return append(dst, n.FillBytes(make([]byte, size))...), digits, ratio.IsInt()
}
