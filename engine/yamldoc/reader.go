package yamldoc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
)

// A Reader reads typed values and collects what is wrong with them. A nil node
// stands for a key that was left out: it gives the zero value and no problem.
type Reader struct{ Problems diag.Problems }

// Fail notes a problem with n.
func (r *Reader) Fail(n *Node, message string) {
	var place diag.Place
	if n != nil {
		place = n.Place
	}
	r.Problems.Add(place, message)
}

// Keys reports whether n is a map, and notes each key that is not a known one.
// A key with nothing after it counts as an empty map.
func (r *Reader) Keys(n *Node, known ...string) bool {
	for _, entry := range r.Entries(n) {
		if key := entry.Key.Text; !slices.Contains(known, key) {
			remedy := diag.Suggest(key, known)
			if name, _, found := strings.Cut(key, ":"); found {
				key, remedy = name+":...", "; put a space after the colon"
			}
			r.Fail(entry.Key, "unknown key "+diag.Quote(key)+remedy)
		}
	}
	return n != nil && (n.Kind == Map || n.Kind == Null)
}

// Entries returns the members of a map.
func (r *Reader) Entries(n *Node) []Entry {
	if n == nil || n.Kind == Null {
		return nil
	}
	if n.Kind != Map {
		r.Fail(n, `expected "key: value" pairs, found `+n.describe())
	}
	for _, entry := range n.Entries {
		r.checkWhole(entry.Value)
	}
	return n.Entries
}

// List returns the items of a list. A scalar is a list of one.
func (r *Reader) List(n *Node) []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == Scalar:
		return []*Node{n}
	case n.Kind == Map:
		r.Fail(n, `expected a list; start each item with "- "`)
	}
	for _, item := range n.Items {
		r.checkWhole(item)
	}
	return n.Items
}

func (r *Reader) checkWhole(n *Node) {
	if n.split {
		r.Fail(n, "YAML's braces split this expression or text at its commas; put it in quotes")
	}
}

// Require returns the value of a map's key, or notes that it is missing and returns nil.
func (r *Reader) Require(n *Node, key string) *Node {
	found := n.Get(key)
	if found == nil && n != nil && (n.Kind == Map || n.Kind == Null) {
		r.Fail(n, strconv.Quote(key)+" is missing; add it")
	}
	return found
}

// Text returns a scalar.
func (r *Reader) Text(n *Node) string {
	if !r.isScalar(n) {
		return ""
	}
	return n.Text
}

// Bool returns true or false.
func (r *Reader) Bool(n *Node) bool {
	if !r.isScalar(n) {
		return false
	}
	text := strings.ToLower(n.Text)
	if text != "true" && text != "false" {
		r.Fail(n, "expected true or false, found "+diag.Quote(n.Text))
	}
	return text == "true"
}

// Int returns a whole number.
func (r *Reader) Int(n *Node) int64 {
	if !r.isScalar(n) {
		return 0
	}
	number, err := strconv.ParseInt(strings.ReplaceAll(n.Text, "_", ""), 10, 64)
	if err != nil {
		r.Fail(n, "expected a whole number, found "+diag.Quote(n.Text))
		return 0
	}
	return number
}

// Duration returns a duration such as 1h30m in milliseconds.
func (r *Reader) Duration(n *Node) int64 {
	if !r.isScalar(n) {
		return 0
	}
	ms, err := calendar.ParseDuration(n.Text)
	r.Problems.Include(n.Place, err)
	return ms
}

// Positive reads n with Int or Duration, and gives the remedy if it is not above 0.
func (r *Reader) Positive(n *Node, read func(*Node) int64, remedy string) int64 {
	before := len(r.Problems)
	number := read(n)
	if n != nil && number <= 0 && len(r.Problems) == before {
		r.Fail(n, n.Text+" is too small; "+remedy)
	}
	return number
}

func (r *Reader) isScalar(n *Node) bool {
	if n != nil && n.Kind != Scalar {
		r.Fail(n, "expected a single value, found "+n.describe())
	}
	return n != nil && n.Kind == Scalar
}

func (n *Node) describe() string {
	return [...]string{Null: "nothing", Scalar: "a single value", List: "a list", Map: `"key: value" pairs`}[n.Kind]
}
