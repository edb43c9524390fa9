package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/state"
)

// rebalanceTimeout is how long the group waits for a worker that is restoring.
const rebalanceTimeout = 10 * time.Minute

var errReplaced = errors.New("the group has given this worker's shards to others")

// assignment carries the group's decisions from the client to the worker.
type assignment struct {
	mutex  sync.Mutex
	shards []int
	// released is closed once the worker has let go of all others.
	released chan struct{}
	changed  chan struct{}
	// isDecided is set by the first decision, if only for no shards, and isKnown once the worker has seen it.
	isDecided, isKnown bool
}

func (s *session) groupOptions() []kgo.Opt {
	a, exchange := &s.assignment, s.topics.Own(engine.ExchangeTopic)
	change := func(apply func()) {
		a.mutex.Lock()
		apply()
		a.mutex.Unlock()
		select {
		case a.changed <- struct{}{}:
		default:
		}
	}
	return []kgo.Opt{
		// The client ends with the session, or it would join the group again by itself.
		kgo.WithContext(s.ctx),
		kgo.ConsumerGroup(s.topics.Group()), kgo.ConsumeTopics(exchange), kgo.InstanceID(s.config.Worker),
		kgo.Balancers(kgo.CooperativeStickyBalancer()), kgo.DisableAutoCommit(), kgo.WithHooks(groupErrors{s}),
		kgo.SessionTimeout(s.config.Timeout), kgo.HeartbeatInterval(min(5*s.config.Interval, s.config.Timeout/4)), kgo.RebalanceTimeout(rebalanceTimeout),
		// Positions are in the state, so the client need not look for any.
		kgo.AdjustFetchOffsetsFn(func(context.Context, map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
			return nil, nil
		}),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, added map[string][]int32) {
			change(func() {
				a.isDecided = true
				for _, shard := range added[exchange] {
					a.shards = append(a.shards, int(shard))
				}
			})
		}),
		kgo.OnPartitionsRevoked(func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
			if len(revoked[exchange]) == 0 {
				return
			}
			released := make(chan struct{})
			change(func() {
				a.shards = slices.DeleteFunc(a.shards, func(shard int) bool { return slices.Contains(revoked[exchange], int32(shard)) })
				a.released = released
			})
			select {
			case <-released:
			case <-s.ctx.Done():
			}
		}),
		kgo.OnPartitionsLost(func(context.Context, *kgo.Client, map[string][]int32) { s.cancel(errReplaced) }),
	}
}

type groupErrors struct{ *session }

func (s groupErrors) OnGroupManageError(err error) {
	if errors.Is(err, kerr.FencedInstanceID) {
		err = fmt.Errorf("another process runs as the worker %q: %w", s.config.Worker, err)
	}
	s.cancel(fmt.Errorf("in the group %q: %w", s.topics.Group(), err))
}

// rebalance gives up and restores shards as the group has decided, and reports a change.
func (s *session) rebalance() (hasChanged bool, err error) {
	a := &s.assignment
	a.mutex.Lock()
	assigned, released := slices.Clone(a.shards), a.released
	a.released, a.isKnown = nil, a.isDecided
	a.mutex.Unlock()
	if released != nil {
		if err := s.checkpoint(true); err != nil {
			return false, err
		}
		for shard := range s.stores {
			if !slices.Contains(assigned, shard) {
				s.worker.Drop(shard)
				delete(s.stores, shard)
			}
		}
		close(released)
	}
	added := slices.DeleteFunc(slices.Clone(assigned), func(shard int) bool { return s.stores[shard] != nil })
	if released == nil && len(added) == 0 {
		return false, nil
	}
	if s.fetched != nil {
		<-s.fetched
		s.fetched = nil
	}
	s.config.Recorder.Unassigned()
	started := time.Now()
	if err := s.restore(added, len(assigned)); err != nil {
		return false, err
	}
	s.config.Log.Info("shards assigned", "shards", slices.Sorted(maps.Keys(s.stores)), "restored", len(added), "took", time.Since(started).String())
	return true, s.rewind()
}

func (s *session) restore(shards []int, total int) error {
	if len(shards) == 0 {
		return nil
	}
	s.readyAt.Store(0)
	member, _ := s.client.GroupMetadata()
	if s.member = cmp.Or(s.member, member); s.member != member {
		return errReplaced
	}
	if err := s.awaitPreviousOwners(shards); err != nil {
		return err
	}
	stores := make([]*state.Store, len(shards))
	group, ctx := errgroup.WithContext(s.ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for i, shard := range shards {
		group.Go(func() (err error) {
			if stores[i], err = s.replay(ctx, shard, int(s.config.MemoryBudget)/total); err != nil {
				return fmt.Errorf("restoring shard %d: %w", shard, err)
			}
			return nil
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
	topic := kmsg.OffsetFetchRequestTopic{Topic: s.topics.Own(engine.ExchangeTopic)}
	for _, shard := range shards {
		topic.Partitions = append(topic.Partitions, int32(shard))
	}
	for since := time.Now(); ; {
		request := kmsg.NewPtrOffsetFetchRequest()
		request.Group, request.Topics, request.RequireStable = s.topics.Group(), []kmsg.OffsetFetchRequestTopic{topic}, true
		response, err := request.RequestWith(s.ctx, s.client)
		if err != nil {
			return err
		}
		code := response.ErrorCode
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				code = cmp.Or(code, partition.ErrorCode)
			}
		}
		if err := kerr.ErrorForCode(code); !kerr.IsRetriable(err) {
			return err
		}
		if time.Since(since) > 2*s.config.Timeout {
			s.config.Log.Error("a transaction holds these shards past its time-out; if this goes on, find and abort it with kafka-transactions.sh", "shards", shards)
			since = time.Now()
		}
		if err := pause(s.ctx, retryPause); err != nil {
			return err
		}
	}
}

func (s *session) replay(ctx context.Context, shard, budget int) (*state.Store, error) {
	store, err := state.Open(s.disks.shard(shard))
	if err != nil {
		return nil, fatal(fmt.Errorf("%w; deleting the data folder loses nothing", err))
	}
	f := s.intake.fetcher.clone()
	cursor := &Cursor{Topic: s.topics.Own(engine.StateTopic), Partition: shard, Offset: store.Offset()}
	// A transaction may be committed and its marker not yet in this partition.
	err = f.ReadToEnd(ctx, cursor, true, func(batch Batch) error {
		for _, record := range batch.Records {
			if err := store.Replay(record.Offset, record.Value, budget); err != nil {
				return fatal(fmt.Errorf("offset %d of %q: %w", record.Offset, cursor.Topic, err))
			}
		}
		return nil
	})
	return store, cmp.Or(err, fatal(store.Replayed()))
}
