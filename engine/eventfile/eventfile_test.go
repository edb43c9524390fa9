package eventfile

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var topups = must(schema.FromAvro(`{"type":"record","name":"Topup","fields":[
	{"name":"phoneNumber","type":"string"},
	{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
	{"name":"amount","type":["null",{"type":"bytes","logicalType":"decimal","precision":12,"scale":2}]},
	{"name":"note","type":["null","string"]}]}`))

func render(s *schema.Schema, rows iter.Seq2[Row, error]) string {
	var lines []string
	for row, err := range rows {
		if err != nil {
			lines = append(lines, err.Error())
		} else {
			lines = append(lines, string(must(s.AppendJSON(nil, row.Values))))
		}
	}
	return strings.Join(lines, "\n")
}

func saved(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, s *schema.Schema, content string) string {
	t.Helper()
	path := saved(t, content)
	return strings.ReplaceAll(render(s, Read(path, s, time.FixedZone("", 3600))), path, "f")
}

const (
	cleanCSV = "phoneNumber,at,amount,note\n+48500,2025-03-01T10:00:00Z,1234.50,\"Żółć, 東京\"\n007,2025-03-01T10:00:01Z,,\n"
	clean    = `{"phoneNumber":"+48500","at":"2025-03-01T10:00:00.000Z","amount":1234.50,"note":"Żółć, 東京"}
{"phoneNumber":"007","at":"2025-03-01T10:00:01.000Z","amount":null,"note":null}`
)

func avroFile(codec ocf.Codec) string {
	var file bytes.Buffer
	options := []ocf.WriterOpt{ocf.WithBlockCount(1)}
	if codec != nil {
		options = append(options, ocf.WithCodec(codec))
	}
	w := must(ocf.NewWriter(&file, avro.MustParse(strings.Replace(topups.Avro, `"fields":[`, `"fields":[{"name":"other","type":"int"},`, 1)), options...))
	for _, event := range []map[string]any{
		{"other": 1, "phoneNumber": "+48500", "at": int64(1740823200000), "amount": 1234.5, "note": "Żółć, 東京"},
		{"other": 2, "phoneNumber": "007", "at": int64(1740823201000), "amount": nil, "note": nil},
	} {
		must(0, w.Encode(event))
	}
	must(0, w.Close())
	return file.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, content := range map[string]string{
		"clean":           cleanCSV,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(cleanCSV, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(cleanCSV, "\n", "\r"),
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanCSV)),
		"trailing spaces": strings.ReplaceAll(cleanCSV, "\n", "  \n\n,,,\n"),
		"title":           "Top-ups, by \"amount\namount,12\n\n" + cleanCSV + "phoneNumber,at,amount,note",
		"semicolons":      "sep=;\nNr;Phone Number;AT;Amount;note;\n1;'+48500;2025-03-01 11:00;1.234,50;Żółć, 東京;\n2;=\"007\";1740823201000;NULL;;\n",
		"tabs":            "note\tamount\tphone_number\tat\nŻółć, 東京\t1\u00a0234,50\t+48500\t1740823200000\n\t\t007\t2025-03-01 11:00:01",
		"grouped":         strings.Replace(cleanCSV, "1234.50", ` "1,234.50"`, 1),
		"JSON Lines":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"JSON array":      "[\n" + strings.NewReplacer("\n", ",\n", `,"`, ",\n  \"", "1234.50", `"1234.50","x":{}`, `,"note":null`, "").Replace(clean) + "\n]",
		"long line":       strings.Replace(clean, "{", `{"x":"`+strings.Repeat("x", 1<<20)+`",`, 1),
		"Avro":            avroFile(nil),
		"Avro, deflate":   avroFile(ocf.DeflateCodec(1)),
		"Avro, snappy":    avroFile(ocf.SnappyCodec()),
		"Avro, zstandard": avroFile(ocf.MustZstdCodec(nil, nil)),
	} {
		if got := read(t, topups, content); got != clean {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestOtherNumbersTellWhatAMarkMeans(t *testing.T) {
	s := must(schema.FromFields([]schema.Declaration{{Name: "a", Type: "decimal"}, {Name: "b", Type: "float?"}}, time.UTC))
	for content, want := range map[string]string{
		"a;b\n1,234;\n2,5;":     `{"a":1.234,`,
		"a;b\n1,234;2.5":        `{"a":1234,`,
		"a;b\n1.234;0,125":      `{"a":1234,`,
		"a;b\n1.234;1,5\n1.5;":  `{"a":1.234,`,
		"a,b\n1.234,":           `{"a":1.234,`,
		"a,b\n1.234,\"2,5\"":    `{"a":1234,`,
		"a,b\n\"1,234\",":       `f:2: column "a": "1,234" is ambiguous`,
		"a;b\n1.234;":           `f:2: column "a": "1.234" is ambiguous`,
		"a;b\n1,234;\n1,5\n1.5": `f:2: column "a": "1,234" is ambiguous`,
		"a;b\n1,23,4;":          `f:2: column "a": "1,23,4" is not a number`,
	} {
		if got := read(t, s, content); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	const head = "title\nphoneNumber,at,amount\n"
	whole := avroFile(nil)
	for content, want := range map[string]string{
		"":                                            "f: the file is empty",
		"PK\x03\x04":                                  "f: this is a workbook",
		"1,2\n3,4":                                    "f:1: no header names a field",
		"at,amount,Amount":                            `f:1: the columns "amount" and "Amount" give the same field`,
		head + "1,03/04/2025,1":                       `f:3: column "at": the date "03/04/2025" is ambiguous`,
		head + "\n1,2025-03-01,12,50":                 "f:4: the row has 4 cells and the header 3",
		head + ",2025-03-01,1":                        `f:3: column "phoneNumber": it has no value`,
		head + "4.85E+10,2025-03-01,1":                "lost its digits",
		head + "caf\xe9,2025-03-01,1":                 "f:3: column \"phoneNumber\": " + diag.NotUTF8,
		head + "\"1,2025-03-01,1\n2,3,4":              "f:3: a quote is not closed",
		head + "1,x,1\n2,2025-03-01,1":                "\n{\"phoneNumber\":\"2\"",
		"{\"at\":0}\n\n{\"at\":\"x\"}":                `f:3: field "at": "x" is not a time`,
		"{\"at\":0}\n{\"at\":0,}":                     "f:2: invalid JSON",
		"[{\"at\":0},\n1]":                            "f:2: an event must be a JSON object",
		`{"at":0,"amount":NaN}`:                       "so write null",
		"[{\"at\":0}":                                 "invalid JSON",
		`{"events":[{"at":0}]}`:                       "f:1: no member of this object is a field",
		whole[:len(whole)-3]:                          "f:2: the Avro file is damaged: it is cut short",
		whole[:20]:                                    "f: the Avro file is damaged",
		head + strings.Repeat("x", MaxRowBytes+1<<20): "f:3: a row is longer than the limit",
		head + `"` + strings.Repeat(strings.Repeat("x", 1<<20)+"\n", 18): "f:3: a row is longer than the limit",
	} {
		if got := read(t, topups, content); !strings.Contains(got, want) {
			t.Errorf("%.60q: got %.300s, want %s", content, got, want)
		}
	}
}

func TestDottedColumnsFillNestedRecords(t *testing.T) {
	s := must(schema.FromAvro(`{"type":"record","name":"R","fields":[{"name":"n","type":"int"},{"name":"device","type":["null",
		{"type":"record","name":"D","fields":[{"name":"imei","type":"string"},{"name":"os","type":"string","default":"none"}]}]}]}`))
	want := `{"n":1,"device":{"imei":"007","os":"none"}}
{"n":2,"device":null}
f:4: field "device.imei": ` + schema.ErrEmpty.Error()
	if got := read(t, s, "n,Device.IMEI,device.os\n1,007,\n2,,\n3,,ios"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestRowsTellWhatWasGiven(t *testing.T) {
	relative := WithTimes(func(text string) (int64, error) { return calendar.ParseDuration(strings.TrimPrefix(text, "+")) })
	for _, rows := range []iter.Seq2[Row, error]{
		Read(saved(t, "\n\n\nat,@Arrival,color\n+5s,+9s,red\n+6s,,"), topups, time.UTC, relative),
		ReadJSON("\n"+`{"at":"+5s","@arrival":"+9s","color":"red"} {}`, diag.Place{Line: 4}, topups, time.UTC, relative),
	} {
		got := "no row"
		for row, err := range rows {
			got = fmt.Sprint(err, row.Place.Line, row.Given, row.Values[1].Int(), row.Extra, row.Unknown)
			break
		}
		if want := "<nil> 5 [false true false false] 5000 map[@arrival:+9s] [color]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{cleanCSV, clean, avroFile(ocf.SnappyCodec())} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		path := saved(t, content)
		for row, err := range Read(path, topups, time.UTC) {
			if err == nil {
				must(topups.AppendJSON(nil, row.Values))
			} else if !strings.HasPrefix(err.Error(), path) {
				t.Fatalf("an error without a place: %v", err)
			}
		}
	})
}

func TestABrokenLineOfJSONLinesCostsOnlyItself(t *testing.T) {
	good := func(n int) string { return fmt.Sprintf(`{"phoneNumber":"%d","at":0}`, n) }
	long := `{"at":oops,"note":"` + strings.Repeat("x", 3*sampleBytes) + `"}`
	for _, end := range []string{"\n", "\r\n"} {
		file := strings.Join([]string{`{"phoneNumber":"0","at":`, good(1), "", long, "", good(2), `{"note":"cut`, good(3), `{"at"`}, end)
		var got []string
		for line := range strings.Lines(read(t, topups, file)) {
			line, _, _ = strings.Cut(strings.TrimPrefix(line, `{"phoneNumber":`), ",")
			line, _, _ = strings.Cut(line, ": invalid JSON")
			got = append(got, line)
		}
		if want := `f:1 "1" f:4 "2" f:7 "3" f:9`; strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	if got := read(t, topups, "{\n  \"at\": 0,\n  oops\n}\n"+good(1)); !strings.HasPrefix(got, "f:3: invalid JSON") || strings.Contains(got, "\n") {
		t.Errorf("an object of several lines gave %s", got)
	}
}
