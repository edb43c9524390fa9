//go:build unix

package core_test

import (
	"fmt"
	"io"
	"log"
	"strings"
	"syscall"
	"testing"

	"github.com/weirlab/weir/cmd/bench/core"
	"github.com/weirlab/weir/cmd/bench/workload"
	"github.com/weirlab/weir/engine/project"
)

var standard = workload.Spec{Events: 10_000_000, Keys: 1_000_000, Partitions: 8}

func jobOf(t testing.TB, spec workload.Spec, triggers ...string) core.Job {
	log.SetOutput(io.Discard)
	p, err := spec.Project()
	if err != nil {
		t.Fatal(err)
	}
	partitions, err := spec.Packed(p.Inputs[0])
	if err != nil {
		t.Fatal(err)
	}
	return core.Job{Project: p, Triggers: triggers, Partitions: partitions, End: spec.End()}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func measure(b *testing.B, spec workload.Spec, job core.Job) {
	var result *core.Result
	before := cpuSeconds()
	for b.Loop() {
		var err error
		job.Dir = b.TempDir()
		if result, err = core.Run(job); err != nil {
			b.Fatal(err)
		} else if result.Rejects.Load() > 0 {
			b.Fatal(result.Rejects.Load(), "rejects")
		}
	}
	events := float64(spec.Events)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(events*float64(b.N)/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric((cpuSeconds()-before)*1e9/events/float64(b.N), "cpu-ns/event")
	b.ReportMetric(100*float64(result.Notifications.Load())/events, "%notified")
	b.ReportMetric(float64(result.CheckpointBytes.Load())/events, "logged-B/event")
}

func trigger(id string, steps ...string) string {
	return fmt.Sprintf("id: %s\nsource: events\nsteps:\n  - %s\nnotify: {channel: sms, to: msisdn}\n", id, strings.Join(steps, "\n  - "))
}

func TestResultsDoNotDependOnWorkersOrMemory(t *testing.T) {
	job := jobOf(t, workload.Spec{Events: 100_000, Keys: 5000, Partitions: 4}, workload.Triggers...)
	var counts []int64
	for _, variant := range []struct{ workers, budget int }{{1, 0}, {3, 0}, {2, 64 << 10}} {
		job.Workers, job.MemoryBudget, job.Dir = variant.workers, variant.budget, t.TempDir()
		result, err := core.Run(job)
		if err != nil {
			t.Fatal(err)
		}
		counts = append(counts, result.Notifications.Load())
	}
	if counts[0] < 5000 || counts[1] != counts[0] || counts[2] != counts[0] {
		t.Errorf("notifications: %v", counts)
	}
}

func BenchmarkThreeTriggers(b *testing.B) {
	job := jobOf(b, standard, workload.Triggers...)
	for _, workers := range []int{1, 2} {
		job.Workers = workers
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) { measure(b, standard, job) })
	}
	job.IsUnobserved = true
	b.Run("unobserved", func(b *testing.B) { measure(b, standard, job) })
}

// Here every event reaches both stateful steps.
func BenchmarkFilterPreviousAndSlidingCount(b *testing.B) {
	measure(b, standard, jobOf(b, standard, trigger("all",
		"filter: amount > 0", "previous: {set: {before: amount}}", "window: {sliding: 1h, set: {n: count()}}", "filter: n >= 3 and amount > before + 8000")))
}

func BenchmarkSteps(b *testing.B) {
	spec := standard
	spec.Events = 3_000_000
	job := jobOf(b, spec)
	job.End += 2 * 3_600_000
	cases := [][2]string{
		{"filter", "filter: amount > 0"},
		{"previous", "previous: {set: {before: amount}}"},
		{"limit", "limit: {count: 2, per: 1h}"},
		{"cooldown", "cooldown: {for: 5s}"},
		{"delay", "delay: 5s"},
		{"holdout", "holdout: {percent: 10}"},
		{"followed_by", "followed_by: {source: events, within: 5s}"},
		{"not_followed_by", "not_followed_by: {source: events, within: 5s}"},
		{"tumbling", "window: {tumbling: 1h, set: {x: sum(amount)}}"},
		{"tumbling-close", "window: {tumbling: 1h, emit: close, set: {x: sum(amount)}}"},
		{"hopping", "window: {hopping: 1h, every: 30m, set: {x: sum(amount)}}"},
		{"session", "window: {session: 5s, emit: close, set: {x: sum(amount)}}"},
		{"second-by", "previous: {set: {before: amount}}\n  - window: {sliding: 1h, by: cell, set: {x: sum(amount)}}"},
		{"ten-keys", "window: {sliding: 5s, by: country, set: {x: sum(amount), y: max(amount)}}"},
	}
	for _, f := range []string{"sum", "avg", "min", "first", "last", "distinct", "list", "median", "stddev"} {
		cases = append(cases, [2]string{"sliding-" + f, "window: {sliding: 1h, set: {x: " + f + "(amount)}}"})
	}
	for _, c := range cases {
		job.Triggers = []string{trigger("t", c[1], "filter: amount > 9900")}
		b.Run(c[0], func(b *testing.B) { measure(b, spec, job) })
	}
}

func BenchmarkShapes(b *testing.B) {
	for _, c := range []struct {
		name   string
		change func(*workload.Spec)
	}{
		{"json", func(s *workload.Spec) { s.Format, s.Events = project.JSON, 4_000_000 }},
		{"hot-key", func(s *workload.Spec) { s.HotShare = 0.3 }},
		{"tenth-of-the-events", func(s *workload.Spec) { s.Events /= 10 }},
		{"tenth-of-the-keys", func(s *workload.Spec) { s.Keys /= 10 }},
		{"ten-times-the-keys", func(s *workload.Spec) { s.Keys *= 10 }},
	} {
		b.Run(c.name, func(b *testing.B) {
			spec := standard
			c.change(&spec)
			measure(b, spec, jobOf(b, spec, workload.Triggers...))
		})
	}
}

func BenchmarkWindowLength(b *testing.B) {
	spec := standard
	spec.Events, spec.Keys = 5_000_000, 1000
	job := jobOf(b, spec)
	for _, length := range []string{"2s", "20s"} {
		job.Triggers = []string{trigger("t", "window: {sliding: "+length+", set: {x: sum(amount)}}", "filter: amount > 9900")}
		b.Run(length, func(b *testing.B) { measure(b, spec, job) })
	}
}

func BenchmarkTenMillionWindowsClose(b *testing.B) {
	spec := workload.Spec{Events: 10_000_000, Keys: 1_000_000_000, Partitions: 8}
	job := jobOf(b, spec, trigger("t", "window: {tumbling: 1d, emit: close, set: {x: sum(amount)}}", "filter: x > 9900"))
	job.End += 86_400_000
	measure(b, spec, job)
}

// The state is about three times the budget, and keys come at random.
func BenchmarkStateBeyondMemory(b *testing.B) {
	spec := workload.Spec{Events: 10_000_000, Keys: 5_000_000, Partitions: 8}
	job := jobOf(b, spec, trigger("t", "previous: {set: {amount0: amount, cell0: cell, country0: country, type0: type, time0: time}}", "filter: amount > amount0 + 9000"))
	job.MemoryBudget = 96 << 20
	measure(b, spec, job)
}

func BenchmarkThousandNarrowTriggers(b *testing.B) {
	triggers := workload.Triggers
	for i := len(triggers); i < 1000; i++ {
		triggers = append(triggers, trigger(fmt.Sprint("t", i), fmt.Sprintf("filter: cell == %d", i), "limit: {count: 1, per: 1d}"))
	}
	measure(b, standard, jobOf(b, standard, triggers...))
}

// Each trigger takes one type of event and, as campaigns do, a segment of it.
func BenchmarkHundredStatefulTriggers(b *testing.B) {
	steps := []string{
		"previous: {set: {before: amount}}\n  - filter: amount > before + 9000",
		"window: {sliding: 1h, set: {n: count()}}\n  - filter: n >= 4",
		"window: {tumbling: 1d, set: {total: sum(amount)}}\n  - filter: total > 30000",
		"cooldown: {for: 1h}\n  - filter: amount > 9950",
		"limit: {count: 2, per: 1d}\n  - filter: amount > 9950",
		"window: {sliding: 10m, set: {cells: distinct(cell)}}\n  - filter: cells >= 4",
		"window: {session: 10s, emit: close, set: {n: count()}}\n  - filter: n >= 3",
	}
	types, countries := []string{"PURCHASE", "TOPUP", "ROAMING", "CALL", "DATA"}, []string{"KZ", "TR", "DE", "AE", "US", "GE", "UZ", "TH", "CN", "GB"}
	var triggers []string
	for i := range 100 {
		filter := fmt.Sprintf("filter: type == %q and country == %q", types[i%5], countries[i/5%10])
		triggers = append(triggers, trigger(fmt.Sprint("t", i), filter, steps[i%len(steps)]))
	}
	spec := standard
	spec.Events = 4_000_000
	measure(b, spec, jobOf(b, spec, triggers...))
}
