//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

// A sample is one timed run over some events or scenarios.
type sample struct {
	items int
	took  time.Duration
	usage
}

type series []sample

type result interface {
	sample | liveRun | restart | restartRun
}

// Patterns of humanize.FormatFloat.
const whole, hundredths = "#,###.", "#,###.##"

// figures holds one number for each run.
type figures []float64

func each[T result](runs []T, figure func(T) float64) (f figures) {
	for _, one := range runs {
		f = append(f, figure(one))
	}
	return f
}

func (s series) rates() figures {
	return each(s, func(s sample) float64 { return float64(s.items) / s.took.Seconds() })
}

func (s series) peaks() figures { return each(s, sample.peakMiB) }

func (s series) print(name, items string) {
	fmt.Printf("  %-26s %s %s/s, CPU %s s, peak %s MiB\n", name, s.rates().format(whole), items,
		each(s, func(s sample) float64 { return s.cpu.Seconds() }).format(hundredths), s.peaks().format(whole))
}

func (f figures) median() float64 {
	sorted := slices.Sorted(slices.Values(f))
	return (sorted[(len(f)-1)/2] + sorted[len(f)/2]) / 2
}

func (f figures) format(pattern string) string {
	median := humanize.FormatFloat(pattern, f.median())
	if len(f) == 1 {
		return median
	}
	return fmt.Sprintf("%s (%s to %s)", median, humanize.FormatFloat(pattern, slices.Min(f)), humanize.FormatFloat(pattern, slices.Max(f)))
}

// compare prints Weir's speed as a multiple of each other's, and keeps that over Flink.
func (b *bench) compare(measure string, results map[string]series) {
	for _, peer := range []string{flink, streams} {
		if results[weir] == nil || results[peer] == nil {
			continue
		}
		ratio := results[weir].rates().median() / results[peer].rates().median()
		fmt.Printf("  weir is %.2f times as fast as %s\n", ratio, peer)
		if peer == flink {
			b.ratios[measure] = ratio
		}
	}
}

func repeat[T result](runs int, run func() (T, error)) (results []T, err error) {
	for range runs {
		result, err := run()
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func count(n int) string { return humanize.Comma(int64(n)) }
