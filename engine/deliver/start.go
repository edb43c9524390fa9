package deliver

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// chooseStarts keeps what was sent before a channel had its webhook from being delivered.
func (c *consumer) chooseStarts(_ context.Context, committed map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	var from []int64
	if c.From != nil {
		from = c.From(c.channel.Name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, partitions := range committed {
		for number, offset := range partitions {
			start := offset.EpochOffset().Offset
			if int(number) < len(from) && from[number] > start {
				start = from[number]
				partitions[number] = kgo.NewOffset().At(start)
			}
			c.starts[number] = start
		}
	}
	return committed, nil
}

// noteLoss counts what retention has deleted between the last record and some new ones.
func (c *consumer) noteLoss(fetched kgo.FetchTopicPartition) {
	next := c.starts[fetched.Partition]
	if part := c.partitions[fetched.Partition]; part != nil {
		next = part.next.Offset
	}
	if next < 0 || len(fetched.Records) == 0 {
		return
	}
	lost := min(fetched.LogStartOffset, fetched.Records[0].Offset) - next
	if lost <= 0 {
		return
	}
	c.Log.Error("notifications were deleted before they could be delivered; check the topic's retention", "partition", fetched.Partition, "records", lost)
	if c.Observer != nil {
		c.Observer.Lost(c.Now(), lost)
	}
}
