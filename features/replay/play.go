package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/state/pebbledisk"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/generators"
)

const (
	// stateBytes of the triggers' state stay in memory, and the rest goes to disk.
	stateBytes, diskCacheBytes = 256 << 20, 32 << 20
	// The worker advances after so many records, and is checkpointed, which frees
	// its memory, after so many records or bytes.
	turnRecords                        = 2048
	checkpointRecords, checkpointBytes = 1 << 19, 16 << 20
	sliceBudget                        = 1 << 16
	// clockSteps is how often the worker runs within the shortest `expires` or `idle_after`.
	clockSteps = 64
)

// A Cast is what plays a recording.
type Cast struct {
	Triggers []trigger.File
	Services engine.Services
	// Grace is added to every lateness, without the wait making anything expire.
	Grace int64
}

// A player is a platform of one worker, whose clock is the records' arrival.
type player struct {
	Cast
	recording *Recording
	project   *project.Project
	worker    *engine.Worker
	result    *Result
	pingers   []*generators.Producer

	clock int64
	// turnedAt is the clock at the last turn, and step how far it may move before the next.
	turnedAt, step       int64
	unturned, unsaved    int
	offsets              [][]int64
	controlEnd, stateEnd int64
	batch                [1]engine.Record
}

// Play runs triggers over the recording. They start empty.
func (r *Recording) Play(ctx context.Context, cast Cast) (_ *Result, err error) {
	dir, err := os.MkdirTemp(r.dir, "state-")
	if err != nil {
		return nil, err
	}
	db, err := pebbledisk.Open(dir, diskCacheBytes)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close(), os.RemoveAll(dir)) }()
	p := &player{Cast: cast, recording: r, project: withGrace(r.Project, cast.Grace), clock: engine.Never, step: engine.Forever}
	if p.result, err = newResult(r, cast.Triggers); err != nil {
		return nil, err
	}
	if err := p.start(db.Shard(0)); err != nil {
		return nil, err
	}
	if err := r.each(ctx, "replaying", func(arrival int64, e *entry) error { return p.take(ctx, arrival, e) }); err != nil {
		return nil, err
	}
	return p.result, p.finish(ctx)
}

func withGrace(p *project.Project, grace int64) *project.Project {
	patient := *p
	patient.Inputs = nil
	for _, in := range p.Inputs {
		own := *in
		own.Lateness += grace
		patient.Inputs = append(patient.Inputs, &own)
	}
	return &patient
}

func (p *player) start(disk state.Disk) error {
	library, err := engine.NewLibrary(p.project)
	if err != nil {
		return err
	}
	store, err := state.Open(disk)
	if err != nil {
		return err
	}
	if p.worker, err = engine.NewWorker(engine.Config{Library: library, Shards: 1, Schemas: p.recording.writerOf, MemoryBudget: stateBytes}); err != nil {
		return err
	}
	for _, in := range p.project.Inputs {
		p.worker.SetPartitions(in, p.Partitions(in))
		p.offsets, p.pingers = append(p.offsets, make([]int64, p.Partitions(in))), append(p.pingers, generators.NewProducer(p, in))
		if in.IdleAfter > 0 && p.recording.hasPings() {
			p.step = min(p.step, in.IdleAfter/clockSteps)
		}
	}
	p.worker.Own(0, store)
	for _, file := range p.Triggers {
		if expires := file.Program.Notify.Expires; expires > 0 {
			p.step = min(p.step, expires/clockSteps)
		}
		request, err := control.Event{Request: &control.Request{Action: control.Submit, Text: file.Text, File: file.Path, CatchesUp: true}}.Encode()
		if err == nil {
			err = p.control(request)
		}
		if err != nil {
			return err
		}
	}
	for p.worker.Judge() {
		if err := p.checkpoint(); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) control(event []byte) error {
	verdict := p.worker.Control(engine.Record{Offset: p.controlEnd, Value: event})
	if p.controlEnd++; verdict != nil && verdict.Rejection != "" {
		return errors.New(verdict.Rejection)
	}
	return nil
}

// Partitions implements generators.Broker.
func (p *player) Partitions(in *project.Input) int { return p.recording.partitions[in.Index] }

// Register implements generators.Broker.
func (p *player) Register(_ context.Context, _ *project.Input, s *schema.Schema) ([]byte, error) {
	return p.recording.prefixOf(s), nil
}

// Produce implements generators.Broker: the worker reads the record at once.
func (p *player) Produce(_ context.Context, in *project.Input, partition int, r engine.Record) (int64, error) {
	r.Offset = p.offsets[in.Index][partition]
	p.offsets[in.Index][partition]++
	p.batch[0] = r
	p.worker.SetClock(p.clock)
	p.worker.Read(in, partition, p.batch[:])
	return r.Offset, nil
}

func (p *player) take(ctx context.Context, arrival int64, e *entry) error {
	if p.clock == engine.Never {
		p.clock, p.turnedAt = arrival, arrival
	}
	if err := p.passTime(ctx, arrival); err != nil {
		return err
	}
	// A row that is dated back must not reach the events that were due before it came.
	in := p.project.Inputs[e.input]
	if p.unturned >= turnRecords || in.IsTable && (p.unturned > 0 || p.turnedAt < p.clock) {
		if err := p.turn(ctx); err != nil {
			return err
		}
	}
	if !in.IsTable {
		p.unturned++
	}
	if p.unsaved++; p.unsaved >= checkpointRecords {
		if err := p.checkpoint(); err != nil {
			return err
		}
	}
	if p.recording.hasPings() {
		p.holdBack(e.Headers)
	} else if line := p.clock - in.Lateness; e.Timestamp < line && in.HasWatermark {
		// As in a scenario, a ping goes ahead, so what is late depends on the row alone.
		if err := p.pingers[e.input].PingAll(ctx, line, p.clock); err != nil {
			return err
		}
	}
	_, err := p.Produce(ctx, in, e.partition, e.Record)
	return err
}

// holdBack gives the grace to a ping that states its watermark.
func (p *player) holdBack(headers []engine.Header) {
	for i, h := range headers {
		if p.Grace > 0 && h.Key == engine.PingHeader {
			if stated, err := strconv.ParseInt(string(h.Value), 10, 64); err == nil {
				headers[i].Value = strconv.AppendInt(nil, stated-p.Grace, 10)
			}
		}
	}
}

// passTime moves the clock. Where that can make a notification expire, the worker
// runs on the way, as one would that was there all along.
func (p *player) passTime(ctx context.Context, to int64) error {
	for to-p.turnedAt > p.step {
		if err := p.turn(ctx); err != nil {
			return err
		}
		if to-p.clock > p.step {
			p.clock = min(to, max(p.clock+p.step, p.nextRelease()))
		}
	}
	p.clock = to
	return nil
}

// nextRelease returns when the clock alone next lets something go on.
func (p *player) nextRelease() int64 {
	next := engine.Forever
	for _, waiting := range p.worker.Status().Waiting {
		lateness := int64(0)
		for _, name := range waiting.Inputs {
			lateness = max(lateness, p.project.Input(name).Lateness)
		}
		if release := waiting.Due + lateness + 1; release > p.clock {
			next = min(next, release)
		}
	}
	return next
}

// turn has the worker do all that is due at the clock.
func (p *player) turn(ctx context.Context) error {
	p.turnedAt, p.unturned = p.clock, 0
	p.worker.SetClock(p.clock)
	for _, in := range p.project.Inputs {
		if p.recording.hasPings() {
			for partition := range p.Partitions(in) {
				p.worker.AtEnd(in, partition)
			}
		} else if err := p.ping(ctx, in, p.clock-in.Lateness); err != nil {
			return err
		}
	}
	p.worker.SetClock(p.clock - p.Grace)
	for isBusy := true; isBusy && ctx.Err() == nil; {
		isBusy = p.worker.Advance(sliceBudget)
		for _, call := range p.worker.Calls() {
			call.Answer(p.Services.Lookup(ctx, call.Service, call.Key))
			isBusy = true
		}
		if p.worker.PendingBytes() > checkpointBytes {
			if err := p.checkpoint(); err != nil {
				return err
			}
		}
	}
	return cmp.Or(p.worker.Err(), ctx.Err())
}

func (p *player) ping(ctx context.Context, in *project.Input, watermark int64) error {
	if !in.HasWatermark {
		return nil
	}
	if err := p.pingers[in.Index].PingAll(ctx, watermark, p.clock); err != nil {
		return fmt.Errorf("moving the watermark of %q: %w", in.Name, err)
	}
	return nil
}

func (p *player) checkpoint() error {
	checkpoint, err := p.worker.Checkpoint()
	if p.unsaved = 0; err != nil {
		return err
	}
	p.result.count(checkpoint.Counts)
	for _, output := range checkpoint.Outputs {
		if output.Topic == engine.StateTopic {
			p.stateEnd++
		} else if err := p.result.take(output); err != nil {
			return err
		}
	}
	checkpoint.Recycle()
	if err := checkpoint.Flush(func(int) int64 { return p.stateEnd }); err != nil {
		return err
	}
	for _, output := range slices.DeleteFunc(checkpoint.Outputs, func(o engine.Output) bool { return o.Topic != engine.ControlTopic }) {
		if err := p.control(output.Value); err != nil {
			return err
		}
	}
	return nil
}

// finish settles as a scenario's check does: all before the recording's end is released.
func (p *player) finish(ctx context.Context) error {
	end := p.recording.end
	if err := p.passTime(ctx, end); err != nil {
		return err
	}
	for _, in := range p.project.Inputs {
		if err := p.ping(ctx, in, end); err != nil {
			return err
		}
	}
	if err := p.turn(ctx); err != nil {
		return err
	}
	if err := p.checkpoint(); err != nil {
		return err
	}
	p.result.waiting = p.worker.Status().Waiting
	return p.result.notifications.finish()
}
