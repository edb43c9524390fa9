//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/weirlab/weir/cmd/bench/core"
	"github.com/weirlab/weir/cmd/bench/workload"
)

func (b *bench) measureCore(ctx context.Context) error {
	l, err := b.standardLoad(b.events)
	if err != nil {
		return err
	}
	dir := filepath.Join(b.dir, "packed")
	if err := writePacked(dir, l.Spec); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Printf("\ncore: %s\n", l)
	results := map[string]series{}
	for _, engine := range b.among(weir, flink) {
		measure := b.weirCore
		if engine == flink {
			measure = b.flinkCore
		}
		if results[engine], err = measure(ctx, l, dir); err != nil {
			return fmt.Errorf("%s: %w", engine, err)
		}
		results[engine].print(engine, "events")
	}
	b.compare("core", results)
	return nil
}

func writePacked(dir string, spec workload.Spec) error {
	p, err := spec.Project()
	if err != nil {
		return err
	}
	partitions, err := spec.Packed(p.Inputs[0])
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	for number, packed := range partitions {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(number)), packed, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// weirCore gives each run a process, so that its memory is its own.
func (b *bench) weirCore(ctx context.Context, l load, dir string) (series, error) {
	return repeat(b.runs, func() (sample, error) {
		answer, err := outputOf(exec.CommandContext(ctx, "/proc/self/exe", "--core-child", dir, "--events", strconv.Itoa(l.Events)))
		if err != nil {
			return sample{}, err
		}
		return parseCoreAnswer(answer, l)
	})
}

func (b *bench) runCoreChild() (err error) {
	spec := standard(b.events)
	job := core.Job{Triggers: workload.Triggers, Partitions: make([][]byte, spec.Partitions), End: spec.End()}
	if job.Project, err = spec.Project(); err != nil {
		return err
	}
	for number := range job.Partitions {
		if job.Partitions[number], err = os.ReadFile(filepath.Join(b.coreChild, strconv.Itoa(number))); err != nil {
			return err
		}
	}
	// Like Flink, it gets a whole run as warm-up, and is not timed while it cleans up.
	if _, err := runCore(b.coreChild, job); err != nil {
		return err
	}
	if job.Dir, err = os.MkdirTemp(b.coreChild, "core"); err != nil {
		return err
	}
	defer os.RemoveAll(job.Dir)
	before, err := usageByID(os.Getpid())
	if err != nil {
		return err
	}
	started := time.Now()
	result, err := core.Run(job)
	if err != nil {
		return err
	}
	took := time.Since(started)
	after, err := usageByID(os.Getpid())
	fmt.Println(int64(took), int64(after.cpu-before.cpu), result.Notifications.Load(), after.peakBytes)
	return err
}

// parseCoreAnswer reads nanoseconds, CPU nanoseconds, notifications and peak bytes.
func parseCoreAnswer(answer string, l load) (sample, error) {
	s, notifications := sample{items: l.Events}, 0
	if _, err := fmt.Sscan(answer, &s.took, &s.cpu, &notifications, &s.peakBytes); err != nil {
		return s, fmt.Errorf("the answer %q: %w", answer, err)
	}
	if notifications != l.expected.count {
		return s, fmt.Errorf("counted %d notifications, and expected %d", notifications, l.expected.count)
	}
	return s, nil
}

func (b *bench) flinkCore(ctx context.Context, l load, dir string) (series, error) {
	j, err := b.startJVM(ctx, flink, b.heap, "input="+dir, fmt.Sprint("partitions=", l.Partitions))
	if err != nil {
		return nil, err
	}
	defer j.close()
	// The run that is checked also warms the JIT.
	output := filepath.Join(dir, "notifications")
	if _, err := j.ask("flink-core", "output="+output); err != nil {
		return nil, err
	}
	if err := checkFile(output, l); err != nil {
		return nil, err
	}
	return repeat(b.runs, func() (sample, error) {
		if err := j.stop(); err != nil {
			return sample{}, err
		}
		answer, err := j.ask("flink-core", "output=")
		if err != nil {
			return sample{}, err
		}
		used, err := usageOf(j.process)
		if err != nil {
			return sample{}, err
		}
		return parseCoreAnswer(fmt.Sprint(answer, " ", used.peakBytes), l)
	})
}

func checkFile(path string, l load) error {
	lines, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var got digest
	for line := range bytes.Lines(lines) {
		if _, err := got.add(line); err != nil {
			return err
		}
	}
	return l.check(got)
}
