package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/weirlab/weir/engine/value"
)

// ofTexts returns a function of n strings that cannot fail.
func ofTexts(n int, result *value.Type, run func(a, b string) value.Value) function {
	return function{params: []kinds{texts, texts}[:n], result: is(result), run: func(a arguments) (value.Value, error) {
		return run(a.v[0].Str(), a.v[1].Str()), nil
	}}
}

var textFunctions = map[string]function{
	"lower":       ofTexts(1, stringType, func(s, _ string) value.Value { return value.OfString(strings.ToLower(s)) }),
	"upper":       ofTexts(1, stringType, func(s, _ string) value.Value { return value.OfString(strings.ToUpper(s)) }),
	"trimPrefix":  ofTexts(2, stringType, func(s, part string) value.Value { return value.OfString(strings.TrimPrefix(s, part)) }),
	"trimSuffix":  ofTexts(2, stringType, func(s, part string) value.Value { return value.OfString(strings.TrimSuffix(s, part)) }),
	"hasPrefix":   ofTexts(2, boolType, func(s, part string) value.Value { return value.OfBool(strings.HasPrefix(s, part)) }),
	"hasSuffix":   ofTexts(2, boolType, func(s, part string) value.Value { return value.OfBool(strings.HasSuffix(s, part)) }),
	"indexOf":     ofTexts(2, intType, func(s, part string) value.Value { return character(s, strings.Index(s, part)) }),
	"lastIndexOf": ofTexts(2, intType, func(s, part string) value.Value { return character(s, strings.LastIndex(s, part)) }),
	"split":       splitter(strings.SplitN),
	"splitAfter":  splitter(strings.SplitAfterN),
	"trim":        {params: []kinds{texts, texts}, optional: 1, result: is(stringType), run: trim, work: trimWork},
	"replace":     {params: []kinds{texts, texts, texts}, result: is(stringType), run: replace},
	"repeat":      {params: []kinds{texts, ints}, result: is(stringType), run: repeat, work: repeatWork},
	"join":        {params: []kinds{lists, texts}, optional: 1, whole: true, result: is(stringType), run: join},
	"string": {params: []kinds{anything}, whole: true, result: is(stringType), run: func(a arguments) (value.Value, error) {
		return value.OfString(a.v[0].Text(a.zone)), nil
	}},
	"toJSON": {params: []kinds{anything}, whole: true, result: is(stringType), run: func(a arguments) (value.Value, error) {
		return value.OfString(string(value.AppendJSON(nil, a.v[0]))), nil
	}},
}

// character turns a position in bytes into one in characters, which is what
// len and slices count.
func character(s string, offset int) value.Value {
	if offset > 0 {
		offset = utf8.RuneCountInString(s[:offset])
	}
	return value.OfInt(int64(offset))
}

func textList(parts []string) value.Value {
	items := make([]value.Value, len(parts))
	for i, part := range parts {
		items[i] = value.OfString(part)
	}
	return value.OfList(items)
}

func splitter(split func(s, separator string, most int) []string) function {
	return function{params: []kinds{texts, texts, ints}, optional: 1, result: is(listOf(stringType)), run: func(a arguments) (value.Value, error) {
		most := -1
		if !a.v[2].IsNil() {
			most = int(a.v[2].Int())
		}
		return textList(split(a.v[0].Str(), a.v[1].Str(), most)), nil
	}}
}

func trimWork(a arguments) int { return len(a.v[0].Str()) * (len(a.v[1].Str()) / value.ItemWeight) }

func trim(a arguments) (value.Value, error) {
	if a.v[1].IsNil() {
		return value.OfString(strings.TrimSpace(a.v[0].Str())), nil
	}
	return value.OfString(strings.Trim(a.v[0].Str(), a.v[1].Str())), nil
}

func replace(a arguments) (value.Value, error) {
	s, old, replacement := a.v[0].Str(), a.v[1].Str(), a.v[2].Str()
	if len(s)+strings.Count(s, old)*(len(replacement)-len(old)) > maxTextBytes {
		return value.Value{}, errTextTooLong
	}
	return value.OfString(strings.ReplaceAll(s, old, replacement)), nil
}

func repeatWork(a arguments) int {
	return min(len(a.v[0].Str())*int(min(max(a.v[1].Int(), 0), maxTextBytes)), maxTextBytes)
}

func repeat(a arguments) (value.Value, error) {
	s, times := a.v[0].Str(), min(max(a.v[1].Int(), 0), maxTextBytes+1)
	if times*int64(len(s)) > maxTextBytes {
		return value.Value{}, errTextTooLong
	}
	return value.OfString(strings.Repeat(s, int(times))), nil
}

func join(a arguments) (value.Value, error) {
	var text []byte
	for i, item := range a.v[0].Items() {
		if i > 0 {
			text = append(text, a.v[1].Str()...)
		}
		if text = value.AppendText(text, item, a.zone); len(text) > maxTextBytes {
			return value.Value{}, errTextTooLong
		}
	}
	return value.OfString(string(text)), nil
}
