package console

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/yamldoc"
)

// A node is a YAML value as the form edits it. Scalars stay text and maps keep
// their order, so nothing changes on the way. With no text, items or entries it is null.
type node struct {
	// Key is set on the members of Entries.
	Key     string  `json:"key,omitempty"`
	Text    *string `json:"text,omitzero"`
	Items   []node  `json:"items,omitzero"`
	Entries []node  `json:"entries,omitzero"`
	Comment string  `json:"comment,omitempty"`
	line    int
}

// unseen matches what yamldoc ignores, and the library would not.
var unseen = regexp.MustCompile(`(?m)\A\x{feff}|[ \t\r]+$`)

func parseTree(text string) (node, error) {
	parsed, err := yamldoc.Parse(text, diag.Place{})
	if err != nil {
		return node{}, err
	}
	root := treeOf(parsed)
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(unseen.ReplaceAllString(text, "")), &document); err != nil {
		return root, err
	}
	root.takeComments(&document)
	return root, nil
}

func treeOf(n *yamldoc.Node) node {
	out := node{line: n.Place.Line}
	switch n.Kind {
	case yamldoc.Scalar:
		out.Text = &n.Text
	case yamldoc.List:
		out.Items = []node{}
		for _, item := range n.Items {
			out.Items = append(out.Items, treeOf(item))
		}
	case yamldoc.Map:
		out.Entries = []node{}
		for _, entry := range n.Entries {
			member := treeOf(entry.Value)
			member.Key, member.line = entry.Key.Text, entry.Key.Place.Line
			out.Entries = append(out.Entries, member)
		}
	}
	return out
}

// takeComments gives each comment to the top-level key, the step or the key of
// notify that it is in or above. Those are what render puts on lines of their own.
func (n *node) takeComments(y *yaml.Node) {
	owner := n
	for _, isRoot := range []bool{true, false} {
		if !isRoot && owner.Key != "steps" && owner.Key != "notify" {
			break
		}
		for _, members := range [][]node{owner.Items, owner.Entries} {
			for i := range members {
				if members[i].line <= y.Line && y.Kind != yaml.DocumentNode {
					owner = &members[i]
				}
			}
		}
	}
	for line := range strings.Lines(y.HeadComment + "\n" + y.LineComment + "\n" + y.FootComment) {
		if words := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "#")); words != "" {
			owner.Comment = strings.TrimPrefix(owner.Comment+"\n"+words, "\n")
		}
	}
	for _, inner := range y.Content {
		n.takeComments(inner)
	}
}

// render writes a trigger as its manual does: a line for each step, with the
// settings in braces.
func (n node) render() (string, error) {
	document := &yaml.Node{Kind: yaml.DocumentNode, HeadComment: n.comment(), Content: []*yaml.Node{n.yaml(nil, false)}}
	text, err := yaml.Dump(document, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return string(text), err
}

func (n node) comment() string {
	lines := strings.FieldsFunc(n.Comment, func(r rune) bool { return !unicode.IsGraphic(r) })
	for i := range lines {
		lines[i] = "# " + lines[i]
	}
	return strings.Join(lines, "\n")
}

// yaml converts the node at a path, which has "" for a position in a list.
func (n node) yaml(path []string, inBraces bool) *yaml.Node {
	if n.Text != nil {
		return scalar(*n.Text, inBraces)
	}
	out := &yaml.Node{Kind: yaml.MappingNode}
	if inBraces = inBraces || !n.isBlock(path); inBraces {
		out.Style = yaml.FlowStyle
	}
	switch {
	case n.Items != nil:
		out.Kind = yaml.SequenceNode
		for _, item := range n.Items {
			converted := item.yaml(append(path, ""), inBraces)
			converted.HeadComment, out.Content = item.comment(), append(out.Content, converted)
		}
	case n.Entries != nil:
		for _, member := range n.Entries {
			key := scalar(member.Key, inBraces)
			key.HeadComment, out.Content = member.comment(), append(out.Content, key, member.yaml(append(path, member.Key), inBraces))
		}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	return out
}

func (n node) isBlock(path []string) bool {
	switch strings.Join(path, "/") {
	case "", "notify", "steps", "steps/":
		return true
	}
	return slices.Equal(path, []string{"steps", "", "set"}) && len(n.Entries) > 1
}

// scalar leaves it to the library to quote what YAML's syntax needs quoted.
func scalar(text string, inBraces bool) *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	switch {
	// Spaces at the end of a line do not count, so a line break must be escaped.
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		out.Style = yaml.DoubleQuotedStyle
	// The last two would be taken for a value that its commas have split.
	case slices.Contains([]string{"", "~", "null", "<<"}, strings.ToLower(text)),
		inBraces && strings.Contains(text, `"`), inBraces && strings.Count(text, "(") != strings.Count(text, ")"):
		out.Style = yaml.SingleQuotedStyle
	}
	return out
}
