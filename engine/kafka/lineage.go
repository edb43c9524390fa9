package kafka

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirlab/weir/engine/control"
)

// This file makes sure that a cursor's offset still means what it did.

// A brokenLog no longer holds what was read from it.
type brokenLog struct {
	topic string
	// partition is control.AllPartitions if it is about the topic.
	partition int
	cause     string
}

func (b brokenLog) Error() string {
	if b.partition == control.AllPartitions {
		return fmt.Sprintf("the topic %q %s", b.topic, b.cause)
	}
	return fmt.Sprintf("partition %d of the topic %q %s", b.partition, b.topic, b.cause)
}

func madeAgain(topic string) error {
	return fatal(brokenLog{topic, control.AllPartitions, "was deleted and made again, so the offsets in it mean nothing"})
}

// withRemedy tells an operator how to go on, if err is about the log of a source or table.
func (t Topics) withRemedy(err error) error {
	broken, isBroken := errors.AsType[brokenLog](err)
	for _, in := range t.Project.Inputs {
		if !isBroken || t.Input(in) != broken.topic {
			continue
		}
		command := "weir resume " + in.Name
		if broken.partition != control.AllPartitions {
			command += fmt.Sprint(" --partition ", broken.partition)
		}
		return fatal(fmt.Errorf("%w; say where to go on with `%s --from WHERE`, which is start, end, an offset or a time", broken, command))
	}
	return err
}

// leaderFor returns the broker to fetch a cursor from.
func (f *Fetcher) leaderFor(c *Cursor) (leader, error) {
	topic := f.topics[c.Topic]
	l := topic.leaders[c.Partition]
	if areOtherTopics(c.Lineage.TopicID, topic.id) {
		return l, madeAgain(c.Topic)
	}
	if c.Lineage.HasEpoch && l.epoch >= 0 && l.epoch < c.Lineage.Epoch {
		return l, fmt.Errorf("the brokers name a leader of epoch %d for partition %d of %q, which has been read up to epoch %d", l.epoch, c.Partition, c.Topic, c.Lineage.Epoch)
	}
	return l, nil
}

// checkEpoch asks a new leader whether it has all that a cursor has read.
func (f *Fetcher) checkEpoch(ctx context.Context, c *Cursor) error {
	l := f.topics[c.Topic].leaders[c.Partition]
	if !c.Lineage.HasEpoch || l.epoch <= max(c.Lineage.Epoch, c.checkedEpoch) {
		return nil
	}
	partition := kmsg.OffsetForLeaderEpochRequestTopicPartition{Partition: int32(c.Partition), CurrentLeaderEpoch: l.epoch, LeaderEpoch: c.Lineage.Epoch}
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID = -1
	request.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: c.Topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, f.client.Broker(int(l.broker)))
	if err != nil {
		return err
	}
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return kerr.UnknownTopicOrPartition
	}
	end := response.Topics[0].Partitions[0]
	if err := kerr.ErrorForCode(end.ErrorCode); err != nil {
		return err
	}
	// An answer about no epoch, or a later one, says that the leader has none to compare with.
	isAboutEpoch := end.LeaderEpoch >= 0 && end.LeaderEpoch <= c.Lineage.Epoch
	if isAboutEpoch && end.EndOffset < c.Offset {
		return fatal(brokenLog{c.Topic, c.Partition, fmt.Sprintf("was read up to offset %d, and a new leader has cut it off at %d", c.Offset, end.EndOffset)})
	}
	c.checkedEpoch = l.epoch
	return nil
}

// outOfRange answers for a cursor that is outside its partition.
func (f *Fetcher) outOfRange(ctx context.Context, c *Cursor) (Batch, error) {
	l := f.topics[c.Topic].leaders[c.Partition]
	starts := map[string][]int64{c.Topic: make([]int64, f.Partitions(c.Topic))}
	if err := f.listAt(ctx, l.broker, []*Cursor{c}, AtStart, starts); err != nil {
		return Batch{}, err
	}
	if start := starts[c.Topic][c.Partition]; start > c.Offset {
		return f.skipTo(c, start), nil
	}
	// The leader may be one from the past. Trouble has the brokers asked again.
	if c.refusedBy == nil || *c.refusedBy != l {
		c.refusedBy = &l
		return Batch{}, kerr.OffsetOutOfRange
	}
	return Batch{}, fatal(brokenLog{c.Topic, c.Partition, fmt.Sprintf("was read up to offset %d, and now ends before that", c.Offset)})
}

// lastEpoch returns the leader's epoch in the last of some record batches that starts before an offset.
func lastEpoch(batches []byte, before int64) (epoch int32, isKnown bool) {
	// A batch starts with its offset, its length from there on, the epoch and its version.
	const lengthAt, epochAt, versionAt = 8, 12, 16
	for len(batches) > versionAt && int64(binary.BigEndian.Uint64(batches)) < before {
		epoch = int32(binary.BigEndian.Uint32(batches[epochAt:]))
		isKnown = batches[versionAt] >= 2 && epoch >= 0
		size := epochAt + int(binary.BigEndian.Uint32(batches[lengthAt:]))
		batches = batches[min(size, len(batches)):]
	}
	return epoch, isKnown
}
