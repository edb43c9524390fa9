package features

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/features/internal/steps"
	"github.com/weirlab/weir/features/internal/world"
)

// A Step is a sentence that a team adds to the language.
type Step struct {
	// Pattern is a regular expression for the step's whole text.
	Pattern string
	// Example is offered to someone who mistypes the step. It may be empty.
	Example string
	// Check says that the step proves something by itself. It is not needed if the
	// step runs one of Weir's checks.
	Check bool
	// Run may be called for several scenarios at once.
	Run func(c *Call) error
}

// A Call is one use of a Step, and its way into the running scenario.
type Call struct {
	// Args holds what the pattern's groups matched.
	Args []string
	// Table is the table below the step, header first, or nil.
	Table [][]string
	// Doc is the doc string below the step.
	Doc string

	written  *script.Step
	world    *world.World
	language *steps.Language
}

// Context ends when the run is interrupted.
func (c *Call) Context() context.Context { return c.world.Context() }

// Now returns the scenario's clock.
func (c *Call) Now() time.Time { return c.world.Now() }

// Sent is a check on notifications: it settles, and returns those that were
// sent since the last such check.
func (c *Call) Sent() ([]engine.Notification, error) {
	if err := c.world.BeginStep(true); err != nil {
		return nil, err
	}
	return c.world.TakeSent()
}

// Do runs another step, written without its keyword. A table's rows may follow,
// header first.
func (c *Call) Do(text string, table ...[]string) error {
	step := &script.Step{Text: text, Place: c.written.Place}
	if len(table) > 0 {
		step.Table = &script.Table{Columns: table[0]}
		for _, cells := range table[1:] {
			if len(cells) != len(table[0]) {
				return fmt.Errorf("%s: a row has %d cells for %d columns", text, len(cells), len(table[0]))
			}
			step.Table.Rows = append(step.Table.Rows, script.Row{Place: step.Place, Cells: cells})
		}
	}
	return c.do(step)
}

// DoDoc runs another step, with a doc string.
func (c *Call) DoDoc(text, doc string) error {
	return c.do(&script.Step{Text: text, Place: c.written.Place, Doc: &script.Doc{Text: doc, Start: c.written.Place}})
}

func (c *Call) do(step *script.Step) error {
	if err := c.language.Run(c.world, step); err != nil {
		return fmt.Errorf("in the step `%s`:\n%w", step.Text, err)
	}
	return nil
}

func newLanguage(own []Step) (language *steps.Language, err error) {
	added := make([]steps.Step, len(own))
	for i, step := range own {
		if step.Run == nil {
			return nil, fmt.Errorf("the step %q has no Run", step.Pattern)
		}
		added[i] = steps.Step{Pattern: step.Pattern, Check: step.Check, Takes: steps.Nothing | steps.Table | steps.Doc}
		if step.Example != "" {
			added[i].Examples = []string{step.Example}
		}
		added[i].Run = func(w *world.World, c steps.Call) error { return step.Run(newCall(language, w, c)) }
	}
	return steps.NewLanguage(added)
}

func newCall(language *steps.Language, w *world.World, c steps.Call) *Call {
	call := &Call{Args: slices.Clone(c.Args), written: c.Step, world: w, language: language}
	if c.Doc != nil {
		call.Doc = c.Doc.Text
	}
	if c.Table != nil {
		call.Table = [][]string{c.Table.Columns}
		for _, row := range c.Table.Rows {
			call.Table = append(call.Table, row.Cells)
		}
	}
	return call
}
