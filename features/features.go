// Package features runs Gherkin scenarios against Weir's engine. `weir test` is
// Run behind flags; a team that wants `go test`, or steps of its own, calls Test.
package features

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/fakes/sim"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/features/internal/steps"
	"github.com/weirlab/weir/features/internal/world"
	"github.com/weirlab/weir/generators"
)

// Options says what to run and how to report it. The zero Options runs the
// folder "features" on the simulator.
type Options struct {
	// Paths are folders, files, or file:line for one scenario or example.
	Paths []string
	// Tags selects scenarios, as in "@billing and not @slow".
	Tags string
	// Formats are "pretty", "progress", "junit", "cucumber" or "html", each optionally
	// with ":file". If none goes to Output, "pretty" does.
	Formats []string
	// Output takes the formats that name no file. Nil discards them.
	Output io.Writer
	// Color colours what goes to Output.
	Color bool
	// Parallel is how many scenarios run at once; 0 is one for each core.
	Parallel int
	// Steps are a team's own, beside Weir's.
	Steps []Step
	// Target makes each scenario's platform. Nil is the simulator.
	Target Target
	// IsLive says that Target joins a platform that is running. Scenarios then take
	// turns, and those that need a platform of their own are skipped.
	IsLive bool
	// Command is how a failure says to run its scenario again, before the
	// scenario's file:line. The default is "weir test".
	Command string
	// Chaos runs each scenario that passes again, under faults.
	Chaos Chaos
}

// A Target makes the empty platform on which one scenario runs.
type Target func(ctx context.Context, p *project.Project, services engine.Services) (fakes.Platform, error)

func simulator(_ context.Context, p *project.Project, services engine.Services) (fakes.Platform, error) {
	return sim.New(p, sim.Options{Services: services, Traces: func(key string) bool { return !generators.IsStranger(key) }})
}

// Errors of a run in which nothing was wrong with the call or the project.
var (
	ErrFailed      = errors.New("a scenario failed")
	ErrNoScenarios = errors.New("no scenario ran, which proves nothing; check the paths and the tags")
)

// Run runs scenarios, and returns nil only if at least one ran and all passed.
func Run(ctx context.Context, o Options) error {
	return (&suite{options: o}).run(ctx)
}

// Test runs each scenario as a subtest of t.
func Test(t *testing.T, o Options) {
	t.Helper()
	if err := (&suite{options: o, t: t}).run(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// File returns the file or folder in one of Options.Paths, without its lines.
func File(path string) string {
	file, _ := script.SplitLines(path)
	return file
}

// DefaultPath is what runs if Options.Paths is empty.
const DefaultPath = "features"

// StepReference lists, with examples, the steps that mention a word, or all for "".
func StepReference(word string) string { return steps.Reference(word) }

// StepPage returns the reference of all steps, in Markdown.
func StepPage() string { return steps.Markdown() }

// CheckProject reports what is wrong in the sections of weir.yaml that project.Load
// leaves unread: policies, alerts, metrics, logs, audit, traffic and canned answers.
func CheckProject(p *project.Project) error { return world.CheckProject(p) }
