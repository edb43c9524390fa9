package script

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/weirlab/weir/engine/diag"
)

// A document is a parsed file, indexed by the ids that its pickles refer to.
type document struct {
	path      string
	lines     []string
	steps     map[string]*messages.Step
	scenarios map[string]*messages.Scenario
	// starts holds the first line of each rule, background and scenario, in order.
	starts []int
}

func read(selected *selection, wanted tagTest) (*Feature, error) {
	text, err := diag.ReadText(selected.path)
	if err != nil {
		return nil, err
	}
	d := &document{
		path:      selected.path,
		lines:     strings.Split(text, "\n"),
		steps:     map[string]*messages.Step{},
		scenarios: map[string]*messages.Scenario{},
	}
	newID := (&messages.Incrementing{}).NewId
	builder := gherkin.NewAstBuilder(newID)
	if err := gherkin.NewParser(builder).Parse(&scanner{lines: d.lines}, gherkin.NewMatcher(gherkin.DialectsBuiltin())); err != nil {
		return nil, syntaxProblems(d.path, err)
	}
	tree := builder.GetGherkinDocument()
	feature := &Feature{Path: d.path}
	if tree.Feature != nil {
		feature.Keyword, feature.Name = tree.Feature.Keyword, tree.Feature.Name
		d.index(tree.Feature)
		if err := d.strayScenario(tree.Feature); err != nil {
			return nil, err
		}
	}
	var kept, dropped []*messages.Pickle
	unused := slices.Clone(selected.lines)
	for _, pickle := range gherkin.Pickles(*tree, d.path, newID) {
		covers := func(line int) bool { return d.covers(pickle, line) }
		unused = slices.DeleteFunc(unused, covers)
		if scenario := d.scenario(feature, pickle); wanted(scenario.Tags) && (selected.whole || slices.ContainsFunc(selected.lines, covers)) {
			feature.Scenarios = append(feature.Scenarios, scenario)
			kept = append(kept, pickle)
		} else {
			dropped = append(dropped, pickle)
		}
	}
	if len(unused) > 0 {
		return nil, diag.Problem{Place: diag.Place{File: d.path, Line: unused[0]}, Message: "no scenario is on this line; give a line of a scenario or of an example"}
	}
	feature.Gherkin = d.excerpt(kept, dropped)
	return feature, nil
}

func (d *document) index(feature *messages.Feature) {
	add := func(background *messages.Background, scenario *messages.Scenario) {
		var steps []*messages.Step
		if background != nil {
			steps = background.Steps
			d.starts = append(d.starts, firstLine(background.Location, nil))
		}
		if scenario != nil {
			steps = scenario.Steps
			d.scenarios[scenario.Id] = scenario
			d.starts = append(d.starts, firstLine(scenario.Location, scenario.Tags))
		}
		for _, step := range steps {
			d.steps[step.Id] = step
		}
	}
	for _, child := range feature.Children {
		add(child.Background, child.Scenario)
		if rule := child.Rule; rule != nil {
			d.starts = append(d.starts, firstLine(rule.Location, rule.Tags))
			for _, inner := range rule.Children {
				add(inner.Background, inner.Scenario)
			}
		}
	}
	d.starts = append(d.starts, len(d.lines)+1)
}

func firstLine(at *messages.Location, tags []*messages.Tag) int {
	if len(tags) > 0 {
		at = tags[0].Location
	}
	return int(at.Line)
}

// extent returns a scenario's first line, and the line after its last.
func (d *document) extent(scenario *messages.Scenario) (first, end int) {
	i, _ := slices.BinarySearch(d.starts, firstLine(scenario.Location, scenario.Tags))
	return d.starts[i], d.starts[i+1]
}

// covers reports whether a line selects the pickle. Any line of a scenario
// does, but the line of an example selects only that example.
func (d *document) covers(pickle *messages.Pickle, line int) bool {
	scenario := d.scenarios[pickle.AstNodeIds[0]]
	if first, end := d.extent(scenario); line < first || line >= end {
		return false
	}
	for _, examples := range scenario.Examples {
		if slices.ContainsFunc(examples.TableBody, func(row *messages.TableRow) bool { return int(row.Location.Line) == line }) {
			return int(pickle.Location.Line) == line
		}
	}
	return true
}

func (d *document) scenario(feature *Feature, pickle *messages.Pickle) *Scenario {
	scenario := &Scenario{Feature: feature, Keyword: d.scenarios[pickle.AstNodeIds[0]].Keyword, Name: pickle.Name, Line: int(pickle.Location.Line)}
	for _, tag := range pickle.Tags {
		scenario.Tags = append(scenario.Tags, tag.Name)
	}
	for _, filled := range pickle.Steps {
		written := d.steps[filled.AstNodeIds[0]]
		step := &Step{Keyword: written.Keyword, Text: filled.Text, Place: d.place(written.Location)}
		if table := written.DataTable; table != nil {
			step.Table = d.table(table, filled.Argument.DataTable)
		} else if doc := written.DocString; doc != nil {
			start := diag.Place{File: d.path, Line: int(doc.Location.Line) + 1, Column: int(doc.Location.Column)}
			step.Doc = &Doc{Text: filled.Argument.DocString.Content, Start: start}
		}
		scenario.Steps = append(scenario.Steps, step)
	}
	return scenario
}

func (d *document) table(written *messages.DataTable, filled *messages.PickleTable) *Table {
	rows := make([]Row, len(filled.Rows))
	for i, row := range filled.Rows {
		rows[i] = Row{Place: d.place(written.Rows[i].Location), Cells: make([]string, len(row.Cells))}
		for j, cell := range row.Cells {
			rows[i].Cells[j] = cell.Value
		}
	}
	return &Table{Columns: rows[0].Cells, Rows: rows[1:]}
}

func (d *document) place(at *messages.Location) diag.Place {
	return diag.Place{File: d.path, Line: int(at.Line)}
}

// scanner replaces gherkin's, which cannot read a line over 64 KiB.
type scanner struct {
	lines []string
	read  int
}

func (s *scanner) Scan() (*gherkin.Line, bool, error) {
	s.read++
	if s.read > len(s.lines) {
		return &gherkin.Line{LineNumber: len(s.lines), AtEof: true}, true, nil
	}
	text := s.lines[s.read-1]
	return &gherkin.Line{LineText: text, LineNumber: s.read, TrimmedLineText: strings.TrimLeft(text, " \t")}, false, nil
}

var (
	syntaxError = regexp.MustCompile(`(?m)^\((\d+):(\d+)\): (.*)$`)
	unexpected  = regexp.MustCompile(`^expected: (.*?), got '(.*)'$`)
)

// syntaxProblems rewrites gherkin's errors, which keep their places in text only.
func syntaxProblems(path string, err error) error {
	var problems diag.Problems
	for _, match := range syntaxError.FindAllStringSubmatch(err.Error(), -1) {
		line, _ := strconv.Atoi(match[1])
		column, _ := strconv.Atoi(match[2])
		problems.Add(diag.Place{File: path, Line: line, Column: column}, plainWords(match[3]))
	}
	if len(problems) == 0 {
		return err
	}
	return problems
}

func plainWords(message string) string {
	match := unexpected.FindStringSubmatch(message)
	switch {
	case strings.HasPrefix(message, "unexpected end of file") && strings.Contains(message, "#DocStringSeparator"):
		return `the file ends inside a doc string; close it with """`
	case match == nil:
		return message
	case strings.Contains(match[1], "#FeatureLine"):
		return fmt.Sprintf(`%s comes before "Feature:"; start the file with that line`, diag.Quote(match[2]))
	default:
		return fmt.Sprintf(`%s does not belong here; start the line with a keyword such as "Scenario:", "Given" or "And"`, diag.Quote(match[2]))
	}
}
