package schema

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"pgregory.net/rapid"

	"github.com/weirlab/weir/engine/value"
)

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func everything() *Schema { return must(ReadAvroIn("testdata/everything.avsc", time.UTC)) }

func recordOf(fields string) *Schema {
	return must(FromAvro(`{"type":"record","name":"R","fields":[` + fields + `]}`))
}

func holding(avroType string) *Schema { return recordOf(`{"name":"v","type":` + avroType + `}`) }

// decoded returns the event as JSON, or the error's text.
func decoded(s *Schema, d Decoder, body []byte) string {
	row := make([]value.Value, len(s.Type.Fields))
	if err := d.Decode(body, row); err != nil {
		return err.Error()
	}
	return string(must(s.AppendJSON(nil, row)))
}

func encoded(s *Schema, object string) []byte {
	return must(s.AppendAvro(nil, must(ParseJSON([]byte(object), s.Type, s.zone)).Items()))
}

// drawEvent returns one event as the library has it, and as a row.
func drawEvent(t *rapid.T, s *Schema) (map[string]any, []value.Value) {
	native, row := map[string]any{}, make([]value.Value, len(s.Type.Fields))
	set := func(name string, theirs any, ours value.Value) {
		_, slot := s.Type.Field(name)
		native[name], row[slot] = theirs, ours
	}
	decimal := func(name, form string) {
		text := rapid.StringMatching(form).Draw(t, name)
		exact, _ := new(big.Rat).SetString(text)
		set(name, exact, must(parseDecimal(text)))
	}
	id, small, long := rapid.String().Draw(t, "id"), rapid.Int32().Draw(t, "small"), rapid.Int64().Draw(t, "long")
	ratio, single, ok := rapid.Float64().Draw(t, "ratio"), float32(rapid.Int16().Draw(t, "single"))/4, rapid.Bool().Draw(t, "ok")
	at, day := rapid.Int64Range(-4e12, 4e12).Draw(t, "at"), rapid.Int64Range(-4e4, 4e4).Draw(t, "day")*86_400_000
	blob, color := rapid.SliceOf(rapid.Byte()).Draw(t, "blob"), rapid.SampledFrom([]string{"RED", "GREEN"}).Draw(t, "color")
	set("id", id, value.OfString(id))
	set("small", small, value.OfInt(int64(small)))
	set("ratio", ratio, value.OfFloat(ratio))
	set("single", single, value.OfFloat(float64(single)))
	set("ok", ok, value.OfBool(ok))
	set("at", time.UnixMilli(at), value.OfTime(at))
	set("day", time.UnixMilli(day).UTC(), value.OfTime(day))
	decimal("price", `-?\d{1,28}\.\d\d`)
	decimal("rate", `-?\d{1,16}\.\d{4}`)
	decimal("amount", `-?\d{1,25}(\.\d{0,18}[1-9])?`)
	set("blob", append([]byte{}, blob...), value.OfString(hex.EncodeToString(blob)))
	set("color", color, value.OfString(color))
	cell, cellValue := map[string]any{"lac": long, "color": color}, value.OfMap([]string{"lac", "color"}, []value.Value{value.OfInt(long), value.OfString(color)})
	set("from", cell, cellValue)
	native["note"], native["either"], native["to"] = nil, nil, nil
	switch rapid.IntRange(0, 2).Draw(t, "branch") {
	case 1:
		set("note", id, value.OfString(id))
		set("either", long, value.OfInt(long))
	case 2:
		set("either", id, value.OfString(id))
		set("to", cell, cellValue)
	}
	counts := rapid.MapOf(rapid.String(), rapid.Int64()).Draw(t, "counts")
	names := slices.Sorted(maps.Keys(counts))
	var tags, numbers []value.Value
	for _, name := range names {
		tags, numbers = append(tags, value.OfString(name)), append(numbers, value.OfInt(counts[name]))
	}
	set("tags", append([]string{}, names...), value.OfList(tags))
	set("counts", counts, value.OfMap(names, numbers))
	return native, row
}

func TestCodecsAgreeWithTheAvroLibrary(t *testing.T) {
	s := everything()
	library := avro.MustParse(s.Avro)
	rapid.Check(t, func(t *rapid.T) {
		native, row := drawEvent(t, s)
		want := must(s.AppendJSON(nil, row))
		theirs, ours := must(library.Encode(native)), must(s.AppendAvro(nil, row))
		for _, body := range [][]byte{theirs, ours} {
			if got := decoded(s, must(s.AvroDecoder(s, nil)), body); got != string(want) {
				t.Fatalf("decoded\n%s\nwant\n%s", got, want)
			}
		}
		var fromTheirs, fromOurs map[string]any
		must(library.Decode(theirs, &fromTheirs))
		if rest := must(library.Decode(ours, &fromOurs)); len(rest) > 0 || fmt.Sprint(fromOurs) != fmt.Sprint(fromTheirs) {
			t.Fatalf("the library read\n%v\nwant\n%v", fromOurs, fromTheirs)
		}
		if got := decoded(s, s.JSONDecoder(nil, time.UTC), want); got != string(want) {
			t.Fatalf("from JSON\n%s\nwant\n%s", got, want)
		}
	})
}

func TestResolution(t *testing.T) {
	const (
		millis = `{"type":"long","logicalType":"timestamp-millis"}`
		micros = `{"type":"long","logicalType":"timestamp-micros"}`
		cents  = `{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}`
		exact  = `{"type":"bytes","logicalType":"big-decimal"}`
		abc    = `{"type":"enum","name":"E","symbols":["A","B","C"]}`
		uuid   = `{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`
		period = `{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`
		shapes = `[{"type":"record","name":"A","fields":[{"name":"a","type":"int","default":0}]},{"type":"record","name":"B","fields":[{"name":"b","type":"int"}]},"null"]`
	)
	for _, c := range []struct{ writer, reader, written, want string }{
		{`"int"`, `"long"`, `7`, `:7}`},
		{`"long"`, `"double"`, `7`, `:7}`},
		{`"float"`, `"double"`, `0.1`, `:0.1}`},
		{`"double"`, exact, `16.01`, `:16.01}`},
		{`"int"`, exact, `16`, `:16}`},
		{cents, exact, `12.5`, `:12.50}`},
		{exact, exact, `12.500`, `:12.500}`},
		{cents, `"double"`, `12.5`, `:12.5}`},
		{`"bytes"`, cents, `"04e2"`, `:12.50}`},
		{`"bytes"`, `"string"`, `"6869"`, `:"hi"}`},
		{`"string"`, `"bytes"`, `"hi"`, `:"6869"}`},
		{micros, millis, `"1969-12-31T23:59:59.999Z"`, `:"1969-12-31T23:59:59.999Z"}`},
		{`"long"`, micros, `1500`, `:"1970-01-01T00:00:00.001Z"}`},
		{`"long"`, millis, `9223372036854775807`, `:"9999-12-31T23:59:59.999Z"}`},
		{millis, `"long"`, `"1970-01-01T00:00:01Z"`, `:1000}`},
		{`{"type":"int","logicalType":"time-millis"}`, `{"type":"long","logicalType":"time-micros"}`, `"1h"`, `:"1h"}`},
		{period, period, `"2d3h"`, `:"2d3h"}`},
		{uuid, `"string"`, `"123e4567-e89b-12d3-a456-426614174000"`, `:"123e4567-e89b-12d3-a456-426614174000"}`},
		{abc, `"string"`, `"B"`, `:"B"}`},
		{abc, `{"type":"enum","name":"E","symbols":["B","Z"],"default":"Z"}`, `"C"`, `:"Z"}`},
		{abc, `{"type":"enum","name":"E","symbols":["B"]}`, `"C"`, `field "v": "C" is not a symbol`},
		{`"int"`, `["null","string","double","long"]`, `7`, `:7}`},
		{`["null","int"]`, `"long"`, `7`, `:7}`},
		{`["null","int"]`, `"long"`, `null`, `field "v": null was written where long is expected`},
		{shapes, shapes, `{"b":1}`, `:{"b":1}}`},
		{`{"type":"array","items":"int"}`, `{"type":"array","items":"double"}`, `[1,2]`, `:[1,2]}`},
		{`["null","R"]`, `["null","R"]`, `{"v":{"v":null}}`, `:{"v":{"v":null}}}`},
		{`"string"`, `"long"`, `"7"`, `does not fit: field "v": string was written where long is expected`},
		{`["null","string"]`, `["null","long"]`, `null`, `does not fit`},
		{`"double"`, `"long"`, `7`, `does not fit`},
		{millis, cents, `0`, `does not fit`},
	} {
		writer, reader := holding(c.writer), holding(c.reader)
		d, err := reader.AvroDecoder(writer, nil)
		got := fmt.Sprint(err)
		if err == nil {
			got = decoded(reader, d, encoded(writer, `{"v":`+c.written+`}`))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s as %s: got %s, want %s", c.writer, c.reader, got, c.want)
		}
	}
}

func TestFieldsAreMatchedByNameAliasAndDefault(t *testing.T) {
	writer := recordOf(`{"name":"gone","type":{"type":"map","values":"string"}},{"name":"old","type":"int"},{"name":"a","type":"string"}`)
	reader := recordOf(`{"name":"a","type":"string"},{"name":"renamed","type":"long","aliases":["old"]},
		{"name":"optional","type":["string","null"]},
		{"name":"fee","type":{"type":"bytes","logicalType":"decimal","precision":4,"scale":2},"default":"\u0000\u00ff"},
		{"name":"at","type":[{"type":"long","logicalType":"timestamp-millis"},"null"],"default":1000},
		{"name":"cell","type":{"type":"record","name":"C","fields":[{"name":"x","type":{"type":"array","items":"int"},"default":[1]},{"name":"next","type":["null","C"],"default":null}]},"default":{}}`)
	got := decoded(reader, must(reader.AvroDecoder(writer, nil)), encoded(writer, `{"gone":{"k":"v"},"old":3,"a":"x"}`))
	if want := `{"a":"x","renamed":3,"optional":null,"fee":2.55,"at":"1970-01-01T00:00:01.000Z","cell":{"x":[1],"next":null}}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if _, err := writer.AvroDecoder(reader, []bool{false, false, true}); err == nil || !strings.Contains(err.Error(), `"gone"`) {
		t.Errorf("a required field that is not written gave %v", err)
	}
}

func TestDatesAreLocal(t *testing.T) {
	s := must(parse(must(time.LoadLocation("America/New_York")), `{"type":"record","name":"R","fields":[
		{"name":"d","type":{"type":"int","logicalType":"date"}},{"name":"t","type":{"type":"long","logicalType":"local-timestamp-millis"}}]}`, nil))
	body := encoded(s, `{"d":"1970-01-02","t":"1970-01-01 00:00:00.001"}`)
	if got := decoded(s, must(s.AvroDecoder(s, nil)), body); !bytes.Equal(body, []byte{2, 2}) || got != `{"d":"1970-01-02T05:00:00.000Z","t":"1970-01-01T05:00:00.001Z"}` {
		t.Errorf("got %v and %s", body, got)
	}
}

func TestMalformedBytesAreRefused(t *testing.T) {
	long := func(n int64) string { return string(binary.AppendVarint(nil, n)) }
	for _, c := range []struct{ avroType, body, want string }{
		{`"long"`, "", "end too soon"},
		{`"long"`, "\x02\x00", "1 bytes are left"},
		{`"long"`, strings.Repeat("\xff", 11), "longer than 64 bits"},
		{`"string"`, long(1 << 60), "end too soon"},
		{`"string"`, long(-1), "negative"},
		{`"boolean"`, "\x02", "neither 0 nor 1"},
		{`["null","int"]`, long(-1), "no choice number -1"},
		{`{"type":"array","items":"null"}`, long(1 << 40), "limit"},
		{`{"type":"array","items":"null"}`, long(-1<<63) + long(0), "limit"},
		{`{"type":"array","items":{"type":"array","items":"null"}}`, long(2) + strings.Repeat(long(MaxItems/2)+long(0), 2) + long(0), "limit"},
		{`["null","R"]`, strings.Repeat("\x02", 1000), "deeper"},
		{`{"type":"bytes","logicalType":"big-decimal"}`, long(8) + long(1) + "\x01" + long(-1<<40), "limit"},
		{`{"type":"bytes","logicalType":"big-decimal"}`, long(1) + long(5), "not its digits"},
	} {
		s := holding(c.avroType)
		for _, wanted := range []bool{true, false} {
			if got := decoded(s, must(s.AvroDecoder(s, []bool{wanted})), []byte(c.body)); !strings.Contains(got, c.want) {
				t.Errorf("%s %q: got %.200s, want %s", c.avroType, c.body, got, c.want)
			}
		}
	}
}

func TestValuesThatDoNotFitAreNotEncoded(t *testing.T) {
	const cents = `{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}`
	for _, c := range []struct {
		avroType string
		v        value.Value
		want     string
	}{
		{`"string"`, value.Value{}, "no value"},
		{`"int"`, value.OfInt(1 << 31), "does not fit"},
		{`"long"`, value.OfBool(true), "expected long, found bool"},
		{cents, value.OfDecimal(1234, 3), "1.234 does not fit"},
		{cents, value.OfInt(100), "100 does not fit"},
		{`{"type":"fixed","name":"F","size":2}`, value.OfString("00"), "not 2 bytes"},
		{`["null",{"type":"enum","name":"E","symbols":["RED"]}]`, value.OfString("RAD"), `did you mean "RED"`},
	} {
		if _, err := holding(c.avroType).AppendAvro(nil, []value.Value{c.v}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.avroType, err, c.want)
		}
	}
}

// FuzzDecode checks that what is wanted never decides what is valid, and that
// whatever is read can be written again.
func FuzzDecode(f *testing.F) {
	s := everything()
	row := Filler(s.Type).Items()
	f.Add(must(s.AppendAvro(nil, row)))
	f.Add(must(s.AppendJSON(nil, row)))
	none := make([]bool, len(row))
	pairs := [][2]Decoder{{must(s.AvroDecoder(s, nil)), must(s.AvroDecoder(s, none))}, {s.JSONDecoder(nil, time.UTC), s.JSONDecoder(none, time.UTC)}}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, pair := range pairs {
			row := make([]value.Value, len(none))
			all, nothing := pair[0].Decode(body, row), pair[1].Decode(body, row)
			if fmt.Sprint(all) != fmt.Sprint(nothing) {
				t.Fatalf("wanting all gave %v, and nothing %v", all, nothing)
			}
			if _, err := s.AppendJSON(nil, row); all == nil && err != nil {
				t.Fatal(err)
			}
		}
	})
}

func transaction() (*Schema, []value.Value) {
	s := must(FromFields([]Declaration{{"eventId", "string"}, {"customerId", "string"}, {"at", "timestamp"}, {"eventType", "string"}, {"amount", "decimal"}, {"note", "string?"}}, time.UTC))
	return s, must(ParseJSON([]byte(`{"eventId":"e-0001234567","customerId":"48500100200","at":1740823200000,"eventType":"topup","amount":12.50}`), s.Type, time.UTC)).Items()
}

func TestScalarsAreDecodedWithoutAllocating(t *testing.T) {
	s, row := transaction()
	d, body := must(s.AvroDecoder(s, nil)), must(s.AppendAvro(nil, row))
	if count := testing.AllocsPerRun(100, func() { _ = d.Decode(body, row) }); count > 0 {
		t.Errorf("%v allocations", count)
	}
}

func BenchmarkCodecs(b *testing.B) {
	s, row := transaction()
	binaryBody, jsonBody := must(s.AppendAvro(nil, row)), must(s.AppendJSON(nil, row))
	avroDecoder, jsonDecoder := must(s.AvroDecoder(s, nil)), s.JSONDecoder(nil, time.UTC)
	inMicros := must(FromAvro(strings.Replace(s.Avro, "timestamp-millis", "timestamp-micros", 1)))
	microsBody, microsDecoder := must(inMicros.AppendAvro(nil, row)), must(s.AvroDecoder(inMicros, nil))
	buffer := make([]byte, 0, 256)
	for name, run := range map[string]func() error{
		"decode-avro":   func() error { return avroDecoder.Decode(binaryBody, row) },
		"decode-json":   func() error { return jsonDecoder.Decode(jsonBody, row) },
		"decode-micros": func() error { return microsDecoder.Decode(microsBody, row) },
		"encode-json":   func() error { _, err := s.AppendJSON(buffer, row); return err },
		"encode-avro":   func() error { _, err := s.AppendAvro(buffer, row); return err },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
