package replay

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

func showTime(t int64, p *project.Project) string { return value.OfTime(t).Text(p.Zone) }

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.FormatInt(n, 10) + " " + noun + "s"
}

// printable keeps an event's text to one line, and from driving the terminal.
func printable(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsControl(char) {
			return ' '
		}
		return char
	}, text)
}

func newTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 3, ' ', 0) }

// Report writes, for people, each trigger's funnel and what became of each input.
func (r *Result) Report(out io.Writer) error {
	recording, table := r.recording, newTable(out)
	fmt.Fprintf(table, "Replayed %s to %s\n", showTime(recording.first, recording.Project), showTime(recording.end, recording.Project))
	for _, t := range r.triggers {
		r.reportTrigger(table, t)
	}
	r.reportInputs(table)
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(table, "\n%s\n", title)
		}
		for _, line := range lines {
			fmt.Fprintf(table, "  %s\n", printable(line))
		}
	}
	section("Lateness", r.advice())
	section("The first failed events", r.failureLines())
	section("Still waiting at the end; a later --until lets them go on", r.waitingLines())
	section("Notes", recording.Notes)
	return table.Flush()
}

func (r *Result) reportTrigger(table io.Writer, t *tally) {
	fmt.Fprintf(table, "\n%s\n", t.ID)
	if len(t.steps) > 0 {
		fmt.Fprint(table, "  STEP\tIN\tOUT\n")
	}
	for i, step := range t.Steps {
		fmt.Fprintf(table, "  %s\t%d\t%d\n", printable(describe(step)), t.steps[i].In, t.steps[i].Out)
	}
	fates := fmt.Sprintf("%s sent", counted(t.sent, "notification"))
	for _, reason := range slices.Sorted(maps.Keys(t.withheld)) {
		fates += fmt.Sprintf(", %d withheld (%s)", t.withheld[reason], reason)
	}
	fmt.Fprintf(table, "  %s\n", fates)
	if len(t.byHour) == 0 {
		return
	}
	hours := slices.Sorted(maps.Keys(t.byHour))
	all, peak := int64(0), hours[0]
	for _, hour := range hours {
		if all += t.byHour[hour]; t.byHour[hour] > t.byHour[peak] {
			peak = hour
		}
	}
	span := max(float64(r.recording.end-r.recording.first)/float64(calendar.Hour), 1)
	fmt.Fprintf(table, "  %s; %.2f per hour, and at most %d, in the hour from %s\n",
		counted(int64(len(t.recipients)), "distinct recipient"), float64(all)/span, t.byHour[peak], showTime(peak, r.recording.Project))
}

func describe(step *trigger.Step) string {
	switch {
	case step.Kind == trigger.Filter:
		return "filter " + step.Condition.String()
	case step.Input != nil:
		return string(step.Kind) + " " + step.Input.Name
	case step.Service != nil:
		return string(step.Kind) + " " + step.Service.Name
	case step.Duration > 0:
		return string(step.Kind) + " " + value.DurationText(step.Duration)
	case step.Kind == trigger.Limit:
		return "limit " + strconv.FormatInt(step.Count, 10)
	}
	return string(step.Kind)
}

func (r *Result) reportInputs(table io.Writer) {
	fmt.Fprint(table, "\nINPUT\tEVENTS\tLATE\tFAILED\n")
	for i, in := range r.recording.Project.Inputs {
		if t := r.inputs[i]; t.events > 0 {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\n", in.Name, t.events, t.late, t.failed)
		}
	}
}

func (r *Result) advice() (lines []string) {
	for i, in := range r.recording.Project.Inputs {
		measured := &r.inputs[i].disorder
		if !r.recording.hasPings() {
			measured = &r.recording.delays[i]
		}
		if in.HasWatermark && r.inputs[i].events > 0 {
			lines = append(lines, in.Name+": "+measured.advice(in))
		}
	}
	return lines
}

func (r *Result) failureLines() (lines []string) {
	for _, reject := range r.failures {
		line := fmt.Sprintf("%s, key %q", reject.Input, reject.Key)
		if reject.Time != nil {
			line += ", at " + showTime(*reject.Time, r.recording.Project)
		}
		if reject.Trigger != "" {
			line += ", in " + reject.Trigger
		}
		lines = append(lines, line+": "+reject.Reason)
	}
	return lines
}

func (r *Result) waitingLines() (lines []string) {
	for _, waiting := range r.waiting {
		lines = append(lines, fmt.Sprintf("%s: %d, the first due at %s", waiting.What, waiting.Count, showTime(waiting.Due, r.recording.Project)))
	}
	return lines
}
