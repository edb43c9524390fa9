package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirlab/weir/engine/control"
)

// A Point names a place in any partition.
type Point struct {
	// timestamp is as the protocol has it.
	timestamp   int64
	isCommitted bool
	// offset, if it is set, is the point itself, and the rest names the most that it can be.
	offset *int64
}

// The points that need no time. AtEnd is behind open transactions, and AtStableEnd before them.
var (
	AtStart     = Point{timestamp: -2}
	AtEnd       = Point{timestamp: -1}
	AtStableEnd = Point{timestamp: -1, isCommitted: true}
)

// AtTime is the first record with a timestamp from some epoch milliseconds on.
func AtTime(ms int64) Point { return Point{timestamp: max(ms, 0)} }

// AtOffset is a point in one partition.
func AtOffset(offset int64) Point { return Point{timestamp: AtEnd.timestamp, offset: &offset} }

// listOffsets asks the leaders once, and leaves out the topics that do not exist. A
// partition has control.UnknownOffset if it has no such point, or gave no answer.
func listOffsets(ctx context.Context, client *kgo.Client, at Point, topics ...string) (map[string][]int64, error) {
	f := NewFetcher(client)
	f.follow(topics)
	if err := f.refresh(ctx); err != nil {
		return nil, err
	}
	offsets := map[string][]int64{}
	byLeader := map[int32][]*Cursor{}
	for name, topic := range f.topics {
		for partition, l := range topic.leaders {
			offsets[name] = append(offsets[name], control.UnknownOffset)
			byLeader[l.broker] = append(byLeader[l.broker], &Cursor{Topic: name, Partition: partition})
		}
	}
	failures := make(chan error)
	for broker, cursors := range byLeader {
		go func() { failures <- f.listAt(ctx, broker, cursors, at, offsets) }()
	}
	var err error
	for range byLeader {
		err = errors.Join(err, <-failures)
	}
	return offsets, err
}

// awaitOffsets is listOffsets for one topic, until every partition has answered. One
// that has no record from a time on gives its end.
func awaitOffsets(ctx context.Context, client *kgo.Client, at Point, topic string) ([]int64, error) {
	for {
		// The ends come first, so that no record can fall between the two answers.
		ends, endsErr := listOffsets(ctx, client, AtStableEnd, topic)
		found, err := listOffsets(ctx, client, at, topic)
		err = errors.Join(endsErr, err)
		if err == nil && (len(found[topic]) == 0 || len(found[topic]) != len(ends[topic])) {
			return nil, fmt.Errorf("there is no topic %q", topic)
		}
		if err == nil {
			return withEnds(found[topic], ends[topic]), nil
		}
		if isFatal(err) || pause(ctx, retryPause) != nil {
			return nil, fmt.Errorf("listing the offsets of %q: %w", topic, err)
		}
	}
}

func withEnds(offsets, ends []int64) []int64 {
	for partition, offset := range offsets {
		if offset == control.UnknownOffset {
			offsets[partition] = ends[partition]
		}
	}
	return offsets
}

// listAt fills in the offsets of some partitions that one broker leads.
func (f *Fetcher) listAt(ctx context.Context, broker int32, partitions []*Cursor, at Point, offsets map[string][]int64) error {
	request := kmsg.NewPtrListOffsetsRequest()
	if at.isCommitted {
		request.IsolationLevel = readCommitted
	}
	for _, c := range partitions {
		i := slices.IndexFunc(request.Topics, func(t kmsg.ListOffsetsRequestTopic) bool { return t.Topic == c.Topic })
		if i < 0 {
			i, request.Topics = len(request.Topics), append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: c.Topic})
		}
		partition := kmsg.NewListOffsetsRequestTopicPartition()
		partition.Partition, partition.Timestamp = int32(c.Partition), at.timestamp
		partition.CurrentLeaderEpoch = f.topics[c.Topic].leaders[c.Partition].epoch
		request.Topics[i].Partitions = append(request.Topics[i].Partitions, partition)
	}
	response, err := request.RequestWith(ctx, f.client.Broker(int(broker)))
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if refusal := kerr.ErrorForCode(partition.ErrorCode); refusal != nil {
				err = refusal
			} else {
				offsets[topic.Topic][partition.Partition] = partition.Offset
			}
		}
	}
	return err
}
