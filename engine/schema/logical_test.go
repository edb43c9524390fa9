package schema

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"pgregory.net/rapid"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/value"
)

var warsaw = must(time.LoadLocation("Europe/Warsaw"))

func logical(carrier, name string) string {
	return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, carrier, name)
}

func connect(carrier, name string) string {
	return fmt.Sprintf(`{"type":%q,"connect.name":%q}`, carrier, name)
}

func debezium(carrier, name string) string { return connect(carrier, "io.debezium.time."+name) }

const (
	plainCents   = `{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}`
	fixedCents   = `{"type":"fixed","name":"Cents","size":2,"logicalType":"decimal","precision":4,"scale":2}`
	connectCents = `{"type":"bytes","connect.name":"org.apache.kafka.connect.data.Decimal","connect.parameters":{"scale":"2","connect.decimal.precision":"10"}}`
	anyScale     = `{"type":"record","name":"VariableScaleDecimal","namespace":"io.debezium.data","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`
	fixedUUID    = `{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`
	fixedPeriod  = `{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`
)

// inWarsaw returns a project's schema of one field, "v".
func inWarsaw(avroType string) *Schema {
	return must(parse(warsaw, `{"type":"record","name":"R","fields":[{"name":"v","type":`+avroType+`}]}`, nil))
}

func declared(typeName string) *Schema {
	return must(FromFields([]Declaration{{"v", typeName}}, warsaw))
}

func shown(v value.Value, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return string(value.AppendJSON(nil, v))
}

// isAsWanted takes a part of an error's message, and only the whole of a value.
func isAsWanted(got, want string) bool {
	cause, wantsError := strings.CutPrefix(want, "error: ")
	return got == want || wantsError && strings.HasPrefix(got, "error: ") && strings.Contains(got, cause)
}

func fromAvro(reader, writer *Schema, body []byte) (value.Value, error) {
	d, err := reader.AvroDecoder(writer, nil)
	if err != nil {
		return value.Value{}, err
	}
	row := make([]value.Value, 1)
	err = d.Decode(body, row)
	return row[0], err
}

func fromJSON(s *Schema, object []byte) (value.Value, error) {
	row := make([]value.Value, 1)
	err := s.JSONDecoder(nil, warsaw).Decode(object, row)
	return row[0], err
}

func fromMember(s *Schema, member string) (value.Value, error) {
	return fromJSON(s, []byte(`{"v":`+member+`}`))
}

func fromCell(s *Schema, cell string) (value.Value, error) {
	return ParseText(cell, s.Type.Fields[0].Type, warsaw)
}

// byLibrary returns the Avro form of a value that is written as a schema's default is.
func byLibrary(avroType, written string) []byte {
	record := avro.MustParse(`{"type":"record","name":"R","fields":[{"name":"v","type":` + avroType + `,"default":` + written + `}]}`)
	return must(record.Encode(map[string]any{}))
}

func TestEveryLogicalTypeInEveryFormat(t *testing.T) {
	const (
		utc   = `"1990-01-01T00:00:00.000Z"`
		local = `"1989-12-31T23:00:00.000Z"`
		clock = `"10h30m5s250ms"`
	)
	for _, c := range []struct{ avroType, field, written, want string }{
		{logical("int", "date"), "timestamp", `7305`, local},
		{logical("int", "date"), "timestamp", `-1`, `"1969-12-30T23:00:00.000Z"`},
		{logical("long", "timestamp-millis"), "timestamp", `8640000000`, `"1970-04-11T00:00:00.000Z"`},
		{logical("long", "timestamp-micros"), "timestamp", `631152000000000`, utc},
		{logical("long", "timestamp-micros"), "timestamp", `1740823200000999`, `"2025-03-01T10:00:00.000Z"`},
		{logical("long", "timestamp-micros"), "timestamp", `-1`, `"1969-12-31T23:59:59.999Z"`},
		{logical("long", "timestamp-nanos"), "timestamp", `631152000000000000`, utc},
		{logical("long", "local-timestamp-millis"), "timestamp", `1740823200000`, `"2025-03-01T09:00:00.000Z"`},
		{logical("long", "local-timestamp-micros"), "timestamp", `631152000000000`, local},
		{logical("long", "local-timestamp-nanos"), "timestamp", `631152000000000000`, local},
		{logical("int", "time-millis"), "duration", `37805250`, clock},
		{logical("long", "time-micros"), "duration", `37805250000`, clock},
		{connect("int", "org.apache.kafka.connect.data.Date"), "timestamp", `7305`, local},
		{connect("int", "org.apache.kafka.connect.data.Time"), "duration", `37805250`, clock},
		{connect("long", "org.apache.kafka.connect.data.Timestamp"), "timestamp", `8640000000`, `"1970-04-11T00:00:00.000Z"`},
		{debezium("int", "Date"), "timestamp", `7305`, local},
		{debezium("int", "Time"), "duration", `37805250`, clock},
		{debezium("long", "MicroTime"), "duration", `37805250000`, clock},
		{debezium("long", "NanoTime"), "duration", `37805250000000`, clock},
		{debezium("long", "Timestamp"), "timestamp", `631152000000`, utc},
		{debezium("long", "MicroTimestamp"), "timestamp", `631152000000000`, utc},
		{debezium("long", "NanoTimestamp"), "timestamp", `631152000000000000`, utc},
		{debezium("long", "MicroDuration"), "duration", `-90000000`, `"-1m30s"`},
		{debezium("double", "MicroDuration"), "duration", `90000000.5`, `"1m30s"`},
		{debezium("long", "NanoDuration"), "duration", `90000000000`, `"1m30s"`},
		{debezium("int", "Year"), "int", `1990`, `1990`},
		{debezium("string", "ZonedTimestamp"), "timestamp", `"1990-01-01T02:00:00.000123+02:00"`, utc},
		{debezium("string", "ZonedTimestamp"), "timestamp", `"infinity"`, `"9999-12-31T23:59:59.999Z"`},
		{debezium("string", "IsoTimestamp"), "timestamp", `"1990-01-01T00:00:00Z"`, utc},
		{debezium("string", "IsoDate"), "timestamp", `"1990-01-01Z"`, local},
		{debezium("string", "IsoTime"), "duration", `"10:30:05.250999Z"`, clock},
		{debezium("string", "ZonedTime"), "duration", `"00:30:00+01:00"`, `"23h30m"`},
		{debezium("string", "Interval"), "duration", `"P0Y0M1DT-2H0M-0.5S"`, `"21h59m59s500ms"`},
		{debezium("string", "Interval"), "duration", `"P0Y0M0DT0H-1M-0.5S"`, `"-1m500ms"`},
		{plainCents, "decimal", `"\u0004\u00e2"`, `12.50`},
		{fixedCents, "decimal", `"\u00fb\u001e"`, `-12.50`},
		{connectCents, "decimal", `"\u0004\u00e2"`, `12.50`},
		{logical("bytes", "big-decimal"), "decimal", `"\u0004\u0004\u00e2\u0006"`, `1.250`},
		{anyScale, "decimal", `{"scale":3,"value":"\u0004\u00e2"}`, `1.250`},
		{anyScale, "decimal", `{"scale":-2,"value":"\u0005"}`, `500`},
		{fixedUUID, "string", `"\u0000123456789abcdef"`, `"00313233-3435-3637-3839-616263646566"`},
		{fixedPeriod, "duration", `"\u0000\u0000\u0000\u0000\u0001\u0000\u0000\u0000\u0002\u0000\u0000\u0000"`, `"1d2ms"`},
	} {
		own, writer, body := inWarsaw(c.avroType), holding(c.avroType), byLibrary(c.avroType, c.written)
		nullable, inList := inWarsaw(`["null",`+c.avroType+`]`), inWarsaw(`{"type":"array","items":`+c.avroType+`}`)
		v := must(fromAvro(own, nil, body))
		row := []value.Value{v}
		ways := map[string]string{
			"Avro":              shown(v, nil),
			"Avro into fields":  shown(fromAvro(declared(c.field), writer, body)),
			"JSON":              shown(fromMember(own, c.written)),
			"JSON in a wrapper": shown(fromMember(nullable, fmt.Sprintf(`{%q:%s}`, own.root.fields[0].node.tag(), c.written))),
			"JSON in a list":    strings.Trim(shown(fromMember(inList, "["+c.written+"]")), "[]"),
			"default":           shown(inWarsaw(c.avroType + `,"default":` + c.written).Type.Fields[0].Default, nil),
			"Weir's Avro":       shown(fromAvro(own, nil, must(own.AppendAvro(nil, row)))),
			"Weir's JSON":       shown(fromJSON(own, must(own.AppendJSON(nil, row)))),
		}
		if !strings.Contains(c.written, `\u`) {
			ways["cell"] = shown(fromCell(own, strings.Trim(c.written, `"`)))
		}
		for way, got := range ways {
			if got != c.want {
				t.Errorf("%s %s as %s: got %s, want %s", c.avroType, c.written, way, got, c.want)
			}
		}
	}
}

func TestAWritersTypeMeetsAnotherOfTheReaders(t *testing.T) {
	const never, ten = `"9999-12-31T23:59:59.999Z"`, `"2025-03-01T10:00:00.000Z"`
	millisType, stamp := logical("long", "timestamp-millis"), declared("timestamp")
	for _, c := range []struct {
		writer, written string
		reader          *Schema
		want            string
	}{
		{`"long"`, `1740823200`, stamp, ten},
		{`"int"`, `1740823200`, stamp, ten},
		{`"long"`, `1740823200000`, stamp, ten},
		{`"long"`, `1740823200000000`, stamp, ten},
		{`["long","null"]`, `1740823200000000000`, declared("timestamp?"), ten},
		{`"long"`, `20148`, stamp, `error: field "v": the time "20148" is ambiguous`},
		{`"long"`, `631152000000000`, stamp, `error: is ambiguous`},
		{`"long"`, `9223372036854775807`, stamp, never},
		{`"long"`, `253402300799`, stamp, `"9999-12-31T23:59:59.000Z"`},
		{`"long"`, `253402300000`, stamp, `"1978-01-11T21:31:40.000Z"`},
		{`"long"`, `253402300799999`, stamp, never},
		{`"long"`, `-62135596800000`, stamp, `"0001-01-01T00:00:00.000Z"`},
		{`"long"`, `1740823200`, inWarsaw(millisType), `"1970-01-21T03:33:43.200Z"`},
		{`"long"`, `1740823200000000`, inWarsaw(millisType), `error: field "v": 1740823200000000 milliseconds since 1970 is outside the years`},
		{`"long"`, `1740823200000000`, inWarsaw(`"long","logicalType":"timestamp-micros"`), ten},
		{`["long","null"],"logicalType":"timestamp-micros"`, `631152000000000`, stamp, `"1990-01-01T00:00:00.000Z"`},
		{logical("int", "date"), `20250301`, stamp, `error: 20250301 days since 1970 is outside`},
		{logical("int", "date"), `2147483647`, inWarsaw(millisType), `"9999-12-31T22:59:59.999Z"`},
		{debezium("long", "MicroTimestamp"), `9223372036825200000`, stamp, never},
		{debezium("long", "MicroTimestamp"), `1740826800000000`, inWarsaw(logical("long", "local-timestamp-millis")), ten},
		{debezium("long", "Timestamp"), `1740826800000`, inWarsaw(logical("long", "local-timestamp-millis")), ten},
		{debezium("long", "MicroTimestamp"), `1500`, declared("int"), `1500`},
		{debezium("long", "MicroTime"), `1500`, stamp, `error: duration was written where timestamp is expected`},
		{debezium("int", "Year"), `1990`, inWarsaw(millisType), `error: does not fit`},
		{debezium("string", "ZonedTimestamp"), `"2025-03-01T10:00:00Z"`, declared("string"), `"2025-03-01T10:00:00Z"`},
		{debezium("string", "ZonedTimestamp"), `"0000-00-00"`, stamp, `error: field "v": "0000-00-00" is not in the calendar`},
		{`"string"`, `"2025-03-01T10:00:00Z"`, inWarsaw(debezium("string", "ZonedTimestamp")), ten},
		{debezium("string", "Interval"), `"P0Y1M0DT0H0M0S"`, declared("duration"), `error: months and years differ in length`},
		{anyScale, `{"scale":1,"value":"\u0005"}`, declared("float"), `0.5`},
		{anyScale, `{"scale":1,"value":"\u0005"}`, inWarsaw(strings.Replace(anyScale, "io.debezium", "own", 1)), `{"scale":1,"value":"05"}`},
		{`"bytes"`, `"\u0002\u0005\u0002"`, declared("decimal"), `error: bytes was written where decimal is expected`},
		{logical("string", "uuid"), `"123e4567-e89b-12d3-a456-426614174000"`, inWarsaw(fixedUUID), `"123e4567-e89b-12d3-a456-426614174000"`},
		{`"bytes"`, `"abc"`, inWarsaw(fixedUUID), `error: not 16 bytes long`},
	} {
		got := shown(fromAvro(c.reader, holding(c.writer), byLibrary(c.writer, c.written)))
		if !isAsWanted(got, c.want) {
			t.Errorf("%s %s as %v: got %s, want %s", c.writer, c.written, c.reader.Type.Fields[0].Type, got, c.want)
		}
	}
}

func TestTextsThatCouldBeMisread(t *testing.T) {
	millisType, cents := inWarsaw(logical("long", "timestamp-millis")), inWarsaw(`["null",`+plainCents+`]`)
	for _, c := range []struct {
		read          func(*Schema, string) (value.Value, error)
		schema        *Schema
		written, want string
	}{
		{fromMember, millisType, `1740823200`, `"1970-01-21T03:33:43.200Z"`},
		{fromMember, millisType, `1740823200000.75`, `"2025-03-01T10:00:00.000Z"`},
		{fromMember, millisType, `1740823200.5`, `error: does not look like the schema's milliseconds`},
		{fromMember, millisType, `1740823200000000`, `error: outside the years`},
		{fromCell, millisType, `1740823200`, `error: does not look like the schema's milliseconds`},
		{fromCell, millisType, `20250301`, `error: ambiguous`},
		{fromCell, millisType, `20250301100000`, `error: ambiguous`},
		{fromCell, inWarsaw(logical("int", "date")), `45717`, `error: does not look like the schema's days`},
		{fromCell, declared("timestamp"), `631152000000000`, `error: ambiguous`},
		{fromCell, declared("timestamp"), `-1000000000.25`, `"1938-04-24T22:13:19.750Z"`},
		{fromCell, declared("timestamp"), `9999-12-31T23:59:59-05:00`, `"9999-12-31T23:59:59.999Z"`},
		{fromCell, declared("duration"), `90`, `error: not a duration`},
		{fromCell, declared("duration"), `10:30`, `error: not a duration`},
		{fromCell, declared("duration"), `-PT1H30M`, `"-1h30m"`},
		{fromCell, declared("duration"), `PT`, `error: not a duration`},
		{fromCell, inWarsaw(logical("int", "time-millis")), `10:30`, `"10h30m"`},
		{fromMember, inWarsaw(connectCents), `"BOI="`, `12.50`},
		{fromMember, inWarsaw(connectCents), `"+x4="`, `-12.50`},
		{fromMember, inWarsaw(connectCents), `"12.5"`, `12.5`},
		{fromMember, inWarsaw(connectCents), `1250`, `1250`},
		{fromMember, inWarsaw(connectCents), `"1250"`, `error: "1250" is ambiguous: it is a number, and also the bytes of -26587.00`},
		{fromMember, inWarsaw(connectCents), `"12345678"`, `12345678`},
		{fromCell, inWarsaw(connectCents), `1250`, `1250`},
		{fromCell, inWarsaw(connectCents), `free`, `error: not a number`},
		{fromMember, cents, `"BOI="`, `error: not a number`},
		{fromMember, cents, `"£5"`, `error: not a number`},
		{fromMember, cents, `"\n"`, `0.10`},
		{fromMember, cents, `{"bytes":"A"}`, `0.65`},
		{fromMember, cents, `{"bytes":"5"}`, `error: also the bytes of 0.53`},
		{fromMember, cents, `{"bytes.decimal":"1.50"}`, `1.50`},
		{fromMember, cents, `{"string":"5"}`, `5`},
		{fromMember, declared("decimal?"), `{"value":"BOI=","scale":3}`, `1.250`},
		{fromMember, declared("decimal"), `{"scale":3,"value":"€"}`, `error: is not bytes`},
		{fromMember, inWarsaw(`["null","bytes"]`), `{"bytes":"\u00ffz"}`, `"ff7a"`},
		{fromMember, inWarsaw(`["null","bytes"]`), `{"bytes":"0aff"}`, `"0aff"`},
	} {
		got := shown(c.read(c.schema, c.written))
		if !isAsWanted(got, c.want) {
			t.Errorf("%v %s: got %s, want %s", c.schema.Type.Fields[0].Type, c.written, got, c.want)
		}
	}
}

func TestOnlyTheProjectsDefaultsMustBeUsable(t *testing.T) {
	text := `{"type":"record","name":"R","fields":[{"name":"v","type":` + debezium("string", "ZonedTimestamp") + `,"default":"0000-00-00"}]}`
	_, err := FromAvro(text)
	if err != nil {
		t.Errorf("a writer's schema gave %v", err)
	}
	path := filepath.Join(t.TempDir(), "f")
	must(0, os.WriteFile(path, []byte(text), 0o600))
	_, err = ReadAvroIn(path, warsaw)
	if !strings.Contains(fmt.Sprint(err), `field "v": its default cannot be used`) {
		t.Errorf("a project's schema gave %v", err)
	}
}

func TestAStatedUnitDecidesAtAnySize(t *testing.T) {
	perMilli := map[string]int64{"Timestamp": 1, "MicroTimestamp": 1e3, "NanoTimestamp": 1e6}
	for name, per := range perMilli {
		s := inWarsaw(debezium("long", name))
		rapid.Check(t, func(t *rapid.T) {
			limit := min(-firstTime, math.MaxInt64/per-1)
			ms := rapid.Int64Range(-limit, limit).Draw(t, "ms")
			count := ms*per + rapid.Int64Range(0, per-1).Draw(t, "rest")
			body, want := binary.AppendVarint(nil, count), shown(value.OfTime(ms), nil)
			for _, got := range []string{shown(fromAvro(declared("timestamp"), s, body)), shown(fromMember(s, fmt.Sprint(count)))} {
				if got != want {
					t.Fatalf("%s %d: got %s, want %s", name, count, got, want)
				}
			}
		})
	}
}

func TestDurationsInTextComeBack(t *testing.T) {
	for _, name := range []string{"Interval", "IsoTime"} {
		s := inWarsaw(debezium("string", name))
		rapid.Check(t, func(t *rapid.T) {
			v := value.OfDuration(rapid.Int64Range(-30*calendar.Day, 30*calendar.Day).Draw(t, "ms"))
			got := shown(fromAvro(s, nil, must(s.AppendAvro(nil, []value.Value{v}))))
			if got != shown(v, nil) {
				t.Fatalf("%s: got %s, want %s", name, got, shown(v, nil))
			}
		})
	}
}
