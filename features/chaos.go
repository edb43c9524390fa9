package features

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/weirlab/weir/features/internal/chaos"
	"github.com/weirlab/weir/features/internal/report"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/features/internal/world"
)

// Chaos asks for more runs of each scenario, on the simulator, with faults that
// must not change its results. The zero Chaos asks for none.
type Chaos struct {
	// Runs is the number of random runs, which Seed decides.
	Runs int
	Seed uint64
	// Schedule is instead the faults of a single run, as a failure prints them.
	Schedule string
}

// A storm is the chaos of one suite.
type storm struct {
	Chaos
	schedule chaos.Schedule
	// agreed counts the runs with the plain run's results, and exempt scenarios.
	agreed, exempt atomic.Int64
}

func (s *storm) prepare(o Options) (err error) {
	switch s.Chaos = o.Chaos; {
	case s.Runs < 0:
		return errors.New("the number of chaos runs cannot be negative")
	case s.Runs > 0 && s.Schedule != "":
		return errors.New("a schedule is one run; leave out either it or the number of chaos runs")
	case s.Schedule != "":
		s.schedule, err = chaos.Parse(s.Schedule)
		s.Runs = 1
	}
	if s.Runs > 0 && o.Target != nil {
		return errors.New("chaos needs the simulator; leave out --on, or Options.Target in Go")
	}
	return err
}

// weather makes the chaos runs of a scenario that has passed.
func (s *suite) weather(ctx context.Context, r *report.Result) error {
	if s.storm.Runs == 0 {
		return nil
	}
	subject, err := chaos.NewSubject(ctx, s.underFaults(r.Scenario))
	switch {
	case errors.Is(err, chaos.ErrExempt):
		s.storm.exempt.Add(1)
		return nil
	case err != nil:
		return err
	case s.storm.schedule != nil:
		err = subject.Repeat(ctx, s.storm.schedule)
	default:
		err = subject.Explore(ctx, r.Scenario.Name, s.storm.Seed, s.storm.Runs)
	}
	agreed := s.storm.Runs
	if failure, ok := errors.AsType[*chaos.Failure](err); ok {
		if agreed = max(failure.Run-1, 0); len(failure.Schedule) > 0 && len(s.options.Steps) == 0 {
			r.Again += " --schedule " + failure.Schedule.String()
		}
	}
	s.storm.agreed.Add(int64(agreed))
	return err
}

func (s *suite) underFaults(scenario *script.Scenario) chaos.Play {
	return func(ctx context.Context, target world.Target, variation world.Variation) (outcome world.Outcome, err error) {
		w := s.newWorld(ctx, scenario, target, variation)
		err = contain(func() (err error) {
			for _, step := range scenario.Steps {
				if err := s.language.RunUnderFaults(w, step); err != nil {
					return fmt.Errorf("%s: %s\n%w", step.Place, step.Text, err)
				}
			}
			outcome, err = w.Outcome()
			return err
		})
		return outcome, errors.Join(err, w.Close())
	}
}

func (s *storm) summarize(out io.Writer) {
	if s.Runs == 0 || s.schedule != nil {
		return
	}
	fmt.Fprintf(out, "%d chaos runs with seed %d gave the same results\n", s.agreed.Load(), s.Seed)
	if exempt := s.exempt.Load(); exempt > 0 {
		fmt.Fprintf(out, "left out of chaos, each because %v: %d\n", chaos.ErrExempt, exempt)
	}
}
