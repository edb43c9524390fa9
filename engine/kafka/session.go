package kafka

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"
	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/state"
)

const (
	// sliceBudget is how many events run before the worker looks up again.
	sliceBudget = 1 << 15
	// maxPendingBytes brings a checkpoint forward.
	maxPendingBytes = 24 << 20
)

// A session is one unbroken membership of the group, with one worker and one
// producer. Any fault ends it, so there is one way to recover: from the commit.
type session struct {
	*Runtime
	ctx    context.Context
	cancel context.CancelCauseFunc
	client *kgo.Client
	worker *engine.Worker

	assignment assignment
	// member is the id under which the shards in stores were restored.
	member string
	stores map[int]*state.Store

	// partitions holds how many each input had when the session began.
	partitions []int

	intake        *intake
	pacing        pacing
	fetched       chan delivery
	controlOffset int64
	warnedAt      time.Time
	// isCurrent is false from a restore until the tables have been read to their end.
	// isStarted is false until the requests that were pending at the start are judged.
	isCurrent, isStarted bool
	hasWork, isDrained   bool

	calls       calls
	checkpoints checkpoints
}

func newSession(ctx context.Context, r *Runtime) (*session, error) {
	s := &session{Runtime: r, stores: map[int]*state.Store{}}
	s.calls = calls{results: make(chan callResult), warnedAt: map[string]time.Time{}}
	s.ctx, s.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	s.assignment.changed = make(chan struct{}, 1)
	s.checkpoints = checkpoints{stateEnds: make([]int64, r.config.Shards), trimmed: time.Now()}
	var err error
	s.worker, err = engine.NewWorker(engine.Config{
		Library: r.config.Library, Shards: r.config.Shards, Schemas: s.lookUpSchema,
		MemoryBudget: int(r.config.MemoryBudget), Traces: r.config.Traces, Warn: r.quiet.warningFor,
	})
	if err == nil {
		s.client, err = kgo.NewClient(slices.Concat(r.config.Client, s.groupOptions(), s.producerOptions())...)
	}
	if err != nil {
		s.cancel(err)
		return nil, fatal(err)
	}
	// The group only deals out partitions; a Fetcher reads them.
	s.client.PauseFetchTopics(r.topics.Own(engine.ExchangeTopic))
	if s.intake, err = newIntake(ctx, s); err == nil {
		err = r.disks.open(s.intake.fetcher.topics[r.topics.Own(engine.StateTopic)].id)
	}
	if err == nil {
		err = s.startProducer(ctx)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	for _, in := range r.topics.Project.Inputs {
		s.partitions = append(s.partitions, s.intake.fetcher.Partitions(r.topics.Input(in)))
		s.worker.SetPartitions(in, s.partitions[in.Index])
	}
	return s, nil
}

// fault returns why the session cannot go on, or nil.
func (s *session) fault() error {
	err := s.worker.Err()
	if !errors.Is(err, engine.ErrStartOver) {
		err = fatal(err)
	}
	return cmp.Or(context.Cause(s.ctx), err)
}

func (s *session) transactionalID() string { return s.topics.Group() + "." + s.config.Worker }

func (s *session) producerOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.TransactionalID(s.transactionalID()), kgo.TransactionTimeout(s.config.Timeout),
		// Later versions change how a transaction's offsets are sent, which commitOffsets does itself.
		kgo.MaxVersions(kversion.V3_9_0()),
		// The coordinator often turns a checkpoint's offsets away for a moment, and the client would wait 250 ms.
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(time.Millisecond<<min(tries, 10), time.Second) }),
		kgo.ConcurrentTransactionsBackoff(time.Millisecond), kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RecordPartitioner(partitioner{s.topics}), kgo.ProducerBatchCompression(kgo.SnappyCompression()),
		kgo.UnknownTopicRetries(-1), kgo.ManualFlushing(), kgo.MaxBufferedRecords(1 << 30),
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			if slices.Contains([]string{s.topics.Own(engine.StateTopic), s.topics.Own(engine.ExchangeTopic), s.topics.Own(engine.RejectsTopic)}, topic) {
				return engine.MaxOutputBytes
			}
			return 1_000_000
		}),
	}
}

func (s *session) close() {
	s.cancel(context.Canceled)
	s.client.Close()
	_ = s.awaitDisk() // Nobody builds on its outcome.
}

// lookUpSchema holds the worker up while the registry is down, so that no event fails for it.
func (s *session) lookUpSchema(prefix []byte) (registry.Writer, error) {
	for delay := retryPause; ; delay = min(2*delay, 2*time.Second) {
		writer, err := s.config.Schemas(s.ctx, prefix)
		if err == nil || errors.Is(err, registry.ErrUnknown) {
			return writer, err
		}
		s.config.Log.Warn("reading is paused until the schema registry answers", "cause", err.Error())
		if err := pause(s.ctx, delay); err != nil {
			return writer, err
		}
	}
}

// turn is one pass of Run. The next fetch and the last commit run beside it.
func (s *session) turn(running context.Context) error {
	if _, err := s.rebalance(); err != nil {
		return err
	}
	if s.fetched == nil {
		s.prefetch()
	}
	// Reading waits while there is work, which is the backpressure.
	if !s.hasWork {
		fetched := s.fetched
		if s.config.Faults != nil && s.config.Faults.IsPaused() {
			fetched = nil
		}
		select {
		case d := <-fetched:
			s.prefetch()
			if err := s.take(d); err != nil {
				return err
			}
		case result := <-s.calls.results:
			s.takeResults(result)
		case <-s.assignment.changed:
		case <-time.After(s.config.Interval):
		case <-running.Done():
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	}
	s.repeatCalls(time.Now())
	hasVerdicts := s.worker.Judge()
	s.advance()
	if hasVerdicts || time.Since(s.checkpoints.last) >= s.interval() || s.worker.PendingBytes() > maxPendingBytes {
		return s.checkpoint(false)
	}
	return nil
}

// interval is halved among several workers, where a notification waits for two
// checkpoints in a row. A worker that is behind gains more by working.
func (s *session) interval() time.Duration {
	if s.isDrained && len(s.stores) < s.config.Shards {
		return s.config.Interval / 2
	}
	return s.config.Interval
}

func (s *session) prefetch() {
	s.chooseCursors()
	fetched := make(chan delivery, 1)
	s.fetched = fetched
	go func() { fetched <- s.intake.next(s.ctx, s.config.Interval/5) }()
}

// workOnce is turn without anything in the background, and without the checkpoint.
func (s *session) workOnce() (isBusy bool, err error) {
	if len(s.stores) == 0 {
		select {
		case <-s.assignment.changed:
		case <-time.After(retryPause):
		}
	}
	if isBusy, err = s.rebalance(); err != nil {
		return false, err
	}
	s.chooseCursors()
	d := s.intake.next(s.ctx, 0)
	wasStarted := s.isStarted
	if err := s.take(d); err != nil {
		return false, err
	}
	isBusy = s.worker.Judge() || isBusy || d.hasNews || !wasStarted
	s.repeatCalls(time.Now().Add(longestCallPause))
	for {
		if err := s.awaitCalls(); err != nil {
			return false, err
		}
		s.advance()
		if !s.hasWork && s.calls.inFlight == 0 {
			return isBusy, s.fault()
		}
		isBusy = true
	}
}

func (s *session) advance() {
	if s.config.Due != nil {
		s.worker.SetDue(s.config.Due())
	}
	s.hasWork = s.isCurrent && s.worker.Advance(sliceBudget)
	for _, call := range s.worker.Calls() {
		s.startCall(attempt{Call: call})
	}
}

// leave commits, saves the next start a replay, and hands the shards on at once.
func (s *session) leave() error {
	if err := s.checkpoint(true); err != nil {
		return err
	}
	s.close()
	ctx, cancel := context.WithTimeout(context.Background(), s.config.Timeout)
	defer cancel()
	// A member with a fixed id stays in the group unless it says otherwise.
	client, err := kgo.NewClient(s.config.Client...)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).LeaveGroup(ctx, kadm.LeaveGroup(s.topics.Group()).InstanceIDs(s.config.Worker)); err != nil {
		s.config.Log.Warn("the other workers will take over only after the time-out", "cause", err.Error())
	}
	var flushes errgroup.Group
	flushes.SetLimit(runtime.GOMAXPROCS(0))
	for shard, store := range s.stores {
		flushes.Go(func() error { return store.Flush().Write(s.checkpoints.stateEnds[shard]) })
	}
	return flushes.Wait()
}
