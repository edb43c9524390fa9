// Package generators writes to a platform's sources as their real producers
// would: events, the pings that move watermarks, and background traffic. Times
// are in epoch milliseconds.
package generators

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/generators/audited"
)

// A Broker takes the records of a project's inputs.
type Broker interface {
	// Partitions returns how many partitions an input has.
	Partitions(in *project.Input) int
	// Register returns the bytes that precede Avro events written with s.
	Register(ctx context.Context, in *project.Input, s *schema.Schema) ([]byte, error)
	// Produce appends a record and returns its offset.
	Produce(ctx context.Context, in *project.Input, partition int, r engine.Record) (int64, error)
}

// A Producer writes one source or table. It is not safe for concurrent use.
type Producer struct {
	Input *project.Input
	// Sent counts the events that the producer believes it has sent, and Lost
	// those among them that never reached the broker. Pings are not events.
	Sent, Lost int64
	// Hash, if set, replaces the partitioner's.
	Hash func(in *project.Input, m Message) uint32

	broker Broker
	// Pings keep the input's own schema, so that a version that the engine
	// cannot read fails events and does not also stall the watermark.
	events, pings *version
	// stated is the greatest watermark that a ping has given each partition.
	stated []int64
	toLose int64
	// counter is nil unless the producer is audited.
	counter *audited.Counter
}

type version struct {
	Layout
	// prefix is nil until the schema has been registered.
	prefix []byte
	// entity locates the field that the audit counts by.
	entity schema.Path
}

// A Message is an encoded event. Value is nil for a tombstone.
type Message struct {
	Key, Value    []byte
	Time, Arrival int64
	entity        string
}

// NewProducer returns a producer that writes with the input's own schema.
func NewProducer(broker Broker, in *project.Input) *Producer {
	own := &version{Layout: Layout{Schema: in.Schema, Key: in.Key, Time: in.Time}}
	return &Producer{
		Input:  in,
		broker: broker,
		events: own,
		pings:  own,
		stated: slices.Repeat([]int64{engine.Never}, broker.Partitions(in)),
	}
}

// Layout returns the schema that events are written with.
func (p *Producer) Layout() Layout { return p.events.Layout }

// SwitchSchema makes later events use another version of the schema.
func (p *Producer) SwitchSchema(s *schema.Schema) {
	reader := p.Input.Schema.Type
	p.events = &version{Layout: Layout{Schema: s, Key: translate(p.Input.Key, reader, s.Type), Time: translate(p.Input.Time, reader, s.Type)}}
	p.events.entity = translate(p.pings.entity, reader, s.Type)
}

// Lose drops the next n events on their way to the broker.
func (p *Producer) Lose(n int64) { p.toLose += n }

// Encode writes a row of the producer's layout as an event that happened at
// time. It sets the row's time field.
func (p *Producer) Encode(ctx context.Context, row []value.Value, time, arrival int64) (Message, error) {
	return p.encode(ctx, p.events, row, time, arrival)
}

func (p *Producer) encode(ctx context.Context, v *version, row []value.Value, time, arrival int64) (Message, error) {
	v.setTime(row, time)
	m := Message{Key: v.key(row), Time: time, Arrival: arrival, entity: audit.EntityOf(v.entity, row)}
	var err error
	if p.Input.Format == project.JSON {
		m.Value, err = v.Schema.AppendJSON(nil, row)
		return m, err
	}
	if v.prefix == nil {
		if v.prefix, err = p.broker.Register(ctx, p.Input, v.Schema); err != nil {
			return m, fmt.Errorf("registering the schema of %q: %w", p.Input.Name, err)
		}
	}
	m.Value, err = v.Schema.AppendAvro(append(make([]byte, 0, 64), v.prefix...), row)
	return m, err
}

// Partition returns where a message goes. The hash is librdkafka's, which is not
// the engine's, so no result can come to depend on the two agreeing.
func (p *Producer) Partition(m Message) int {
	hash := crc32.ChecksumIEEE(m.Key)
	if p.Hash != nil {
		hash = p.Hash(p.Input, m)
	}
	return int(hash % uint32(len(p.stated)))
}

// Send produces an event and returns its position, whose offset is -1 if the
// event was lost.
func (p *Producer) Send(ctx context.Context, m Message) (engine.Position, error) {
	at := engine.Position{Input: p.Input.Name, Partition: p.Partition(m), Offset: -1}
	p.Sent++
	var headers []engine.Header
	if p.counter != nil {
		headers = append(make([]engine.Header, 0, 2), p.counter.Event(m.Time, m.entity))
	}
	if p.toLose > 0 {
		p.toLose--
		p.Lost++
		return at, nil
	}
	var err error
	at.Offset, err = p.broker.Produce(ctx, p.Input, at.Partition, p.record(m, headers...))
	return at, err
}

func (p *Producer) record(m Message, headers ...engine.Header) engine.Record {
	r := engine.Record{Timestamp: m.Arrival, Key: m.Key, Value: m.Value, Headers: append(headers, timeHeader(engine.ArrivalHeader, m.Arrival))}
	// Without a time field, the record's timestamp is all that dates the event.
	if len(p.Input.Time) == 0 || m.Value == nil {
		r.Timestamp = m.Time
	}
	return r
}

func timeHeader(name string, time int64) engine.Header {
	return engine.Header{Key: name, Value: strconv.AppendInt(nil, time, 10)}
}
