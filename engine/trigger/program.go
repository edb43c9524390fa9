// Package trigger checks triggers and channel policies against a project and
// compiles them. All durations and times are in milliseconds.
package trigger

import (
	"slices"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/value"
)

// A Program is a compiled trigger or channel policy. It is immutable and safe
// to share: all that changes while it runs is in an expr.Env.
type Program struct {
	// ID is the trigger's id, or the channel's name.
	ID          string
	Description string
	// Sources start the trigger; sorted by name. A policy has none: its events
	// are notifications, with the fields of NotificationSchema.
	Sources []*project.Input
	Steps   []*Step
	// Notify is nil in a policy.
	Notify *Notify
	Shadow bool
	// From and Until bound the times of notifications: From <= t < Until.
	From, Until int64
	// Vars names the slots of expr.Env.Vars, in the order in which steps fill
	// them. A slot has no name if it holds an aggregate's result, or the event that
	// a not_followed_by tests.
	Vars []string
	// Reads holds each field of a source, table or service that the program
	// reads, at any depth. Reading a whole record reads all of its fields.
	Reads map[*value.Field]bool
}

// Services returns those that the program asks, each once.
func (p *Program) Services() []*project.Service {
	var services []*project.Service
	for _, step := range p.Steps {
		if step.Service != nil && !slices.Contains(services, step.Service) {
			services = append(services, step.Service)
		}
	}
	return services
}

// LaneInputs returns the inputs whose watermarks say how far the program has got,
// also if it holds no event back.
func (p *Program) LaneInputs() []*project.Input {
	if inputs := p.WaitsFor(); len(inputs) > 0 {
		return inputs
	}
	return p.Sources
}

// HeldBy returns the inputs whose watermarks a trigger's notifications wait for, in
// its own steps or on their way into the steps of its channel.
func (p *Program) HeldBy() []*project.Input {
	if p.Notify.Channel.Steps != nil && !p.Shadow {
		return p.LaneInputs()
	}
	return p.WaitsFor()
}

// DependsOnOrder reports whether some step needs events in the order of their times.
func (p *Program) DependsOnOrder() bool {
	return slices.ContainsFunc(p.Steps, func(s *Step) bool { return s.Kind != Filter && s.Kind != Set && s.Kind != Holdout })
}

// WaitsFor returns the inputs whose watermarks hold the program back, sorted by
// name. There are none if no step depends on the order of events.
func (p *Program) WaitsFor() []*project.Input {
	if !p.DependsOnOrder() {
		return nil
	}
	inputs := slices.Clone(p.Sources)
	for _, step := range p.Steps {
		if step.Input != nil && step.Input.HasWatermark {
			inputs = append(inputs, step.Input)
		}
	}
	return sortedInputs(inputs)
}

func sortedInputs(inputs []*project.Input) []*project.Input {
	slices.SortFunc(inputs, func(a, b *project.Input) int { return a.Index - b.Index })
	return slices.Compact(inputs)
}

// StepKind is a step's keyword, or for a window the kind of window.
type StepKind string

// The kinds of step.
const (
	Filter        StepKind = "filter"
	Set           StepKind = "set"
	Previous      StepKind = "previous"
	Lookup        StepKind = "lookup"
	Sliding       StepKind = "sliding"
	Tumbling      StepKind = "tumbling"
	Hopping       StepKind = "hopping"
	Session       StepKind = "session"
	FollowedBy    StepKind = "followed_by"
	NotFollowedBy StepKind = "not_followed_by"
	Limit         StepKind = "limit"
	Cooldown      StepKind = "cooldown"
	Delay         StepKind = "delay"
	Holdout       StepKind = "holdout"
)

// A Step is one step of a program. Fields that its kind does not use are zero.
type Step struct {
	Kind StepKind
	// Line is where the step is written.
	Line int
	// Known is how many of Program.Vars the steps before this one fill.
	Known int

	// Condition is a filter's, or a pattern's `where`, which may be nil.
	Condition *expr.Expr
	// Sets are those of set, previous and the windows. Except in previous, each
	// may read the ones before it.
	Sets []Assignment
	// Aggregates are the distinct aggregates that a window's Sets read.
	Aggregates []Aggregate
	// By is empty for the event's key, also where `by` names the key field.
	By []*expr.Expr
	// Duration is `within` (0 for none in previous), `for`, a delay, a session's
	// gap, or the length of a sliding or hopping window.
	Duration int64
	// Period is a tumbling window's, a hopping window's `every`, or a limit's
	// `per`, which may be nil.
	Period *calendar.Period
	// Starts gives the day of the month on which a 1mo period starts, or is nil.
	Starts *expr.Expr
	// EmitOnClose is `emit: close`; always true for a hopping window.
	EmitOnClose bool
	// Count is a limit's.
	Count int64
	// IsCap marks a trigger's limit or cooldown that no window or previous follows.
	// The steps after it hold an event for LeastWait to MostWait.
	IsCap               bool
	LeastWait, MostWait int64
	// Holdouts are, for a window that closes, the earlier holdouts whose key all
	// the events of one window share.
	Holdouts []*Step

	// Input is the table of a lookup, or the source that a pattern waits for.
	Input *project.Input
	// Service is set instead of Input when a lookup asks a service.
	Service *project.Service
	// As is the slot of a lookup's row or of a pattern's awaited event.
	As int
	// Match is computed from the awaited event alone, with that event's fields
	// in the Env and its record in slot As. It is empty for that event's key.
	Match []*expr.Expr

	// Share is a holdout's percent, in millionths of the whole.
	Share uint64
	// Salt is a holdout's; it defaults to the program's ID.
	Salt string
}

// An Assignment puts the value of an expression in a slot.
type Assignment struct {
	Name string
	Slot int
	Expr *expr.Expr
}

// An Aggregate is one call such as sum(amount) in a window.
type Aggregate = expr.Aggregate

// Notify says what an event that passes every step sends.
type Notify struct {
	Channel *project.Channel
	// To is nil for the event's key.
	To *expr.Expr
	// Text is nil if there is none.
	Text *expr.Template
	// Fields are in the order written. Their Slot is unused.
	Fields []Assignment
	// Expires is 0 for never.
	Expires int64
}
