package control

import (
	"fmt"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/trigger"
)

// A Compiler turns a submission's text into a program.
type Compiler func(text string, start diag.Place) (*trigger.Program, error)

// Judge returns verdicts on pending requests, each only once. They count when
// Apply reads them back, so a second request about one trigger waits until then.
func (c *Catalog) Judge(compile Compiler) []Verdict {
	if len(c.pending) == 0 || c.pending[0].judged {
		return nil
	}
	var verdicts []Verdict
	seen := map[string]bool{}
	for i := range c.pending {
		verdict := c.judge(c.pending[i], compile)
		if seen[verdict.Trigger] {
			break
		}
		seen[verdict.Trigger], c.pending[i].judged = true, true
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}

func (c *Catalog) judge(request pendingRequest, compile Compiler) Verdict {
	verdict := Verdict{Request: request.offset, Trigger: request.Trigger}
	switch {
	case request.err != nil:
		verdict.Rejection = request.err.Error()
	case request.Action == Submit:
		if err := c.judgeSubmission(request.Request, compile, &verdict); err != nil {
			verdict.Rejection = err.Error()
		}
	case request.Action == Withdraw && c.latest[request.Trigger] == nil:
		var ids []string
		for _, version := range c.Triggers() {
			ids = append(ids, version.Trigger)
		}
		verdict.Rejection = fmt.Sprintf("no trigger %q is submitted%s", request.Trigger, diag.Suggest(request.Trigger, ids))
	}
	return verdict
}

func (c *Catalog) judgeSubmission(request Request, compile Compiler, verdict *Verdict) error {
	start := diag.Place{File: request.File, Line: max(request.Line, 1), Column: max(request.Column, 1)}
	program, err := compile(request.Text, start)
	if err != nil {
		return err
	}
	verdict.Trigger = program.ID
	life, kept := verdict.Request, []Slot(nil)
	if old := c.latest[program.ID]; old != nil && !program.Reset {
		life, kept = old.Life, old.Slots
	}
	slots, unpaired := pair(program, verdict.Request, kept)
	if len(unpaired) > 0 {
		return diag.Problem{Place: start, Message: fmt.Sprintf(
			"trigger %q would lose the state of its step %q: no step of this version pairs with it by kind, `by` and "+
				"window or period, in order; keep that step, or add `reset: true` to start the trigger empty",
			program.ID, unpaired[0].Signature)}
	}
	verdict.Version, verdict.Life, verdict.Slots = c.counts[program.ID]+1, life, slots
	return nil
}
