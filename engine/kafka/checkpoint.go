package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine"
)

// trimInterval is how often the exchange topic loses what has been consumed.
const trimInterval = 30 * time.Second

// checkpoints is what a session remembers between them.
type checkpoints struct {
	last, trimmed time.Time
	// committing gives the outcome of the commit that is under way.
	committing chan error
	stateEnds  []int64
	// flushed is closed once the disk has all that the commits so far have left for it.
	flushed chan struct{}
	// readUpTo holds, for each partition, the time up to which its records are read.
	readUpTo map[feedKey]int64
}

func (c *checkpoints) noteRead(batch feedBatch, asked int64) {
	if c.readUpTo == nil {
		c.readUpTo = map[feedKey]int64{}
	}
	if batch.Next >= batch.Stable {
		c.readUpTo[batch.feedKey] = asked
	} else if last := len(batch.Records) - 1; last >= 0 {
		c.readUpTo[batch.feedKey] = max(c.readUpTo[batch.feedKey], batch.Records[last].Timestamp)
	}
}

// checkpoint starts a commit. The worker goes on meanwhile, unless it must wait.
func (s *session) checkpoint(mustWait bool) error {
	if err := s.awaitCommit(); err != nil {
		return err
	}
	c := &s.checkpoints
	c.last = time.Now()
	checkpoint, err := s.worker.Checkpoint()
	if err != nil {
		return s.fault()
	}
	status, onDisk := s.worker.Status(), s.disks.bytes()
	s.notePace(status, onDisk > s.config.DiskBudget)
	offsets := kadm.Offsets{}
	for shard := range s.stores {
		offsets.AddOffset(s.topics.Own(engine.ExchangeTopic), int32(shard), s.worker.ExchangeOffset(shard), -1)
	}
	started, readUpTo, isReady, member := c.last, maps.Clone(c.readUpTo), s.isCurrent && s.isStarted && s.assignment.isKnown, s.member
	c.committing = make(chan error, 1)
	go func(outcome chan<- error) {
		bytes, err := s.commit(checkpoint.Outputs, member, offsets, status)
		if err == nil {
			s.config.Recorder.Committed(s.Now(), checkpoint.Counts, status, time.Since(started), bytes)
			s.config.Recorder.StateOnDisk(onDisk)
			s.lag.committed(status, readUpTo)
			s.quiet.committed(status)
			if isReady {
				s.readyAt.Store(time.Now().UnixMilli())
			}
			if s.config.Committed != nil {
				s.config.Committed(checkpoint, status)
			}
			checkpoint.Recycle()
			s.startFlush(checkpoint)
		} else {
			s.cancel(err)
		}
		outcome <- err
	}(c.committing)
	if !mustWait && !checkpoint.MustWait {
		return nil
	}
	return s.awaitDisk()
}

// startFlush writes to the disk beside the worker, after any earlier flush.
func (s *session) startFlush(checkpoint engine.Checkpoint) {
	if !checkpoint.HasFlush() {
		return
	}
	c := &s.checkpoints
	earlier, done, stateEnds := c.flushed, make(chan struct{}), slices.Clone(c.stateEnds)
	c.flushed, checkpoint.Outputs = done, nil
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		if err := checkpoint.Flush(func(shard int) int64 { return stateEnds[shard] }); err != nil {
			s.cancel(fatal(err))
		}
	}()
}

// awaitDisk waits for the commit that is under way, and for every flush.
func (s *session) awaitDisk() error {
	err := s.awaitCommit()
	if flushed := s.checkpoints.flushed; flushed != nil {
		<-flushed
	}
	return cmp.Or(err, context.Cause(s.ctx))
}

func (s *session) awaitCommit() error {
	committing := s.checkpoints.committing
	if s.checkpoints.committing = nil; committing == nil {
		return nil
	}
	return <-committing
}

// commit writes one transaction, and returns its size.
func (s *session) commit(outputs []engine.Output, member string, offsets kadm.Offsets, status engine.Status) (bytes int64, err error) {
	if s.config.Faults != nil {
		err = s.config.Faults.CommitError()
	}
	if err != nil || len(outputs) == 0 {
		return 0, err
	}
	fence := func(ctx context.Context) error { return s.commitOffsets(ctx, member, offsets, status) }
	if bytes, err = s.transact(outputs, fence, s.checkPartitions); err != nil {
		return 0, fmt.Errorf("committing a checkpoint: %w", err)
	}
	s.trimExchange(offsets)
	return bytes, nil
}

// transact writes outputs, and commits them if the conditions, which run meanwhile, all hold.
func (s *session) transact(outputs []engine.Output, conditions ...func(context.Context) error) (bytes int64, err error) {
	ctx, cancel := context.WithTimeoutCause(s.ctx, 2*s.config.Timeout, errors.New("the brokers did not take it in time"))
	defer cancel()
	if err := s.client.BeginTransaction(); err != nil {
		return 0, err
	}
	var checks errgroup.Group
	for _, holds := range conditions {
		checks.Go(func() error { return holds(ctx) })
	}
	bytes, err = s.produce(ctx, outputs)
	if err = errors.Join(err, checks.Wait()); err != nil {
		// Only to spare readers the time-out: the next session aborts it in any case.
		_ = s.client.EndTransaction(ctx, kgo.TryAbort)
	} else {
		err = s.client.EndTransaction(ctx, kgo.TryCommit)
	}
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	return bytes, nil
}

// checkPartitions fails if a partition has been added, since the watermarks of the
// work so far took no account of it.
func (s *session) checkPartitions(ctx context.Context) error {
	topics, err := describeBy(ctx, s.client, s.topics.inputs(), 1)
	if err != nil {
		return err
	}
	return s.checkCounts(func(topic string) int { return len(topics[topic].leaders) })
}

func (s *session) checkCounts(partitionsOf func(topic string) int) error {
	for _, in := range s.topics.Project.Inputs {
		if count := partitionsOf(s.topics.Input(in)); count > s.partitions[in.Index] {
			return fmt.Errorf("%w: %q now has %d partitions", engine.ErrStartOver, in.Name, count)
		}
	}
	return nil
}

func (s *session) produce(ctx context.Context, outputs []engine.Output) (bytes int64, err error) {
	var mutex sync.Mutex
	var failure error
	done := func(r *kgo.Record, err error) {
		if err != nil {
			mutex.Lock()
			defer mutex.Unlock()
			failure = cmp.Or(failure, fmt.Errorf("writing to %q: %w", r.Topic, err))
		}
	}
	records, now := make([]kgo.Record, len(outputs)), time.Now()
	var role engine.Topic
	var topic string
	for i, output := range outputs {
		if output.Topic != role {
			role, topic = output.Topic, s.topics.Own(output.Topic)
		}
		r := &records[i]
		r.Topic, r.Partition, r.Key, r.Value, r.Timestamp = topic, int32(output.Partition), output.Key, output.Value, now
		bytes += int64(len(r.Value))
		s.client.Produce(ctx, r, done)
	}
	if err := s.client.Flush(ctx); err != nil {
		return 0, err
	}
	for i, output := range outputs {
		if output.Topic == engine.StateTopic {
			s.checkpoints.stateEnds[output.Partition] = records[i].Offset + 1
		}
	}
	mutex.Lock()
	defer mutex.Unlock()
	return bytes, failure
}

// trimExchange stands in for retention, which would also delete what is unread.
func (s *session) trimExchange(offsets kadm.Offsets) {
	c := &s.checkpoints
	if time.Since(c.trimmed) < trimInterval {
		return
	}
	c.trimmed = time.Now()
	go func() {
		responses, err := kadm.NewClient(s.client).DeleteRecords(s.ctx, offsets)
		if err = cmp.Or(err, responses.Error()); err != nil && s.ctx.Err() == nil {
			s.config.Log.Warn("the exchange topic could not be trimmed", "cause", err.Error())
		}
	}()
}

// partitioner puts a shard's records in its partition, and others where Java would.
type partitioner struct{ topics Topics }

func (p partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	if topic == p.topics.Own(engine.StateTopic) || topic == p.topics.Own(engine.ExchangeTopic) {
		return kgo.ManualPartitioner().ForTopic(topic)
	}
	return kgo.StickyKeyPartitioner(nil).ForTopic(topic)
}
