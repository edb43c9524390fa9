// Package timeline holds what happened in a scenario, step by step, for the HTML report.
package timeline

import "time"

// MaxMarks is how many marks of each kind one Moment keeps.
const MaxMarks = 20

// A Moment is what one step brought about.
type Moment struct {
	Marks []Mark
	// Omitted counts the marks past MaxMarks.
	Omitted int
}

// A Mark is one thing that happened, at its event time.
type Mark struct {
	Kind Kind
	// Origin is a source or table, or for a notification its trigger.
	Origin string
	Time   time.Time
	// Key is an event's key or a notification's recipient.
	Key, Detail string
}

// Kind says what a Mark stands for.
type Kind string

// The kinds of Mark.
const (
	Event     Kind = "event"
	Watermark Kind = "watermark"
	Late      Kind = "late"
	Failed    Kind = "failed"
	Sent      Kind = "sent"
	Withheld  Kind = "withheld"
)
