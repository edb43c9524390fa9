package features

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cucumber/godog"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/features/internal/mutate"
	"github.com/weirlab/weir/features/internal/report"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/features/internal/steps"
	"github.com/weirlab/weir/features/internal/world"
)

// A suite is one run.
type suite struct {
	options Options
	// t is nil outside `go test`.
	t        *testing.T
	language *steps.Language
	projects world.Projects
	outputs  outputs
	storm    storm
	// survey is nil unless mutants follow.
	survey *mutate.Survey

	features []*script.Feature
	// results has a place for each selected scenario, and index finds it.
	results []*report.Result
	index   map[diag.Place]int

	mu sync.Mutex
	// ended marks the results that are final, and reported counts those written.
	ended    []bool
	reported int
}

func (s *suite) run(ctx context.Context) (err error) {
	o, started := &s.options, time.Now()
	// The next run reads its projects anew.
	defer fakes.ForgetLibraries()
	if err := s.storm.prepare(*o); err != nil {
		return err
	}
	if o.Target == nil {
		o.Target = simulator
	}
	if o.IsLive {
		o.Parallel = 1
	}
	if o.Output == nil {
		o.Output = io.Discard
	}
	if len(o.Paths) == 0 {
		o.Paths = []string{DefaultPath}
	}
	formats, err := parseFormats(o.Formats)
	if err != nil {
		return err
	}
	s.index = map[diag.Place]int{}
	if err := s.load(); err != nil {
		return err
	}
	defer func() {
		if closing := s.outputs.close(); closing != nil {
			err = closing
		}
	}()
	for _, f := range formats {
		if err := s.outputs.open(f, o.Output, o.Color); err != nil {
			return err
		}
	}
	if err := s.execute(ctx); err != nil {
		return err
	}
	return s.conclude(ctx, time.Since(started))
}

// load reads the features, and checks their projects before anything runs.
func (s *suite) load() (err error) {
	if s.language, err = newLanguage(s.options.Steps); err != nil {
		return err
	}
	if s.features, err = script.Load(s.options.Paths, s.options.Tags); err != nil {
		return err
	}
	var problems diag.Problems
	checked := map[string]bool{}
	for _, feature := range s.features {
		for _, scenario := range feature.Scenarios {
			if dir := filepath.Dir(feature.Path); !checked[dir] && steps.Inline(scenario) == nil {
				checked[dir] = true
				problems.Include(diag.Place{}, s.projects.Check(dir))
			}
			s.index[diag.Place{File: feature.Path, Line: scenario.Line}] = len(s.results)
			result := &report.Result{Scenario: scenario, Again: s.again(scenario)}
			if len(scenario.Steps) == 0 {
				result.Err = errors.New(`the scenario has no steps, so it checks nothing; start each step with a keyword such as "Given"`)
			}
			s.results, s.ended = append(s.results, result), append(s.ended, result.Err != nil)
		}
	}
	return problems.Err()
}

// again returns the command that runs a scenario alone. `weir test` does not
// know a team's own steps.
func (s *suite) again(scenario *script.Scenario) string {
	if s.t != nil && len(s.options.Steps) > 0 {
		return "go test -run " + shellWord(regexp.QuoteMeta(s.t.Name()+"/"+scenario.Name))
	}
	return cmp.Or(s.options.Command, "weir test") + " " + shellWord(scenario.Address())
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:@+-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// anyStep is the only pattern that godog gets. It would try each of the real
// ones twice for every step, and could not suggest the nearest.
var anyStep = regexp.MustCompile(`^`)

func (s *suite) execute(ctx context.Context) error {
	if len(s.features) == 0 {
		return nil
	}
	options := &godog.Options{
		Format: "cucumber", Output: &s.outputs.json, NoColors: true,
		Strict: true, TestingT: s.t, Concurrency: cmp.Or(s.options.Parallel, runtime.GOMAXPROCS(0)),
	}
	if len(s.outputs.cucumber) == 0 {
		options.Format = silentFormat()
	}
	for _, feature := range s.features {
		options.FeatureContents = append(options.FeatureContents, godog.Feature{Name: feature.Path, Contents: feature.Gherkin})
	}
	const unreadable = 2
	status := godog.TestSuite{Name: "weir", Options: options, ScenarioInitializer: func(sc *godog.ScenarioContext) {
		current := &attempt{suite: s}
		sc.Before(func(stepContext context.Context, pickle *godog.Scenario) (context.Context, error) {
			current.begin(ctx, s.index[diag.Place{File: pickle.Uri, Line: int(pickle.Location.Line)}])
			return stepContext, nil
		})
		sc.Step(anyStep, current.step)
	}}.Run()
	if status == unreadable {
		return errors.New("godog could not read the features")
	}
	return nil
}

// end records a result, and reports those that no earlier one now holds back.
func (s *suite) end(i int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.ended[i] = true; s.reported < len(s.results) && s.ended[s.reported]; s.reported++ {
		for _, reporter := range s.outputs.reporters {
			reporter.Scenario(s.results[s.reported])
		}
	}
}

func (s *suite) conclude(ctx context.Context, took time.Duration) error {
	// What has not ended by now was interrupted, or left out by `go test -run`.
	var results []*report.Result
	for i, result := range s.results {
		if s.ended[i] {
			results = append(results, result)
		}
	}
	for _, reporter := range s.outputs.reporters {
		for _, result := range results[s.reported:] {
			reporter.Scenario(result)
		}
		if err := reporter.End(results, took); err != nil {
			return fmt.Errorf("writing the report: %w", err)
		}
	}
	if s.options.PrintsText() {
		s.storm.summarize(s.options.Output)
	}
	for _, result := range results {
		if wrong, ok := errors.AsType[world.ProjectError](result.Err); ok {
			return wrong
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !slices.ContainsFunc(results, func(r *report.Result) bool { return r.Skipped == "" }):
		return ErrNoScenarios
	case slices.ContainsFunc(results, func(r *report.Result) bool { return r.Err != nil }):
		return ErrFailed
	}
	return nil
}

// silentFormat names a godog format that writes nothing, since godog needs one.
var silentFormat = sync.OnceValue(func() string {
	const name = "weir-silent"
	godog.Format(name, "Writes nothing.", func(suite string, out io.Writer) godog.Formatter {
		return silent{godog.NewBaseFmt(suite, out)}
	})
	return name
})

type silent struct{ *godog.BaseFmt }

func (silent) Summary() {}
