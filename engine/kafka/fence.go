package kafka

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirlab/weir/engine"
)

// addOffsets adds the group to the worker's transaction, and returns its producer.
func (s *session) addOffsets(ctx context.Context) (id int64, epoch int16, err error) {
	if id, epoch, err = s.client.ProducerID(ctx); err != nil {
		return 0, 0, err
	}
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID, add.ProducerID, add.ProducerEpoch, add.Group = s.transactionalID(), id, epoch, s.topics.Group()
	return id, epoch, retry(ctx, func() (int16, error) {
		response, err := add.RequestWith(ctx, s.client)
		if err != nil {
			return 0, err
		}
		return response.ErrorCode, nil
	})
}

// commitOffsets is the fence: the group takes offsets only from a current member,
// and a new owner waits for the transaction that holds them. The offsets of the
// sources are there for tools that watch a group's lag.
func (s *session) commitOffsets(ctx context.Context, member string, exchange kadm.Offsets, status engine.Status) (err error) {
	commit := kmsg.NewPtrTxnOffsetCommitRequest()
	if commit.ProducerID, commit.ProducerEpoch, err = s.addOffsets(ctx); err != nil {
		return err
	}
	commit.TransactionalID, commit.Group, commit.MemberID, commit.InstanceID = s.transactionalID(), s.topics.Group(), member, &s.config.Worker
	offsets := maps.Clone(exchange)
	for _, p := range status.Partitions {
		offsets.AddOffset(s.topics.Input(s.topics.Project.Input(p.Input)), int32(p.Partition), p.Offset, -1)
	}
	for name, partitions := range offsets {
		topic := kmsg.TxnOffsetCommitRequestTopic{Topic: name}
		for number, offset := range partitions {
			topic.Partitions = append(topic.Partitions, kmsg.TxnOffsetCommitRequestTopicPartition{Partition: number, Offset: offset.At, LeaderEpoch: -1})
		}
		commit.Topics = append(commit.Topics, topic)
	}
	return retry(ctx, func() (code int16, err error) {
		commit.Generation, err = s.generationOf(member)
		if err != nil {
			return 0, err
		}
		response, err := commit.RequestWith(ctx, s.client)
		if err != nil {
			return 0, err
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				code = cmp.Or(code, partition.ErrorCode)
			}
		}
		return code, nil
	})
}

// generationOf returns the group's generation. A newer one is as good only while the
// membership is unbroken: the worker then still has every shard that it has not released.
func (s *session) generationOf(member string) (int32, error) {
	current, generation := s.client.GroupMetadata()
	if current != member || generation < 0 || s.ctx.Err() != nil {
		return 0, errReplaced
	}
	return generation, nil
}

// retry repeats a request while the broker's answer says that it may soon succeed.
func retry(ctx context.Context, request func() (code int16, err error)) error {
	for delay := time.Millisecond; ; delay = min(2*delay, retryPause) {
		code, err := request()
		refusal := kerr.ErrorForCode(code)
		mayPass := kerr.IsRetriable(refusal) || code == kerr.ConcurrentTransactions.Code || code == kerr.IllegalGeneration.Code || code == kerr.RebalanceInProgress.Code
		if err != nil || !mayPass || pause(ctx, delay) != nil {
			return cmp.Or(err, refusal)
		}
	}
}
