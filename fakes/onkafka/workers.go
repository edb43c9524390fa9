package onkafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
	"github.com/weirlab/weir/fakes"
)

type worker struct {
	name string
	// runtime is nil until the worker's next step.
	runtime  *kafka.Runtime
	recorder *telemetry.Recorder
	// status and feedsWorkers describe its last checkpoint.
	status       engine.Status
	feedsWorkers bool
}

func workerName(index int) string { return fmt.Sprint("worker-", index+1) }

func (w *worker) kill() {
	if w.runtime != nil {
		w.runtime.Kill()
		w.runtime = nil
	}
}

func (k *Platform) runtimeOf(w *worker) *kafka.Runtime {
	if w.runtime == nil {
		config := k.config
		config.Worker, config.Services = w.name, recordedServices{config.Services, k, w}
		config.Committed = func(checkpoint engine.Checkpoint, status engine.Status) { k.committed(w, checkpoint, status) }
		w.runtime = kafka.New(config)
	}
	return w.runtime
}

// recordedServices counts a worker's calls. Its runtime has no Recorder, since
// that would time them and its checkpoints by the wall's clock.
type recordedServices struct {
	engine.Services
	platform *Platform
	worker   *worker
}

func (s recordedServices) Lookup(ctx context.Context, service *project.Service, key string) ([]byte, error) {
	answer, err := s.Services.Lookup(ctx, service, key)
	s.worker.recorder.ServiceCalled(s.platform.clock.Load(), service.Name, 0, err)
	return answer, err
}

// committed runs while Step waits for it.
func (k *Platform) committed(w *worker, checkpoint engine.Checkpoint, status engine.Status) {
	k.results.Count(k.topics.Project, checkpoint)
	w.status, w.feedsWorkers = status, false
	for _, output := range checkpoint.Outputs {
		switch output.Topic {
		case engine.ExchangeTopic, engine.ControlTopic:
			w.feedsWorkers = true
		case engine.NotificationsTopic, engine.WithheldTopic, engine.RejectsTopic:
			k.hasOutput = true
		}
	}
	k.telemetry.Committed(w.recorder, k.clock.Load(), checkpoint, status)
}

// isBalanced reports whether the group has finished dealing out the shards.
func (k *Platform) isBalanced() bool {
	total := 0
	for _, w := range k.workers {
		owned := k.runtimeOf(w).Shards()
		if total += owned; owned < shards/len(k.workers) || owned > (shards+len(k.workers)-1)/len(k.workers) {
			return false
		}
	}
	return total == shards
}

// abort lets the workers read what is new, and kills them before their checkpoint.
func (k *Platform) abort(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := k.flush(ctx)
	for _, w := range k.workers {
		if err == nil && w.runtime != nil && !k.IsPaused {
			_, err = w.runtime.Work(ctx)
		}
		w.kill()
	}
	return err
}

// Crash implements fakes.Platform.
func (k *Platform) Crash(ctx context.Context) error {
	defer k.restartRecorders()
	return k.abort(ctx)
}

// leave tells the group that workers are gone for good, which spares it their time-out.
func (k *Platform) leave(ctx context.Context, workers []*worker) error {
	var names []string
	for _, w := range workers {
		names = append(names, w.name)
	}
	_, err := kadm.NewClient(k.client).LeaveGroup(ctx, kadm.LeaveGroup(k.topics.Group()).InstanceIDs(names...))
	return err
}

// Scale implements fakes.Platform.
func (k *Platform) Scale(ctx context.Context, workers int) error {
	if workers < 1 {
		return errors.New("the engine needs at least 1 worker")
	}
	// A new member would wait for one that has crashed and not yet started again.
	for i, w := range k.workers {
		if i >= workers {
			k.telemetry.Stop(w.name, k.clock.Load())
		} else if w.runtime != nil {
			continue
		}
		w.kill()
		// The brokers refuse if it never joined, which is as good.
		_ = k.leave(ctx, []*worker{w})
	}
	for len(k.workers) < workers {
		k.workers = append(k.workers, &worker{name: workerName(len(k.workers))})
	}
	k.workers = k.workers[:workers]
	k.startRecorders()
	return ctx.Err()
}

// SetStopped implements fakes.Platform.
func (k *Platform) SetStopped(_ context.Context, stopped bool) error {
	if k.IsStopped = stopped; !stopped {
		k.startRecorders()
		return nil
	}
	for _, w := range k.workers {
		w.kill()
	}
	k.restartRecorders()
	return nil
}

// Observe implements fakes.Platform.
func (k *Platform) Observe(t *fakes.Telemetry) {
	k.telemetry, k.arrivals = t, map[engine.Position]int64{}
	k.restartRecorders()
}

func (k *Platform) restartRecorders() {
	for _, w := range k.workers {
		k.telemetry.Stop(w.name, k.clock.Load())
		w.recorder = nil
	}
	k.startRecorders()
}

func (k *Platform) startRecorders() {
	for _, w := range k.workers {
		if w.recorder == nil && !k.IsStopped {
			w.recorder = k.telemetry.Start(w.name)
		}
	}
}

// recordLag does on the scenario's clock what a running worker does on the wall's.
func (k *Platform) recordLag() {
	for _, w := range k.workers {
		w.recorder.Unassigned()
		for _, p := range w.status.Partitions {
			end := k.produced[k.topics.Input(k.topics.Project.Input(p.Input))][p.Partition]
			if arrival, isUnread := k.arrivals[p.Position]; isUnread {
				w.recorder.Lag(p.Input, p.Partition, end-p.Offset, max(k.clock.Load()-arrival, 0))
			}
			for read := p.Position; read.Offset > 0; {
				read.Offset--
				if _, isKept := k.arrivals[read]; !isKept {
					break
				}
				delete(k.arrivals, read)
			}
		}
	}
}
