// Package control defines the events of the control topic, and the catalogue of
// triggers that follows from them.
package control

import (
	_ "embed"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/avro"

	"github.com/weirlab/weir/engine/wire"
)

// Action is what a Request asks for.
type Action string

// The actions of a Request.
const (
	Submit   Action = "SUBMIT"
	Withdraw Action = "WITHDRAW"
	// Watch and Unwatch start and end the tracing of a key.
	Watch   Action = "WATCH"
	Unwatch Action = "UNWATCH"
)

// A Request asks the engine to change its triggers or its watched keys.
type Request struct {
	Action Action `avro:"action"`
	// Trigger is the id to withdraw, or the key to watch. A submission has its id in Text.
	Trigger string `avro:"trigger"`
	// Text is the YAML of a submission.
	Text string `avro:"text"`
	// File, and the Line and Column at which Text starts in it, place the
	// problems in a rejection. Zero means the start of the file.
	File   string `avro:"file"`
	Line   int    `avro:"line"`
	Column int    `avro:"column"`

	// Replaces is the version that must be in force, 0 for none, or nil for any.
	Replaces *int `avro:"replaces"`
	// DropsState gives up the steps that the submission lacks, and Resets all of them.
	DropsState bool `avro:"dropsState"`
	Resets     bool `avro:"resets"`
	// CatchesUp lets the trigger notify for events that were in Kafka before it.
	CatchesUp bool `avro:"catchesUp"`
	// IsTest marks a scenario's trigger, whose notifications reach no webhook.
	IsTest bool `avro:"isTest"`
	// Ends holds where the partitions of each source ended when the request was
	// written, by stored name. In a source that it lacks, timestamps tell what was there before.
	Ends map[string][]int64 `avro:"ends"`
}

// A Verdict acknowledges or rejects a Request. Workers follow verdicts and never
// judge for themselves, so they agree even while their weir.yaml files differ.
type Verdict struct {
	// Request is the request's offset in the control topic.
	Request int64  `avro:"request"`
	Trigger string `avro:"trigger"`
	// Version counts the trigger's accepted submissions.
	Version int `avro:"version"`
	// Rejection is empty if the request was accepted.
	Rejection string `avro:"rejection"`
	// Life is the submission since which the trigger has kept its state.
	Life int64 `avro:"life"`
	// Slots name the state of an accepted submission's stateful steps.
	Slots []Slot `avro:"slots"`
	// IsConflict marks the rejection of a request whose Replaces is not in force.
	IsConflict bool `avro:"isConflict"`
	// IsUnchanged marks a submission of what is in force. It makes no version.
	IsUnchanged bool `avro:"isUnchanged"`
	// ChangesLane marks a version that waits for other inputs or services than the last.
	ChangesLane bool `avro:"changesLane"`
	// Time is the judge's clock.
	Time int64 `avro:"time"`
	// Warning says what will keep an accepted trigger from notifying.
	Warning string `avro:"warning"`
}

// An Event is one record of the control topic. It has one of its fields.
type Event struct {
	Request *Request `avro:"request"`
	Verdict *Verdict `avro:"verdict"`
	Change  *Change  `avro:"change"`
	// keepsHistory marks a verdict that counts as if its request had caught up.
	keepsHistory bool `avro:"-"`
}

// Format is the first byte of the events that this version writes.
const Format = 2

//go:embed control.avsc
var schemaText string

var eventSchema = sync.OnceValue(func() *avro.Schema { return avro.MustParse(schemaText) })

// Encode returns the record's value: the format's number, then Avro.
func (e Event) Encode() ([]byte, error) { return eventSchema().AppendEncode([]byte{Format}, &e) }

// Decode reads a record's value.
func Decode(value []byte) (Event, error) {
	r := wire.NewReader(value)
	format, err := r.FormatUpTo(Format)
	if err != nil {
		return Event{}, err
	}
	var e Event
	var rest []byte
	if format == 1 {
		e, rest, err = decodeFormat1(r.Rest())
	} else {
		rest, err = eventSchema().Decode(r.Rest(), &e)
	}
	if err == nil && (len(rest) > 0 || !e.isOneThing()) {
		err = errors.New("it must be one request, one verdict or one change")
	}
	if err != nil {
		return Event{}, fmt.Errorf("this is no control event: %w", err)
	}
	return e, nil
}

func (e Event) isOneThing() bool {
	if e.Change != nil {
		return e.Request == nil && e.Verdict == nil
	}
	return (e.Request == nil) != (e.Verdict == nil)
}
