package kafka

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
)

// Audit folds all that has been committed to the audit topic since a time.
func (c Control) Audit(ctx context.Context, since int64) (*audit.Ledger, error) {
	f, cursor, err := c.openTopic(ctx, engine.AuditTopic)
	if err != nil {
		return nil, err
	}
	offsets, err := kadm.NewClient(c.Client).ListOffsetsAfterMilli(ctx, max(since, 0), cursor.Topic)
	if err = cmp.Or(err, offsets.Error()); err != nil {
		return nil, fmt.Errorf("seeking in %q: %w", cursor.Topic, err)
	}
	cursor.Offset = offsets[cursor.Topic][0].Offset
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
