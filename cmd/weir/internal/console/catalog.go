package console

import (
	"context"
	"net/http"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/kafka"
)

// A catalog follows the control topic, as far as requests ask it to.
type catalog struct {
	control.Catalog
	// written holds the time of each record, by offset.
	written map[int64]time.Time
	// summaries holds that of each trigger's newest version that was asked for.
	summaries map[string]triggerSummary

	turn    turn
	fetcher *kafka.Fetcher
	cursor  kafka.Cursor
}

func (c *catalog) open(topic kafka.Control) {
	c.written, c.summaries, c.turn = map[int64]time.Time{}, map[string]triggerSummary{}, newTurn()
	c.fetcher, c.cursor.Topic = kafka.NewFetcher(topic.Client), topic.Topics.Own(engine.ControlTopic)
}

// read brings the catalog up to date, and keeps it still while use runs.
func (c *catalog) read(ctx context.Context, use func()) error {
	if err := c.turn.take(ctx); err != nil {
		return err
	}
	defer c.turn.release()
	if err := c.fetcher.Await(ctx, c.cursor.Topic); err != nil {
		return err
	}
	err := c.fetcher.ReadToEnd(ctx, &c.cursor, false, func(batch kafka.Batch) error {
		for _, record := range batch.Records {
			if _, err := c.Apply(record.Offset, record.Value); err != nil {
				c.cursor.Offset = record.Offset
				return err
			}
			c.written[record.Offset] = time.UnixMilli(record.Timestamp).UTC()
		}
		return nil
	})
	if err == nil {
		use()
	}
	return err
}

type accepted struct {
	ID      string `json:"id"`
	Version int    `json:"version,omitzero"`
}

// request waits for the engine's verdict, and makes a failure of a rejection.
func (c *Console) request(ctx context.Context, request control.Request) (accepted, error) {
	verdicts, err := c.control.Request(ctx, request)
	if err != nil {
		return accepted{}, err
	}
	if verdicts[0].Rejection != "" {
		return accepted{}, refuse(http.StatusUnprocessableEntity, verdicts[0].Rejection)
	}
	return accepted{verdicts[0].Trigger, verdicts[0].Version}, nil
}
