package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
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

// readSpan keeps a partition's order, which decides what is late, by letting no
// record arrive before the one ahead of it.
func (r *Recording) readSpan(ctx context.Context, fetcher *kafka.Fetcher, in *project.Input, s span) error {
	if s.Offset >= s.end {
		return nil
	}
	clock := engine.Never
	err := fetcher.ReadToEnd(ctx, &s.Cursor, false, func(batch kafka.Batch) error {
		if batch.Lost > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("retention deleted %s of %q before they were read", counted(batch.Lost, "record"), s.Topic))
		}
		for _, record := range batch.Records {
			if record.Offset >= s.end {
				break
			}
			arrival, isPing := arrivalOf(record)
			clock = max(clock, arrival)
			if err := r.add(ctx, clock, &entry{in.Index, s.Partition, record}, isPing); err != nil {
				return err
			}
		}
		if batch.Next >= s.end {
			return errRangeEnds
		}
		return nil
	})
	if errors.Is(err, errRangeEnds) {
		return nil
	}
	return err
}

func arrivalOf(record engine.Record) (arrival int64, isPing bool) {
	arrival = record.Timestamp
	for _, h := range record.Headers {
		if h.Key == engine.ArrivalHeader {
			// The engine fails a record whose header is no time.
			if stated, err := strconv.ParseInt(string(h.Value), 10, 48); err == nil {
				arrival = stated
			}
		}
		isPing = isPing || h.Key == engine.PingHeader
	}
	return arrival, isPing
}
