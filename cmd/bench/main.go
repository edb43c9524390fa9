//go:build linux

// Command bench measures Weir, Flink and Kafka Streams side by side. README.md gives the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/weirlab/weir/cmd/bench/workload"
	"github.com/weirlab/weir/engine/kafka"
)

const (
	weir    = "weir"
	flink   = "flink"
	streams = "streams"
)

var measures = map[string]func(*bench, context.Context) error{
	"core": (*bench).measureCore, "kafka": (*bench).measureKafka, "memory": (*bench).measureMemory,
	"suite": (*bench).measureSuite, "latency": (*bench).measureLatency,
	"sustained": (*bench).measureSustained, "keys": (*bench).measureKeys, "restart": (*bench).measureRestart,
}

type options struct {
	measures, engines, peerSettings, jvmFlags []string
	workerCounts                              []int
	runs, events, heap                        int
	checkpoint, limit                         time.Duration
	binary, memory, coreChild                 string
}

// A bench is one invocation, with what its measures share.
type bench struct {
	options
	// root is the module's folder, and dir a temporary one.
	root, dir string
	cluster   *cluster
	// workers is the number of weir run processes.
	workers int
	// loads holds the standard ones, by their number of events.
	loads map[int]load
	// backlogs holds the results of the kafka measure, by engine.
	backlogs map[string]series
	ratios   map[string]float64
}

func main() {
	var o options
	pflag.StringSliceVar(&o.measures, "measures", []string{"core", "kafka", "memory", "suite", "latency"}, "what to measure; there are also sustained, keys and restart, for Weir alone")
	pflag.StringSliceVar(&o.engines, "engines", []string{weir, flink, streams}, "which engines to run")
	pflag.IntVar(&o.runs, "runs", 3, "timed runs of each engine in each measure")
	pflag.IntVar(&o.events, "events", 10_000_000, "events in core, kafka, memory and restart; keys in keys")
	pflag.IntSliceVar(&o.workerCounts, "workers", slices.Compact([]int{1, runtime.NumCPU()}), "`numbers` of weir run processes; kafka tries each and keeps a later one if it is clearly faster, and without it the first counts")
	pflag.IntVar(&o.heap, "heap", 4096, "the peers' heap, in `MiB`")
	pflag.StringArrayVar(&o.peerSettings, "set", nil, "override a peer's setting in tuning.go, as `key=value`; repeatable")
	pflag.StringSliceVar(&o.jvmFlags, "jvm", []string{"-XX:+UseParallelGC"}, "the peers' JVM `flags`")
	pflag.StringVar(&o.binary, "binary", "", "the `file` of weir (default: built from this tree)")
	pflag.DurationVar(&o.checkpoint, "checkpoint", kafka.DefaultInterval, "that of weir run")
	pflag.StringVar(&o.memory, "memory", "1GiB", "that of weir run")
	pflag.DurationVar(&o.limit, "limit", 30*time.Minute, "stop and fail after this long")
	pflag.StringVar(&o.coreChild, "core-child", "", "")
	_ = pflag.CommandLine.MarkHidden("core-child")
	pflag.Parse()
	// Pebble writes to the standard log.
	log.SetOutput(io.Discard)
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) check() error {
	var problems []error
	for _, name := range o.measures {
		if measures[name] == nil {
			problems = append(problems, fmt.Errorf("--measures: there is no %q; use core, kafka, memory, suite, latency, sustained, keys or restart", name))
		}
	}
	for _, name := range o.engines {
		if !slices.Contains([]string{weir, flink, streams}, name) {
			problems = append(problems, fmt.Errorf("--engines: there is no %q; use weir, flink or streams", name))
		}
	}
	for _, setting := range o.peerSettings {
		if !strings.Contains(setting, "=") {
			problems = append(problems, fmt.Errorf("--set %s: expected key=value", setting))
		}
	}
	if o.runs < 1 || slices.Min(o.workerCounts) < 1 || o.events < 100_000 {
		problems = append(problems, errors.New("--runs and --workers must be at least 1, and --events at least 100000"))
	}
	return errors.Join(problems...)
}

func run(o options) (err error) {
	if err := o.check(); err != nil {
		return err
	}
	b := &bench{options: o, workers: o.workerCounts[0], loads: map[int]load{}, ratios: map[string]float64{}}
	if o.coreChild != "" {
		return b.runCoreChild()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Otherwise a closed pipe would end this process and leave the broker running.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithTimeoutCause(ctx, o.limit, errors.New("the time of --limit is up"))
	defer cancel()
	if b.dir, err = os.MkdirTemp("", "weir-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.cluster.close(), os.RemoveAll(b.dir)) }()
	if err := b.build(ctx); err != nil {
		return err
	}
	started := time.Now()
	fmt.Printf("%d cores. Each figure is the median of %d, with the least and the most.\n", runtime.NumCPU(), o.runs)
	for _, name := range o.measures {
		if err := measures[name](b, ctx); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	fmt.Printf("\nMeasured in %s.\n", time.Since(started).Round(time.Second))
	for _, name := range []string{"core", "kafka", "memory", "suite"} {
		if ratio, isKnown := b.ratios[name]; isKnown {
			fmt.Printf("ratio %s %.2f\n", name, ratio)
		}
	}
	return nil
}

func (b *bench) build(ctx context.Context) (err error) {
	if b.root, err = outputOf(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}")); err != nil {
		return err
	}
	if b.binary == "" {
		b.binary = filepath.Join(b.dir, "weir")
		if _, err = outputOf(exec.CommandContext(ctx, "go", "build", "-o", b.binary, filepath.Join(b.root, "cmd/weir"))); err != nil {
			return err
		}
	}
	if len(b.among(flink, streams)) > 0 {
		_, err = outputOf(exec.CommandContext(ctx, "mvn", "-B", "-q", "-f", b.inPeers("pom.xml"), "compile"))
	}
	return err
}

// among returns those of some engines that were asked for.
func (b *bench) among(engines ...string) []string {
	return slices.DeleteFunc(engines, func(name string) bool { return !slices.Contains(b.engines, name) })
}

func standard(events int) workload.Spec {
	return workload.Spec{Events: events, Keys: 1_000_000, Partitions: 8}
}
