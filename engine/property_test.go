package engine_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/fakes"
)

const defaultCases = 200

var (
	modelCases = flag.Uint64("model.cases", defaultCases, "how many random cases to compare with the model")
	modelSeed  = flag.Uint64("model.seed", 1, "the seed of the first case")
)

func TestEngineAgreesWithTheModel(t *testing.T) {
	for seed := *modelSeed; seed < *modelSeed+*modelCases; seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		c, j := randomCase(random), randomJourney(random)
		if disagreement(t.Context(), c, j) == nil {
			continue
		}
		c, j = shrink(c, j, func(c testCase, j journey) bool {
			err := disagreement(t.Context(), c, j)
			return err != nil && !errors.Is(err, errInvalidCase)
		})
		t.Fatalf("%v\n\n%s\nagain: go test ./engine -run %s -model.seed %d -model.cases 1", disagreement(t.Context(), c, j), report(c, j), t.Name(), seed)
	}
}

// Agreement would be worth little if the random triggers seldom sent anything.
func TestRandomCasesExerciseTheLanguage(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(defaultCases) {
		c := randomCase(rand.New(rand.NewPCG(1+seed, 0)))
		expected, err := c.expect()
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range expected.lines {
			seen[strings.Fields(line)[0]]++
		}
		for _, program := range expected.programs {
			if !slices.ContainsFunc(expected.lines, func(line string) bool { return strings.HasPrefix(line, "sent "+program.ID) }) {
				continue
			}
			for _, step := range program.Steps {
				seen[string(step.Kind)]++
				for _, a := range step.Aggregates {
					seen[a.Func]++
				}
			}
		}
	}
	for word := range strings.FieldsSeq(`sent failed shadow holdout expired policy filter set previous lookup sliding tumbling hopping session
		followed_by not_followed_by limit cooldown delay count sum avg min max first last distinct list median stddev`) {
		if seen[word] < 5 {
			t.Errorf("%s came up %d times", word, seen[word])
		}
	}
}

// The engine gets a window that is 1 ms too long, and the comparison must notice.
func TestTheComparisonSeesOneMillisecond(t *testing.T) {
	c := randomCase(rand.New(rand.NewPCG(1, 0)))
	withWindow := func(length string) []caseTrigger {
		return []caseTrigger{{"id: t\nsource: [a, b, c]\n", "channel: plain", []caseStep{{"window: {sliding: " + length + ", set: {v: count()}}", []string{"v"}}}}}
	}
	c.triggers = withWindow("10s")
	expected, err := c.expect()
	if err != nil {
		t.Fatal(err)
	}
	c.triggers = withWindow("10s1ms")
	if _, err := expected.check(t.Context(), c, calmJourney); !strings.Contains(fmt.Sprint(err), "only the model") {
		t.Errorf("got %v", err)
	}
}

var errInvalidCase = errors.New("the case does not compile")

// An expectation is a compiled case with the model's outcomes.
type expectation struct {
	project  *project.Project
	programs []*trigger.Program
	facts    []*fact
	lines    []string
}

func (c testCase) expect() (e expectation, err error) {
	if e.project, err = project.Parse(c.platform(), diag.Place{}, ""); err != nil {
		return e, err
	}
	for _, t := range c.triggers {
		program, err := trigger.Compile(e.project, t.String(), diag.Place{})
		if err != nil {
			return e, err
		}
		e.programs = append(e.programs, program)
	}
	for _, event := range c.events {
		f := &fact{input: e.project.Input(event.input), key: event.key, time: event.time}
		for _, field := range f.input.Schema.Type.Fields {
			v, err := schema.ParseText(event.cells[field.Name], field.Type, time.UTC)
			if err != nil {
				return e, err
			}
			if field.Name == "at" {
				v = value.OfTime(event.time)
			}
			if event.cells != nil {
				f.row = append(f.row, v)
			}
		}
		e.facts = append(e.facts, f)
	}
	e.lines, err = modelOutcomes(e.project, e.programs, e.facts)
	return e, err
}

// disagreement runs a case calmly and on a journey, and says what went wrong.
func disagreement(ctx context.Context, c testCase, j journey) error {
	expected, err := c.expect()
	if err != nil {
		return fmt.Errorf("%w: %w", errInvalidCase, err)
	}
	calm, err := expected.check(ctx, c, calmJourney)
	if err != nil {
		return fmt.Errorf("on the calm journey: %w", err)
	}
	rough, err := expected.check(ctx, c, j)
	if err != nil {
		return err
	}
	return difference("the calm journey", calm, "this journey", rough)
}

// check compares the engine with the model, and returns its notifications with their ids.
func (e expectation) check(ctx context.Context, c testCase, j journey) ([]string, error) {
	results, err := j.travel(ctx, e.project, c, e.facts)
	if err != nil {
		return nil, err
	}
	uncounted := map[string]int64{}
	maps.Copy(uncounted, results.Events)
	for _, f := range e.facts {
		uncounted[f.input.Name]--
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(uncounted)), func(n int64) bool { return n != 0 }) {
		return nil, fmt.Errorf("the counts of events are off by %v", uncounted)
	}
	lines, byID := engineOutcomes(results)
	if err := difference("the model", e.lines, "the engine", lines); err != nil {
		return nil, err
	}
	if count := len(results.Sent) + len(results.Withheld); len(byID) != count {
		return nil, fmt.Errorf("%d notifications share %d ids", count, len(byID))
	}
	return slices.Collect(maps.Values(byID)), nil
}

func engineOutcomes(results fakes.Results) (lines []string, byID map[string]string) {
	byID = map[string]string{}
	for _, n := range slices.Concat(results.Sent, results.Withheld) {
		fields := map[string]string{}
		for name, raw := range n.Fields {
			fields[name] = string(raw)
		}
		lines = append(lines, notificationLine(n.Trigger, n.Channel, n.To, n.Time.UnixMilli(), n.Text, fields, n.Reason))
		// What a policy decides is left out, since identical events may swap their ids.
		byID[n.ID] = fmt.Sprintf("%s of %s to %s: %s %v", n.ID, n.Trigger, n.To, n.Text, fields)
	}
	for _, r := range results.Rejects {
		if r.Trigger == "" || r.Time == nil {
			lines = append(lines, fmt.Sprintf("rejected %s %s: %s", r.Input, r.Key, r.Reason))
		} else {
			lines = append(lines, failureLine(r.Trigger, r.Input, r.Key, *r.Time))
		}
	}
	return lines, byID
}

func sinceStart(ms int64) time.Duration { return time.Duration(ms-caseStart) * time.Millisecond }

func notificationLine(id, channel, to string, ms int64, text string, fields map[string]string, reason string) string {
	return fmt.Sprintf("%s %s at %v on %s to %s: %s %v", cmp.Or(reason, "sent"), id, sinceStart(ms), channel, to, text, fields)
}

func failureLine(id, source, key string, ms int64) string {
	return fmt.Sprintf("failed %s: %s %s of %v", id, source, key, sinceStart(ms))
}

// difference compares two sets of lines, in which a line may repeat.
func difference(leftName string, left []string, rightName string, right []string) error {
	surplus := map[string]int{}
	for _, line := range left {
		surplus[line]++
	}
	for _, line := range right {
		surplus[line]--
	}
	var problems []error
	for _, line := range slices.Sorted(maps.Keys(surplus)) {
		if surplus[line] > 0 {
			problems = append(problems, fmt.Errorf("only %s: %s", leftName, line))
		} else if surplus[line] < 0 {
			problems = append(problems, fmt.Errorf("only %s: %s", rightName, line))
		}
	}
	return errors.Join(problems...)
}

// shrink removes whatever a failure can do without.
func shrink(c testCase, j journey, fails func(testCase, journey) bool) (testCase, journey) {
	stillFails := func() bool { return len(c.triggers) > 0 && fails(c, j) }
	for before := ""; before != report(c, j); {
		before = report(c, j)
		thin(&c.triggers, stillFails)
		thin(&c.policy, stillFails)
		for i := range c.triggers {
			thin(&c.triggers[i].steps, stillFails)
		}
		thin(&c.events, stillFails)
		for least, settings := range [][]*int{{&j.Crashes, &j.Rescales, &j.Outages, &j.Resubmissions, &j.Faults, &j.MemoryBudget, &j.Syncs}, {&j.Partitions, &j.Shards, &j.Workers}} {
			for _, setting := range settings {
				was := *setting
				if *setting = least; !stillFails() {
					*setting = was
				}
			}
		}
	}
	return c, j
}

func thin[T any](items *[]T, stillFails func() bool) {
	for i := len(*items) - 1; i >= 0; i-- {
		all := *items
		if *items = slices.Delete(slices.Clone(all), i, i+1); !stillFails() {
			*items = all
		}
	}
}

func report(c testCase, j journey) string {
	text := fmt.Sprintf("%+v\n%s", j, strings.TrimPrefix(c.platform(), casePlatform))
	for _, t := range c.triggers {
		text += "\n" + t.String()
	}
	if expected, err := c.expect(); err == nil {
		for _, p := range j.parcels(c, expected.facts) {
			text += fmt.Sprintf("\n%s %s of %v arrives at %v: %s", p.input.Name, p.key, sinceStart(p.time), sinceStart(p.arrival), value.AppendJSON(nil, value.OfList(p.row)))
		}
	}
	return text + "\n"
}
