package generators_test

import (
	"context"
	"slices"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/generators"
)

// recorder is a broker with three partitions, whose prefix is one byte.
type recorder struct{ partitions [3][]engine.Record }

func (*recorder) Partitions(*project.Input) int { return 3 }

func (*recorder) Register(context.Context, *project.Input, *schema.Schema) ([]byte, error) {
	return []byte{7}, nil
}

func (r *recorder) Produce(_ context.Context, _ *project.Input, partition int, record engine.Record) (int64, error) {
	r.partitions[partition] = append(r.partitions[partition], record)
	return int64(len(r.partitions[partition]) - 1), nil
}

func (r *recorder) all() []engine.Record { return slices.Concat(r.partitions[:]...) }

func newProducer(t *testing.T) (*generators.Producer, *recorder) {
	t.Helper()
	p, err := project.Parse("sources: {calls: {key: from, time: at, fields: {from: string, at: timestamp, seconds: int}}}", diag.Place{}, ".")
	check(t, err)
	broker := &recorder{}
	return generators.NewProducer(broker, p.Inputs[0]), broker
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func header(r engine.Record, name string) string {
	if i := slices.IndexFunc(r.Headers, func(h engine.Header) bool { return h.Key == name }); i >= 0 {
		return string(r.Headers[i].Value)
	}
	return "absent"
}

func eventTime(t *testing.T, p *generators.Producer, r engine.Record) int64 {
	t.Helper()
	decoder, err := p.Input.Schema.AvroDecoder(p.Input.Schema, nil)
	check(t, err)
	row := make([]value.Value, 3)
	check(t, decoder.Decode(r.Value[1:], row))
	return p.Input.Time.Of(row).Int()
}

func TestPingsAreValidEventsThatNeverRepeatAPromise(t *testing.T) {
	p, broker := newProducer(t)
	check(t, p.Ping(t.Context(), 1, 500, 900))
	check(t, p.PingAll(t.Context(), 500, 900))
	check(t, p.PingAll(t.Context(), 400, 950))
	for i, records := range broker.partitions {
		if len(records) != 1 || header(records[0], engine.PingHeader) != "500" || eventTime(t, p, records[0]) != 900 {
			t.Errorf("partition %d has %v", i, records)
		}
	}
	if p.Sent != 0 {
		t.Error("pings were counted as events")
	}
}

func TestEventsCarryTheirKeyTimeAndArrival(t *testing.T) {
	p, broker := newProducer(t)
	m, err := p.Encode(t.Context(), []value.Value{value.OfString("ann"), {}, value.OfInt(1)}, 100, 250)
	check(t, err)
	at, err := p.Send(t.Context(), m)
	check(t, err)
	r := broker.partitions[at.Partition][at.Offset]
	if string(r.Key) != "ann" || eventTime(t, p, r) != 100 || header(r, engine.ArrivalHeader) != "250" || header(r, engine.PingHeader) != "absent" {
		t.Errorf("got %v", r)
	}
}

func TestSteadyTrafficKeepsItsRateHoweverTimeIsSliced(t *testing.T) {
	for _, slice := range []int64{1, 7, 1000, 7000} {
		p, broker := newProducer(t)
		p.Lose(2)
		traffic := generators.Steady{Count: 3, Period: 1000}
		for now := slice; now <= 7000; now += slice {
			check(t, traffic.Send(t.Context(), p, now))
		}
		if p.Sent != 21 || p.Lost != 2 || len(broker.all()) != 19 {
			t.Errorf("in slices of %d ms: %d sent, %d lost, %d arrived", slice, p.Sent, p.Lost, len(broker.all()))
		}
	}
}
