package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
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
