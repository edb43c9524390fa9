package sim

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
)

// This file adds the records of other producers, which must change no result. The
// metrics and the audit would rightly show them, so an observed platform gets none.

var skews = []int64{5 * calendar.Second, 20 * calendar.Minute, calendar.Hour}

// slipInFastPing follows a ping with the same one from a clock that is fast.
func (s *Platform) slipInFastPing(in *project.Input, partition int, r engine.Record) {
	if !r.IsPing() || s.telemetry != nil {
		return
	}
	choice := s.choose(FastClock, 1+len(skews))
	if choice == 0 {
		return
	}
	// A record that is further ahead than max_ahead would rightly fail.
	r.Timestamp = s.clock + min(skews[choice-1], in.MaxAhead)
	r.Headers = []engine.Header{{Key: engine.PingHeader, Value: strconv.AppendInt(nil, r.Timestamp-in.Lateness, 10)}}
	s.broker.inputs[in.Index][partition].append(r)
}

var huge = sync.OnceValue(func() []byte { return bytes.Repeat([]byte{'x'}, 18<<20) })

// poisons each spoil a record in another way.
var poisons = []func(*engine.Record){
	func(r *engine.Record) { r.Value = huge() },
	func(r *engine.Record) { r.Key, r.Value = huge(), []byte{} },
	func(r *engine.Record) { r.Value = []byte("\x01 and sixteen bytes that name no schema") },
	func(r *engine.Record) { r.Value = []byte("\x00\xff\xff\xff\xff") },
	func(r *engine.Record) {
		r.Value, r.Headers = []byte{0xff}, append(r.Headers, engine.Header{Key: "__value_schema_id", Value: huge()})
	},
	func(r *engine.Record) {
		r.Headers = append(r.Headers, engine.Header{Key: engine.PingHeader, Value: huge()})
	},
}

// slipInPoison puts a spoilt copy before a record.
func (s *Platform) slipInPoison(in *project.Input, partition int, r engine.Record) {
	if s.telemetry != nil {
		return
	}
	choice := s.choose(Poison, 1+len(poisons))
	if choice == 0 {
		return
	}
	r.Headers = slices.Clip(r.Headers)
	poisons[choice-1](&r)
	offset := s.broker.inputs[in.Index][partition].append(r)
	s.intruders[engine.Position{Input: in.Name, Partition: partition, Offset: offset}] = true
}

// hidesIntruder takes the reject of a poison record out of the results, the first time.
func (s *Platform) hidesIntruder(output engine.Output) bool {
	var position engine.Position
	if output.Topic != engine.RejectsTopic || len(s.intruders) == 0 || json.Unmarshal(output.Value, &position) != nil || !s.intruders[position] {
		return false
	}
	delete(s.intruders, position)
	s.results.Events[position.Input]--
	return true
}
