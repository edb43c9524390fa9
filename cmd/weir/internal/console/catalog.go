package console

import (
	"context"
	"net/http"
	"strings"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/kafka"
)

// A catalog follows the control topic, as far as requests ask it to.
type catalog struct {
	control.Catalog
	// summaries holds that of each trigger's newest version that was asked for.
	summaries map[string]triggerSummary

	turn    turn
	fetcher *kafka.Fetcher
	cursor  kafka.Cursor
}

func (c *catalog) open(topic kafka.Control) {
	c.summaries, c.turn = map[string]triggerSummary{}, newTurn()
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
			if _, err := c.Apply(record.Offset, record.Timestamp, record.Value); err != nil {
				c.cursor.Offset = record.Offset
				return err
			}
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
	// IsUnchanged says that Version was in force already.
	IsUnchanged bool   `json:"unchanged,omitzero"`
	Warning     string `json:"warning,omitempty"`
}

// request waits for the engine's verdict, and makes a failure of a rejection.
func (c *Console) request(ctx context.Context, request control.Request) (accepted, error) {
	verdicts, err := c.control.Request(ctx, request)
	if err != nil {
		return accepted{}, err
	}
	switch v := verdicts[0]; {
	case v.IsConflict:
		return accepted{}, refuse(http.StatusConflict, v.Rejection)
	case v.Rejection != "":
		return accepted{}, refuse(http.StatusUnprocessableEntity, inConsole.Replace(v.Rejection))
	default:
		return accepted{v.Trigger, v.Version, v.IsUnchanged, v.Warning}, nil
	}
}

// inConsole turns the command line's remedy into the editor's.
var inConsole = strings.NewReplacer("--drop-state", "“Drop what this version lacks”")
