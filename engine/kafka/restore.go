package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"runtime"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/state"
)

// A broker that has been replaced without knowing answers every read, from the past,
// but can get no write acknowledged. So a restore believes only an answer that
// contains something which it has just written.

// claimKey is no block's key, so its tombstone deletes nothing.
var claimKey = []byte("claim")

func (s *session) restore(shards []int, total int) error {
	if len(shards) == 0 {
		return nil
	}
	s.readyAt.Store(0)
	member, _ := s.client.GroupMetadata()
	s.member = cmp.Or(s.member, member)
	if s.member != member {
		return errReplaced
	}
	if err := s.awaitPreviousOwners(shards); err != nil {
		return err
	}
	if err := s.claim(shards); err != nil {
		return err
	}
	stores := make([]*state.Store, len(shards))
	group, ctx := errgroup.WithContext(s.ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for i, shard := range shards {
		group.Go(func() (err error) {
			stores[i], err = s.replay(ctx, shard, int(s.config.MemoryBudget)/total)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, shard := range shards {
		s.stores[shard] = stores[i]
		s.worker.Own(shard, stores[i])
	}
	return nil
}

// awaitPreviousOwners waits until no transaction that holds these shards' offsets
// is open. A later one of an earlier owner is refused, so the logs are then final.
func (s *session) awaitPreviousOwners(shards []int) error {
	token := rand.Text()
	for since := time.Now(); ; {
		offsets, err := s.stableOffsets(shards)
		switch {
		case err == nil && allHold(offsets, token):
			return nil
		case err == nil:
			err = s.signOffsets(offsets, token)
		case kerr.IsRetriable(err):
			err = pause(s.ctx, retryPause)
		}
		if err != nil {
			return err
		}
		if time.Since(since) > 2*s.config.Timeout {
			s.config.Log.Error("a transaction holds these shards past its time-out; if this goes on, find and abort it with kafka-transactions.sh", "shards", shards)
			since = time.Now()
		}
	}
}

func allHold(offsets []kmsg.OffsetFetchResponseTopicPartition, token string) bool {
	for _, offset := range offsets {
		if offset.Metadata == nil || *offset.Metadata != token {
			return false
		}
	}
	return len(offsets) > 0
}

// stableOffsets fails with a retriable error while a transaction holds one of them.
func (s *session) stableOffsets(shards []int) (offsets []kmsg.OffsetFetchResponseTopicPartition, err error) {
	topic := kmsg.OffsetFetchRequestTopic{Topic: s.topics.Own(engine.ExchangeTopic)}
	for _, shard := range shards {
		topic.Partitions = append(topic.Partitions, int32(shard))
	}
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.Topics, request.RequireStable = s.topics.Group(), []kmsg.OffsetFetchRequestTopic{topic}, true
	response, err := request.RequestWith(s.ctx, s.client)
	if err != nil {
		return nil, err
	}
	code := response.ErrorCode
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			code, offsets = cmp.Or(code, partition.ErrorCode), append(offsets, partition)
		}
	}
	return offsets, kerr.ErrorForCode(code)
}

// signOffsets commits the same offsets again, with a token.
func (s *session) signOffsets(offsets []kmsg.OffsetFetchResponseTopicPartition, token string) error {
	topic := kmsg.OffsetCommitRequestTopic{Topic: s.topics.Own(engine.ExchangeTopic)}
	for _, offset := range offsets {
		partition := kmsg.NewOffsetCommitRequestTopicPartition()
		partition.Partition, partition.Offset, partition.Metadata = offset.Partition, max(offset.Offset, 0), &token
		topic.Partitions = append(topic.Partitions, partition)
	}
	commit := kmsg.NewPtrOffsetCommitRequest()
	commit.Group, commit.MemberID, commit.InstanceID = s.topics.Group(), s.member, &s.config.Worker
	commit.Topics = []kmsg.OffsetCommitRequestTopic{topic}
	return retry(s.ctx, func() (code int16, err error) {
		commit.Generation, err = s.generationOf(s.member)
		if err != nil {
			return 0, err
		}
		response, err := commit.RequestWith(s.ctx, s.client)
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

// claim appends a record to the logs of some shards. It is the last one in stateEnds.
func (s *session) claim(shards []int) error {
	if err := s.awaitCommit(); err != nil {
		return err
	}
	claims := make([]engine.Output, len(shards))
	for i, shard := range shards {
		claims[i] = engine.Output{Topic: engine.StateTopic, Partition: shard, Key: claimKey}
	}
	if _, err := s.transact(claims); err != nil {
		return fmt.Errorf("claiming shards: %w", err)
	}
	return nil
}

func (s *session) replay(ctx context.Context, shard, budget int) (*state.Store, error) {
	f := s.intake.fetcher.clone()
	cursor := &Cursor{Topic: s.topics.Own(engine.StateTopic), Partition: shard}
	var wait time.Duration
	read := func(from int64, visit func(int64, []byte) error) (int64, error) {
		cursor.Offset = from
		batches, err := f.Fetch(ctx, []*Cursor{cursor}, wait)
		for _, batch := range batches {
			wait = batch.waitAfter()
			for _, record := range batch.Records {
				if err := visit(record.Offset, record.Value); err != nil {
					return 0, fmt.Errorf("offset %d of %q: %w", record.Offset, cursor.Topic, err)
				}
			}
		}
		return cursor.Offset, err
	}
	store, err := state.Restore(s.disks.shard(shard), s.checkpoints.stateEnds[shard]-1, read, budget)
	if err != nil && ctx.Err() == nil {
		return nil, fatal(fmt.Errorf("restoring shard %d: %w", shard, err))
	}
	return store, err
}
