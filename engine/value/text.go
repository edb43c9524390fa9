package value

import (
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// TimeLayout is how timestamps are written in JSON, always in UTC.
const TimeLayout = "2006-01-02T15:04:05.000Z07:00"

// AppendText appends v as a person reads it in a notification: nil is empty, a
// decimal keeps its scale and a time is local.
func AppendText(dst []byte, v Value, zone *time.Location) []byte {
	switch v.kind {
	case Bool:
		return strconv.AppendBool(dst, v.IsTrue())
	case Int:
		return strconv.AppendInt(dst, v.n, 10)
	case Float:
		return strconv.AppendFloat(dst, v.Float(), 'f', -1, 64)
	case Decimal:
		return append(dst, v.Decimal().StringFixed(v.scale)...)
	case String:
		return append(dst, v.Str()...)
	case Timestamp:
		if v.n%1000 == 0 {
			return time.UnixMilli(v.n).In(zone).AppendFormat(dst, time.DateTime)
		}
		return time.UnixMilli(v.n).In(zone).AppendFormat(dst, time.DateTime+".000")
	case Duration:
		return appendDuration(dst, v.n)
	case List, Map:
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			if v.kind == Map {
				dst = append(append(dst, v.Names()[i]...), ": "...)
			}
			dst = AppendText(dst, item, zone)
		}
	}
	return dst
}

// Text returns what AppendText appends.
func (v Value) Text(zone *time.Location) string { return string(AppendText(nil, v, zone)) }

// Quoted returns v for an explanation, where nil, text and lists must be told apart.
func (v Value) Quoted(zone *time.Location) string {
	switch v.kind {
	case Nil:
		return "nil"
	case String, List, Map:
		return string(AppendJSON(nil, v))
	default:
		return v.Text(zone)
	}
}

func appendDuration(dst []byte, ms int64) []byte {
	rest := uint64(ms)
	switch {
	case ms == 0:
		return append(dst, "0s"...)
	case ms < 0:
		dst, rest = append(dst, '-'), -rest
	}
	for _, unit := range [...]struct {
		ms   uint64
		name string
	}{{86_400_000, "d"}, {3_600_000, "h"}, {60_000, "m"}, {1000, "s"}, {1, "ms"}} {
		if rest >= unit.ms {
			dst = append(strconv.AppendUint(dst, rest/unit.ms, 10), unit.name...)
			rest %= unit.ms
		}
	}
	return dst
}

// AppendJSON appends v as JSON. A decimal is a number with its scale, a
// timestamp is RFC 3339 and a duration is text such as "1h30m".
func AppendJSON(dst []byte, v Value) []byte {
	switch v.kind {
	case Nil:
		return append(dst, "null"...)
	case Float:
		if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return append(dst, "null"...)
		}
	case String:
		return AppendJSONString(dst, v.Str())
	case Timestamp:
		return append(appendTime(append(dst, '"'), v.n), '"')
	case Duration:
		return append(appendDuration(append(dst, '"'), v.n), '"')
	case List, Map:
		brackets := "[]"
		if v.kind == Map {
			brackets = "{}"
		}
		dst = append(dst, brackets[0])
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, ',')
			}
			if v.kind == Map {
				dst = append(AppendJSONString(dst, v.Names()[i]), ':')
			}
			dst = AppendJSON(dst, item)
		}
		return append(dst, brackets[1])
	}
	return AppendText(dst, v, time.UTC)
}

// appendTime writes TimeLayout. Only RFC 3339's own layout has a fast path.
func appendTime(dst []byte, epochMs int64) []byte {
	t := time.UnixMilli(epochMs).UTC()
	dst = t.AppendFormat(dst, time.RFC3339)
	ms := t.Nanosecond() / 1e6
	return append(dst[:len(dst)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}

// AppendJSONString appends text as a JSON string.
func AppendJSONString(dst []byte, text string) []byte {
	// The only error reports invalid UTF-8, which has been replaced by U+FFFD.
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

// AppendKey appends the text by which v is grouped, routed and ordered. Equal
// values give equal text whatever their kind or scale, so 7, 7.0 and "7" meet.
func AppendKey(dst []byte, v Value) []byte {
	switch v.kind {
	case String:
		return append(dst, v.Str()...)
	case Decimal:
		return append(dst, v.Decimal().String()...)
	case Float:
		// Adding zero turns -0 into 0.
		return AppendText(dst, OfFloat(v.Float()+0), time.UTC)
	case Timestamp:
		return appendTime(dst, v.n)
	case List, Map:
		return appendKeyParts(dst, v)
	default:
		return AppendText(dst, v, time.UTC)
	}
}

// appendKeyParts ends each part with bytes that sort below any text, and
// escapes them inside it, so that ["a", "bc"] and ["ab", "c"] differ.
func appendKeyParts(dst []byte, v Value) []byte {
	for i, item := range v.Items() {
		if v.kind == Map {
			dst = AppendKeyPart(dst, OfString(v.Names()[i]))
		}
		dst = AppendKeyPart(dst, item)
	}
	return dst
}

// AppendKeyPart appends v as one part of a compound key.
func AppendKeyPart(dst []byte, v Value) []byte {
	if v.IsNil() {
		return append(dst, 0, 0)
	}
	start := len(dst)
	dst = AppendKey(dst, v)
	for i := start; i < len(dst); i++ {
		if dst[i] == 0 {
			i++
			dst = append(dst, 0)
			copy(dst[i+1:], dst[i:])
			dst[i] = 0xff
		}
	}
	return append(dst, 0, 1)
}

// DurationText returns some milliseconds as a trigger would write them.
func DurationText(ms int64) string { return OfDuration(ms).Text(nil) }
