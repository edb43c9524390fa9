package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirlab/weir/engine/value"
)

func TestACommaInALoneNumberIsExplained(t *testing.T) {
	for _, c := range []struct {
		kind       value.Kind
		text, want string
	}{
		{value.Decimal, "19,90", `"19,90" has a decimal comma; write "19.90"`},
		{value.Float, "0,125", `"0,125" has a decimal comma; write "0.125"`},
		{value.Decimal, "1,234", `"1,234" is ambiguous, as its comma may be for thousands or decimals; write "1234" or "1.234"`},
		{value.Int, "-1,234", `"-1,234" is ambiguous`},
		{value.Int, "19,90", `"19,90" is not a whole number`},
		{value.Decimal, "1,234.50", `"1,234.50" is not a number; write it like 1234.50`},
	} {
		if _, err := ParseText(c.text, &value.Type{Kind: c.kind}, time.UTC); !strings.HasPrefix(fmt.Sprint(err), c.want) {
			t.Errorf("%v %s: got %v, want %s", c.kind, c.text, err, c.want)
		}
	}
}

func TestSlipsInASchemaFileAreExplained(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	for written, want := range map[string]string{
		`"Strin"`:           `:2:24: invalid Avro schema: unknown type "Strin"; did you mean "string"?`,
		`["null", "Strin"]`: `:2:33: invalid Avro schema: unknown type "Strin"; did you mean "string"?`,
		`{"type":"bytes","logicalType":"decimal","precision":"9"}`: `: invalid Avro schema: "precision", "scale" and "size" are whole numbers, without quotes`,
	} {
		must(0, os.WriteFile(path, []byte(`{"type":"record","name":"R","fields":[`+"\n"+`{"name":"Strin","type":`+written+`}]}`), 0o600))
		if _, err := ReadAvroIn(path, time.UTC); fmt.Sprint(err) != path+want {
			t.Errorf("%s: got %v, want %s", written, err, want)
		}
	}
}

func TestAvrosJSONFormKeepsWhatItsUnionsHold(t *testing.T) {
	s := must(FromAvro(`{"type":"record","name":"R","fields":[
		{"name":"device","type":["null",{"type":"record","name":"shop.Device","fields":[{"name":"imei","type":["null","string"]}]}]},
		{"name":"tags","type":["null",{"type":"array","items":"string"}]}]}`))
	for written, want := range map[string]string{
		`{"device":{"shop.Device":{"imei":{"string":"007"}}},"tags":{"array":["a"]}}`: `{"device":{"imei":"007"},"tags":["a"]}`,
		`{"device":{"Other":{"imei":"1"},"imei":"007"}}`:                              `{"device":{"imei":"007"},"tags":null}`,
		`{"device":{"other":{"imei":"1"}}}`:                                           `{"device":{"imei":null},"tags":null}`,
	} {
		row := make([]value.Value, 2)
		must(0, s.JSONDecoder(nil, time.UTC).Decode([]byte(written), row))
		if got := string(must(s.AppendJSON(nil, row))); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}
