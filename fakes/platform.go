// Package fakes defines what a scenario needs of the platform that it runs on.
// Its subpackages are the platforms, and stand-ins with production's interfaces.
package fakes

import (
	"context"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
)

// A Platform is an empty engine with its topics, on a clock that the caller
// moves. The engine works only inside Sync, Control and Crash, so the caller
// decides what it has seen at each reading of the clock.
type Platform interface {
	// SetClock sets the engine's clock, in epoch milliseconds.
	SetClock(now int64)
	// SetDue is engine.Worker.SetDue for every worker, from the next Sync on.
	SetDue(due engine.Due)
	// Partitions returns how many partitions an input has.
	Partitions(in *project.Input) int
	// Register returns the bytes that precede Avro events written with s.
	Register(ctx context.Context, in *project.Input, s *schema.Schema) ([]byte, error)
	// Produce appends a record and returns its offset.
	Produce(ctx context.Context, in *project.Input, partition int, r engine.Record) (int64, error)
	// Control sends a request and waits for its verdict. It is an error if the
	// engine cannot give one: it is stopped or paused, or checkpoints fail.
	Control(ctx context.Context, request control.Request) (control.Verdict, error)
	// Sync returns when the engine has committed all that the input allows,
	// after at least one checkpoint. While checkpoints fail it returns after one
	// attempt, and while the engine is stopped or paused, at once.
	Sync(ctx context.Context) error
	// Observe has the workers record their metrics in t from now on, and the
	// audit's records go there.
	Observe(t *Telemetry)
	// Results returns all that has been committed. The caller must not change it.
	Results() *Results

	// Crash lets the engine read what is new, kills it before its checkpoint,
	// and starts it again.
	Crash(ctx context.Context) error
	// Scale changes the number of workers.
	Scale(ctx context.Context, workers int) error
	// SetStopped stops the engine, which forgets what is in memory, or starts it.
	SetStopped(ctx context.Context, stopped bool) error
	// SetPaused keeps a living engine from reading, or lets it go on.
	SetPaused(paused bool)
	// SetCheckpointsFailing makes every commit fail, or lets them succeed again.
	SetCheckpointsFailing(failing bool)

	// Close stops the engine and removes its topics.
	Close(ctx context.Context) error
}

// Results is what a platform has committed. Its slices only grow.
type Results struct {
	Sent, Withheld []engine.Notification
	Rejects        []engine.Reject
	// Traces cover every key.
	Traces []engine.Trace
	// Events counts the records read from each input: on time, late or failed,
	// but no pings.
	Events map[string]int64
	// Status is as of the last Sync in which the engine could commit.
	Status engine.Status
}
