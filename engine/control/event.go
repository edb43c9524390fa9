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
}

// An Event is one record of the control topic: a request or a verdict.
type Event struct {
	Request *Request `avro:"request"`
	Verdict *Verdict `avro:"verdict"`
}

//go:embed control.avsc
var schemaText string

var eventSchema = sync.OnceValue(func() *avro.Schema { return avro.MustParse(schemaText) })

// Encode returns the record's value: the format's number, then Avro.
func (e Event) Encode() ([]byte, error) { return eventSchema().AppendEncode([]byte{wire.Format}, &e) }

// Decode reads a record's value.
func Decode(value []byte) (Event, error) {
	var e Event
	r := wire.NewReader(value)
	if err := r.Format(); err != nil {
		return e, err
	}
	rest, err := eventSchema().Decode(r.Rest(), &e)
	if err == nil && (len(rest) > 0 || (e.Request == nil) == (e.Verdict == nil)) {
		err = errors.New("it must be one request or one verdict")
	}
	if err != nil {
		return Event{}, fmt.Errorf("this is no control event: %w", err)
	}
	return e, nil
}
