//go:build unix

package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	upFor       = flag.Duration("up.for", time.Minute, "how long BenchmarkUpMemory runs")
	upHeap      = flag.String("up.heap", "", "a file for BenchmarkUpMemory's last heap profile")
	upRetention = flag.String("up.retention", "5m", "the --retention of BenchmarkUpMemory")
)

func processUsage(b *testing.B) (cpu time.Duration, usage syscall.Rusage) {
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), usage
}

// countEvents reports a rate by the wall's clock, and one by the CPU time of the
// whole process, which other work on the machine disturbs less.
func countEvents(b *testing.B, eventsPerLoop int, loop func()) {
	before, _ := processUsage(b)
	for b.Loop() {
		loop()
	}
	after, _ := processUsage(b)
	events := float64(b.N * eventsPerLoop)
	b.ReportMetric(events/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric(events/(after-before).Seconds(), "events/CPU-s")
}

func BenchmarkGenerateToFile(b *testing.B) {
	const events = 1_000_000
	for name, args := range map[string][]string{"telco.jsonl": nil, "calls.jsonl": {"calls"}, "calls.csv": {"calls"}} {
		b.Run(name, func(b *testing.B) {
			args = append([]string{"generate", "--project", telcoDir, "--count", strconv.Itoa(events), "--out", filepath.Join(b.TempDir(), name)}, args...)
			countEvents(b, events, func() {
				if out, err := execute(b, args...); err != nil {
					b.Fatal(err, out)
				}
			})
		})
	}
}

// BenchmarkIngest counts until the broker has the events. The client, the broker
// and the engine, which reads them meanwhile, are in the same process.
func BenchmarkIngest(b *testing.B) {
	const events = 5000
	up := startUp(b, telcoDir, "--no-traffic")
	var batch strings.Builder
	for i := range events {
		fmt.Fprintf(&batch, `{"msisdn":"weir-generated-%d","amount":500.00,"method":"AUTO_PAY"}`+"\n", i)
	}
	countEvents(b, events, func() {
		if status, answer := up.call(b, http.MethodPost, "/ingest/topups", batch.String()); status != http.StatusOK {
			b.Fatal(answer)
		}
	})
}

func BenchmarkUpStart(b *testing.B) {
	for b.Loop() {
		up := startUp(b, telcoDir)
		b.StopTimer()
		if err := up.stop(); err != nil {
			b.Fatal(err)
		}
		b.StartTimer()
	}
}

// BenchmarkUpMemory runs the telco example with its traffic, console and broker.
func BenchmarkUpMemory(b *testing.B) {
	const samples, mebibyte = 30, 1 << 20
	b.Chdir(b.TempDir())
	data := b.TempDir()
	startUp(b, "--data", data, "--retention", *upRetention)
	var heaps []float64
	for ticks := time.Tick(*upFor / samples); len(heaps) < samples; {
		<-ticks
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		heaps = append(heaps, float64(memory.HeapAlloc)/mebibyte)
		cpu, usage := processUsage(b)
		fmt.Fprintf(os.Stderr, "%8s  live heap %5.1f MiB  peak resident %4d MiB  disk %5.1f MiB  CPU %s\n",
			time.Duration(len(heaps))**upFor/samples, heaps[len(heaps)-1], usage.Maxrss>>10, float64(bytesIn(data))/mebibyte, cpu.Round(time.Second))
	}
	if *upHeap != "" {
		var profile bytes.Buffer
		if err := errors.Join(pprof.WriteHeapProfile(&profile), os.WriteFile(*upHeap, profile.Bytes(), 0o600)); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(heaps[samples/3-1], "MiB-at-a-third")
	b.ReportMetric(heaps[samples-1], "MiB-at-the-end")
}

func bytesIn(dir string) (total int64) {
	// Files come and go during the walk.
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	return total
}
