package eventfile

import (
	"flag"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weirlab/weir/engine/schema"
)

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1"))
	m.Run()
}

func withColumn(avroType string) *schema.Schema {
	return must(schema.FromAvro(`{"type":"record","name":"R","fields":[{"name":"id","type":"int"},{"name":"v","type":` + avroType + `}]}`))
}

func TestWhatQuotesDoToACell(t *testing.T) {
	const (
		text   = `["null","string"]`
		number = `["null","long"]`
		either = `["null","long","string",{"type":"array","items":"long"}]`
	)
	for _, c := range []struct{ avroType, cell, want string }{
		{text, `" a "`, `" a "`},
		{text, ` "a" `, `"a"`},
		{text, ` a `, `"a"`},
		{text, "\"a \r\nb\rc \n\n\"", `"a \r\nb\rc \n\n"`},
		{text, `""`, `""`},
		{text, ``, `null`},
		{`"string","default":"none"`, `""`, `""`},
		{`"string","default":"none"`, ``, `"none"`},
		{text, `"NULL"`, `"NULL"`},
		{text, `"'+48500"`, `"'+48500"`},
		{text, `'+48500`, `"+48500"`},
		{text, `"=""007"""`, `"=\"007\""`},
		{text, `="007"`, `"007"`},
		{text, `"4.85E+10"`, `"4.85E+10"`},
		{text, `24" screen`, `"24\" screen"`},
		{number, `" 7 "`, `7`},
		{number, `"=""7"""`, `7`},
		{number, `""`, `null`},
		{number, `"N/A"`, `null`},
		{`["null",{"type":"enum","name":"E","symbols":["A"]}]`, `""`, `null`},
		{either, `"N/A"`, `"N/A"`},
		{either, `" 7"`, `" 7"`},
		{either, `7`, `7`},
		{either, `"[1,2]"`, `[1,2]`},
	} {
		got := read(t, withColumn(c.avroType), "id,v\r\n1,"+c.cell+"\r\n\"\",\"\"\r\n")
		if got != `{"id":1,"v":`+c.want+`}` {
			t.Errorf("%s %q: got %s, want %s", c.avroType, c.cell, got, c.want)
		}
	}
}

func TestLinesAreCountedInsideQuotes(t *testing.T) {
	got := read(t, withColumn(`"string"`), "title\rid,v,\"a\nnote\"\r1,\"a\r\nb\rc\"\nx,y\n2,\"a\"b")
	want := `{"id":1,"v":"a\r\nb\rc"}
f:7: column "id": "x" is not a whole number of at most 64 bits
f:8: ` + errAfterQuote.Error()
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAnyQuotedTextComesThroughUnchanged(t *testing.T) {
	s := must(schema.FromFields([]schema.Declaration{{Name: "a", Type: "string"}, {Name: "b", Type: "string?"}}, time.UTC))
	pieces := rapid.SampledFrom([]string{" ", "\t", "\r", "\n", `"`, ",", ";", "|", "'", "=", "+", "NULL", `\N`, "7", "ż", "\u00a0", "\ufeff"})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 6), func(parts []string) string { return strings.Join(parts, "") })
	quote := func(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
	rapid.Check(t, func(draw *rapid.T) {
		delimiter := rapid.SampledFrom([]string{",", ";", "\t", "|"}).Draw(draw, "delimiter")
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(draw, "end")
		want := rapid.SliceOfN(rapid.SliceOfN(texts, 2, 2), 1, 5).Draw(draw, "rows")
		file := "a" + delimiter + "b"
		for _, cells := range want {
			file += end + quote(cells[0]) + delimiter + quote(cells[1])
		}
		count := 0
		for row, err := range Read(saved(t, file), s, time.UTC) {
			if err != nil || row.Values[1].IsNil() || row.Values[0].Str() != want[count][0] || row.Values[1].Str() != want[count][1] {
				draw.Fatalf("%q: row %d gave %v", file, count, err)
			}
			count++
		}
		if count != len(want) {
			draw.Fatalf("%q: got %d rows", file, count)
		}
	})
}
