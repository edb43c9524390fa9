package engine

import (
	"encoding/json"
	"time"
)

// A Notification is the JSON value of a record in the notifications topic or
// in the withheld topic.
type Notification struct {
	// ID is the same whenever the same events are run through the same trigger.
	ID      string `json:"id"`
	Trigger string `json:"trigger"`
	// Version counts the accepted submissions of the trigger, from 1.
	Version int       `json:"version"`
	Channel string    `json:"channel"`
	To      string    `json:"to"`
	Time    time.Time `json:"time"`
	Text    string    `json:"text"`
	// Fields are encoded as value.AppendJSON does.
	Fields map[string]json.RawMessage `json:"fields"`
	// Expires is when it is too old to go out; zero for never.
	Expires time.Time `json:"expires,omitzero"`
	// Reason says why it was withheld, and is empty if it was sent.
	Reason string `json:"reason,omitempty"`
	// IsTest marks one that a scenario has caused on a running platform.
	IsTest bool `json:"test,omitempty"`
}

// The reasons for which a notification is withheld.
const (
	WithheldShadow  = "shadow"
	WithheldHoldout = "holdout"
	WithheldExpired = "expired"
	WithheldPolicy  = "policy"
)

// A Reject is the JSON value of a record in the rejects topic: an event that
// was late or failed.
type Reject struct {
	Position
	Cause Cause `json:"cause"`
	// Reason is the cause in words.
	Reason string `json:"reason"`
	// Trigger is set if the event failed for that trigger only.
	Trigger string `json:"trigger,omitempty"`
	// Key is the event's, or the record's if the event could not be decoded.
	Key   string `json:"key"`
	Value []byte `json:"value"`
	// Size is the length of the whole value, if Value is only its start.
	Size int `json:"size,omitempty"`
	// Schema is the registry's prefix for Value, if that travelled in a header.
	Schema []byte `json:"schema,omitempty"`
	// Time and Watermark are epoch milliseconds, and absent where unknown.
	Time      *int64 `json:"time,omitempty"`
	Watermark *int64 `json:"watermark,omitempty"`
}

// Cause classifies rejects. Every cause but Late is a failure.
type Cause string

// The causes of a reject.
const (
	Late Cause = "late"
	// Malformed bytes are no event of their source.
	Malformed Cause = "malformed"
	// Ahead is an event dated more than max_ahead past its arrival.
	Ahead Cause = "ahead"
	// Evaluation is an error in one of a trigger's expressions, or a nil `by`.
	Evaluation Cause = "evaluation"
	// ServiceError is a wrong answer of a service, or none where events may not wait for it.
	ServiceError Cause = "service"
)

// A Trace says what one step did to one event of a watched key.
type Trace struct {
	// Position, Key and EventTime are those of the event that started the trigger.
	Position
	Key       string `json:"key"`
	EventTime int64  `json:"event_time"`
	Trigger   string `json:"trigger"`
	// Step is a step's keyword, "notify", "hours", or a policy's keyword behind "policy ".
	// It is "read", with no Trigger, for a watched key's event that was late or failed as a whole.
	Step string `json:"step"`
	// Index orders the traces of one event in one trigger along its path.
	Index int `json:"index"`
	// Time is the event time at this step.
	Time    int64   `json:"time"`
	Outcome Outcome `json:"outcome"`
	// Detail gives the values, such as "amount > before + 10 is false: 16.01 > 16.01".
	Detail string `json:"detail"`
	// Notification is the id, and To the recipient, from the notify step on.
	Notification string `json:"notification,omitempty"`
	To           string `json:"to,omitempty"`
}

// Outcome is what became of an event at a step.
type Outcome string

// The outcomes of a step. Waits is followed by another trace when the wait ends.
const (
	Passed  Outcome = "passed"
	Stopped Outcome = "stopped"
	Waits   Outcome = "waits"
	Failed  Outcome = "failed"
)
