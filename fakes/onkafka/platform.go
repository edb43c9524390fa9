package onkafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/generators"
)

// A Platform implements fakes.Platform. It steps its workers itself, so it knows
// when they have finished and never has to wait for a time.
type Platform struct {
	fakes.Faults
	topics  kafka.Topics
	names   []string
	config  kafka.Config
	client  *kgo.Client
	schemas *registry.Client
	clock   atomic.Int64
	due     engine.Due

	workers   []*worker
	telemetry *fakes.Telemetry

	// produced counts the records of each input partition, of which unsent wait for the engine's next step.
	produced map[string][]int64
	unsent   []*kgo.Record
	// arrivals holds the timestamps of the records that no checkpoint covers yet.
	arrivals map[engine.Position]int64

	fetcher *kafka.Fetcher
	outputs map[*kafka.Cursor]engine.Topic
	// hasOutput is set when a checkpoint has written to one of those.
	hasOutput bool
	results   fakes.Results
}

// SetClock implements fakes.Platform.
func (k *Platform) SetClock(now int64) { k.clock.Store(now) }

// SetDue implements fakes.Platform.
func (k *Platform) SetDue(due engine.Due) { k.due = due }

// Partitions implements fakes.Platform.
func (k *Platform) Partitions(in *project.Input) int { return len(k.produced[k.topics.Input(in)]) }

// Register implements fakes.Platform.
func (k *Platform) Register(ctx context.Context, in *project.Input, s *schema.Schema) ([]byte, error) {
	return k.schemas.Register(ctx, in.Topic, s)
}

// Produce implements fakes.Platform.
func (k *Platform) Produce(_ context.Context, in *project.Input, partition int, r engine.Record) (int64, error) {
	record := generators.RecordOf(k.topics.Input(in), partition, r)
	offset := k.produced[record.Topic][partition]
	k.produced[record.Topic][partition]++
	if k.unsent = append(k.unsent, record); k.telemetry != nil {
		k.arrivals[engine.Position{Input: in.Name, Partition: partition, Offset: offset}] = r.Timestamp
	}
	return offset, nil
}

func (k *Platform) flush(ctx context.Context) error {
	unsent := k.unsent
	k.unsent = nil
	return k.client.ProduceSync(ctx, unsent...).FirstErr()
}

// Control implements fakes.Platform.
func (k *Platform) Control(ctx context.Context, request control.Request) (control.Verdict, error) {
	err := k.CannotAnswer()
	// What was produced before the request must not see it.
	if err == nil && len(k.unsent) > 0 {
		err = k.Sync(ctx)
	}
	if err != nil {
		return control.Verdict{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	topic := kafka.Control{Client: k.client, Topics: k.topics}
	offset, err := topic.Send(ctx, request)
	if err == nil {
		err = k.Sync(ctx)
	}
	if err != nil {
		return control.Verdict{}, err
	}
	verdicts, err := topic.Await(ctx, offset)
	if err != nil {
		return control.Verdict{}, err
	}
	return verdicts[0], nil
}

// Sync implements fakes.Platform.
func (k *Platform) Sync(ctx context.Context) error {
	defer k.recordLag()
	switch {
	case k.IsStopped || k.IsPaused:
		return nil
	case k.CheckpointsFail:
		for _, w := range k.workers {
			w.recorder.CheckpointFailed()
		}
		return k.abort(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := k.flush(ctx); err != nil {
		return err
	}
	for isBusy := true; isBusy; {
		isBusy = !k.isBalanced()
		for _, w := range k.workers {
			busy, err := k.runtimeOf(w).Step(ctx)
			if isBusy = isBusy || busy || w.feedsWorkers; err != nil {
				return err
			}
		}
	}
	k.results.Status = engine.Status{}
	for _, w := range k.workers {
		k.results.Status.Merge(w.status)
	}
	return k.readOutputs(ctx)
}

// readOutputs takes the results from the topics, as a user's consumer would.
func (k *Platform) readOutputs(ctx context.Context) error {
	cursors := slices.SortedFunc(maps.Keys(k.outputs), func(a, b *kafka.Cursor) int { return a.Partition - b.Partition })
	for k.hasOutput {
		batches, err := k.fetcher.Fetch(ctx, cursors, 0)
		if err != nil {
			return errors.Join(err, k.fetcher.Trouble)
		}
		k.hasOutput = len(batches) < len(cursors)
		for _, batch := range batches {
			k.hasOutput = k.hasOutput || batch.Next < batch.End
			for _, record := range batch.Records {
				if err := k.results.Add(k.outputs[batch.Cursor], record.Value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Results implements fakes.Platform.
func (k *Platform) Results() *fakes.Results { return &k.results }

// Close implements fakes.Platform.
func (k *Platform) Close(ctx context.Context) error {
	// An interrupted run must not leave its topics behind either.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	defer k.client.Close()
	defer k.schemas.Close()
	admin := kadm.NewClient(k.client)
	for _, w := range k.workers {
		w.kill()
	}
	// The group is missing if no worker ever ran, and goes by itself in time if this fails.
	if k.leave(ctx, k.workers) == nil {
		_, _ = admin.DeleteGroups(ctx, k.topics.Group())
	}
	deleted, err := admin.DeleteTopics(ctx, k.names...)
	if err = errors.Join(err, deleted.Error()); err != nil {
		return fmt.Errorf("removing the topics %s*: %w", k.topics.Prefix, err)
	}
	return nil
}
