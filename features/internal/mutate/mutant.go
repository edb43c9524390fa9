// Package mutate changes triggers in small ways, to tell whether scenarios
// would notice.
package mutate

import (
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
	"github.com/weirlab/weir/features/internal/script"
)

// A Mutant is a trigger with one change.
type Mutant struct {
	Place diag.Place
	// Change is the changed text, such as "spent >= 100", and Original the text before.
	Change, Original string
	// Text is the whole trigger.
	Text string
}

// A mutator collects the mutants of one trigger.
type mutator struct {
	root    *yamldoc.Node
	mutants []Mutant
}

// mutantsOf returns the mutants of a valid trigger that are valid too.
func mutantsOf(p *project.Project, doc script.Doc, program *trigger.Program) ([]Mutant, error) {
	root, err := yamldoc.Parse(doc.Text, doc.Start)
	if err != nil {
		return nil, err
	}
	m := mutator{root: root}
	for i, step := range program.Steps {
		m.step(root.Get("steps").Items[i], step)
	}
	if expires := root.Get("notify").Get("expires"); expires != nil {
		m.setting("expires", expires, nearDurations)
		m.remove(expires, "notify without `expires`")
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(m.mutants, func(mutant Mutant) bool {
		_, err := trigger.Compile(p, mutant.Text, doc.Start)
		isRepeat := seen[mutant.Text]
		seen[mutant.Text] = true
		return err != nil || isRepeat
	}), nil
}

func (m *mutator) step(written *yamldoc.Node, step *trigger.Step) {
	keyword, body := written.Entries[0].Key.Text, written.Entries[0].Value
	switch step.Kind {
	case trigger.Filter:
		m.expression(body)
	case trigger.Set:
		m.assignments(body)
	case trigger.Delay:
		m.setting(keyword, body, nearDurations)
	default:
		for _, entry := range body.Entries {
			m.parameter(keyword, entry.Key.Text, entry.Value, step)
		}
	}
	m.remove(written, "without the step `"+keyword+"`")
}

func (m *mutator) parameter(keyword, name string, n *yamldoc.Node, step *trigger.Step) {
	switch name {
	case "set":
		m.assignments(n)
	case "where", "starts":
		m.expression(n)
	case "count", "percent":
		m.setting(name, n, nearNumbers)
	case "sliding", "hopping", "session", "within", "for":
		m.setting(name, n, nearDurations)
	case "tumbling", "every", "per":
		m.setting(name, n, nearPeriods)
	}
	// A `by` or a `match` that names the event's key says nothing.
	if name == "by" && len(step.By) > 0 || name == "match" && len(step.Match) > 0 || slices.Contains([]string{"where", "starts", "within", "per"}, name) {
		m.remove(n, keyword+" without `"+name+"`")
	}
	if name == "by" && len(n.Items) > 1 {
		for _, part := range n.Items {
			m.remove(part, keyword+" without `"+part.Text+"` in `by`")
		}
	}
}

func (m *mutator) assignments(n *yamldoc.Node) {
	for _, entry := range n.Entries {
		m.expression(entry.Value)
	}
}

func (m *mutator) expression(n *yamldoc.Node) {
	for _, e := range editsOf(n.Text) {
		changed := n.Text[:e.from] + e.text + n.Text[e.to:]
		m.mutants = append(m.mutants, Mutant{n.PlaceAt(e.from), oneLine(changed), oneLine(n.Text), m.with(n, &changed)})
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (m *mutator) setting(name string, n *yamldoc.Node, near func(string) []string) {
	for _, changed := range near(n.Text) {
		m.mutants = append(m.mutants, Mutant{n.Place, name + ": " + changed, name + ": " + n.Text, m.with(n, &changed)})
	}
}

func (m *mutator) remove(n *yamldoc.Node, change string) {
	m.mutants = append(m.mutants, Mutant{Place: n.Place, Change: change, Text: m.with(n, nil)})
}

// with writes the trigger as JSON, which is YAML, with another text for one
// node, or without it if that is nil.
func (m *mutator) with(changed *yamldoc.Node, text *string) string {
	var write func(n *yamldoc.Node) string
	write = func(n *yamldoc.Node) string {
		var parts []string
		for _, item := range n.Items {
			if item != changed || text != nil {
				parts = append(parts, write(item))
			}
		}
		for _, entry := range n.Entries {
			if entry.Value != changed || text != nil {
				parts = append(parts, write(entry.Key)+": "+write(entry.Value))
			}
		}
		switch {
		case n == changed:
			return string(value.AppendJSONString(nil, *text))
		case n.Kind == yamldoc.Scalar:
			return string(value.AppendJSONString(nil, n.Text))
		case n.Kind == yamldoc.List:
			return "[" + strings.Join(parts, ", ") + "]"
		case n.Kind == yamldoc.Map:
			return "{" + strings.Join(parts, ", ") + "}"
		}
		return "null"
	}
	return write(m.root)
}
