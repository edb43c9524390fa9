package mutate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/features/internal/world"
)

// A Survey learns from plain runs which scenarios use which triggers. The zero
// Survey is ready, and Add is safe for concurrent use.
type Survey struct {
	mu       sync.Mutex
	triggers map[script.Doc]*subject
}

// A subject is one trigger as it is written.
type subject struct {
	world.Submission
	uses []use
	// outcomes holds, for each step, what it has done to some event.
	outcomes []map[engine.Outcome]bool
}

type use struct {
	scenario *script.Scenario
	project  *project.Project
	// work is the length of the scenario's traces.
	work int
}

func (s *Survey) subject(submission world.Submission) *subject {
	if s.triggers == nil {
		s.triggers = map[script.Doc]*subject{}
	}
	t := s.triggers[submission.Doc]
	if t == nil {
		t = &subject{Submission: submission}
		for range submission.Program.Steps {
			t.outcomes = append(t.outcomes, map[engine.Outcome]bool{})
		}
		s.triggers[submission.Doc] = t
	}
	return t
}

// Add takes in a scenario that has passed.
func (s *Survey) Add(scenario *script.Scenario, outcome world.Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	inForce := map[string]*subject{}
	for i, submission := range outcome.Submissions {
		t, end := s.subject(submission), len(outcome.Traces)
		if len(t.uses) == 0 || t.uses[len(t.uses)-1].scenario != scenario {
			t.uses = append(t.uses, use{scenario, submission.Project, len(outcome.Traces)})
		}
		if inForce[t.Program.ID] = t; i+1 < len(outcome.Submissions) {
			end = outcome.Submissions[i+1].FirstTrace
		}
		for _, trace := range outcome.Traces[submission.FirstTrace:end] {
			// Each step has two indexes. Those of a policy's steps start again.
			if t, step := inForce[trace.Trigger], trace.Index/2; t != nil && step < len(t.outcomes) && trace.Notification == "" {
				t.outcomes[step][trace.Outcome] = true
			}
		}
	}
}

// AddFiles takes in a project's triggers, submitted or not.
func (s *Survey) AddFiles(p *project.Project, files []trigger.File) {
	for _, file := range files {
		s.subject(world.Submission{Doc: script.Doc{Text: file.Text, Start: diag.Place{File: file.Path}}, Project: p, Program: file.Program})
	}
}

// Passes runs a scenario with its triggers rewritten, and reports whether it passes.
type Passes func(ctx context.Context, scenario *script.Scenario, rewrite func(*script.Doc) *script.Doc) bool

// Run tries each mutant on the scenarios that submit its trigger, parallel at once.
func (s *Survey) Run(ctx context.Context, passes Passes, parallel int) (*Report, error) {
	subjects := slices.SortedFunc(maps.Values(s.triggers), func(a, b *subject) int {
		return cmp.Or(strings.Compare(a.Start.File, b.Start.File), a.Start.Line-b.Start.Line, strings.Compare(a.Text, b.Text))
	})
	report := &Report{Triggers: make([]Verdict, len(subjects))}
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, t := range subjects {
		// One failure is enough, so the quick scenarios go first.
		slices.SortFunc(t.uses, func(a, b use) int {
			return cmp.Or(a.work-b.work, strings.Compare(a.scenario.Address(), b.scenario.Address()))
		})
		group.Go(func() (err error) {
			report.Triggers[i], err = t.judge(ctx, passes)
			return cmp.Or(err, ctx.Err())
		})
	}
	return report, group.Wait()
}

func (t *subject) judge(ctx context.Context, passes Passes) (Verdict, error) {
	if len(t.uses) > 0 {
		t.Project = t.uses[0].project
	}
	mutants, err := mutantsOf(t.Project, t.Doc, t.Program)
	verdict := Verdict{ID: t.Program.ID, Place: t.Start, IsSubmitted: len(t.uses) > 0, Mutants: len(mutants)}
	if !verdict.IsSubmitted {
		return verdict, err
	}
	for _, mutant := range mutants {
		if !slices.ContainsFunc(t.uses, func(u use) bool { return t.kills(ctx, passes, u, mutant) }) {
			verdict.Survivors = append(verdict.Survivors, mutant)
		}
	}
	verdict.Gaps = t.gaps()
	return verdict, err
}

func (t *subject) kills(ctx context.Context, passes Passes, u use, mutant Mutant) bool {
	// Under a scenario's own platform the mutant may be no trigger at all.
	if u.project != t.Project {
		if _, err := trigger.Compile(u.project, mutant.Text, t.Start); err != nil {
			return false
		}
	}
	return !passes(ctx, u.scenario, func(written *script.Doc) *script.Doc {
		if *written != t.Doc {
			return written
		}
		return &script.Doc{Text: mutant.Text, Start: t.Start}
	})
}

var stoppingKinds = []trigger.StepKind{trigger.Filter, trigger.FollowedBy, trigger.NotFollowedBy, trigger.Limit, trigger.Cooldown}

func (t *subject) gaps() (gaps []diag.Problem) {
	for i, step := range t.Program.Steps {
		var never string
		switch {
		case !t.outcomes[i][engine.Passed]:
			never = "passed"
		case !t.outcomes[i][engine.Stopped] && slices.Contains(stoppingKinds, step.Kind):
			never = "stopped"
		default:
			continue
		}
		gaps = append(gaps, diag.Problem{Place: diag.Place{File: t.Start.File, Line: step.Line}, Message: "the " + string(step.Kind) + " step never " + never + " an event"})
	}
	return gaps
}
