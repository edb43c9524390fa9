package features

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/fakes/sim"
	"github.com/weirlab/weir/features/internal/mutate"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/features/internal/world"
)

// A MutationReport lists the changes to triggers that no scenario notices.
type MutationReport = mutate.Report

// Mutate does what Run does. If all pass, it then changes each trigger in small
// ways and runs the scenarios that submit it again, on the simulator.
func Mutate(ctx context.Context, o Options) (*MutationReport, error) {
	if o.Target != nil {
		return nil, errors.New("mutation needs the simulator; leave out --on, or Options.Target in Go")
	}
	s := &suite{options: o, survey: &mutate.Survey{}}
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	for _, feature := range s.features {
		dir := filepath.Dir(feature.Path)
		// The plain run has refused a project that is wrong, if a scenario uses it.
		if p, files, err := s.projects.TriggerFiles(dir); err == nil {
			s.survey.AddFiles(p, files)
		}
	}
	report, err := s.survey.Run(ctx, s.passes, cmp.Or(o.Parallel, runtime.GOMAXPROCS(0)))
	if err != nil {
		return nil, err
	}
	report.IsPartial = o.Tags != "" || slices.ContainsFunc(o.Paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.IsDir()
	})
	return report, nil
}

// note tells the survey, if there is one, about a scenario that has passed.
func (s *suite) note(scenario *script.Scenario, w *world.World) error {
	if s.survey == nil {
		return nil
	}
	outcome, err := w.Outcome()
	s.survey.Add(scenario, outcome)
	return err
}

func (s *suite) passes(ctx context.Context, scenario *script.Scenario, rewrite func(*script.Doc) *script.Doc) bool {
	w := s.newWorld(ctx, scenario, untraced, world.Variation{Rewrite: rewrite})
	err := contain(func() error {
		for _, step := range scenario.Steps {
			if err := s.language.Run(w, step); err != nil {
				return err
			}
		}
		return w.Finish()
	})
	return errors.Join(err, w.Close()) == nil
}

// untraced is the simulator for runs whose failures nobody reads.
func untraced(_ context.Context, p *project.Project, services engine.Services) (fakes.Platform, error) {
	return sim.New(p, sim.Options{Services: services, Traces: func(string) bool { return false }})
}
