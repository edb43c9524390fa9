package steps

import (
	"fmt"
	"strings"
)

// A Section is a group of steps in the reference.
type Section struct {
	Title string
	Steps []Step
}

// Sections holds every step of the language.
var Sections = []Section{
	{"The platform and the clock", setupSteps},
	{"Triggers", triggerSteps},
	{"Events", eventSteps},
	{"Faults", faultSteps},
	{"Checks on notifications", notificationChecks},
	{"Checks on the platform", platformChecks},
	{"Metrics, alerts and the audit", observations},
}

// sample writes the step's examples as a scenario would.
func (s Step) sample() string {
	lines := []string{s.Examples[0]}
	if s.Below != "" {
		lines = append(lines, indent(s.Below, "  "))
	}
	return strings.Join(append(lines, s.Examples[1:]...), "\n")
}

// Reference lists, for a terminal, the steps that mention a word, or all for "".
func Reference(word string) string {
	var out strings.Builder
	for _, section := range Sections {
		title := section.Title + "\n\n"
		for _, step := range section.Steps {
			entry := fmt.Sprintf("%s\n%s\n\n", indent(step.sample(), "  "), indent(wrap(step.Summary), "      # "))
			if strings.Contains(strings.ToLower(entry), strings.ToLower(word)) {
				out.WriteString(title + entry)
				title = ""
			}
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// Markdown returns the reference page.
func Markdown() string {
	var out strings.Builder
	out.WriteString("# Steps\n\n<!-- Written by `weir steps --markdown`. Edit features/internal/steps instead. -->\n\n" +
		"Any step can follow `Given`, `When`, `Then`, `And` or `But`. [Testing](testing.md) explains rows, times and settling.\n")
	for _, section := range Sections {
		fmt.Fprintf(&out, "\n## %s\n", section.Title)
		for _, step := range section.Steps {
			fmt.Fprintf(&out, "\n```\n%s\n```\n\n%s\n", step.sample(), wrap(step.Summary))
		}
	}
	return out.String()
}

func wrap(text string) string {
	const width = 88
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
