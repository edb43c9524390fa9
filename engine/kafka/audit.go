package kafka

import (
	"context"
	"math"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
)

// Audit folds all that has been committed to the audit topic since a time.
func (c Control) Audit(ctx context.Context, since int64) (*audit.Ledger, error) {
	f, cursor, err := c.openTopic(ctx, engine.AuditTopic)
	if err != nil {
		return nil, err
	}
	offsets, err := awaitOffsets(ctx, c.Client, AtTime(since), cursor.Topic)
	if err != nil {
		return nil, err
	}
	cursor.Offset = offsets[0]
	ledger := audit.NewLedger(math.MaxInt64)
	return ledger, f.ReadToEnd(ctx, cursor, false, func(batch Batch) error {
		for _, record := range batch.Records {
			decoded, err := audit.Decode(record.Timestamp, record.Value)
			if err != nil {
				return err
			}
			ledger.Add(decoded)
		}
		return nil
	})
}
