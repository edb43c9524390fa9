// Package expr type-checks the expressions of a trigger and compiles them into
// closures. The syntax and the parser are expr-lang's; the types, the rules for
// nil and the evaluator are Weir's own.
package expr

import (
	"fmt"

	"github.com/weirlab/weir/engine/value"
)

// An Env is what an expression is computed from. It may be reused, but not by
// two goroutines at once.
type Env struct {
	// Input is the position in Scope.Inputs of the event's source.
	Input int
	// Fields is the event's top-level row.
	Fields []value.Value
	Vars   []value.Value
	// Now is the event time at this step, in epoch milliseconds.
	Now         int64
	Key, Source string
	// Err is the first error. Until the caller clears it, every result is nil.
	Err error
	// Work is how much the expressions have done. The caller zeroes it for each event.
	Work int

	// locals holds what let and the predicates bind.
	locals []value.Value
}

// result unwraps the outcome of an operation, and keeps its error.
func (env *Env) result(v value.Value, err error) value.Value {
	if err != nil {
		return env.fail(err)
	}
	return v
}

func (env *Env) fail(err error) value.Value {
	if env.Err == nil {
		env.Err = err
	}
	return value.Value{}
}

func (env *Env) bind(slot int, v value.Value) {
	for len(env.locals) <= slot {
		env.locals = append(env.locals, value.Value{})
	}
	env.locals[slot] = v
}

// An Expr is a compiled expression. It is immutable and safe to share.
type Expr struct {
	root      *node
	text      string
	readsVars bool
}

// Eval computes the expression. An error sets env.Err and gives nil.
func (e *Expr) Eval(env *Env) value.Value {
	if env.Err != nil {
		return value.Value{}
	}
	v := e.root.eval(env)
	if env.Err != nil {
		env.Err = fmt.Errorf("%s: %w", e.text, env.Err)
		return value.Value{}
	}
	return v
}

// Test reports whether the expression is true. Nil is not.
func (e *Expr) Test(env *Env) bool { return e.Eval(env).IsTrue() }

// Explain returns a condition with values in the place of its operands, such as
// "16.01 > 16.01". It leaves env.Err alone.
func (e *Expr) Explain(env *Env) string {
	scratch := *env
	scratch.Err, scratch.Work = nil, 0
	return e.root.explain(&scratch)
}

// String returns the expression as written.
func (e *Expr) String() string { return e.text }

// Canonical is the same for expressions that differ only in spacing, comments,
// parentheses or the spelling of an operator.
func (e *Expr) Canonical() string { return e.root.canonical }

// Type returns the type of the result. Any result can be nil, whatever Nullable says.
func (e *Expr) Type() *value.Type { return e.root.typ }

// Constant returns the result, if it is known without an event.
func (e *Expr) Constant() (v value.Value, ok bool) { return e.root.constant, e.root.isConstant }

// ReadsVars reports whether the result depends on Env.Vars.
func (e *Expr) ReadsVars() bool { return e.readsVars }

// An Equality demands that a top-level string or int field is one of some constants.
type Equality struct {
	Field     string
	Constants []value.Value
}

// Equalities returns those with which the condition starts, and whether they are
// all of it. An event that fails one gives false without an error.
func (e *Expr) Equalities() (leading []Equality, areAll bool) {
	return e.root.equalities, e.root.isEqualityOnly
}

// A Problem is a mistake in an expression or a template.
type Problem struct {
	// Offset is where it is in the text, in bytes.
	Offset  int
	Message string
}
