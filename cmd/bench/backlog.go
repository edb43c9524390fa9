//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine"
)

const (
	warmUpEvents = 3_000_000
	pollInterval = 20 * time.Millisecond
	// patience bounds a run that has no nearer limit.
	patience = 5 * time.Minute
)

var errTooSlow = errors.New("it took too long")

func (b *bench) measureKafka(ctx context.Context) error {
	if b.backlogs != nil {
		return nil
	}
	l, err := b.standardLoad(b.events)
	if err != nil {
		return err
	}
	fmt.Printf("\nkafka: %s\n", l)
	b.backlogs = map[string]series{}
	for _, engine := range b.among(weir, flink, streams) {
		if engine == weir {
			b.backlogs[engine], err = b.chooseWorkers(ctx, l)
		} else {
			b.backlogs[engine], err = b.drainRepeatedly(ctx, engine, l)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", engine, err)
		}
	}
	b.compare("kafka", b.backlogs)
	return nil
}

func (b *bench) label(engine string) string {
	if engine == weir {
		return fmt.Sprintf("weir, --workers %d", b.workers)
	}
	return fmt.Sprintf("%s, heap %d MiB", engine, b.heap)
}

func (b *bench) drainRepeatedly(ctx context.Context, engine string, l load) (series, error) {
	c, err := b.newContender(ctx, engine)
	if err != nil {
		return nil, err
	}
	defer c.close()
	if err := b.warmUp(ctx, c, patience); err != nil {
		return nil, err
	}
	runs, err := repeat(b.runs, func() (sample, error) { return b.drain(ctx, c, l, patience) })
	if err == nil {
		series(runs).print(b.label(engine), "events")
	}
	return runs, err
}

// chooseWorkers returns the runs of one number of processes, which later measures
// also use. As with Flink's heap, more memory must be worth a tenth of the speed.
func (b *bench) chooseWorkers(ctx context.Context, l load) (best series, err error) {
	var chosen int
	for _, b.workers = range b.workerCounts {
		runs, err := b.drainRepeatedly(ctx, weir, l)
		if err != nil {
			return nil, err
		}
		if best == nil || keptSpeed*runs.rates().median() > best.rates().median() {
			best, chosen = runs, b.workers
		}
	}
	b.workers = chosen
	fmt.Printf("  weir goes on with --workers %d\n", chosen)
	return best, nil
}

// warmUp is for the JIT of a peer, and for that of the broker.
func (b *bench) warmUp(ctx context.Context, c contender, limit time.Duration) error {
	l, err := b.standardLoad(min(b.events, warmUpEvents))
	if err == nil {
		_, err = b.drain(ctx, c, l, limit)
	}
	return err
}

// drain runs one job over a backlog, and cleans up.
func (b *bench) drain(ctx context.Context, c contender, l load, limit time.Duration) (sample, error) {
	j, err := b.newJob(ctx, l, true)
	if err != nil {
		return sample{}, err
	}
	s, err := j.timeBacklog(ctx, c, limit)
	if err != nil {
		return s, err
	}
	return s, cmp.Or(c.stop(), j.deleteTopics(ctx))
}

// A reading is what the broker and the kernel said at one time.
type reading struct {
	at      time.Time
	offsets kadm.ListedOffsets
	usage
}

func (r reading) total() (sum int) {
	r.offsets.Each(func(o kadm.ListedOffset) { sum += int(max(0, o.Offset)) })
	return sum
}

// A stopwatch follows a job's output by its offsets, which costs the engine's cores next to nothing.
type stopwatch struct {
	job       job
	processes []*process
	readings  []reading
}

type offsetLister func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error)

// read fails only once ctx or a process has ended: a new topic may have no leader yet.
func (w *stopwatch) read(ctx context.Context, list offsetLister) (r reading, err error) {
	if err := pause(ctx, pollInterval); err != nil {
		return r, err
	}
	r.offsets, _ = list(ctx, w.job.output())
	r.at = time.Now()
	r.usage, err = usageOf(w.processes...)
	return r, err
}

// awaitOutput returns the last reading before anything was written, committed or not.
func (w *stopwatch) awaitOutput(ctx context.Context) (last reading, err error) {
	for last.at = time.Now(); ; {
		r, err := w.read(ctx, w.job.cluster.admin.ListEndOffsets)
		if err != nil || r.total() > 0 {
			return last, err
		}
		last = r
	}
}

// awaitCommits takes readings until the inbox has every notification. The inbox
// starts late, when the offsets allow for that many.
func (w *stopwatch) awaitCommits(ctx context.Context, in *inbox) error {
	group, ctx := errgroup.WithContext(ctx)
	mayBeDone, isDone := make(chan struct{}), make(chan struct{})
	group.Go(func() error {
		defer close(isDone)
		select {
		case <-mayBeDone:
			return in.await(ctx, w.job.expected.count)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
	group.Go(func() error {
		announce := sync.OnceFunc(func() { close(mayBeDone) })
		for isLast := false; !isLast; {
			select {
			case <-isDone:
				isLast = true
			default:
			}
			r, err := w.read(ctx, w.job.cluster.admin.ListCommittedOffsets)
			if err != nil {
				return err
			}
			if w.readings = append(w.readings, r); r.total() >= w.job.expected.count {
				announce()
			}
		}
		return nil
	})
	return group.Wait()
}

// lastCommit returns the first reading at which all these notifications were committed.
func lastCommit(readings []reading, receipts []receipt) (reading, error) {
	last := map[int32]receipt{}
	for _, r := range receipts {
		last[r.Partition] = r
	}
	ends := slices.Collect(maps.Values(last))
	for _, r := range readings {
		if !slices.ContainsFunc(ends, func(end receipt) bool { return r.offsets[end.Topic][end.Partition].Offset <= end.Offset }) {
			return r, nil
		}
	}
	return reading{}, errors.New("the broker's offsets never covered the notifications that it served")
}

// timeBacklog measures from the first notification that is written to the last that is committed.
func (j job) timeBacklog(ctx context.Context, c contender, limit time.Duration) (s sample, err error) {
	w := stopwatch{job: j}
	if w.processes, err = c.start(ctx, j); err != nil {
		return s, err
	}
	ctx, fail := whileAlive(ctx, w.processes)
	defer fail(nil)
	timer := time.AfterFunc(patience, func() { fail(errTooSlow) })
	defer timer.Stop()
	first, err := w.awaitOutput(ctx)
	if err != nil {
		return s, err
	}
	timer.Reset(limit)
	in, err := j.newInbox()
	if err != nil {
		return s, err
	}
	defer in.Close()
	if err := w.awaitCommits(ctx, in); err != nil {
		return s, err
	}
	timer.Stop()
	last, err := lastCommit(w.readings, in.receipts)
	s = sample{j.Events, last.at.Sub(first.at) + c.headStart(), usage{last.cpu - first.cpu, last.peakBytes}}
	return s, cmp.Or(err, in.check(ctx, j.load, func(engine.Notification, receipt) {}))
}
