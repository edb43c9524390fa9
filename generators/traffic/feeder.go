package traffic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/generators"
)

const (
	// Interval is the time between a Feeder's writes, each of which ends in pings.
	Interval = 250 * time.Millisecond
	// grace is how long every producer has, at least, between dating an event and writing it.
	grace = 2 * calendar.Second
	// maxBatch bounds the memory of a Feeder that is catching up.
	maxBatch = 1 << 15
	// closeTimeout is how long the last counts may take.
	closeTimeout = 5 * time.Second
)

// malformed is neither JSON nor a registry's prefix.
const malformed = "this is not an event"

// A Feeder writes a stream to Kafka as the wall's clock reaches its events, and
// pings every partition behind them. It is safe for concurrent use.
type Feeder struct {
	// Limit is the number of events, and End the time, at which Run returns.
	Limit, End int64

	mu      sync.Mutex
	stream  *Stream
	batch   *generators.Batch
	outlets []outlet
	margin  int64
	sent    int64
}

type outlet struct {
	*generators.Producer
	isStopped bool
}

// marginOf returns what the shortest lateness lacks of the grace. A Feeder dates its
// events that far ahead of the clock, so that no other producer makes them late.
// It states arrivals and pings that far behind, so that it makes no other's late.
func marginOf(p *project.Project) (margin int64) {
	most := grace
	for _, in := range p.Inputs {
		if in.HasWatermark {
			margin = max(margin, grace-in.Lateness)
		}
		most = min(most, cmp.Or(in.MaxAhead, engine.Forever)/2)
	}
	return min(margin, most)
}

// NewFeeder returns a Feeder that the audit knows by the given name.
func NewFeeder(stream *Stream, to *generators.Kafka, name string) (*Feeder, error) {
	f := &Feeder{Limit: engine.Forever, End: engine.Forever, stream: stream, batch: &generators.Batch{Kafka: to}, margin: marginOf(stream.plan.Project)}
	for _, flow := range stream.flows {
		producer := generators.NewProducer(f.batch, flow.in)
		if f.outlets = append(f.outlets, outlet{producer, flow.isLeftOut}); flow.in.HasWatermark {
			if err := producer.Audit(name); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

// Adjust lets change read and alter the stream between two writes.
func (f *Feeder) Adjust(change func(*Stream)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(f.stream)
}

// SetStopped silences an input, pings and all, or lets it go on. What it would
// have sent meanwhile is never sent.
func (f *Feeder) SetStopped(in *project.Input, isStopped bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outlets[in.Index].isStopped = isStopped
}

// Sent returns the number of events so far.
func (f *Feeder) Sent() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sent
}

// CatchUp writes all that is due, as fast as the brokers take it, and reports
// whether the Limit or the End is reached. Only one goroutine may call it or Run.
func (f *Feeder) CatchUp(ctx context.Context) (isDone bool, err error) {
	end := min(time.Now().UnixMilli()+f.margin, f.End)
	for isBehind := true; isBehind && !isDone && ctx.Err() == nil; {
		f.mu.Lock()
		err = f.queue(ctx, end)
		isBehind, isDone = f.stream.Clock < end, f.sent >= f.Limit || f.stream.Clock >= f.End
		f.mu.Unlock()
		if err = errors.Join(err, f.flush(ctx)); err != nil {
			return false, err
		}
	}
	return isDone, nil
}

// flush outlasts ctx by a little, so that the audit's counts are of what was written.
func (f *Feeder) flush(ctx context.Context) error {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(closeTimeout, cancel) })()
	_, err := f.batch.Flush(lasting)
	return err
}

// Run writes until ctx ends or it is done, and then reports its last counts.
func (f *Feeder) Run(ctx context.Context) error {
	for ticks := time.Tick(Interval); ctx.Err() == nil; {
		if isDone, err := f.CatchUp(ctx); err != nil {
			return err
		} else if isDone {
			break
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	f.mu.Lock()
	err := f.ping(context.WithoutCancel(ctx), true)
	f.mu.Unlock()
	return errors.Join(err, f.flush(ctx))
}

func (f *Feeder) queue(ctx context.Context, end int64) error {
	for range maxBatch {
		if f.sent >= f.Limit {
			break
		}
		event := f.stream.Next(end)
		if event == nil {
			break
		}
		if to := f.outlets[event.Input.Index]; !to.isStopped {
			if err := f.send(ctx, to.Producer, event); err != nil {
				return fmt.Errorf("generating an event of %q: %w", event.Input.Name, err)
			}
			f.sent++
		}
	}
	return f.ping(ctx, false)
}

func (f *Feeder) send(ctx context.Context, to *generators.Producer, event *Event) error {
	m, err := to.Encode(ctx, event.Row, event.Time, event.Arrival-2*f.margin)
	if err != nil {
		return err
	}
	if event.IsMalformed {
		m = generators.Message{Key: m.Key, Value: []byte(malformed), Time: m.Arrival, Arrival: m.Arrival}
	}
	_, err = to.Send(ctx, m)
	return err
}

func (f *Feeder) ping(ctx context.Context, isLast bool) (err error) {
	now := f.stream.Clock - 2*f.margin
	for _, to := range f.outlets {
		if to.isStopped || !to.Input.HasWatermark {
			continue
		}
		if err = errors.Join(err, to.PingAll(ctx, now-to.Input.Lateness, now)); isLast {
			err = errors.Join(err, to.Finish(ctx, now))
		} else if to.ReportIsDue(now) {
			err = errors.Join(err, to.Report(ctx, now))
		}
	}
	return err
}
