// Package yamldoc reads YAML into a tree that knows where each part was
// written. Scalars stay text, so 12.50 keeps its scale and 007 its zeros.
package yamldoc

import (
	"unicode"

	"github.com/weirlab/weir/engine/diag"
)

// Kind is the shape of a Node.
type Kind uint8

// The kinds of a Node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Node is one value of a document.
type Node struct {
	Kind  Kind
	Place diag.Place
	// Text is a scalar as written, without its quotes.
	Text    string
	Quoted  bool
	Items   []*Node
	Entries []Entry

	source *source
	// line and column, from 0, are where Text begins in the source.
	line, column int
	// split marks a scalar that YAML cut at its commas, and that Parse rejoined.
	split bool
}

// An Entry is one member of a map. Its Key is a scalar.
type Entry struct{ Key, Value *Node }

type source struct {
	lines [][]rune
	start diag.Place
}

// Get returns the value of a map's key, or nil. n may be nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, entry := range n.Entries {
		if entry.Key.Text == key {
			return entry.Value
		}
	}
	return nil
}

// PlaceAt returns where the byte at offset in Text was written. Folding and
// quoting change only spaces and add characters, so it pairs off the others.
func (n *Node) PlaceAt(offset int) diag.Place {
	if n.source == nil || n.line >= len(n.source.lines) {
		return n.Place
	}
	line, column := n.line, n.column
	written := n.source.lines[line]
	for at, char := range n.Text {
		if unicode.IsSpace(char) {
			continue
		}
		for column >= len(written) || written[column] != char {
			if column++; column < len(written) {
				continue
			}
			if line++; line == len(n.source.lines) {
				return n.Place
			}
			written, column = n.source.lines[line], 0
		}
		if at >= offset {
			break
		}
		column++
	}
	return diag.Place{Line: line + 1, Column: column + 1}.Within(n.source.start)
}
