package schema

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// Avro's JSON form wraps a union's value in an object whose sole member names
// the branch: {"string": "PL"}. Most other producers write the value bare.

// bytesPerItem is how much text that is read again counts as one item against
// MaxItems. Unions inside unions could otherwise take exponential time.
const bytesPerItem = 256

// union reads an object or an array as one of t's branches.
func (r *jsonReader) union(t *value.Type, branches []*value.Type) (value.Value, error) {
	text, err := r.raw()
	if err != nil {
		return value.Value{}, err
	}
	chosen, err := r.chooseBranch(text, t, branches)
	if r.items > MaxItems {
		return value.Value{}, errTooMany
	}
	if err != nil {
		return value.Value{}, err
	}
	if r.strain != nil {
		r.strain.add(chosen.strain)
	}
	return chosen.value.InBranch(slices.Index(nodeOf(t).branches, nodeOf(chosen.branch))), nil
}

func (r *jsonReader) chooseBranch(text jsontext.Value, t *value.Type, branches []*value.Type) (reading, error) {
	names, last := membersOf(text)
	var named, bare choice
	if len(names) == 1 {
		for _, branch := range branchesCalled(names[0], branches) {
			named.offer(r.try(last, branch, names[0]))
		}
	}
	bare.failure = named.failure
	for _, branch := range branches {
		if !mayHold(unfolded(branch), text.Kind(), names) {
			continue
		}
		next, err := r.try(text, branch, "")
		if err == nil {
			err = next.checkNothingIsLost(branches)
		}
		bare.offer(next, err)
	}
	isWrapper := named.best.branch != nil && (bare.best.branch == nil || len(named.best.strain.dropped) <= len(bare.best.strain.dropped))
	if isWrapper {
		return named.result(t)
	}
	return bare.result(t)
}

// membersOf returns the names in a valid object, and the value of its last member.
func membersOf(text jsontext.Value) (names []string, last jsontext.Value) {
	if text.Kind() != '{' {
		return nil, nil
	}
	r := openJSON(text, nil)
	defer r.release()
	_, err := r.tokens.ReadToken()
	for err == nil && r.more() {
		name, _ := r.text()
		names = append(names, name)
		last, err = r.raw()
	}
	return names, last
}

// branchesCalled returns the branches that a wrapper may name.
func branchesCalled(tag string, branches []*value.Type) (called []*value.Type) {
	for _, branch := range branches {
		n := nodeOf(branch)
		if n.tag() == tag {
			return []*value.Type{branch}
		}
		if n.answersTo(tag) {
			called = append(called, branch)
		}
	}
	return called
}

// mayHold reports whether t is worth trying for an array, or an object with these members.
func mayHold(t *value.Type, open jsontext.Kind, names []string) bool {
	if t.Kind == value.Decimal && nodeOf(t).packing == scaleBefore {
		t = scaleAndValue
	}
	isField := func(name string) bool {
		field, _ := t.Field(name)
		return field != nil
	}
	if open == '[' {
		return t.Kind == value.List
	}
	return t.Kind == value.Map || t.Kind == value.Record && (len(names) == 0 || slices.ContainsFunc(names, isField))
}

// try reads text as a branch. tag is the name of the wrapper that it was in, if any.
func (r *jsonReader) try(text jsontext.Value, branch *value.Type, tag string) (reading, error) {
	tried := reading{branch: branch}
	r.items += 1 + len(text)/bytesPerItem
	if r.items > MaxItems {
		return tried, errTooMany
	}
	inner := r.reopen(text)
	inner.strain = &tried.strain
	var err error
	tried.value, err = inner.unwrapped(branch, tag)
	r.items = inner.items
	return tried, inner.close(err)
}

// checkNothingIsLost refuses a reading that drops what another branch has a field
// for. Such a member is not unknown: it shows that the branch is the wrong one.
func (tried reading) checkNothingIsLost(branches []*value.Type) error {
	for _, name := range tried.strain.dropped {
		seen := map[*value.Type]bool{}
		for _, other := range branches {
			if other != tried.branch && declares(other, name, seen) {
				return fmt.Errorf("%s has no field %s, which %s has", nodeOf(tried.branch).tag(), diag.Quote(name), nodeOf(other).tag())
			}
		}
	}
	return nil
}

// declares reports whether t has a field of this name at any depth.
func declares(t *value.Type, name string, seen map[*value.Type]bool) bool {
	if t == nil || seen[t] {
		return false
	}
	seen[t] = true
	return declares(t.Elem, name, seen) ||
		slices.ContainsFunc(t.Branches, func(branch *value.Type) bool { return declares(branch, name, seen) }) ||
		slices.ContainsFunc(t.Fields, func(f *value.Field) bool { return f.Name == name || declares(f.Type, name, seen) })
}

// unwrapped reads the value inside a wrapper.
func (r *jsonReader) unwrapped(t *value.Type, tag string) (value.Value, error) {
	n := nodeOf(t)
	if r.tokens.PeekKind() != '"' || !n.isBinary() || !n.answersTo(tag) {
		return r.value(t, true)
	}
	text, err := r.text()
	if err != nil {
		return value.Value{}, err
	}
	return r.scalar(scalar{text: text, token: '"', isBytes: true}, t)
}

// wrappedSole reads the wrapper of a scalar or list that is the sole branch beside
// null. As with Avro events, the writer's type need not be the reader's.
func (r *jsonReader) wrappedSole(t *value.Type) (value.Value, error) {
	notWrapper := func() error { return fmt.Errorf("expected %v, found an object", t) }
	_, err := r.tokens.ReadToken()
	if err != nil || !r.more() {
		return value.Value{}, notWrapper()
	}
	tag, err := r.text()
	if err != nil {
		return value.Value{}, err
	}
	if kindOfBase[base(tag)] == value.Nil && t.Symbols == nil && !nodeOf(t).answersTo(tag) {
		return value.Value{}, notWrapper()
	}
	v, err := r.unwrapped(t, tag)
	if err != nil {
		return v, err
	}
	if r.more() {
		return v, notWrapper()
	}
	_, err = r.tokens.ReadToken()
	return v, err
}

// wrappedMap reads a map that is the sole branch beside null, and starts with a
// member "map". That is a wrapper or an entry.
func (r *jsonReader) wrappedMap(t *value.Type) (value.Value, error) {
	return r.union(t, []*value.Type{{Kind: value.Map, Elem: t.Elem, Declared: t.Declared}})
}

// typeName matches a name that has a namespace or a capital, as types have and fields seldom do.
var typeName = regexp.MustCompile(`^[A-Z]|\.`)

// isRecordsTag reports whether the sole member of an object, which is no field,
// wraps the record. Taken for an unknown member, it would leave every field nil.
func isRecordsTag(name string, record *value.Type) bool {
	return typeName.MatchString(name) || nodeOf(record).answersTo(name)
}

// wrappedRecord reads what is inside {"shop.Device": {...}}, and the wrapper's end.
func (r *jsonReader) wrappedRecord(object []byte, record value.Type, row []value.Value) error {
	inner := r.reopen(object)
	inner.depth--
	record.IsUnion = false
	err := inner.fields(&record, row, nil)
	r.items = inner.items
	err = inner.close(err)
	if err != nil {
		return err
	}
	_, err = r.tokens.ReadToken()
	return err
}

// opensWith reports whether the object that comes next has this member first.
func (r *jsonReader) opensWith(name string) bool {
	ahead := bytes.TrimLeft(r.data[r.tokens.InputOffset():], " \t\r\n:,{")
	return bytes.HasPrefix(ahead, []byte(`"`+name+`"`))
}
