package preprod

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/daemon"
	"github.com/weirlab/weir/engine/deliver"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/telemetry/monitor"
	"github.com/weirlab/weir/fakes/live"
	"github.com/weirlab/weir/generators"
)

const (
	memoryBudget = 256 << 20
	// checkpointInterval is longer than a worker's own, to spare a laptop's battery.
	checkpointInterval = 200 * time.Millisecond
)

// A worker is the environment's engine, through its stops and starts.
type worker struct {
	settings monitor.Settings
	feed     *live.Feed
	// current is nil while the engine is stopped.
	current               atomic.Pointer[run]
	isPaused, commitsFail atomic.Bool
	status                atomic.Pointer[engine.Status]

	mu        sync.Mutex
	listeners []func(engine.Checkpoint, engine.Status)
}

type run struct {
	*daemon.Daemon
	routes *http.ServeMux
	stop   func()
}

// IsPaused implements kafka.Faults.
func (w *worker) IsPaused() bool { return w.isPaused.Load() }

// CommitError implements kafka.Faults.
func (w *worker) CommitError() error {
	if w.commitsFail.Load() {
		return errors.New("checkpoints are failing, as an injected fault")
	}
	return nil
}

func (w *worker) committed(checkpoint engine.Checkpoint, status engine.Status) {
	w.status.Store(&status)
	w.feed.Committed(checkpoint, status)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, listener := range w.listeners {
		listener(checkpoint, status)
	}
}

func (w *worker) stop() {
	if last := w.current.Swap(nil); last != nil {
		last.stop()
	}
}

// OnCommit has listener see each later checkpoint, in order. Their traces cover
// every key that is not generated. The engine waits for it.
func (e *Environment) OnCommit(listener func(engine.Checkpoint, engine.Status)) {
	e.worker.mu.Lock()
	defer e.worker.mu.Unlock()
	e.worker.listeners = append(e.worker.listeners, listener)
}

// Daemon returns the engine, or nil while it is stopped. Each start makes a new one.
func (e *Environment) Daemon() *daemon.Daemon {
	if current := e.worker.current.Load(); current != nil {
		return current.Daemon
	}
	return nil
}

func (e *Environment) startEngine(ctx context.Context) error {
	e.worker.feed = &live.Feed{Project: e.Project.Name, Brokers: e.Project.Kafka.Brokers, Registry: e.Project.Registry.URL}
	e.onClose(func() {
		// A fault that is being healed may be about to start the engine.
		e.faults.mu.Lock()
		defer e.faults.mu.Unlock()
		e.worker.commitsFail.Store(false)
		e.worker.stop()
	})
	if err := e.launch(); err != nil {
		return err
	}
	return e.Daemon().AwaitReady(ctx)
}

func (e *Environment) launch() error {
	senders := map[string]deliver.Sender{}
	for _, channel := range e.Project.Channels {
		senders[channel.Name] = e.Sink
	}
	d, err := daemon.New(daemon.Config{
		Project: e.Project, Senders: senders, Settings: &e.worker.settings, Logs: e.options.Logs,
		Worker: kafka.Config{
			Worker: "preprod", Client: e.Connection, Services: e.Services, Faults: &e.worker, Committed: e.worker.committed,
			DataDir: filepath.Join(e.dataDir, "engine"), MemoryBudget: memoryBudget, Interval: checkpointInterval,
			// Nobody real is notified here, so a change of weir.yaml needs no command.
			Decision: &kafka.Decision{From: &kafka.AtStart, Resets: true},
			Traces:   func(key string) bool { return !generators.IsStranger(key) },
		},
	})
	if err != nil {
		return err
	}
	// The engine outlives the generators, to read their last counts.
	ctx, cancel := context.WithCancel(context.WithoutCancel(e.life))
	var running sync.WaitGroup
	running.Go(func() { e.fail(d.Run(ctx)) })
	started := &run{d, http.NewServeMux(), func() {
		cancel()
		running.Wait()
	}}
	d.Mount(started.routes)
	e.worker.current.Store(started)
	return nil
}

func (e *Environment) serveEngine(w http.ResponseWriter, r *http.Request) {
	if current := e.worker.current.Load(); current != nil {
		current.routes.ServeHTTP(w, r)
	} else {
		http.Error(w, "the engine is stopped, as an injected fault", http.StatusServiceUnavailable)
	}
}
