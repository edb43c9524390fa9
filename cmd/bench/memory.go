//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// keptSpeed is the share of its speed that Flink must keep on a smaller heap.
	keptSpeed = 0.9
	// hopeless is the share below which a run is cut short, and not repeated.
	hopeless = 0.7
)

// heaps are those that the search may try, in MiB.
var heaps = []int{256, 384, 512, 768, 1024, 1536, 2048, 3072}

func (b *bench) measureMemory(ctx context.Context) error {
	if err := b.measureKafka(ctx); err != nil || b.backlogs[flink] == nil {
		return err
	}
	fmt.Printf("\nmemory: peak resident in the kafka measure, and Flink's smallest heap for %.0f%% of its speed\n", 100*keptSpeed)
	smallest, best := b.backlogs[flink], b.backlogs[flink].rates().median()
	chosen, untried := b.heap, slices.DeleteFunc(slices.Clone(heaps), func(heap int) bool { return heap >= b.heap })
	for len(untried) > 0 {
		middle := len(untried) / 2
		heap, name := untried[middle], fmt.Sprintf("flink, heap %d MiB", untried[middle])
		runs, err := b.tryHeap(ctx, heap, best)
		switch {
		case errors.Is(err, errTooSlow):
			fmt.Printf("  %-26s below %.0f%% of its speed\n", name, 100*hopeless)
		case errors.Is(err, errExited) && strings.Contains(err.Error(), "OutOfMemoryError"):
			fmt.Printf("  %-26s out of memory\n", name)
		case err != nil:
			return err
		default:
			runs.print(name, "events")
		}
		if err == nil && slices.Max(runs.rates()) >= keptSpeed*best {
			smallest, chosen, untried = runs, heap, untried[:middle]
		} else {
			untried = untried[middle+1:]
		}
	}
	fmt.Printf("  flink needs a heap of %d MiB, and then has %s MiB resident\n", chosen, smallest.peaks().format(whole))
	if ours := b.backlogs[weir]; ours != nil {
		fmt.Printf("  weir has %s MiB resident\n", ours.peaks().format(whole))
		b.ratios["memory"] = smallest.peaks().median() / ours.peaks().median()
	}
	return nil
}

// tryHeap runs until one run keeps the speed, so that noise counts in Flink's favour.
func (b *bench) tryHeap(ctx context.Context, heap int, best float64) (runs series, err error) {
	l, err := b.standardLoad(b.events)
	if err != nil {
		return nil, err
	}
	j, err := b.startJVM(ctx, flink, heap)
	if err != nil {
		return nil, err
	}
	defer j.close()
	limit := time.Duration(float64(l.Events) / (hopeless * best) * float64(time.Second))
	// A cold JVM gets longer.
	if err := b.warmUp(ctx, j, limit+15*time.Second); err != nil {
		return nil, err
	}
	for len(runs) == 0 || len(runs) < b.runs && slices.Max(runs.rates()) < keptSpeed*best {
		s, err := b.drain(ctx, j, l, limit)
		if err != nil {
			return nil, err
		}
		runs = append(runs, s)
	}
	return runs, nil
}
