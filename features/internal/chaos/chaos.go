// Package chaos runs a scenario many times with what must not matter varied,
// and shrinks a run whose results differ to the fewest faults.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/features/internal/world"
)

// maxShrinks bounds the runs that are spent on shrinking one failure.
const maxShrinks = 2000

// Play runs one scenario from its start.
type Play func(ctx context.Context, target world.Target, variation world.Variation) (world.Outcome, error)

// ErrExempt says that the rules of time let any fault change a scenario's results.
var ErrExempt = errors.New("it changes a service whose cache several lookups share")

// A Failure is a run that differs from the plain one.
type Failure struct {
	// Run counts from 1, and is 0 for a schedule that was given.
	Run      int
	Schedule Schedule
	// Drawn is how many faults the run had before it was shrunk.
	Drawn       int
	differences []string
}

func (f *Failure) Error() string {
	title := "the results differ under this schedule:"
	if f.Run > 0 {
		title = fmt.Sprintf("the results differ in chaos run %d, which needs %d of its %d faults for that:", f.Run, len(f.Schedule), f.Drawn)
	}
	lines := []string{title}
	for _, fault := range f.Schedule {
		lines = append(lines, fmt.Sprintf("  %-22s %s", fault, kinds[fault.kind].choice))
	}
	if len(f.Schedule) == 0 {
		lines = append(lines, "  none: the scenario does not repeat even without faults")
	}
	return strings.Join(append(lines, f.differences...), "\n")
}

// A Subject is a scenario with the results of its plain run.
type Subject struct {
	play    Play
	leeway  world.Leeway
	results results
	chances []int
}

// NewSubject makes the plain run.
func NewSubject(ctx context.Context, play Play) (*Subject, error) {
	plain := trial{source: Schedule{}.source(), patience: math.MaxInt}
	if plain.run(ctx, play, world.Leeway{}); plain.err != nil {
		return nil, fmt.Errorf("a second run without faults failed: %w", plain.err)
	}
	if plain.outcome.Leeway.Timing {
		return nil, ErrExempt
	}
	return &Subject{play: play, leeway: plain.outcome.Leeway, results: resultsOf(plain.outcome), chances: plain.chances}, nil
}

// Explore makes random runs, which depend on nothing but the seed and the
// scenario's name. The error is a *Failure, or the context's.
func (s *Subject) Explore(ctx context.Context, name string, seed uint64, runs int) error {
	for run := 1; run <= runs && ctx.Err() == nil; run++ {
		random := rand.New(rand.NewPCG(xxh3.HashStringSeed(name, seed), uint64(run)))
		if failure := s.try(ctx, randomSource(random, s.chances)); failure != nil {
			drawn := len(failure.Schedule)
			failure = shrink(failure, func(fewer Schedule) *Failure { return s.try(ctx, fewer.source()) })
			failure.Run, failure.Drawn = run, drawn
			return s.explained(ctx, failure)
		}
	}
	return ctx.Err()
}

// Repeat makes the one run that a schedule describes.
func (s *Subject) Repeat(ctx context.Context, schedule Schedule) error {
	if failure := s.try(ctx, schedule.source()); failure != nil {
		return s.explained(ctx, failure)
	}
	return ctx.Err()
}

// explained repeats a failure with traces, from which a failed check explains itself.
func (s *Subject) explained(ctx context.Context, failure *Failure) *Failure {
	withTraces := append(slices.Clip(failure.Schedule), Fault{kind: kindOf(tracing), chance: 1, value: 1})
	if traced := s.try(ctx, withTraces.source()); traced != nil {
		failure.differences = traced.differences
	}
	return failure
}

// try returns nil if the run agrees with the plain one, or is interrupted.
func (s *Subject) try(ctx context.Context, choices source) *Failure {
	t := trial{source: choices, patience: 100_000 + 1000*slices.Max(s.chances)}
	var differences []string
	switch t.run(ctx, s.play, s.leeway); {
	case ctx.Err() != nil:
	case t.err != nil:
		differences = []string{t.err.Error()}
	default:
		differences = resultsOf(t.outcome).differences(s.results)
	}
	if differences == nil {
		return nil
	}
	return &Failure{Schedule: t.taken, differences: differences}
}

// shrink drops faults while the run still fails. One fault moves the chances of
// those after it, so when none can go it also tries the others a little earlier.
func shrink(failure *Failure, try func(Schedule) *Failure) *Failure {
	tries := 0
	for progress := true; progress; {
		progress = false
		for fewer := range candidates(failure.Schedule) {
			if tries++; tries > maxShrinks {
				return failure
			}
			if smaller := try(fewer); smaller != nil {
				failure, progress = smaller, true
				break
			}
		}
	}
	return failure
}

// candidates yields shorter schedules, the boldest first.
func candidates(s Schedule) iter.Seq[Schedule] {
	return func(yield func(Schedule) bool) {
		for kind := range kinds {
			if fewer := slices.DeleteFunc(slices.Clone(s), func(f Fault) bool { return f.kind == kind }); len(fewer) < len(s) && !yield(fewer) {
				return
			}
		}
		for size := len(s) / 2; size > 0; size /= 2 {
			for start := 0; start < len(s); start += size {
				if !yield(slices.Concat(s[:start], s[min(start+size, len(s)):])) {
					return
				}
			}
		}
		const farthest = 12
		for shift := 1; shift <= farthest; shift++ {
			for dropped := range len(s) - 1 {
				if !yield(append(s[:dropped:dropped], earlier(s[dropped+1:], shift)...)) {
					return
				}
			}
		}
	}
}

func earlier(s Schedule, shift int) Schedule {
	s = slices.Clone(s)
	for i := range s {
		s[i].chance = max(s[i].chance-shift, 1)
	}
	return s
}
