package traffic

import (
	"fmt"
	"strconv"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/generators"
)

const (
	// words is how many different texts a string field has.
	words    = 100
	maxItems = 3
)

// anyOf makes small positive values of a type. With isPlain, decimals are single
// digits and strings are hex, which nearly every Avro type of that kind takes.
func anyOf(t *value.Type, name string, isPlain bool) maker {
	switch t.Kind {
	case value.Nil:
		return constant(value.Value{})
	case value.Bool:
		return func(d *draw) value.Value { return value.OfBool(d.random.IntN(2) == 0) }
	case value.Int:
		return func(d *draw) value.Value { return value.OfInt(1 + d.random.Int64N(100)) }
	case value.Float:
		return func(d *draw) value.Value { return value.OfFloat(float64(d.random.IntN(9000)) / 100) }
	case value.Decimal:
		if isPlain {
			return func(d *draw) value.Value { return value.OfDecimal(1+d.random.Int64N(9), 0) }
		}
		return func(d *draw) value.Value { return value.OfDecimal(100+d.random.Int64N(9900), 2) }
	case value.Timestamp:
		return func(d *draw) value.Value { return value.OfTime(d.time) }
	case value.Duration:
		return func(d *draw) value.Value { return value.OfDuration((1 + d.random.Int64N(3600)) * calendar.Second) }
	case value.List, value.Map:
		return collectionOf(t.Kind, anyOf(t.Elem, name, isPlain))
	case value.Record:
		var members rowMaker
		for _, field := range t.Fields {
			members = append(members, anyOf(field.Type, field.Name, isPlain))
		}
		return recordOf(t, members)
	}
	return oneOf(textsOf(t, name, isPlain))
}

// textsOf marks free text as generated, since a trigger may use any field as a key.
func textsOf(t *value.Type, name string, isHex bool) (texts []maker) {
	for _, symbol := range t.Symbols {
		texts = append(texts, constant(value.OfString(symbol)))
	}
	for i := 0; i < words && t.Symbols == nil; i++ {
		text := generators.StrangerPrefix + name + "-" + strconv.Itoa(i)
		if isHex {
			text = fmt.Sprintf("%032x", i)
		}
		texts = append(texts, constant(value.OfString(text)))
	}
	return texts
}

func oneOf(choices []maker) maker {
	return func(d *draw) value.Value { return choices[d.random.IntN(len(choices))](d) }
}

func collectionOf(kind value.Kind, item maker) maker {
	names := [maxItems]string{"a", "b", "c"}
	return func(d *draw) value.Value {
		items := make([]value.Value, 1+d.random.IntN(maxItems))
		for i := range items {
			items[i] = item(d)
		}
		if kind == value.Map {
			return value.OfMap(names[:len(items)], items)
		}
		return value.OfList(items)
	}
}
