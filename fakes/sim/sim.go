// Package sim is a platform in memory, on a clock that the caller moves. It runs
// the real engine on several workers, with the real checkpoints and recovery;
// only the broker, the registry and the disks are stand-ins.
package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/fakes"
)

// Options shape a platform. Zero values are defaults.
type Options struct {
	// Partitions is for the inputs that state none in weir.yaml.
	Partitions, Shards, Workers int
	// MemoryBudget is each worker's, in bytes.
	MemoryBudget int
	Services     engine.Services
	// Traces picks the keys to trace. The default is all.
	Traces func(key string) bool
	// Schedule injects faults. The default is none.
	Schedule Schedule
}

// A Platform implements fakes.Platform.
type Platform struct {
	options Options
	library *engine.Library
	clock   int64
	due     engine.Due
	// intruders holds the records that the schedule has slipped in, and that must fail.
	intruders map[engine.Position]bool
	broker    broker
	schemas   []*schema.Schema
	nodes     []*node
	results   fakes.Results
	// telemetry is nil unless the platform is observed.
	telemetry *fakes.Telemetry

	fakes.Faults
}

// New returns an empty platform.
func New(p *project.Project, o Options) (*Platform, error) {
	library, err := fakes.LibraryOf(p)
	if err != nil {
		return nil, err
	}
	o.Partitions, o.Shards, o.Workers = cmp.Or(o.Partitions, 3), cmp.Or(o.Shards, 4), cmp.Or(o.Workers, 2)
	o.MemoryBudget = cmp.Or(o.MemoryBudget, 1<<30)
	if o.Traces == nil {
		o.Traces = func(string) bool { return true }
	}
	s := &Platform{options: o, library: library, broker: newBroker(p, o), intruders: map[engine.Position]bool{}}
	s.results.Events = map[string]int64{}
	s.assign(o.Workers)
	return s, nil
}

// SetClock implements fakes.Platform.
func (s *Platform) SetClock(now int64) { s.clock = now }

// SetDue implements fakes.Platform.
func (s *Platform) SetDue(due engine.Due) { s.due = due }

// Partitions implements fakes.Platform.
func (s *Platform) Partitions(in *project.Input) int { return len(s.broker.inputs[in.Index]) }

// Register implements fakes.Platform.
func (s *Platform) Register(_ context.Context, _ *project.Input, writer *schema.Schema) ([]byte, error) {
	if !slices.Contains(s.schemas, writer) {
		s.schemas = append(s.schemas, writer)
	}
	return registry.Prefix(int32(slices.Index(s.schemas, writer) + 1)), nil
}

func (s *Platform) lookUpSchema(prefix []byte) (registry.Writer, error) {
	for i, writer := range s.schemas {
		if slices.Equal(prefix, registry.Prefix(int32(i+1))) {
			return registry.Writer{Schema: writer}, nil
		}
	}
	return registry.Writer{}, fmt.Errorf("%w: the registry has none for the prefix %x", registry.ErrUnknown, prefix)
}

// Produce implements fakes.Platform.
func (s *Platform) Produce(_ context.Context, in *project.Input, partition int, r engine.Record) (int64, error) {
	s.slipInPoison(in, partition, r)
	offset := s.broker.inputs[in.Index][partition].append(r)
	s.slipInFastPing(in, partition, r)
	return offset, nil
}

// Control implements fakes.Platform.
func (s *Platform) Control(ctx context.Context, request control.Request) (control.Verdict, error) {
	if err := s.CannotAnswer(); err != nil {
		return control.Verdict{}, err
	}
	request.Ends = s.broker.ends(s.library.Project())
	encoded, err := control.Event{Request: &request}.Encode()
	if err != nil {
		return control.Verdict{}, err
	}
	// What was produced before the request must not see it.
	if slices.ContainsFunc(s.nodes, (*node).hasUnreadInput) {
		if err := s.Sync(ctx); err != nil {
			return control.Verdict{}, err
		}
	}
	offset := s.broker.control.append(engine.Record{Timestamp: s.clock, Value: encoded})
	if err := s.Sync(ctx); err != nil {
		return control.Verdict{}, err
	}
	for _, record := range s.broker.control.from(offset + 1) {
		if event, err := control.Decode(record.Value); err != nil || event.Verdict != nil && event.Verdict.Request == offset {
			return *cmp.Or(event.Verdict, &control.Verdict{}), err
		}
	}
	return control.Verdict{}, errors.New("the engine gave no verdict")
}

// Sync implements fakes.Platform.
func (s *Platform) Sync(ctx context.Context) error {
	defer s.recordLag()
	if s.IsStopped || s.IsPaused {
		return nil
	}
	if s.CheckpointsFail {
		for _, n := range s.nodes {
			n.recorder.CheckpointFailed()
		}
		return s.abort(ctx)
	}
	for _, n := range s.nodes {
		n.hasWork, n.repeatsCalls = true, true
	}
	for busy := s.busyNodes(); len(busy) > 0; busy = s.busyNodes() {
		if err := busy[s.choose(Interleaving, len(busy))].turn(ctx); err != nil {
			return err
		}
	}
	s.results.Status = engine.Status{}
	for _, n := range s.nodes {
		s.results.Status.Merge(n.worker.Status())
	}
	return nil
}

// busyNodes starts with the node that has waited longest for a turn.
func (s *Platform) busyNodes() []*node {
	busy := slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool { return !n.hasWork && !n.hasUnread() })
	slices.SortStableFunc(busy, func(a, b *node) int { return a.lastTurn - b.lastTurn })
	return busy
}

// Results implements fakes.Platform.
func (s *Platform) Results() *fakes.Results { return &s.results }

// Crash implements fakes.Platform.
func (s *Platform) Crash(ctx context.Context) error {
	defer s.restartRecorders()
	return s.abort(ctx)
}

// abort lets the workers work up to a checkpoint, and discards what they hold.
func (s *Platform) abort(ctx context.Context) error {
	for _, n := range s.nodes {
		if !s.IsStopped && !s.IsPaused {
			if err := n.work(ctx); err != nil {
				return err
			}
			if _, err := n.worker.Checkpoint(); err != nil {
				return err
			}
		}
		n.kill()
	}
	return nil
}

// Scale implements fakes.Platform.
func (s *Platform) Scale(_ context.Context, workers int) error {
	if workers < 1 {
		return errors.New("the engine needs at least 1 worker")
	}
	s.assign(workers)
	return nil
}

// assign deals the shards out. A worker keeps in memory those that stay with it.
func (s *Platform) assign(workers int) {
	for len(s.nodes) < workers {
		s.nodes = append(s.nodes, &node{platform: s})
	}
	for i := workers; i < len(s.nodes); i++ {
		s.telemetry.Stop(workerName(i), s.clock)
	}
	s.nodes = s.nodes[:workers]
	s.startRecorders()
	for i, n := range s.nodes {
		n.assigned = nil
		for shard := i; shard < s.options.Shards; shard += workers {
			n.assigned = append(n.assigned, shard)
		}
		n.dropUnassigned()
	}
}

// SetStopped implements fakes.Platform.
func (s *Platform) SetStopped(_ context.Context, stopped bool) error {
	if s.IsStopped = stopped; stopped {
		for _, n := range s.nodes {
			n.kill()
		}
		s.restartRecorders()
	}
	s.startRecorders()
	return nil
}

// Close implements fakes.Platform.
func (s *Platform) Close(context.Context) error { return nil }
