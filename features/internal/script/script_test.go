package script

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"
)

const sample = `Feature: f
  Background:
    Given b
  @a
  Scenario: first
    Given x
  Rule: r
    @b
    Scenario Outline: row <n>
      Given <n>
      Examples:
        | n |
        | 1 |
        | 2 |
      @a
      Examples:
        | n |
        | 3 |
`

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.feature")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// load also checks that godog would find the same scenarios on the same lines.
func load(t *testing.T, path, tags string) []*Scenario {
	t.Helper()
	features, err := Load([]string{path}, tags)
	if err != nil || len(features) != 1 {
		t.Fatalf("got %d features: %v", len(features), err)
	}
	newID := (&messages.Incrementing{}).NewId
	tree, err := gherkin.ParseGherkinDocument(bytes.NewReader(features[0].Gherkin), newID)
	if err != nil {
		t.Fatal(err)
	}
	same := func(s *Scenario, p *messages.Pickle) bool {
		return s.Line == int(p.Location.Line) && len(s.Steps) == len(p.Steps)
	}
	if !slices.EqualFunc(features[0].Scenarios, gherkin.Pickles(*tree, "", newID), same) {
		t.Errorf("godog would see other scenarios in\n%s", features[0].Gherkin)
	}
	return features[0].Scenarios
}

func TestSelection(t *testing.T) {
	path := write(t, sample)
	for _, c := range []struct{ lines, tags, want string }{
		{"", "", "first,row 1,row 2,row 3"},
		{":5", "", "first"},
		{":6", "", "first"},
		{":9", "", "row 1,row 2,row 3"},
		{":14", "", "row 2"},
		{":4:18", "", "first,row 3"},
		{"", "@a", "first,row 3"},
		{"", "@b and not @a", "row 1,row 2"},
		{"", "~@b, @a && @b", "first,row 3"},
		{"", "not (a and b) and b", "row 1,row 2"},
	} {
		var names []string
		for _, s := range load(t, path+c.lines, c.tags) {
			names = append(names, s.Name)
		}
		if got := strings.Join(names, ","); got != c.want {
			t.Errorf("lines %q, tags %q: got %s, want %s", c.lines, c.tags, got, c.want)
		}
	}
}

func TestAFileNamedTwiceRunsOnce(t *testing.T) {
	path := write(t, sample)
	features, err := Load([]string{path + ":5", filepath.Dir(path), path}, "")
	if err != nil || len(features) != 1 || len(features[0].Scenarios) != 4 {
		t.Errorf("got %v, %v", features, err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	long := strings.Repeat("ż", 100_000)
	text := "\ufeff# language: de\r\nFunktionalität: f\r\n  Szenario: s\r\n    Wenn " + long + "\r\n      | a | b |\r\n      | \\| | " + long + " |  \r\n" +
		"    Dann d\r\n      \"\"\"\r\n      " + long + "\r\n      \"\"\""
	steps := load(t, write(t, text), "")[0].Steps
	if steps[0].Text != long || !slices.Equal(steps[0].Table.Rows[0].Cells, []string{"|", long}) || steps[1].Doc.Text != long {
		t.Error("a long line was changed")
	}
	if start := steps[1].Doc.Start; start.Line != 9 || start.Column != 7 {
		t.Errorf("the doc string starts at %v", start)
	}
}

func TestMistakesArePlaced(t *testing.T) {
	for _, c := range []struct{ text, lines, tags, want string }{
		{"Scenario: s\n", "", "", `a.feature:1:1: "Scenario: s" comes before "Feature:"`},
		{"Feature: f\nScenario: s\nGiven a\n  Wen b\n", "", "", `a.feature:4:3: "  Wen b" does not belong here`},
		{"Feature: f\nScenario: s\nGiven a\n| a |\n| 1 | 2 |\n", "", "", "a.feature:5:1: inconsistent cell count"},
		{"Feature: f\nScenario: s\nGiven a\n\"\"\"\n", "", "", "ends inside a doc string"},
		{"# language: xx\nFeature: f\n", "", "", "a.feature:1:1: Language not supported: xx"},
		{sample, ":2", "", "a.feature:2: no scenario is on this line"},
		{sample, "s", "", "no such file"},
		{sample, "", "@a &&", "cannot read the tags"},
		{sample, "", "(@a", "cannot read the tags"},
		{sample, "", "@a @b", "cannot read the tags"},
	} {
		if _, err := Load([]string{write(t, c.text) + c.lines}, c.tags); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
