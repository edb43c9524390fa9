package features

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/cucumber/godog"

	"github.com/weirlab/weir/features/internal/report"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/features/internal/steps"
	"github.com/weirlab/weir/features/internal/world"
)

// An attempt is one scenario while godog takes it through its steps.
type attempt struct {
	suite   *suite
	index   int
	result  *report.Result
	world   *world.World
	started time.Time

	chronicler world.Chronicler
}

func (a *attempt) begin(ctx context.Context, index int) {
	s := a.suite
	a.index, a.result, a.started = index, s.results[index], time.Now()
	a.world = s.newWorld(ctx, a.result.Scenario, world.Target(s.options.Target), world.Variation{})
}

func (s *suite) newWorld(ctx context.Context, scenario *script.Scenario, target world.Target, variation world.Variation) *world.World {
	return world.New(ctx, world.Setup{
		Target: target, Projects: &s.projects, Variation: variation,
		Feature: scenario.Feature.Path, Inline: steps.Inline(scenario), Attention: s.language.Attention(scenario),
	})
}

// step runs the next step. godog calls it no more once it has failed.
func (a *attempt) step() error {
	r := a.result
	if a.suite.options.IsLive && r.Passed == 0 {
		if r.Skipped = a.suite.language.WhyNotLive(r.Scenario); r.Skipped != "" {
			a.suite.end(a.index)
			return godog.ErrSkip
		}
	}
	err := contain(func() error { return a.suite.language.Run(a.world, r.Scenario.Steps[r.Passed]) })
	a.chronicle()
	if r.Skipped = a.world.Skipped(); r.Skipped != "" {
		err = nil
	} else if err == nil {
		for _, note := range a.world.TakeNotes() {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: %s", r.Scenario.Steps[r.Passed].Place, note))
		}
		if r.Passed++; r.Passed < len(r.Scenario.Steps) {
			return nil
		}
		err = contain(a.finish)
		a.chronicle()
	}
	r.Err, r.Took = errors.Join(err, contain(a.world.Close)), time.Since(a.started)
	if interrupted := a.world.Context().Err(); interrupted != nil {
		return interrupted
	}
	if r.Err != nil {
		r.Skipped = ""
	}
	if a.suite.end(a.index); r.Err != nil {
		return errors.New(r.Failure())
	} else if r.Skipped != "" {
		return godog.ErrSkip
	}
	return nil
}

func (a *attempt) chronicle() {
	if a.suite.outputs.needsMoments {
		a.result.Moments = append(a.result.Moments, a.chronicler.Next(a.world))
	}
}

// finish follows the last step.
func (a *attempt) finish() error {
	if err := a.world.Finish(); err != nil {
		return err
	}
	if err := a.suite.note(a.result.Scenario, a.world); err != nil {
		return err
	}
	return a.suite.weather(a.world.Context(), a.result)
}

// contain turns a panic, in a team's step or in the engine, into the failure of
// one scenario.
func contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
