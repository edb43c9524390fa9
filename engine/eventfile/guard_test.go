package eventfile_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/schema"
)

func TestAGuardedCellIsNoFormulaAndReadsBack(t *testing.T) {
	s, err := schema.FromFields([]schema.Declaration{{Name: "id", Type: "int"}, {Name: "text", Type: "string"}}, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"=1+1", "+48500", "-x", "@x", "\tx", " =x", "\n=x", "'=x", "' =x", `="007"`, "it's", "'plain", "+5 GB, enjoy ", "'-a,b", "=a\r\nb", "'\u2060=x", "'\u2060a,b"} {
		cell := eventfile.GuardCell(text)
		if strings.ContainsAny(strings.TrimSpace(cell)[:1], "=+-@") {
			t.Errorf("%q is written as the formula %q", text, cell)
		}
		var file strings.Builder
		path := filepath.Join(t.TempDir(), "events.csv")
		if err := csv.NewWriter(&file).WriteAll([][]string{{"id", "text"}, {"1", cell}}); err != nil || os.WriteFile(path, []byte(file.String()), 0o600) != nil {
			t.Fatal("the file could not be written")
		}
		var got []string
		for row, err := range eventfile.Read(path, s, time.UTC) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, strings.Clone(row.Values[1].Str()))
		}
		if len(got) != 1 || got[0] != text {
			t.Errorf("%q reads back as %q", text, got)
		}
	}
}
