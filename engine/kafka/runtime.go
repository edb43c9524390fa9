// Package kafka runs an engine.Worker on Kafka, exactly once. A consumer group
// deals out the shards, a transaction makes each checkpoint atomic and fences a
// worker that has been replaced, and a compacted topic holds the state.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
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
	// Now is the engine's clock, in epoch milliseconds.
	Now func() int64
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
	return &Runtime{config: c, topics: Topics{p, c.Prefix}, disks: disks{dir: c.DataDir, cacheBytes: c.MemoryBudget / 16}}
}

// IsReady reports whether the worker has its shards and is committing.
func (r *Runtime) IsReady() bool {
	return time.Since(time.UnixMilli(r.readyAt.Load())) < r.config.Timeout+r.config.Interval
}

// Prepare creates the missing topics and checks the others. It keeps trying
// while the brokers do not answer.
func (r *Runtime) Prepare(ctx context.Context) error {
	client, err := kgo.NewClient(r.config.Client...)
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		err := EnsureTopics(ctx, client, r.topics.Specs(r.config.Shards), r.topics.Project.Kafka.ReplicationFactor, r.config.Log)
		if err == nil || isFatal(err) || ctx.Err() != nil {
			return err
		}
		r.config.Log.Error("the brokers cannot be reached; trying again", "cause", err.Error())
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
}

// Run works until ctx ends, then commits and leaves the group. After a fault
// that may pass, it starts over from what is committed. The topics must exist.
func (r *Runtime) Run(ctx context.Context) error {
	client, err := kgo.NewClient(r.config.Client...)
	if err != nil {
		return err
	}
	defer client.Close()
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go r.watchLag(watching, client)

	for delay := retryPause; ; delay = min(2*delay, 5*time.Second) {
		started := time.Now()
		err = r.runSession(ctx)
		if err == nil || isFatal(err) && ctx.Err() == nil {
			return errors.Join(err, r.disks.close())
		}
		if ctx.Err() == nil {
			r.config.Log.Error("starting over from the last checkpoint", "cause", err.Error())
			r.config.Recorder.CheckpointFailed()
		}
		if time.Since(started) > time.Minute {
			delay = retryPause
		}
		if pause(ctx, delay) != nil {
			return r.disks.close()
		}
	}
}

func (r *Runtime) runSession(ctx context.Context) error {
	defer r.Kill()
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
	for ctx.Err() == nil {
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
	return s.workOnce()
}

// Step is Work and a checkpoint. When no worker of a platform has been busy in a
// whole round, all that its input allows is committed.
func (r *Runtime) Step(ctx context.Context) (isBusy bool, err error) {
	if isBusy, err = r.Work(ctx); err != nil {
		return false, err
	}
	s := r.session
	defer context.AfterFunc(ctx, func() { s.cancel(ctx.Err()) })()
	return isBusy, s.checkpoint(true)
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
