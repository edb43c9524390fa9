// Package script reads feature files and selects the scenarios to run.
package script

import (
	"strconv"

	"github.com/weirlab/weir/engine/diag"
)

// A Feature is a file, with those of its scenarios that were selected.
type Feature struct {
	Path, Keyword, Name string
	Scenarios           []*Scenario
	// Gherkin is the file as godog may see it: only the selected scenarios, each
	// on its own lines, and no line too long for godog's parser.
	Gherkin []byte
}

// A Scenario is a scenario or one example of an outline, behind its background.
type Scenario struct {
	Feature       *Feature
	Keyword, Name string
	// Line is the scenario's, or for an outline the example's.
	Line  int
	Tags  []string
	Steps []*Step
}

// Address returns the file:line that selects the scenario alone.
func (s *Scenario) Address() string { return s.Feature.Path + ":" + strconv.Itoa(s.Line) }

// A Step is one step, with an outline's values filled in.
type Step struct {
	Keyword, Text string
	Place         diag.Place
	// At most one of Table and Doc is set.
	Table *Table
	Doc   *Doc
}

// A Table is a step's table. Every row has a cell for each column.
type Table struct {
	Columns []string
	Rows    []Row
}

// A Row is a line of a table below its header.
type Row struct {
	Place diag.Place
	Cells []string
}

// A Doc is a step's doc string.
type Doc struct {
	Text string
	// Start is where Text begins in its file.
	Start diag.Place
}
