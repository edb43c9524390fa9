package script

import (
	"slices"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/weirlab/weir/engine/diag"
)

// strayScenario finds a scenario whose keyword is mistyped. Gherkin takes that
// for the description of its feature or rule, so it would silently never run.
func (d *document) strayScenario(feature *messages.Feature) error {
	keywords := gherkin.DialectsBuiltin().GetDialect(feature.Language).Keywords
	startsWith := func(kinds ...string) func(string) bool {
		return func(line string) bool {
			return slices.ContainsFunc(kinds, func(kind string) bool {
				return slices.ContainsFunc(keywords[kind], func(keyword string) bool {
					return keyword != "* " && strings.HasPrefix(strings.TrimSpace(line), keyword)
				})
			})
		}
	}
	descriptions := []string{feature.Description}
	for _, child := range feature.Children {
		if child.Rule != nil {
			descriptions = append(descriptions, child.Rule.Description)
		}
	}
	for _, description := range descriptions {
		lines := slices.DeleteFunc(strings.Split(description, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
		for i := 1; i < len(lines); i++ {
			if title := strings.TrimSpace(lines[i-1]); startsWith("given", "when")(lines[i]) && slices.ContainsFunc(lines[i:], startsWith("then")) {
				line := 1 + slices.IndexFunc(d.lines, func(line string) bool { return strings.TrimSpace(line) == title })
				return diag.Problem{Place: diag.Place{File: d.path, Line: line}, Message: "steps follow " + diag.Quote(title) +
					", which starts no scenario, so they would not run; write " + diag.Quote(keywords["scenario"][len(keywords["scenario"])-1]+":") + ", or reword the description"}
			}
		}
	}
	return nil
}
