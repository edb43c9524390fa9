package expr

import (
	"fmt"

	"github.com/weirlab/weir/engine/value"
)

const (
	// maxWork bounds the time and the memory that expressions take for one event.
	// It is counted, in the bytes of value.Weight, so the verdict is the same anywhere.
	maxWork = 64 << 20
	// A constant is computed ahead only if it is in proportion to its text.
	foldedWork, foldedWorkPerByte = 4 << 10, 64
	// maxTypeSize bounds the fields of a record that an expression builds.
	maxTypeSize = 50_000
)

var errTooMuchWork = fmt.Errorf("it goes through more than the limit of %d MiB of text and list items for one event, or nests them more than %d deep",
	maxWork>>20, value.MaxNesting)

// spend reports whether there is room for some work.
func (env *Env) spend(work int) bool {
	if env.Work += min(work, maxWork+1); env.Work > maxWork {
		env.fail(errTooMuchWork)
		return false
	}
	return true
}

// weighed pays for going through a value, and gives nil if that is too much.
func (env *Env) weighed(v value.Value) value.Value {
	switch v.Kind() {
	case value.String, value.List, value.Map:
		if !env.spend(v.Weight(maxWork - env.Work)) {
			return value.Value{}
		}
	}
	return v
}

// metered makes a node pay for each result that may be large.
func metered(n *node) *node {
	if kind := n.typ.Kind; n.isConstant || kind != value.String && kind < value.List {
		return n
	}
	eval := n.eval
	n.eval = func(env *Env) value.Value { return env.weighed(eval(env)) }
	return n
}

// typeSize counts the parts of a type, which may be shared, until they exceed most.
func typeSize(t *value.Type, most int) int {
	size := 1
	if t.Elem != nil {
		size += typeSize(t.Elem, most-size)
	}
	for _, field := range t.Fields {
		if size > most {
			break
		}
		size += typeSize(field.Type, most-size)
	}
	return size
}
