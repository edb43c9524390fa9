package control

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

// A Slot names a step's state by the submission that introduced the step, so
// that later versions share it.
type Slot struct {
	Submission int64 `avro:"submission"`
	Step       int   `avro:"step"`
	// Signature is what a step must have in common with this one to take it over.
	Signature string `avro:"signature"`
	// Issued is how many numbers its values have ever been given.
	Issued int `avro:"issued"`
	// Values follows a window's aggregates, or the `set` of a previous.
	Values []Value `avro:"values"`
}

// A Value numbers one stored value of a step.
type Value struct {
	Number    int    `avro:"number"`
	Signature string `avro:"signature"`
}

// HasSlot reports whether a step keeps state of its own.
func HasSlot(step *trigger.Step) bool {
	switch step.Kind {
	case trigger.Filter, trigger.Set, trigger.Holdout, trigger.Lookup:
		return false
	}
	return true
}

// Grouping returns a step's `by` in a form that is equal where the meaning is.
func Grouping(step *trigger.Step) string {
	parts := make([]string, len(step.By))
	for i, by := range step.By {
		parts[i] = by.Canonical()
	}
	return strings.Join(parts, ", ")
}

func signature(step *trigger.Step) string {
	text := string(step.Kind)
	switch step.Kind {
	case trigger.Sliding, trigger.Hopping, trigger.Session:
		text += " " + value.DurationText(step.Duration)
	}
	if step.Period != nil {
		text += " per " + step.Period.String()
	}
	if step.Starts != nil {
		text += " from day " + step.Starts.Canonical()
	}
	if len(step.By) > 0 {
		text += " by " + Grouping(step)
	}
	return text
}

func valueSignatures(step *trigger.Step) []string {
	typed := func(e *expr.Expr) string {
		if e == nil {
			return ""
		}
		return e.Canonical() + ": " + e.Type().String()
	}
	var signatures []string
	for _, aggregate := range step.Aggregates {
		signatures = append(signatures, aggregate.Func+"("+typed(aggregate.Arg)+")")
	}
	if step.Kind == trigger.Previous {
		for _, set := range step.Sets {
			signatures = append(signatures, typed(set.Expr))
		}
	}
	return signatures
}

// numberValues keeps the numbers of the values that the slot has, and issues the others.
func (s *Slot) numberValues(step *trigger.Step) {
	known := s.Values
	s.Values = nil
	for _, text := range valueSignatures(step) {
		at := slices.IndexFunc(known, func(v Value) bool { return v.Signature == text })
		if at < 0 {
			at, known = len(known), append(slices.Clip(known), Value{s.Issued, text})
			s.Issued++
		}
		s.Values = append(s.Values, known[at])
	}
}

// PolicySlots names the state of a channel's steps. No submission introduces
// them, so the names are hashes: a step keeps its state while it reads the same.
func PolicySlots(policy *trigger.Program) []Slot {
	slots, _, _ := pair(policy, 0, nil) // Without old slots, nothing is unclear.
	twins := map[string]int{}
	for i := range slots {
		slot := &slots[i]
		slot.Submission = -1 - int64(xxh3.HashString(policy.ID+" "+slot.Signature)>>24)
		slot.Step = twins[slot.Signature]
		twins[slot.Signature]++
		for j := range slot.Values {
			slot.Values[j].Number = int(xxh3.HashString(slot.Values[j].Signature) >> 40)
		}
	}
	return slots
}
