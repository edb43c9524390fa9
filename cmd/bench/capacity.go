//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/cmd/bench/workload"
)

// everyKey keeps state for the key of each event.
const everyKey = `
id: every-key
source: events
steps:
  - previous: {set: {before: amount}}
  - filter: amount > before + 9000
notify: {channel: sms, fields: {amount: amount}}
`

// measureKeys draws twice as many events as it wants keys, from 1.26 times as
// many keys. That leaves 79.5% of them drawn, and half the events find state.
func (b *bench) measureKeys(ctx context.Context) error {
	spec := workload.Spec{Events: 2 * b.events, Keys: b.events * 126 / 100, Partitions: 8}
	l, err := b.newLoad(spec, workload.Triggers[0], everyKey)
	if err != nil {
		return err
	}
	keys, err := countKeys(spec)
	if err != nil {
		return err
	}
	fmt.Printf("\nkeys: %s with state, and --memory %s; %s\n", count(keys), b.memory, l)
	return b.drainAndRestart(ctx, l)
}

func countKeys(spec workload.Spec) (int, error) {
	p, err := spec.Project()
	if err != nil {
		return 0, err
	}
	seen := map[uint64]struct{}{}
	for e, err := range spec.Generate(p.Inputs[0], workload.Start) {
		if err != nil {
			return 0, err
		}
		seen[xxh3.Hash(e.Key)] = struct{}{}
	}
	return len(seen), nil
}

func (b *bench) measureRestart(ctx context.Context) error {
	l, err := b.standardLoad(b.events)
	if err != nil {
		return err
	}
	fmt.Printf("\nrestart: %s\n", l)
	return b.drainAndRestart(ctx, l)
}

// A restart is timed from the start of the new process.
type restart struct {
	stopping, ready, notified time.Duration
	usage
}

// A restartRun is a backlog, a kill, a clean stop and a lost disk, in that order,
// so that the kill finds a disk that no clean stop has brought up to date.
type restartRun struct {
	backlog                   sample
	killed, stopped, restored restart
}

func (b *bench) drainAndRestart(ctx context.Context, l load) error {
	runs, err := repeat(b.runs, func() (restartRun, error) { return b.restartOnce(ctx, l) })
	if err != nil {
		return err
	}
	var backlogs series
	var killed, stopped, restored []restart
	for _, run := range runs {
		backlogs, killed, stopped = append(backlogs, run.backlog), append(killed, run.killed), append(stopped, run.stopped)
		restored = append(restored, run.restored)
	}
	backlogs.print(b.label(weir), "events")
	printRestarts("after SIGKILL", killed)
	printRestarts("after SIGTERM", stopped)
	printRestarts("without its data folder", restored)
	return nil
}

func printRestarts(name string, restarts []restart) {
	fmt.Printf("  %-26s stopped in %s s, ready in %s s, next notification in %s s, peak %s MiB\n", name,
		each(restarts, func(r restart) float64 { return r.stopping.Seconds() }).format(hundredths),
		each(restarts, func(r restart) float64 { return r.ready.Seconds() }).format(hundredths),
		each(restarts, func(r restart) float64 { return r.notified.Seconds() }).format(hundredths),
		each(restarts, restart.peakMiB).format(whole))
}

func (b *bench) restartOnce(ctx context.Context, l load) (run restartRun, err error) {
	// Restarts add events, so the backlog cannot be the shared one.
	j, err := b.newJob(ctx, l, false)
	if err != nil {
		return run, err
	}
	if err := j.preload(ctx); err != nil {
		return run, err
	}
	w := &workers{bench: b}
	defer w.close()
	if run.backlog, err = j.timeBacklog(ctx, w, patience); err != nil {
		return run, err
	}
	in, err := j.newInbox()
	if err != nil {
		return run, err
	}
	defer in.Close()
	if err := in.await(ctx, l.expected.count); err != nil {
		return run, err
	}
	if run.killed, err = w.restart(ctx, syscall.SIGKILL, false, in); err != nil {
		return run, err
	}
	if run.stopped, err = w.restart(ctx, syscall.SIGTERM, false, in); err != nil {
		return run, err
	}
	if run.restored, err = w.restart(ctx, syscall.SIGINT, true, in); err != nil {
		return run, err
	}
	return run, cmp.Or(w.stop(), j.deleteTopics(ctx))
}

// restart sends an event while the workers are down, and expects its notification alone.
func (w *workers) restart(ctx context.Context, signal syscall.Signal, losesData bool, in *inbox) (r restart, err error) {
	signalled := time.Now()
	w.end(signal)
	if r.stopping = time.Since(signalled); losesData {
		if err := os.RemoveAll(w.dataDir()); err != nil {
			return r, err
		}
	}
	c, at, earlier := w.job.cluster, w.job.End()+closingLead, len(in.receipts)
	event, err := encode(c.events, signal.String(), at, "ROAMING", 0)
	if err != nil {
		return r, err
	}
	if err := c.client.ProduceSync(ctx, &kgo.Record{Topic: w.job.input, Timestamp: time.UnixMilli(at), Value: event}).FirstErr(); err != nil {
		return r, err
	}
	started := time.Now()
	processes, err := w.launch(ctx)
	if err != nil {
		return r, err
	}
	ctx, fail := whileAlive(ctx, processes)
	defer fail(nil)
	defer time.AfterFunc(patience, func() { fail(errTooSlow) }).Stop()
	var group errgroup.Group
	group.Go(func() error {
		defer func() { r.ready = time.Since(started) }()
		return w.awaitReady(ctx)
	})
	group.Go(func() error { return in.await(ctx, earlier+1) })
	if err := group.Wait(); err != nil {
		return r, err
	}
	next := in.receipts[earlier]
	if len(in.receipts) > earlier+1 || string(next.Key) != signal.String() {
		return r, fmt.Errorf("a restart brought %d notifications, the first of them %s", len(in.receipts)-earlier, next.Value)
	}
	r.notified = next.at.Sub(started)
	r.usage, err = usageOf(processes...)
	return r, err
}
