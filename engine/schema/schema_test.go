package schema

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirlab/weir/engine/value"
)

func TestTypes(t *testing.T) {
	s := everything()
	var kinds []string
	for _, field := range s.Type.Fields {
		kinds = append(kinds, field.Type.String()+map[bool]string{true: "?"}[field.Type.Nullable])
	}
	want := "string,int,float,float,bool,timestamp,timestamp,decimal,decimal,decimal,string,string,string?,mixed?,list of string,map of int,record,record?"
	if got := strings.Join(kinds, ","); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	fromPath, from, _ := s.Find("from.color")
	toPath, to, _ := s.Find("to.color")
	if from == to {
		t.Error("two uses of a named record share a field")
	}
	if row := Filler(s.Type).Items(); fromPath.Of(row).Str() != "GREEN" || !toPath.Of(row).IsNil() {
		t.Errorf("the paths gave %v and %v", fromPath.Of(row), toPath.Of(row))
	}
	if _, _, err := s.Find("from.lak"); !strings.Contains(fmt.Sprint(err), `did you mean "lac"?`) {
		t.Errorf("got %v", err)
	}
}

func TestFillersCanBeEncoded(t *testing.T) {
	s := recordOf(`{"name":"a","type":["int","boolean"]},{"name":"b","type":{"type":"fixed","name":"F","size":3}},{"name":"c","type":"null"}`)
	if got := must(s.AppendAvro(nil, Filler(s.Type).Items())); string(got) != "\x00\x00\x00\x00\x00" {
		t.Errorf("got %v", got)
	}
}

func TestReferencedSchemas(t *testing.T) {
	s := must(FromAvro(`{"type":"record","name":"R","namespace":"my-co","fields":[{"name":"c","type":"geo.Cell"}]}`,
		`{"type":"enum","name":"geo.Band","symbols":["LTE"]}`,
		`{"type":"record","name":"Cell","namespace":"geo","fields":[{"name":"band","type":"Band","default":"LTE"}]}`))
	if got := decoded(s, must(s.AvroDecoder(s, nil)), []byte{0}); got != `{"c":{"band":"LTE"}}` {
		t.Errorf("got %s", got)
	}
}

func TestUnusableSchemas(t *testing.T) {
	doubling := `{"type":"record","name":"T0","fields":[]}`
	for i := range 25 {
		doubling = fmt.Sprintf(`{"type":"record","name":"T%d","fields":[{"name":"a","type":%s},{"name":"b","type":"T%d"}]}`, i+1, doubling, i)
	}
	deep := strings.Repeat(`{"type":"array","items":`, 40) + `"int"` + strings.Repeat("}", 40)
	for text, want := range map[string]string{
		`"string"`: `must have the type "record"`,
		`{"type":"record","name":"R","fields":[{"name":"a","type":"strnig"}]}`:     "strnig",
		`{"type":"record","name":"R","fields":[{"name":"a","type":` + deep + `}]}`: "deeper",
		doubling: "limit of 10000 fields",
	} {
		if _, err := FromAvro(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60s: got %v, want %s", text, err, want)
		}
	}
}

func TestJSONEvents(t *testing.T) {
	s := must(FromFields([]Declaration{{"id", "string"}, {"n", "int?"}, {"wait", "duration?"}}, time.UTC))
	for body, want := range map[string]string{
		` {"x":[{"id":1}],"n":"7","i\u0064":"a\"ż","wait":1500} `: `{"id":"a\"ż","n":7,"wait":"1s500ms"}`,
		`{"id":48500100200,"n":"","wait":"-1h"}`:                  `{"id":"48500100200","n":null,"wait":"-1h"}`,
		`{"id":"a","n":{"long":7}}`:                               `{"id":"a","n":7,"wait":null}`,
		`{"id":"a","n":{"x":7}}`:                                  `field "n": expected int, found an object`,
		`{"n":1}`:                                                 `field "id": it is missing`,
		`{"id":null}`:                                             `field "id": it has no value`,
		`{"id":"a","id":"b"}`:                                     `field "id": it is given twice`,
		`{"id":["a"]}`:                                            `field "id": expected string, found "[\"a\"]"`,
		`{"id":"a","n":1.5}`:                                      `field "n": "1.5" is not a whole number`,
		`{"id":"a"} {}`:                                           "invalid JSON: more follows",
		`{"id":"a"`:                                               "invalid JSON at byte 10",
		`{"id":"a","x":tru}`:                                      "invalid JSON",
		`[]`:                                                      "expected a JSON object",
		``:                                                        "invalid JSON: it is empty",
	} {
		if got := decoded(s, s.JSONDecoder(nil, time.UTC), []byte(body)); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func TestParseText(t *testing.T) {
	const ten = `"2025-03-01T10:00:00.000Z"`
	for _, c := range []struct {
		kind       value.Kind
		text, want string
	}{
		{value.String, "+0048", `"+0048"`}, {value.Int, "", "null"}, {value.Int, "1.2e3", "1200"}, {value.Int, "9223372036854775808", "error"},
		{value.Decimal, "12.50", "12.50"}, {value.Decimal, "-.5", "-0.5"}, {value.Decimal, "+1.50E-3", "0.00150"}, {value.Decimal, "1e3", "1000"},
		{value.Decimal, "12345678901234567890123.40", "12345678901234567890123.40"}, {value.Decimal, "1e-20", "error"}, {value.Decimal, "1e99", "error"},
		{value.Decimal, "1,5", "error"}, {value.Decimal, "1.2.3", "error"}, {value.Decimal, ".", "error"}, {value.Float, "NaN", "error"},
		{value.Bool, "TRUE", "true"}, {value.Bool, "no", "false"}, {value.Bool, "2", "error"}, {value.Duration, "90", "error"},
		{value.Timestamp, "2025-03-01 11:00", ten}, {value.Timestamp, "1740823200", ten}, {value.Timestamp, "1740823200000", ten},
		{value.Timestamp, "1740823200000000", ten}, {value.Timestamp, "1740823200000000000", ten}, {value.Timestamp, "1740823200.5", `"2025-03-01T10:00:00.500Z"`},
		{value.Timestamp, "20250301", "error"}, {value.Timestamp, "202503011000", "error"}, {value.Timestamp, "20250301100000", "error"}, {value.Timestamp, "45717.5", "error"},
		{value.Mixed, "12.50", "12.50"}, {value.Mixed, "007", `"007"`}, {value.Mixed, `{"b":[1],"a":true}`, `{"a":true,"b":[1]}`},
	} {
		v, err := ParseText(c.text, &value.Type{Kind: c.kind}, time.FixedZone("", 3600))
		if got := string(value.AppendJSON(nil, v)); err == nil && got != c.want || err != nil && c.want != "error" {
			t.Errorf("%v %q: got %s, %v, want %s", c.kind, c.text, got, err, c.want)
		}
	}
}
