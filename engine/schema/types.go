package schema

import (
	"fmt"

	"github.com/weirlab/weir/engine/value"
)

// A typeBuilder unfolds nodes into a tree in which each place has its own Field.
type typeBuilder struct {
	// open holds the records being unfolded. One met inside itself is Mixed.
	open   map[*node]*value.Type
	fields int
	err    error
}

func newTypeBuilder() *typeBuilder { return &typeBuilder{open: map[*node]*value.Type{}} }

func (b *typeBuilder) build(n *node, depth int) *value.Type {
	t := &value.Type{Kind: n.kind, Symbols: n.symbols, Declared: n}
	switch {
	case depth > MaxDepth:
		b.err = fmt.Errorf("the schema cannot be used: %w", errTooDeep)
	case b.fields > MaxFields:
		b.err = fmt.Errorf("the schema has more than the limit of %d fields", MaxFields)
	case b.open[n] != nil:
		t.Kind, t.Branches = value.Mixed, []*value.Type{b.open[n]}
	case n.elem != nil:
		t.Elem = b.build(n.elem, depth+1)
	case n.base == avroUnion:
		t = b.union(n, depth)
		t.IsUnion = true
	case n.kind == value.Record:
		b.open[n] = t
		b.fields += len(n.fields)
		for _, f := range n.fields {
			t.Fields = append(t.Fields, &value.Field{Name: f.names[0], Type: b.build(f.node, depth+1), Default: f.defaultValue, HasDefault: f.hasDefault})
		}
		delete(b.open, n)
	}
	t.Nullable = n.isNullable()
	return t
}

func (b *typeBuilder) union(n *node, depth int) *value.Type {
	if len(n.names) > 0 {
		b.err = fmt.Errorf("the type %q is used before it is defined; move its definition to its first use", n.names[0])
	}
	branches := n.choices()
	if len(branches) == 1 {
		return b.build(branches[0], depth)
	}
	t := &value.Type{Kind: value.Nil, Declared: n}
	for i, branch := range branches {
		t.Branches = append(t.Branches, b.build(branch, depth))
		if i > 0 && (branch.kind != t.Kind || branch.kind == value.Record) {
			t.Kind = value.Mixed
		} else {
			t.Kind = branch.kind
		}
	}
	return t
}

// unfolded returns the record that t stands for inside that record, or else t.
func unfolded(t *value.Type) *value.Type {
	if len(t.Branches) != 1 {
		return t
	}
	record := *t.Branches[0]
	record.Nullable, record.IsUnion = t.Nullable, t.IsUnion
	return &record
}
