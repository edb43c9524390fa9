package schema

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirlab/weir/engine/value"
)

// record takes each field as a name followed by a type.
func record(name string, fields ...string) string {
	var members []string
	for field := range slices.Chunk(fields, 2) {
		members = append(members, fmt.Sprintf(`{"name":%q,"type":%s}`, field[0], field[1]))
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(members, ","))
}

func union(branches ...string) string { return "[" + strings.Join(branches, ",") + "]" }
func mapOf(values string) string      { return `{"type":"map","values":` + values + `}` }
func arrayOf(items string) string     { return `{"type":"array","items":` + items + `}` }

const (
	maybeLong   = `["null","long"]`
	maybeString = `["null","string"]`
)

var (
	placed    = record("shop.Placed", "id", `"long"`, "amount", maybeLong)
	cancelled = record("shop.Cancelled", "id", `"long"`, "why", maybeString)
	orders    = union(placed, cancelled)
	dateType  = logical("int", "date")
	microType = logical("long", "timestamp-micros")
	tree      = record("Tree", "at", microType, "next", `["null","Tree"]`)
)

func TestJSONFindsItsBranch(t *testing.T) {
	const in1990 = `"1990-01-01T00:00:00.000Z"`
	for _, c := range []struct {
		avroType, written, want string
		branch                  byte
	}{
		{orders, `{"id":1,"why":"late"}`, `{"id":1,"why":"late"}`, 1},
		{orders, `{"why":"late","trace":7,"id":1}`, `{"id":1,"why":"late"}`, 1},
		{orders, `{"shop.Cancelled":{"id":1,"why":{"string":"late"}}}`, `{"id":1,"why":"late"}`, 1},
		{orders, `{"Cancelled":{"id":1}}`, `{"id":1,"why":null}`, 1},
		{orders, `{"id":1}`, `{"id":1,"amount":null}`, 0},
		{union(record("v1.E", "id", `"long"`), record("v2.E", "id", `"long"`)), `{"v2.E":{"id":1}}`, `{"id":1}`, 1},
		{union(record("On"), record("Off")), `{"Off":{}}`, `{}`, 1},
		{union(record("A", "n", `"long"`), record("B", "n", `"string"`)), `{"n":"007"}`, `{"n":"007"}`, 1},
		{union(record("A", "n", `"string"`), record("B", "n", `"long"`)), `{"n":7}`, `{"n":7}`, 1},
		{union(record("A", "in", record("X", "x", maybeLong)), record("B", "in", record("Y", "y", maybeLong))), `{"in":{"y":1}}`, `{"in":{"y":1}}`, 1},
		{union(placed, mapOf(`"long"`)), `{"id":1,"other":2}`, `{"id":1,"other":2}`, 1},
		{union(placed, mapOf(`"long"`)), `{"id":1,"amount":2}`, `{"id":1,"amount":2}`, 0},
		{union(`"string"`, mapOf(`"string"`)), `{"string":"x"}`, `"x"`, 0},
		{union(`"string"`, mapOf(`"string"`)), `{"map":{"string":"x"}}`, `{"string":"x"}`, 1},
		{union(`"null"`, mapOf(`"string"`)), `{ "map": {"via":"app"}}`, `{"via":"app"}`, 1},
		{union(`"null"`, mapOf(`"string"`)), `{"map":"app"}`, `{"map":"app"}`, 1},
		{union(`"null"`, mapOf(mapOf(`"string"`))), `{"map":{"via":"app"}}`, `{"map":{"via":"app"}}`, 1},
		{union(`"null"`, mapOf(maybeString)), `{"map":{"map":{"string":"app"}}}`, `{"map":"app"}`, 1},
		{union(`"null"`, record("device", "imei", maybeString)), `{"device":{"imei":"007"}}`, `{"imei":"007"}`, 1},
		{union(`"string"`), `{"string":"x"}`, `"x"`, 0},
		{union(`"null"`, `{"type":"fixed","name":"Hash","size":1}`), `{"Hash":"0a"}`, `"0a"`, 1},
		{union(`"null"`, microType), `{"long.timestamp-micros":631152000000000}`, in1990, 1},
		{union(`"double"`, `"long"`), `9007199254740993`, `9007199254740993`, 1},
		{union(`"long"`, `"double"`), `{"double":5}`, `5`, 1},
		{union(`"int"`, `"long"`), `3000000000`, `3000000000`, 1},
		{union(`"float"`, `"double"`), `0.123456789012`, `0.123456789012`, 1},
		{union(`"double"`, plainCents), `12.50`, `12.50`, 1},
		{union(`"long"`, `"string"`), `"007"`, `"007"`, 1},
		{union(`"boolean"`, `"long"`), `"1"`, `1`, 1},
		{union(`"bytes"`, `"string"`), `"AB-CD"`, `"AB-CD"`, 1},
		{union(`{"type":"enum","name":"E","symbols":["A"]}`, `"string"`), `"B"`, `"B"`, 1},
		{union(`"string"`, microType), `631152000000000`, in1990, 1},
		{union(`"string"`, microType), `{"long":` + in1990 + `}`, in1990, 1},
		{union(dateType, microType), `631152000000000`, in1990, 1},
		{union(dateType, microType), `{"int":7305}`, `"1989-12-31T23:00:00.000Z"`, 0},
		{union(`"string"`, anyScale), `{"scale":2,"value":"BOI="}`, `12.50`, 1},
		{union(`"string"`, arrayOf(orders)), `{"array":[{"id":1,"why":"x"},{"Placed":{"id":2}}]}`, `[{"id":1,"why":"x"},{"id":2,"amount":null}]`, 1},
		{union(`"null"`, tree), `{"at":0,"next":{"Tree":{"at":631152000000000}}}`, `{"at":"1970-01-01T00:00:00.000Z","next":{"at":` + in1990 + `,"next":null}}`, 1},
	} {
		s := inWarsaw(c.avroType)
		v, err := fromMember(s, c.written)
		if shown(v, err) != c.want {
			t.Errorf("%s %s: got %s, want %s", c.avroType, c.written, shown(v, err), c.want)
			continue
		}
		body := must(s.AppendAvro(nil, []value.Value{v}))
		if body[0] != 2*c.branch {
			t.Errorf("%s %s: it is written to branch %d, want %d", c.avroType, c.written, body[0]/2, c.branch)
		}
		again := must(s.AppendAvro(nil, []value.Value{must(fromAvro(s, nil, body))}))
		if !slices.Equal(again, body) {
			t.Errorf("%s %s: %v is written again as %v", c.avroType, c.written, body, again)
		}
		for _, back := range []value.Value{must(fromAvro(s, nil, body)), must(fromJSON(s, must(s.AppendJSON(nil, []value.Value{v}))))} {
			if back.Kind() != v.Kind() || !looksSame(back, v) {
				t.Errorf("%s %s: it comes back as the %v %s", c.avroType, c.written, back.Kind(), shown(back, nil))
			}
		}
	}
}

func TestJSONThatFitsNoSingleBranchIsRefused(t *testing.T) {
	twins := union(record("A", "next", `["null","A",`+record("B", "next", `["null","A","B"]`)+`]`), `"B"`)
	for _, c := range []struct{ avroType, written, want string }{
		{orders, `{"id":1,"amount":5,"why":"late"}`, `shop.Placed has no field "why", which shop.Cancelled has`},
		{orders, `{"id":1,"amount":"five"}`, `field "v": it fits no branch of [shop.Placed, shop.Cancelled]: field "amount": "five" is not a whole number`},
		{orders, `{"Returned":{"id":1}}`, `it fits no branch`},
		{orders, `7`, `it fits no branch`},
		{union(`"long"`, `"string"`), `{"boolean":true}`, `it fits no branch of [long, string]`},
		{union(dateType, microType), `7305`, `it is ambiguous, as it fits both int and long; name its branch, like {"int": ...}`},
		{union(record("A", "at", dateType), record("B", "at", microType)), `{"at":7305}`, `fits both A and B`},
		{union(`"null"`, tree), strings.Repeat(`{"at":0,"next":`, 40) + "null" + strings.Repeat("}", 40), `deeper`},
		{twins, strings.Repeat(`{"next":`, 30) + "null" + strings.Repeat("}", 30), `limit`},
	} {
		got := shown(fromMember(inWarsaw(c.avroType), c.written))
		if !isAsWanted(got, "error: "+c.want) {
			t.Errorf("%s %s: got %.300s, want %s", c.avroType, c.written, got, c.want)
		}
	}
}

func TestACellFindsItsBranch(t *testing.T) {
	for _, c := range []struct{ avroType, cell, want string }{
		{union(`"long"`, `"string"`), `7`, `7`},
		{union(`"long"`, `"string"`), `007`, `"007"`},
		{union(`"long"`, `"string"`), `12.0`, `"12.0"`},
		{union(`"long"`, `"string"`), `true`, `"true"`},
		{union(`"long"`, `"string"`), `"7"`, `"7"`},
		{union(`"boolean"`, microType), `1990-01-01 01:00`, `"1990-01-01T00:00:00.000Z"`},
		{union(`"boolean"`, `"long"`), `maybe`, `error: it fits no branch`},
		{orders, `{"id":1,"why":"late"}`, `{"id":1,"why":"late"}`},
	} {
		got := shown(fromCell(inWarsaw(c.avroType), c.cell))
		if !isAsWanted(got, c.want) {
			t.Errorf("%s %s: got %s, want %s", c.avroType, c.cell, got, c.want)
		}
	}
}

func TestAWritersTypeFindsItsBranch(t *testing.T) {
	for _, c := range []struct{ writer, written, reader, want string }{
		{record("Other", "id", `"long"`, "why", `"string"`), `{"id":1,"why":"late"}`, orders, `{"id":1,"why":"late"}`},
		{record("Other", "id", `"long"`, "why", `"string"`, "amount", `"long"`), `{"id":1,"why":"late","amount":5}`, orders, `error: Other was written where [shop.Placed, shop.Cancelled] is expected`},
		{record("v2.E", "n", `"long"`), `{"n":1}`, union(record("v1.E", "n", dateType), record("v2.E", "n", `"long"`)), `{"n":1}`},
		{record("Other", "n", `"string"`), `{"n":"x"}`, union(record("A", "n", `"long"`), record("B", "n", `"string"`)), `{"n":"x"}`},
		{union(record("B", "b", `"long"`), record("A", "a", maybeLong)), `{"b":1}`, union(`"null"`, record("A", "a", maybeLong)), `error: B was written where [null, A] is expected`},
		{`"long"`, `9007199254740993`, union(`"double"`, plainCents), `9007199254740993`},
		{`"long"`, `631152000000000`, union(dateType, microType), `"1990-01-01T00:00:00.000Z"`},
		{`{"type":"enum","name":"New","symbols":["A","B"]}`, `"B"`, union(`{"type":"enum","name":"Old","symbols":["A"],"default":"A"}`, `"string"`), `"B"`},
	} {
		got := shown(fromAvro(inWarsaw(c.reader), holding(c.writer), byLibrary(c.writer, c.written)))
		if !isAsWanted(got, c.want) {
			t.Errorf("%s as %s: got %s, want %s", c.writer, c.reader, got, c.want)
		}
	}
}

func TestADefaultFindsItsBranch(t *testing.T) {
	lenient := record("A", "a", maybeLong+`,"default":null`)
	s := inWarsaw(union(lenient, record("B", "b", `"long"`)) + `,"default":{"b":1}`)
	got := shown(s.Type.Fields[0].Default, s.badDefault)
	if got != `{"b":1}` {
		t.Errorf("got %s", got)
	}
}

func TestAnyValueOfAnyUnionComesBack(t *testing.T) {
	longs := rapid.Map(rapid.Int64(), value.OfInt)
	texts := rapid.Map(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"7", "true", "2025-03-01", "1h"})), value.OfString)
	one := func(items *rapid.Generator[value.Value], names ...string) *rapid.Generator[value.Value] {
		return rapid.Custom(func(t *rapid.T) value.Value {
			return value.OfMap([]string{rapid.SampledFrom(names).Draw(t, "name")}, []value.Value{items.Draw(t, "item")})
		})
	}
	type branch struct {
		avroType string
		values   *rapid.Generator[value.Value]
	}
	branches := []branch{
		{`"null"`, rapid.Just(value.Value{})},
		{`"boolean"`, rapid.Map(rapid.Bool(), value.OfBool)},
		{`"int"`, rapid.Map(rapid.Int64Range(-1e9, 1e9), value.OfInt)},
		{microType, rapid.Map(rapid.Int64Range(-4e12, 4e12), value.OfTime)},
		{`"float"`, rapid.Map(rapid.Int16(), func(n int16) value.Value { return value.OfFloat(float64(n)) })},
		{`"double"`, rapid.Map(rapid.Float64Range(-1e30, 1e30), value.OfFloat)},
		{connectCents, rapid.Map(rapid.Int64Range(-1e9, 1e9), func(n int64) value.Value { return value.OfDecimal(n, 2) })},
		{fixedPeriod, rapid.Map(rapid.Int64Range(0, 1e12), value.OfDuration)},
		{`"string"`, texts},
		{mapOf(`["long","string"]`), one(rapid.OneOf(longs, texts), "n", "map", "int", "string", "A")},
		{record("A", "n", `"long"`), one(longs, "n")},
		{record("B", "n", `"string"`), one(texts, "n")},
		{record("C", "string", maybeString), one(texts, "string")},
	}
	rapid.Check(t, func(t *rapid.T) {
		chosen := rapid.Permutation(branches).Draw(t, "order")[:rapid.IntRange(1, len(branches)).Draw(t, "count")]
		var types []string
		for _, b := range chosen {
			types = append(types, b.avroType)
		}
		s := inWarsaw(arrayOf(union(types...)))
		var items []value.Value
		for _, b := range chosen {
			items = append(items, b.values.Draw(t, "value"))
		}
		row := []value.Value{value.OfList(items)}
		text := must(s.AppendJSON(nil, row))
		for _, back := range []value.Value{must(fromAvro(s, nil, must(s.AppendAvro(nil, row)))), must(fromJSON(s, text))} {
			if !isIdentical(back, row[0]) {
				t.Fatalf("%s: %s comes back as %s", union(types...), text, shown(back, nil))
			}
		}
	})
}

func TestTheFillerOfAUnionCanBeRead(t *testing.T) {
	s := inWarsaw(union(placed, `"boolean"`))
	for _, filler := range []value.Value{Filler(s.Type.Fields[0].Type), Filler(&value.Type{Kind: value.Mixed})} {
		got := shown(fromJSON(s, must(s.AppendJSON(nil, []value.Value{filler}))))
		if got != "false" {
			t.Errorf("got %s", got)
		}
	}
}
