package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/weirlab/weir/engine/diag"
)

// Limits of one document. Nodes are counted with aliases expanded.
const (
	MaxBytes = 4 << 20
	MaxNodes = 200_000
	MaxDepth = 64
)

// Parse reads one document that begins at start in its file. An empty one is
// Null. The error is a diag.Problems.
func Parse(text string, start diag.Place) (*Node, error) {
	top := diag.Place{Line: 1, Column: 1}.Within(start)
	if len(text) > MaxBytes {
		return nil, diag.Problems{{Place: top, Message: fmt.Sprintf("the document is larger than the limit of %d MiB", MaxBytes>>20)}}
	}
	lines := strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")
	b := builder{source: &source{make([][]rune, len(lines)), start}}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\r")
		b.lines[i] = []rune(lines[i])
	}
	decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "\n")))
	root := &Node{Place: top}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, diag.Problems{b.syntaxProblem(err)}
		}
		for _, content := range document.Content {
			if n := b.build(content, 0); root.Kind == Null {
				root = n
			} else if n.Kind != Null {
				b.problems.Add(n.Place, `a second document starts here; remove the "---" or move it to a file of its own`)
			}
		}
	}
	if err := b.problems.Err(); err != nil {
		return nil, err
	}
	return root, nil
}

type builder struct {
	*source
	problems diag.Problems
	nodes    int
}

func (b *builder) build(y *yaml.Node, depth int) *Node {
	n := &Node{Place: diag.Place{Line: y.Line, Column: y.Column}.Within(b.start)}
	if b.nodes > MaxNodes {
		return n
	}
	if b.nodes++; b.nodes > MaxNodes || depth > MaxDepth {
		b.nodes = MaxNodes + 1
		b.problems.Add(n.Place, fmt.Sprintf("with its aliases expanded, the document is past the limit of %d values or %d levels", MaxNodes, MaxDepth))
		return n
	}
	if y.Style&yaml.TaggedStyle != 0 && y.Tag != "!!str" || y.Kind == yaml.ScalarNode && y.Style == 0 && b.charAt(y.Line, y.Column) == '!' {
		b.problems.Add(n.Place, `YAML takes a leading "!" for a tag; write "not", or put the value in quotes`)
	}
	switch y.Kind {
	case yaml.AliasNode:
		return b.build(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.Kind = List
		b.buildList(n, y, depth)
	case yaml.MappingNode:
		n.Kind = Map
		b.buildMap(n, y, depth)
	default:
		if y.ShortTag() == "!!null" {
			break
		}
		n.Kind, n.Text, n.Quoted = Scalar, y.Value, y.Style != 0
		n.source, n.line, n.column = b.source, y.Line-1, y.Column-1
		if y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			n.line, n.column = y.Line, 0
		} else if n.Quoted {
			n.column++
		}
	}
	return n
}

func (b *builder) buildList(n *Node, y *yaml.Node, depth int) {
	var last *Node
	for _, content := range y.Content {
		item := b.build(content, depth+1)
		if y.Style&yaml.FlowStyle != 0 && mayGoOn(last) && isUnclosed(last.Text) {
			last.rejoin(content)
			continue
		}
		n.Items, last = append(n.Items, item), item
	}
}

func (b *builder) buildMap(n *Node, y *yaml.Node, depth int) {
	var last *Node
	var merged []Entry
	lineOf := map[string]int{}
	for i := 0; i+1 < len(y.Content); i += 2 {
		rawKey, rawValue := y.Content[i], y.Content[i+1]
		key, val := b.build(rawKey, depth+1), b.build(rawValue, depth+1)
		first, repeated := lineOf[key.Text]
		switch {
		case y.Style&yaml.FlowStyle != 0 && mayGoOn(last) && b.isFragment(last, rawKey, rawValue):
			last.rejoin(rawKey)
			if val.Kind == Scalar {
				last.Text += " : " + val.Text
			}
		case b.nodes > MaxNodes:
			return
		case key.Kind != Scalar:
			b.problems.Add(n.Place, `a key must be a name; if this is a text that starts with "{{", put it in quotes`)
		case rawKey.ShortTag() == "!!merge" && val.Kind != Scalar:
			merged = append(merged, val.Entries...)
			for _, item := range val.Items {
				merged = append(merged, item.Entries...)
			}
		case repeated:
			b.problems.Add(key.Place, fmt.Sprintf("the key %s is already on line %d; keep one of them", diag.Quote(key.Text), first))
		default:
			lineOf[key.Text] = key.Place.Line
			n.Entries, last = append(n.Entries, Entry{key, val}), val
		}
	}
	for _, entry := range merged {
		if _, overridden := lineOf[entry.Key.Text]; !overridden {
			lineOf[entry.Key.Text] = entry.Key.Place.Line
			n.Entries = append(n.Entries, entry)
		}
	}
}

// isFragment reports whether an entry in braces is really the rest of the value before it.
func (b *builder) isFragment(last *Node, key, val *yaml.Node) bool {
	if val.Kind == yaml.ScalarNode && val.Value == "" && val.Style == 0 {
		return isUnclosed(last.Text) || !strings.Contains(key.Value, ":") && b.charAt(key.Line, key.Column+len([]rune(key.Value))) != ':'
	}
	return strings.ContainsAny(key.Value, `()?"'`) && isUnclosed(last.Text)
}

func (n *Node) rejoin(rest *yaml.Node) {
	text := rest.Value
	if rest.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		text = `"` + text + `"`
	}
	n.Text, n.split = n.Text+", "+text, true
}

// mayGoOn reports whether n could be the start of a value that was split. The
// bound on its length keeps rejoining from taking quadratic time.
func mayGoOn(n *Node) bool {
	return n != nil && n.Kind == Scalar && !n.Quoted && (!n.split || len(n.Text) < 4096)
}

func isUnclosed(text string) bool {
	return strings.Count(text, "(") > strings.Count(text, ")") || strings.Count(text, `"`)%2 == 1
}

// charAt returns the character at a line and column that count from 1, or 0.
func (s *source) charAt(line, column int) rune {
	if line < 1 || line > len(s.lines) || column < 1 || column > len(s.lines[line-1]) {
		return 0
	}
	return s.lines[line-1][column-1]
}
