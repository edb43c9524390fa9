package mutate

import (
	"fmt"
	"math"
	"strings"

	"github.com/weirlab/weir/engine/diag"
)

// A Report tells how well scenarios pin their triggers down.
type Report struct {
	Triggers []Verdict
	// IsPartial says that only some scenarios ran, so others may submit the
	// triggers that these do not. Otherwise those triggers' mutants all survive.
	IsPartial bool
}

// A Verdict is about one trigger.
type Verdict struct {
	ID          string
	Place       diag.Place
	IsSubmitted bool
	// Mutants counts them all. Survivors are those that no scenario noticed.
	Mutants   int
	Survivors []Mutant
	// Gaps are the steps that never passed an event, or never stopped one.
	Gaps []diag.Problem
}

func (r *Report) count() (killed, all int) {
	for _, t := range r.Triggers {
		if t.IsSubmitted {
			killed += t.Mutants - len(t.Survivors)
		}
		if t.IsSubmitted || !r.IsPartial {
			all += t.Mutants
		}
	}
	return killed, all
}

// Score returns the percentage of the mutants that were killed; 100 if there are none.
func (r *Report) Score() float64 {
	killed, all := r.count()
	if all == 0 {
		return 100
	}
	return float64(100*killed) / float64(all)
}

func (r *Report) String() string {
	var survivors, unsubmitted, gaps []string
	for _, t := range r.Triggers {
		if !t.IsSubmitted {
			unsubmitted = append(unsubmitted, fmt.Sprintf("%s: %s", t.Place, t.ID))
		}
		for _, m := range t.Survivors {
			line := fmt.Sprintf("%s: %s", m.Place, m.Change)
			if m.Original != "" {
				line += "   (was " + m.Original + ")"
			}
			survivors = append(survivors, line)
		}
		for _, gap := range t.Gaps {
			gaps = append(gaps, gap.Error())
		}
	}
	var text strings.Builder
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&text, "%s\n  %s\n\n", title, strings.Join(lines, "\n  "))
		}
	}
	section("These mutants survived: every scenario passes with the change.", survivors)
	section("No scenario submits these triggers.", unsubmitted)
	section("These steps are not tested both ways.", gaps)
	killed, all := r.count()
	// Rounded down, so that only a full score shows as 100.
	fmt.Fprintf(&text, "%d mutants (%d killed, %d survived): score %g%%\n", all, killed, all-killed, math.Floor(10*r.Score())/10)
	return text.String()
}
