//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/cmd/bench/workload"
	"github.com/weirlab/weir/engine"
)

const (
	latencySeconds = 20
	// settling is the event time, in milliseconds, whose notifications are left out of the latency.
	settling = 3000
	// joining is the time that an engine gets to find its partitions.
	joining = 3 * time.Second

	sustainedRate, sustainedSeconds = 300_000, 60
)

// A feed is a job's events, produced at a steady rate.
type feed struct {
	job
	rate    int
	started time.Time
	// greatest holds each partition's greatest event time. passed holds, for each
	// millisecond from workload.Start on, when the event was due that took the
	// last partition's watermark past it.
	greatest []int64
	passed   []time.Time
	// slip is the most by which the producer was behind.
	slip time.Duration
}

func (f *feed) due(index int) time.Time {
	return f.started.Add(time.Duration(index) * time.Second / time.Duration(f.rate))
}

func (f *feed) notePassing(index, partition int, at int64) {
	if at <= f.greatest[partition] {
		return
	}
	f.greatest[partition] = at
	for watermark := slices.Min(f.greatest) - workload.Lateness; workload.Start+int64(len(f.passed)) < watermark; {
		f.passed = append(f.passed, f.due(index))
	}
}

func (f *feed) run(ctx context.Context) error {
	return f.produce(ctx, func(index int, e workload.Event) error {
		f.notePassing(index, e.Partition, eventTime(e))
		if index%256 != 0 {
			return nil
		}
		early := time.Until(f.due(index + 256))
		f.slip = max(f.slip, -early)
		return pause(ctx, early)
	})
}

// A liveRun is a job that has had all its events and committed all its notifications.
type liveRun struct {
	feed
	usage
	// latencies is sorted.
	latencies []time.Duration
}

// runLive runs beside, until its context ends, while the events are produced.
func (b *bench) runLive(ctx context.Context, c contender, l load, rate int, beside func(context.Context, *feed)) (run liveRun, err error) {
	j, err := b.newJob(ctx, l, false)
	if err != nil {
		return run, err
	}
	processes, err := c.start(ctx, j)
	if err != nil {
		return run, err
	}
	alive, fail := whileAlive(ctx, processes)
	defer fail(nil)
	defer time.AfterFunc(patience, func() { fail(errTooSlow) }).Stop()
	in, err := j.newInbox()
	if err != nil {
		return run, err
	}
	defer in.Close()
	if err := pause(alive, joining); err != nil {
		return run, err
	}
	before, err := usageOf(processes...)
	if err != nil {
		return run, err
	}
	run.feed = feed{job: j, rate: rate, started: time.Now(), greatest: make([]int64, l.Partitions)}
	group, running := errgroup.WithContext(alive)
	producing, produced := context.WithCancel(running)
	defer produced()
	group.Go(func() error { defer produced(); return run.run(running) })
	group.Go(func() error { beside(producing, &run.feed); return nil })
	group.Go(func() error { return in.await(running, l.expected.count) })
	if err := group.Wait(); err != nil {
		return run, err
	}
	if run.usage, err = usageOf(processes...); err != nil {
		return run, err
	}
	run.cpu -= before.cpu
	if err := c.stop(); err != nil {
		return run, err
	}
	err = in.check(ctx, l, run.noteLatency)
	slices.Sort(run.latencies)
	return run, cmp.Or(err, j.deleteTopics(ctx))
}

// noteLatency leaves out the trigger that waits for no watermark, and what only the closing pings release.
func (r *liveRun) noteLatency(n engine.Notification, received receipt) {
	if since := n.Time.UnixMilli() - workload.Start; n.Trigger != "roaming" && since >= settling && since < int64(len(r.passed)) {
		r.latencies = append(r.latencies, received.at.Sub(r.passed[since]))
	}
}

func (r liveRun) percentile(percent int) float64 {
	return r.latencies[(len(r.latencies)-1)*percent/100].Seconds() * 1000
}

func printLive(name string, runs []liveRun) {
	fmt.Printf("  %-26s p50 %s ms, p99 %s ms, CPU %s s, peak %s MiB, producer at most %s ms behind\n", name,
		each(runs, func(r liveRun) float64 { return r.percentile(50) }).format(whole),
		each(runs, func(r liveRun) float64 { return r.percentile(99) }).format(whole),
		each(runs, func(r liveRun) float64 { return r.cpu.Seconds() }).format(hundredths),
		each(runs, liveRun.peakMiB).format(whole),
		each(runs, func(r liveRun) float64 { return r.slip.Seconds() * 1000 }).format(whole))
}

func (b *bench) measureLatency(ctx context.Context) error {
	l, err := b.standardLoad(latencySeconds * workload.Rate)
	if err != nil {
		return err
	}
	fmt.Printf("\nlatency at %s events/s: %s\n", count(workload.Rate), l)
	for _, engine := range b.among(weir, flink) {
		if err := b.latencyOf(ctx, engine, l); err != nil {
			return fmt.Errorf("%s: %w", engine, err)
		}
	}
	return nil
}

func (b *bench) latencyOf(ctx context.Context, engine string, l load) error {
	c, err := b.newContender(ctx, engine, liveTuning...)
	if err != nil {
		return err
	}
	defer c.close()
	if err := b.warmUp(ctx, c, patience); err != nil {
		return err
	}
	runs, err := repeat(b.runs, func() (liveRun, error) { return b.runLive(ctx, c, l, workload.Rate, func(context.Context, *feed) {}) })
	if err == nil {
		printLive(b.label(engine), runs)
	}
	return err
}

func (b *bench) measureSustained(ctx context.Context) error {
	l, err := b.standardLoad(sustainedRate * sustainedSeconds)
	if err != nil {
		return err
	}
	fmt.Printf("\nsustained at %s events/s for %d s: %s\n", count(sustainedRate), sustainedSeconds, l)
	w := &workers{bench: b}
	defer w.close()
	if err := b.warmUp(ctx, w, patience); err != nil {
		return err
	}
	runs, err := repeat(b.runs, func() (liveRun, error) { return b.runLive(ctx, w, l, sustainedRate, w.printLag) })
	if err == nil {
		printLive(b.label(weir), runs)
	}
	return err
}

// printLag compares the events that are due with the group's committed offsets.
func (w *workers) printLag(ctx context.Context, f *feed) {
	greatest := make([]int, sustainedSeconds/10)
	for pause(ctx, 250*time.Millisecond) == nil {
		offsets, err := f.cluster.admin.FetchOffsets(ctx, w.topics.Group())
		if err != nil {
			continue
		}
		elapsed := time.Since(f.started).Seconds()
		lag := min(f.Events, int(elapsed*float64(f.rate)))
		for _, offset := range offsets[f.input] {
			lag -= int(offset.At)
		}
		part := min(int(elapsed/10), len(greatest)-1)
		greatest[part] = max(greatest[part], lag)
	}
	fmt.Println("  greatest lag in each 10 s, in events:", greatest)
}
