// Package kafka runs an engine.Worker on Kafka, exactly once. A consumer group
// deals out the shards, a transaction makes each checkpoint atomic and fences a
// worker that has been replaced, and a compacted topic holds the state.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/telemetry"
)

// Defaults of a Config.
const (
	DefaultMemoryBudget = 512 << 20
	DefaultDiskBudget   = 100 << 30
	DefaultInterval     = 100 * time.Millisecond
	DefaultTimeout      = 10 * time.Second
)

// Config describes one worker. Zero values are defaults.
type Config struct {
	Library *engine.Library
	// Client holds the options that reach the brokers.
	Client []kgo.Opt
	// Prefix is that of Topics.
	Prefix string
	// Worker must be unique, and should stay the same across restarts.
	Worker string
	// Shards defaults to the project's.
	Shards int
	// DataDir holds the state that outgrows memory, and speeds up a restart.
	// Without one, the memory budget bounds nothing.
	DataDir                  string
	MemoryBudget, DiskBudget int64
	// Interval is the longest time between checkpoints. Timeout is how long a silent
	// worker keeps its shards, and an unfinished transaction holds others up.
	Interval, Timeout time.Duration

	// Schemas is needed if some input is Avro, and Services if there are any.
	Schemas  func(ctx context.Context, prefix []byte) (registry.Writer, error)
	Services engine.Services
	// Now is the worker's clock, in epoch milliseconds. Run compares it with the brokers'.
	Now func() int64
	// Due, if it is set, gives what to pass to engine.Worker.SetDue.
	Due func() engine.Due
	// Webhooks holds a hash of each webhook's address, by channel, for the platform's shape.
	Webhooks map[string]string
	// Decision, if it is set, has Prepare accept a shape that is not the recorded one.
	Decision *Decision
	// Traces is that of engine.Config.
	Traces func(key string) bool

	Recorder *telemetry.Recorder
	Log      *slog.Logger
	// Committed sees each checkpoint once it is committed, in order. It must not keep
	// the records of the state and the exchange.
	Committed func(engine.Checkpoint, engine.Status)
	// Faults, if there are any, let a test disturb Run.
	Faults Faults
}

// Faults are switches that a running worker looks at. They must be safe to share.
type Faults interface {
	// IsPaused keeps the worker from reading.
	IsPaused() bool
	// CommitError fails each checkpoint for as long as it is not nil.
	CommitError() error
}

// A Runtime is one worker. Either call Run, or drive it with Step and Stop.
type Runtime struct {
	config  Config
	topics  Topics
	disks   disks
	session *session
	lag     lagWatch
	quiet   quietWatch
	clock   clockWatch
	// agreed is the platform as Prepare has left it.
	agreed control.Platform
	// readyAt is when the worker last committed with all its shards restored.
	readyAt atomic.Int64
}

// New returns a worker that has not yet connected.
func New(c Config) *Runtime {
	p := c.Library.Project()
	c.Shards, c.Interval, c.Timeout = cmp.Or(c.Shards, p.Shards), cmp.Or(c.Interval, DefaultInterval), cmp.Or(c.Timeout, DefaultTimeout)
	c.MemoryBudget, c.DiskBudget = cmp.Or(c.MemoryBudget, DefaultMemoryBudget), cmp.Or(c.DiskBudget, DefaultDiskBudget)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	if c.Now == nil {
		c.Now = func() int64 { return time.Now().UnixMilli() }
	}
	topics := Topics{p, c.Prefix}
	return &Runtime{
		config: c, topics: topics, disks: disks{dir: c.DataDir, cacheBytes: c.MemoryBudget / 16},
		quiet: quietWatch{topics: topics, log: c.Log, partitions: map[*project.Input][]partitionEnd{}},
		clock: clockWatch{readings: map[int]clockReading{}},
	}
}

// IsReady reports whether the worker has its shards and is committing.
func (r *Runtime) IsReady() bool {
	return time.Since(time.UnixMilli(r.readyAt.Load())) < r.config.Timeout+r.config.Interval
}

// Prepare creates the missing topics, checks the others, and compares weir.yaml with the
// platform's shape. It keeps trying while the brokers do not answer.
func (r *Runtime) Prepare(ctx context.Context) error {
	for {
		err := r.prepareOnce(ctx)
		if err == nil || isFatal(err) || ctx.Err() != nil {
			return err
		}
		r.config.Log.Error("the brokers cannot be reached; trying again", "cause", err.Error())
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
}

func (r *Runtime) prepareOnce(ctx context.Context) error {
	// A client that has been sent to a leader of the past must not be waited for.
	ctx, cancel := context.WithTimeout(ctx, 3*r.config.Timeout)
	defer cancel()
	client, err := kgo.NewClient(slices.Concat(r.config.Client, []kgo.Opt{kgo.WithContext(ctx), kgo.ProducerLinger(0), kgo.MetadataMinAge(10 * time.Millisecond)})...)
	if err != nil {
		return fatal(err)
	}
	defer client.Close()
	specs := append(r.topics.Specs(r.config.Shards), r.topics.clockSpec())
	if err := EnsureTopics(ctx, client, specs, r.topics.Project.Kafka.ReplicationFactor, r.config.Log); err != nil {
		return err
	}
	topic := Control{client, r.topics}
	if r.config.Decision != nil {
		changes, err := topic.Accept(ctx, r.shape(), *r.config.Decision)
		if err != nil {
			return fatal(err)
		}
		for _, change := range changes {
			r.config.Log.Warn("weir.yaml has changed", "change", change)
		}
	}
	r.agreed, err = topic.agree(ctx, r.shape())
	return err
}

// Run works until ctx ends, then commits and leaves the group. After a fault
// that may pass, it starts over from what is committed. Prepare must have succeeded.
func (r *Runtime) Run(ctx context.Context) error {
	client, err := kgo.NewClient(r.config.Client...)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, stop := context.WithCancel(ctx)
	parts, ctx := errgroup.WithContext(ctx)
	// The first verdict should know which partitions are empty.
	looked := make(chan struct{})
	parts.Go(func() error {
		r.watchEnds(ctx, client, sync.OnceFunc(func() { close(looked) }))
		return nil
	})
	parts.Go(func() error { return r.watchClock(ctx) })
	<-looked
	err = r.runSessions(ctx)
	stop()
	return errors.Join(err, parts.Wait(), r.disks.close())
}

func (r *Runtime) runSessions(ctx context.Context) error {
	for delay := retryPause; ctx.Err() == nil; delay = min(2*delay, 5*time.Second) {
		started := time.Now()
		switch err := r.runSession(ctx); {
		case err == nil || ctx.Err() != nil:
		case isFatal(err):
			return r.topics.withRemedy(err)
		default:
			level := slog.LevelError
			if errors.Is(err, engine.ErrStartOver) {
				level = slog.LevelWarn
			}
			r.config.Log.Log(ctx, level, "starting over from the last checkpoint", "cause", err.Error())
			r.config.Recorder.CheckpointFailed()
		}
		if time.Since(started) > time.Minute {
			delay = retryPause
		}
		_ = pause(ctx, delay) // The loop looks at ctx.
	}
	return nil
}

// runSession returns nil once ctx has ended, or the worker's clock has gone wrong.
func (r *Runtime) runSession(ctx context.Context) error {
	defer r.Kill()
	if !r.AwaitClock(ctx) {
		return nil
	}
	if err := r.connect(ctx); err != nil {
		return err
	}
	s := r.session
	// The last checkpoint needs the session for a while after ctx has ended.
	defer context.AfterFunc(ctx, func() {
		if pause(s.ctx, r.config.Timeout) == nil {
			s.cancel(ctx.Err())
		}
	})()
	for ctx.Err() == nil && r.clock.isRight.Load() {
		if err := s.turn(ctx); err != nil {
			return cmp.Or(context.Cause(s.ctx), err)
		}
	}
	return s.leave()
}

func (r *Runtime) connect(ctx context.Context) (err error) {
	if r.session == nil {
		r.session, err = newSession(ctx, r)
	}
	return err
}

// Work takes what is in the topics and runs it, but commits nothing. It reports
// whether there was anything to do, or may be soon. The topics must exist.
func (r *Runtime) Work(ctx context.Context) (isBusy bool, err error) {
	if err := r.connect(ctx); err != nil {
		return false, err
	}
	s := r.session
	defer context.AfterFunc(ctx, func() { s.cancel(ctx.Err()) })()
	isBusy, err = s.workOnce()
	return r.stepped(isBusy, err)
}

// stepped does for a step what Run does when a session ends.
func (r *Runtime) stepped(isBusy bool, err error) (bool, error) {
	if errors.Is(err, engine.ErrStartOver) {
		r.Kill()
		return true, nil
	}
	return isBusy, r.topics.withRemedy(err)
}

// Step is Work and a checkpoint. When no worker of a platform has been busy in a
// whole round, all that its input allows is committed.
func (r *Runtime) Step(ctx context.Context) (isBusy bool, err error) {
	if isBusy, err = r.Work(ctx); err != nil || r.session == nil {
		return isBusy, err
	}
	s := r.session
	defer context.AfterFunc(ctx, func() { s.cancel(ctx.Err()) })()
	return r.stepped(isBusy, s.checkpoint(true))
}

// Shards returns how many shards the worker has, between steps.
func (r *Runtime) Shards() int {
	if r.session == nil {
		return 0
	}
	return len(r.session.stores)
}

// Rebalance makes the worker notice a new member now, and not at its next heartbeat.
func (r *Runtime) Rebalance() {
	if r.session != nil {
		r.session.client.ForceRebalance()
	}
}

// Stop commits and leaves the group. The next step joins again.
func (r *Runtime) Stop() error {
	if r.session == nil {
		return nil
	}
	defer r.Kill()
	return r.session.leave()
}

// Kill forgets all that is not committed and tells nobody, as a crash would.
func (r *Runtime) Kill() {
	if r.readyAt.Store(0); r.session != nil {
		r.session.close()
		r.session = nil
	}
}

// Close is Kill, and closes the data folder. Run does that by itself.
func (r *Runtime) Close() error {
	r.Kill()
	return r.disks.close()
}
