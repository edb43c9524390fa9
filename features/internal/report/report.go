// Package report writes the results of a run.
package report

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/features/internal/timeline"
)

// A Result is how one scenario ended.
type Result struct {
	Scenario *script.Scenario
	// Passed counts the steps that passed. If all did and Err is set, the scenario
	// failed as a whole.
	Passed int
	Err    error
	// Skipped says why the scenario cannot run on its target, or is empty.
	Skipped string
	// Notes say what its checks could not prove.
	Notes []string
	Took  time.Duration
	// Again is the command that runs the scenario alone.
	Again string
	// Moments has one for each step that ran, and then one for the scenario's end.
	// It is empty unless a report needs it.
	Moments []timeline.Moment
}

// Failure explains a failed scenario: where, why, and how to run it again.
func (r *Result) Failure() string {
	s := r.Scenario
	title := fmt.Sprintf("%s: %s", s.Address(), s.Name)
	if r.Passed < len(s.Steps) {
		step := s.Steps[r.Passed]
		title = fmt.Sprintf("%s: %s", step.Place, clip(strings.TrimSuffix(step.Text, ":")))
	}
	lines := []string{title}
	for line := range strings.Lines(r.Err.Error()) {
		lines = append(lines, clip(strings.TrimSuffix(line, "\n")))
	}
	return strings.Join(append(lines, "again: "+r.Again), "\n  ")
}

var controls = regexp.MustCompile(`[\x00-\x08\x0a-\x1f\x7f]`)

// clip keeps a line readable, and an event's bytes from driving the terminal.
func clip(line string) string {
	const longest = 1000
	if len(line) > longest {
		line = line[:longest] + "..."
	}
	return controls.ReplaceAllString(strings.ToValidUTF8(line, "\uFFFD"), "\uFFFD")
}

// A Reporter writes one format.
type Reporter interface {
	// Scenario is called for each result, in the order of the files.
	Scenario(r *Result)
	// End is called once, with all the results.
	End(results []*Result, took time.Duration) error
}
