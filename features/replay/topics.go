package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
)

// listTimeout bounds the first answers of the brokers about one topic.
const listTimeout = 20 * time.Second

var errRangeEnds = errors.New("the range ends")

// A Cluster is where a platform's sources and tables are.
type Cluster struct {
	Client *kgo.Client
	Topics kafka.Topics
	// Schemas finds the schema behind a registry's prefix.
	Schemas func(prefix []byte) (registry.Writer, error)
}

// ReadTopics records what is committed in the topics that the triggers read. It
// joins no group and writes nothing.
func ReadTopics(ctx context.Context, o Options, c Cluster) (*Recording, error) {
	return record(o, func(r *Recording) error {
		r.registry = c.Schemas
		inputs, fetcher := o.neededInputs(), kafka.NewFetcher(c.Client)
		// All ends are fixed first, so that no topic gets ahead while another is read.
		spans := make([][]span, len(inputs))
		for i, in := range inputs {
			var err error
			if spans[i], err = r.spansOf(ctx, c, fetcher, in); err != nil {
				return fmt.Errorf("the topic %q of %q: %w", c.Topics.Input(in), in.Name, err)
			}
			r.partitions[in.Index] = len(spans[i])
		}
		for i, in := range inputs {
			for _, s := range spans[i] {
				if err := r.readSpan(ctx, fetcher, in, s); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// A span is the offsets to read in one partition.
type span struct {
	kafka.Cursor
	end int64
}

func (r *Recording) spansOf(ctx context.Context, c Cluster, fetcher *kafka.Fetcher, in *project.Input) ([]span, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	admin, topic := kadm.NewClient(c.Client), c.Topics.Input(in)
	list := func(bound *int64, otherwise func(context.Context, ...string) (kadm.ListedOffsets, error)) (offsets kadm.ListedOffsets, err error) {
		if bound == nil {
			offsets, err = otherwise(ctx, topic)
		} else {
			offsets, err = admin.ListOffsetsAfterMilli(ctx, max(*bound, 0), topic)
		}
		return offsets, cmp.Or(err, offsets.Error())
	}
	from := r.From
	if in.IsTable {
		from = nil
	}
	starts, err := list(from, admin.ListStartOffsets)
	if err != nil {
		return nil, err
	}
	ends, err := list(r.Until, admin.ListCommittedOffsets)
	if err != nil {
		return nil, err
	}
	spans := make([]span, len(starts[topic]))
	for number := range spans {
		spans[number] = span{kafka.Cursor{Topic: topic, Partition: number, Offset: starts[topic][int32(number)].Offset}, ends[topic][int32(number)].Offset}
	}
	return spans, fetcher.Await(ctx, topic)
}

// A spanReader keeps a partition's order, which decides what is late, by letting no
// record arrive before the one ahead of it. One from a fast clock arrives with that one.
type spanReader struct {
	in    *project.Input
	add   func(arrival int64, record engine.Record) error
	clock int64
	// undated are at the very start, and wait for a record that gives a time.
	undated []engine.Record
	err     error
}

func (s *spanReader) watermark() int64 {
	if s.clock == engine.Never {
		return engine.Never
	}
	return s.clock - s.in.Lateness
}

func (s *spanReader) pass(records []engine.Record, isDoubted bool) {
	for _, record := range records {
		// Beyond max_ahead, a doubt that is mistaken would fail the event.
		if !isDoubted || s.clock != engine.Never && record.Arrival() > s.clock+s.in.MaxAhead {
			s.clock = max(s.clock, record.Arrival())
		}
		s.undated = append(s.undated, record)
		if s.clock == engine.Never {
			continue
		}
		for _, each := range s.undated {
			if s.err == nil {
				s.err = s.add(s.clock, each)
			}
		}
		s.undated = s.undated[:0]
	}
}

func (r *Recording) readSpan(ctx context.Context, fetcher *kafka.Fetcher, in *project.Input, s span) error {
	if s.Offset >= s.end {
		return nil
	}
	reader := &spanReader{in: in, clock: engine.Never, add: func(arrival int64, record engine.Record) error {
		return r.add(ctx, arrival, &entry{in.Index, s.Partition, record}, record.IsPing())
	}}
	// Events that are only out of order must keep their arrivals.
	arrivals := engine.NewArrivals(max(in.Lateness, calendar.Second))
	hearing := engine.Hearing{Clock: engine.Forever, Watermark: reader.watermark, Pass: reader.pass}
	err := fetcher.ReadToEnd(ctx, &s.Cursor, false, func(batch kafka.Batch) error {
		if batch.Lost > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("retention deleted %s of %q before they were read", counted(batch.Lost, "record"), s.Topic))
		}
		hearing.IsEnd = batch.Next >= s.end
		arrivals.Judge(slices.DeleteFunc(batch.Records, func(record engine.Record) bool { return record.Offset >= s.end }), hearing)
		if reader.err == nil && batch.Next >= s.end {
			return errRangeEnds
		}
		return reader.err
	})
	if errors.Is(err, errRangeEnds) {
		return nil
	}
	return err
}
