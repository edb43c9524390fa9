package expr

import (
	"time"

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

var timeFunctions = map[string]function{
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
