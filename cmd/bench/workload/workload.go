// Package workload makes the events and triggers that the benchmarks run.
package workload

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/value"
)

// The shape of the traffic, in events and milliseconds.
const (
	Rate     = 160_000
	Disorder = 2000
	Lateness = 5000
	// Start is 2025-03-03 10:00 UTC.
	Start = 1_740_996_000_000
)

// SchemaID is in the registry prefix of each Avro event.
const SchemaID = 1

// Triggers are the three that the peers also implement.
var Triggers = []string{`
id: roaming
source: events
steps:
  - filter: type == "ROAMING" and country != "KZ"
notify: {channel: sms, fields: {country: country}}
`, `
id: bigger-purchase
source: events
steps:
  - filter: type == "PURCHASE"
  - previous: {set: {before: amount}}
  - filter: amount > before + 4000
notify: {channel: sms, fields: {amount: amount}}
`, `
id: frequent-topups
source: events
steps:
  - filter: type == "TOPUP"
  - window: {sliding: 1h, set: {times: count()}}
  - filter: times >= 3
notify: {channel: sms, fields: {times: times}}
`}

// A Spec describes some traffic. The same one always gives the same events.
type Spec struct {
	Events, Keys, Partitions int
	Seed                     uint64
	// HotShare is the share of events that have one key.
	HotShare float64
	// Format defaults to Avro.
	Format project.Format
}

// Platform returns the text of weir.yaml. Amounts are in cents.
func (s Spec) Platform() string {
	return fmt.Sprintf(`name: bench
sources:
  events:
    key: msisdn
    time: time
    lateness: %dms
    partitions: %d
    format: %s
    fields: {msisdn: string, time: timestamp, type: string, amount: int, cell: int, country: string}
channels:
  sms: {}
`, Lateness, s.Partitions, cmp.Or(s.Format, project.Avro))
}

// Project returns the parsed Platform.
func (s Spec) Project() (*project.Project, error) {
	return project.Parse(s.Platform(), diag.Place{File: "weir.yaml"}, ".")
}

// An Event is valid until the next one.
type Event struct {
	Partition  int
	Arrival    int64
	Key, Value []byte
}

// End returns a time after every event.
func (s Spec) End() int64 { return Start + int64(s.Events)*1000/Rate + 1 }

var countries = []string{"KZ", "TR", "DE", "AE", "US", "GE", "UZ", "TH", "CN", "GB"}

func typeOf(percent int) string {
	switch {
	case percent < 30:
		return "PURCHASE"
	case percent < 40:
		return "TOPUP"
	case percent < 42:
		return "ROAMING"
	case percent < 70:
		return "CALL"
	}
	return "DATA"
}

// Generate yields the events in the order of their arrival, which is from start on.
func (s Spec) Generate(in *project.Input, start int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		random, prefix := rand.New(rand.NewPCG(s.Seed, 0)), registry.Prefix(SchemaID)
		var e Event
		for i := range s.Events {
			subscriber := random.IntN(s.Keys)
			if s.HotShare > 0 && random.Float64() < s.HotShare {
				subscriber = 0
			}
			e.Key = strconv.AppendInt(e.Key[:0], 77_000_000_000+int64(subscriber), 10)
			e.Partition, e.Arrival = subscriber%s.Partitions, start+int64(i)*1000/Rate
			row := [...]value.Value{
				value.OfString(string(e.Key)), value.OfTime(e.Arrival - random.Int64N(Disorder)), value.OfString(typeOf(random.IntN(100))),
				value.OfInt(1 + random.Int64N(10_000)), value.OfInt(random.Int64N(50_000)), value.OfString(countries[random.IntN(len(countries))]),
			}
			var err error
			if in.Format == project.JSON {
				e.Value, err = in.Schema.AppendJSON(e.Value[:0], row[:])
			} else {
				e.Value, err = in.Schema.AppendAvro(append(e.Value[:0], prefix...), row[:])
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

// Packed returns each partition's events as bytes: for each, its arrival in 8
// bytes and the length of its value in 2, both big-endian, then the value.
func (s Spec) Packed(in *project.Input) ([][]byte, error) {
	partitions := make([][]byte, s.Partitions)
	for e, err := range s.Generate(in, Start) {
		if err != nil {
			return nil, err
		}
		packed := binary.BigEndian.AppendUint64(partitions[e.Partition], uint64(e.Arrival))
		partitions[e.Partition] = append(binary.BigEndian.AppendUint16(packed, uint16(len(e.Value))), e.Value...)
	}
	return partitions, nil
}

// Unpack returns the first event in packed bytes, and the others.
func Unpack(packed []byte) (arrival int64, value, rest []byte) {
	end := 10 + int(binary.BigEndian.Uint16(packed[8:]))
	return int64(binary.BigEndian.Uint64(packed)), packed[10:end], packed[end:]
}
