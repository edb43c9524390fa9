package control

import (
	"fmt"
	"unicode/utf8"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/trigger"
)

// MaxTriggers is how many triggers may be in force at once.
const MaxTriggers = 10_000

// A verdict that no broker takes would stop every checkpoint.
const maxVerdictBytes, maxRejectionBytes = 900 << 10, 64 << 10

// A Compiler turns a submission's text into a program.
type Compiler func(text string, start diag.Place) (*trigger.Program, error)

// A Judge is what the judging worker knows.
type Judge struct {
	Compile Compiler
	Clock   int64
	// Warn gives a verdict's Warning. It may be nil.
	Warn func(*trigger.Program) string
}

// Judge returns verdicts on pending requests, each only once. They count when
// Apply reads them back, so a second request about one trigger waits until then.
func (c *Catalog) Judge(judge Judge) []Verdict {
	if len(c.pending) == 0 || c.pending[0].judged {
		return nil
	}
	var verdicts []Verdict
	seen, room := map[string]bool{}, MaxTriggers-len(c.latest)
	for i := range c.pending {
		verdict := c.judge(c.pending[i], judge)
		if seen[verdict.Trigger] {
			break
		}
		switch action := c.pending[i].Action; {
		case verdict.Rejection != "":
		case action == Withdraw:
			room++
		case action != Submit || c.latest[verdict.Trigger] != nil:
		case room > 0:
			room--
		default:
			verdict = verdict.rejected(fmt.Sprintf("%d triggers are in force, which is the limit; withdraw one before submitting %q", MaxTriggers, verdict.Trigger))
		}
		seen[verdict.Trigger], c.pending[i].judged = true, true
		verdicts = append(verdicts, verdict.bounded())
	}
	return verdicts
}

func (v Verdict) rejected(reason string) Verdict {
	return Verdict{Request: v.Request, Trigger: fmt.Sprintf("%.*s", maxRejectionBytes/utf8.UTFMax, v.Trigger), Rejection: reason}
}

func (v Verdict) bounded() Verdict {
	if len(v.Rejection) > maxRejectionBytes {
		return v.rejected(diag.Shortened(v.Rejection, maxRejectionBytes))
	}
	if encoded, _ := (Event{Verdict: &v}).Encode(); len(encoded) > maxVerdictBytes {
		return v.rejected(fmt.Sprintf("the keys and aggregates of this request are longer than the limit of %d KiB; name their parts in a set step", maxVerdictBytes>>10))
	}
	return v
}

func (c *Catalog) judge(request pendingRequest, judge Judge) Verdict {
	verdict := Verdict{Request: request.offset, Trigger: request.Trigger, Time: judge.Clock}
	switch {
	case request.err != nil:
		verdict.Rejection = request.err.Error()
	case request.Action == Submit:
		if err := c.judgeSubmission(request.Request, judge, &verdict); err != nil {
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
