package expr

import (
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/value"
)

func ofLocalTime(result *value.Type, part func(time.Time) value.Value) function {
	return function{params: []kinds{timestamps}, result: is(result), run: func(a arguments) (value.Value, error) {
		return part(time.UnixMilli(a.v[0].Int()).In(a.zone)), nil
	}}
}

func partOfTime(part func(time.Time) int) function {
	return ofLocalTime(intType, func(t time.Time) value.Value { return value.OfInt(int64(part(t))) })
}

func lengthIn(unit time.Duration) function {
	return function{params: []kinds{durations}, result: is(decimalType), run: func(a arguments) (value.Value, error) {
		return value.Div(value.OfInt(a.v[0].Int()), value.OfInt(unit.Milliseconds()))
	}}
}

// methods are those that expr-lang has from Go, and that a function here does the work of.
var methods = []string{"Hours", "Minutes", "Seconds", "Year", "Month", "Day", "Hour", "Minute"}

func (c *compiler) method(call *ast.CallNode) *node {
	if member, ok := call.Callee.(*ast.MemberNode); ok {
		if name, ok := member.Property.(*ast.StringNode); ok && slices.Contains(methods, name.Value) {
			return c.call(strings.ToLower(name.Value), append([]ast.Node{member.Node}, call.Arguments...), c.at(call))
		}
	}
	return c.report(c.at(call), "there is no such method; call a function, as in lower(name) or weekday(at)")
}

var timeFunctions = map[string]function{
	"hours":   lengthIn(time.Hour),
	"minutes": lengthIn(time.Minute),
	"seconds": lengthIn(time.Second),
	"minute":  partOfTime(time.Time.Minute),
	"hour":    partOfTime(time.Time.Hour),
	"day":     partOfTime(time.Time.Day),
	"weekday": partOfTime(func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }),
	"month":   partOfTime(func(t time.Time) int { return int(t.Month()) }),
	"year":    partOfTime(time.Time.Year),
	"date":    ofLocalTime(stringType, func(t time.Time) value.Value { return value.OfString(t.Format(time.DateOnly)) }),
	"duration": {params: []kinds{texts}, result: is(durationType), run: func(a arguments) (value.Value, error) {
		ms, err := calendar.ParseDuration(a.v[0].Str())
		return value.OfDuration(ms), err
	}},
	"timestamp": {params: []kinds{texts}, result: is(timestampType), run: func(a arguments) (value.Value, error) {
		ms, err := calendar.ParseTime(a.v[0].Str(), a.zone)
		return value.OfTime(ms), err
	}},
}
