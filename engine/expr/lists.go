package expr

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/weirlab/weir/engine/value"
)

func ofList(items kinds, result func(*value.Type) *value.Type, run func([]value.Value) (value.Value, error)) function {
	return function{params: []kinds{lists}, items: items, result: result, run: func(a arguments) (value.Value, error) { return run(a.v[0].Items()) }}
}

func itemAt(index int64) function {
	return ofList(0, itemOf, func(items []value.Value) (value.Value, error) {
		return pick(value.OfList(items), value.OfInt(index)), nil
	})
}

func meanOf(list *value.Type) *value.Type { return quotientOf(itemOf(list)) }

var listFunctions = map[string]function{
	"first":   itemAt(0),
	"last":    itemAt(-1),
	"count":   ofList(bools, is(intType), countTrue),
	"sum":     ofList(amounts, itemOf, sum),
	"avg":     ofList(amounts, meanOf, mean),
	"mean":    ofList(amounts, meanOf, mean),
	"median":  ofList(amounts, meanOf, median),
	"min":     ofList(ordered, itemOf, func(items []value.Value) (value.Value, error) { return extreme(false, items) }),
	"max":     ofList(ordered, itemOf, func(items []value.Value) (value.Value, error) { return extreme(true, items) }),
	"reverse": ofList(0, same, reverse),
	"flatten": ofList(0, flattened, func(items []value.Value) (value.Value, error) { return value.OfList(flatten(nil, items)), nil }),
	"concat":  {params: []kinds{lists, lists}, result: same, run: concat},
	"uniq":    {params: []kinds{lists}, whole: true, result: same, run: unique},
	"len":     {params: []kinds{texts | lists | mappings}, result: is(intType), run: length},
	"keys":    {params: []kinds{mappings}, result: is(listOf(stringType)), run: func(a arguments) (value.Value, error) { return textList(a.v[0].Names()), nil }},
	"values": {
		params: []kinds{mappings}, whole: true,
		result: func(t *value.Type) *value.Type { return listOf(itemOf(t)) },
		run:    func(a arguments) (value.Value, error) { return value.OfList(a.v[0].Items()), nil },
	},
	"get": {
		params: []kinds{lists | 1<<value.Map, ints | texts}, result: itemOf,
		run: func(a arguments) (value.Value, error) { return pick(a.v[0], a.v[1]), nil },
	},
	"take": {
		params: []kinds{lists, ints}, result: same,
		run: func(a arguments) (value.Value, error) {
			return value.OfList(between(a.v[0].Items(), 0, max(a.v[1].Int(), 0))), nil
		},
	},
	"sort": {
		params: []kinds{lists, texts}, optional: 1, items: ordered, result: same,
		run: func(a arguments) (value.Value, error) { return sortBy(a.v[0].Items(), a.v[0].Items(), a.v[1]) },
	},
}

func length(a arguments) (value.Value, error) {
	return value.OfInt(int64(utf8.RuneCountInString(a.v[0].Str()) + len(a.v[0].Items()))), nil
}

func withoutNil(items []value.Value) []value.Value {
	return slices.DeleteFunc(slices.Clone(items), value.Value.IsNil)
}

func countTrue(items []value.Value) (value.Value, error) {
	var n int64
	for _, item := range items {
		if item.IsTrue() {
			n++
		}
	}
	return value.OfInt(n), nil
}

// sum skips nil, and is 0 if nothing is left.
func sum(items []value.Value) (total value.Value, err error) {
	for _, item := range items {
		switch {
		case item.IsNil():
		case !amounts.has(item.Kind()):
			return value.Value{}, fmt.Errorf("cannot sum %s", article(item.Kind().String()))
		case total.IsNil():
			total = item
		default:
			if total, err = value.Add(total, item); err != nil {
				return value.Value{}, err
			}
		}
	}
	if total.IsNil() {
		return value.OfInt(0), nil
	}
	return total, nil
}

func mean(items []value.Value) (value.Value, error) {
	items = withoutNil(items)
	total, err := sum(items)
	if err != nil || len(items) == 0 {
		return value.Value{}, err
	}
	return value.Div(total, value.OfInt(int64(len(items))))
}

func median(items []value.Value) (value.Value, error) {
	items = withoutNil(items)
	sorted, err := sortBy(items, items, value.Value{})
	if err != nil || len(items) == 0 {
		return value.Value{}, err
	}
	return mean(sorted.Items()[(len(items)-1)/2 : len(items)/2+1])
}

// extreme returns the least or the greatest item that is not nil.
func extreme(greatest bool, items []value.Value) (best value.Value, err error) {
	for _, item := range items {
		order, ok := value.Compare(item, best)
		switch {
		case item.IsNil():
		case best.IsNil() || ok && order != 0 && order > 0 == greatest:
			best = item
		case !ok:
			return value.Value{}, incomparable(best, item)
		}
	}
	return best, nil
}

// sortBy orders items by their keys. It is stable, and nil is less than any key.
func sortBy(items, keys []value.Value, direction value.Value) (sorted value.Value, err error) {
	sign, ok := map[string]int{"": 1, "asc": 1, "desc": -1}[direction.Str()]
	if !ok {
		return value.Value{}, fmt.Errorf(`the order is "asc" or "desc", not %q`, direction.Str())
	}
	positions := make([]int, len(items))
	for i := range positions {
		positions[i] = i
	}
	slices.SortStableFunc(positions, func(i, j int) int {
		a, b := keys[i], keys[j]
		if a.IsNil() || b.IsNil() {
			a, b = value.OfBool(!a.IsNil()), value.OfBool(!b.IsNil())
		}
		order, ok := value.Compare(a, b)
		if !ok {
			err = incomparable(a, b)
		}
		return sign * order
	})
	result := make([]value.Value, len(items))
	for i, position := range positions {
		result[i] = items[position]
	}
	return value.OfList(result), err
}

func reverse(items []value.Value) (value.Value, error) {
	reversed := slices.Clone(items)
	slices.Reverse(reversed)
	return value.OfList(reversed), nil
}

func unique(a arguments) (value.Value, error) {
	seen := map[string]bool{}
	return value.OfList(slices.DeleteFunc(slices.Clone(a.v[0].Items()), func(item value.Value) bool {
		key := string(value.AppendKeyPart(nil, item))
		repeated := seen[key]
		seen[key] = true
		return repeated
	})), nil
}

func concat(a arguments) (value.Value, error) {
	if len(a.v[0].Items())+len(a.v[1].Items()) > maxItems {
		return value.Value{}, errTooManyItems
	}
	return value.OfList(slices.Concat(a.v[0].Items(), a.v[1].Items())), nil
}

func flatten(flat, items []value.Value) []value.Value {
	for _, item := range items {
		if item.Kind() == value.List {
			flat = flatten(flat, item.Items())
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}

func flattened(list *value.Type) *value.Type {
	for itemOf(list).Kind == value.List {
		list = list.Elem
	}
	return list
}
