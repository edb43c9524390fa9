package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
)

const (
	// verdictPoll is how long a broker holds each fetch for a verdict.
	verdictPoll  = 10 * time.Millisecond
	endsPatience = 5 * time.Second
)

var errNoPlatform = errors.New("no worker of this project has run on these brokers")

// A Control is a client's side of a platform's control topic. It is safe for concurrent use.
type Control struct {
	Client *kgo.Client
	Topics Topics
}

func (c Control) open(ctx context.Context) (*Fetcher, *Cursor, error) {
	return c.openTopic(ctx, engine.ControlTopic)
}

func (c Control) openTopic(ctx context.Context, role engine.Topic) (*Fetcher, *Cursor, error) {
	f, topic := NewFetcher(c.Client), c.Topics.Own(role)
	topics, err := describe(ctx, c.Client, []string{topic})
	if err == nil && len(topics) == 0 {
		err = fmt.Errorf("there is no topic %q, so %w", topic, errNoPlatform)
	}
	f.topics, f.refreshed = topics, time.Now()
	return f, &Cursor{Topic: topic}, err
}

// CreateTopic creates the control topic, if no worker has yet.
func (c Control) CreateTopic(ctx context.Context) error {
	if _, _, err := c.open(ctx); !errors.Is(err, errNoPlatform) {
		return err
	}
	p := c.Topics.Project
	specs := slices.DeleteFunc(c.Topics.Specs(p.Shards), func(spec TopicSpec) bool { return spec.Name != c.Topics.Own(engine.ControlTopic) })
	return EnsureTopics(ctx, c.Client, specs, p.Kafka.ReplicationFactor, slog.New(slog.DiscardHandler))
}

// Send appends a request and returns its offset.
func (c Control) Send(ctx context.Context, request control.Request) (int64, error) {
	offsets, err := c.write(ctx, c.eventsOf(ctx, request)...)
	if err != nil {
		return 0, err
	}
	return offsets[0], nil
}

// eventsOf tells each submission what the sources hold so far.
func (c Control) eventsOf(ctx context.Context, requests ...control.Request) []control.Event {
	ends := sync.OnceValue(func() map[string][]int64 { return c.sourceEnds(ctx) })
	events := make([]control.Event, len(requests))
	for i, request := range requests {
		if request.Action == control.Submit {
			request.Ends = ends()
		}
		events[i].Request = &request
	}
	return events
}

// sourceEnds does without a partition that cannot be asked, where timestamps then tell.
func (c Control) sourceEnds(ctx context.Context) map[string][]int64 {
	ctx, cancel := context.WithTimeout(ctx, endsPatience)
	defer cancel()
	listed, err := listOffsets(ctx, c.Client, AtEnd, c.Topics.inputs()...)
	for err != nil && !isFatal(err) && pause(ctx, 5*retryPause) == nil {
		listed, err = listOffsets(ctx, c.Client, AtEnd, c.Topics.inputs()...)
	}
	ends := map[string][]int64{}
	for _, in := range c.Topics.Project.Inputs {
		if !in.IsTable {
			ends[in.StoredName] = listed[c.Topics.Input(in)]
		}
	}
	return ends
}

// write appends events in order, and returns their offsets.
func (c Control) write(ctx context.Context, events ...control.Event) ([]int64, error) {
	records := make([]*kgo.Record, len(events))
	for i, event := range events {
		encoded, err := event.Encode()
		if err != nil {
			return nil, err
		}
		records[i] = &kgo.Record{Topic: c.Topics.Own(engine.ControlTopic), Value: encoded}
	}
	if err := c.Client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return nil, err
	}
	offsets := make([]int64, len(records))
	for i, record := range records {
		offsets[i] = record.Offset
	}
	return offsets, nil
}

// Await returns the verdicts on the requests at some ascending offsets.
func (c Control) Await(ctx context.Context, offsets ...int64) ([]control.Verdict, error) {
	f, cursor, err := c.open(ctx)
	if err != nil || len(offsets) == 0 {
		return nil, err
	}
	cursor.Offset = offsets[0]
	verdicts, open := make([]control.Verdict, len(offsets)), map[int64]int{}
	for i, offset := range offsets {
		open[offset] = i
	}
	for wait := time.Duration(0); len(open) > 0; wait = verdictPoll {
		batches, err := f.Fetch(ctx, []*Cursor{cursor}, wait)
		if err != nil {
			return nil, fmt.Errorf("no worker has answered; the request stays in the topic and applies when one does: %w", errors.Join(err, f.Trouble))
		}
		for _, batch := range batches {
			for _, record := range batch.Records {
				if event, _ := control.Decode(record.Value); event.Verdict != nil {
					if i, isOpen := open[event.Verdict.Request]; isOpen {
						verdicts[i] = *event.Verdict
						delete(open, event.Verdict.Request)
					}
				}
			}
		}
	}
	return verdicts, nil
}

// Request sends requests in order and waits for their verdicts.
func (c Control) Request(ctx context.Context, requests ...control.Request) ([]control.Verdict, error) {
	if _, _, err := c.open(ctx); err != nil {
		return nil, err
	}
	offsets, err := c.write(ctx, c.eventsOf(ctx, requests...)...)
	if err != nil {
		return nil, err
	}
	return c.Await(ctx, offsets...)
}

// Catalog reads the whole topic.
func (c Control) Catalog(ctx context.Context) (*control.Catalog, error) { return c.catalogUpTo(ctx, 0) }

// catalogUpTo is Catalog for a topic that is known to reach an offset.
func (c Control) catalogUpTo(ctx context.Context, offset int64) (*control.Catalog, error) {
	f, cursor, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	catalog := &control.Catalog{}
	return catalog, f.readAtLeast(ctx, cursor, offset, func(batch Batch) error {
		for _, record := range batch.Records {
			if _, err := catalog.Apply(record.Offset, record.Timestamp, record.Value); err != nil {
				return fatal(err)
			}
		}
		return nil
	})
}
