package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
)

// verdictPoll is how long a broker holds each fetch for a verdict.
const verdictPoll = 10 * time.Millisecond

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
		err = fmt.Errorf("there is no topic %q, so no worker of this project has run on these brokers", topic)
	}
	f.topics, f.refreshed = topics, time.Now()
	return f, &Cursor{Topic: topic}, err
}

// Send appends a request and returns its offset.
func (c Control) Send(ctx context.Context, request control.Request) (int64, error) {
	encoded, err := control.Event{Request: &request}.Encode()
	if err != nil {
		return 0, err
	}
	record, err := c.Client.ProduceSync(ctx, &kgo.Record{Topic: c.Topics.Own(engine.ControlTopic), Value: encoded}).First()
	return record.Offset, err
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
	offsets := make([]int64, len(requests))
	for i, request := range requests {
		var err error
		if offsets[i], err = c.Send(ctx, request); err != nil {
			return nil, err
		}
	}
	return c.Await(ctx, offsets...)
}

// Catalog reads the whole topic.
func (c Control) Catalog(ctx context.Context) (*control.Catalog, error) {
	f, cursor, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	catalog := &control.Catalog{}
	return catalog, f.ReadToEnd(ctx, cursor, false, func(batch Batch) error {
		for _, record := range batch.Records {
			if _, err := catalog.Apply(record.Offset, record.Value); err != nil {
				return err
			}
		}
		return nil
	})
}
