package schema

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/weirlab/weir/engine/value"
)

// appendUnion uses a branch from which v comes back as it is. With none, it uses
// the first that takes v's kind, or else the first that v can be converted to.
func (s *Schema) appendUnion(dst []byte, n *node, v value.Value) ([]byte, error) {
	hasSeveral := n.hasSeveralChoices()
	if hasSeveral && n.countHolders(v) > 1 {
		out, isFound := s.appendUnchanged(dst, n, v)
		if isFound {
			return out, nil
		}
	}
	var failure error
	for _, exact := range [...]bool{true, false} {
		for i, branch := range n.branches {
			if branch.holds(v) != exact || !exact && branch.base == avroNull || hasSeveral && branch.lacksMemberOf(v) {
				continue
			}
			out, err := s.appendValue(binary.AppendVarint(dst, int64(i)), branch, v)
			if err == nil {
				return out, nil
			}
			failure = cmp.Or(failure, err)
		}
	}
	if failure == nil {
		failure = fmt.Errorf("expected one of %v, found %v", n, v.Kind())
	}
	return dst, failure
}

// appendUnchanged reads back what it writes, as a branch of the right kind may
// still lose something: a date the time of day, or a float its digits. It starts
// at the branch that v was read from, since records may differ only in name.
func (s *Schema) appendUnchanged(dst []byte, n *node, v value.Value) (out []byte, isFound bool) {
	for step := range n.branches {
		i := (v.Branch() + step) % len(n.branches)
		branch := n.branches[i]
		if !branch.holdsAllOf(v) {
			continue
		}
		head := binary.AppendVarint(dst, int64(i))
		out, err := s.appendValue(head, branch, v)
		if err != nil {
			continue
		}
		back, err := branch.decode(out[len(head):], s.zone)
		if err == nil && isIdentical(back, v) {
			return out, true
		}
	}
	return dst, false
}

func (n *node) countHolders(v value.Value) (count int) {
	for _, branch := range n.branches {
		if branch.holdsAllOf(v) {
			count++
		}
	}
	return count
}

func (n *node) holdsAllOf(v value.Value) bool { return n.holds(v) && !n.lacksMemberOf(v) }

// lacksMemberOf reports whether n is a record that would drop a member of v.
func (n *node) lacksMemberOf(v value.Value) bool {
	return n.base == avroRecord && slices.ContainsFunc(v.Names(), func(name string) bool {
		return !slices.ContainsFunc(n.fields, func(f *nodeField) bool { return f.names[0] == name })
	})
}

// isIdentical is stricter than value.Equal, which holds the int 5 equal to the float.
func isIdentical(a, b value.Value) bool {
	if a.Kind() != b.Kind() {
		return false
	}
	if a.Kind() < value.List {
		return value.Equal(a, b)
	}
	return slices.Equal(a.Names(), b.Names()) && slices.EqualFunc(a.Items(), b.Items(), isIdentical)
}

// withWrappers returns v as JSON must hold it: with Avro's wrapper around each
// value that would otherwise be read as another branch of its union.
func withWrappers(v value.Value, t *value.Type) (value.Value, error) {
	switch {
	case v.IsNil():
		return v, nil
	case len(t.Branches) > 0:
		return asBranch(v, t)
	case t.IsUnion && t.Kind == value.Map && slices.Equal(v.Names(), []string{string(avroMap)}):
		inner, err := withWrappersInside(v, t)
		return wrapped(inner, t), err
	default:
		return withWrappersInside(v, t)
	}
}

func withWrappersInside(v value.Value, t *value.Type) (value.Value, error) {
	// changed is a copy of v's items, made when the first one changes.
	var changed []value.Value
	for i, item := range v.Items() {
		inner, err := withWrappers(item, typeOfItem(t, v, i))
		if err != nil {
			return v, err
		}
		if inner == item {
			continue
		}
		if changed == nil {
			changed = slices.Clone(v.Items())
		}
		changed[i] = inner
	}
	switch {
	case changed == nil:
		return v, nil
	case v.Kind() == value.List:
		return value.OfList(changed), nil
	default:
		return value.OfMap(v.Names(), changed), nil
	}
}

func typeOfItem(t *value.Type, v value.Value, i int) *value.Type {
	if t.Kind != value.Record || v.Kind() != value.Map {
		return cmp.Or(t.Elem, untyped)
	}
	name := v.Names()[i]
	if i < len(t.Fields) && t.Fields[i].Name == name {
		return t.Fields[i].Type
	}
	field, _ := t.Field(name)
	if field == nil {
		return untyped
	}
	return field.Type
}

func asBranch(v value.Value, union *value.Type) (value.Value, error) {
	for _, branch := range union.Branches {
		n := nodeOf(branch)
		if !n.holdsAllOf(v) {
			continue
		}
		bare, err := withWrappersInside(v, unfolded(branch))
		if err != nil {
			continue
		}
		for _, form := range [...]value.Value{bare, wrapped(bare, branch)} {
			back, err := throughJSON(form, union)
			if err == nil && isIdentical(back, v) {
				return form, nil
			}
		}
	}
	_, err := throughJSON(v, union)
	if err != nil && isFiller(v) {
		return Filler(simplestBranch(union)), nil
	}
	return v, err
}

func throughJSON(v value.Value, t *value.Type) (value.Value, error) {
	return ParseJSON(value.AppendJSON(nil, v), t, time.UTC)
}

func wrapped(v value.Value, branch *value.Type) value.Value {
	return value.OfMap([]string{nodeOf(branch).tag()}, []value.Value{v})
}
