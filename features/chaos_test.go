package features_test

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirlab/weir/features"
)

var examples = []string{"telco", "shop", "ads"}

func TestChaos(t *testing.T) {
	var out bytes.Buffer
	err := features.Run(t.Context(), features.Options{
		Paths: []string{"."}, Tags: "not @alerts", Formats: []string{"progress"}, Output: &out, Chaos: features.Chaos{Runs: 4, Seed: 1},
	})
	if err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
}

func TestChaosComparesWhatNoStepChecks(t *testing.T) {
	var runs atomic.Int64
	// The plain run and the second one agree, and after them the event differs.
	drifting := features.Step{Pattern: `an order comes`, Run: func(c *features.Call) error {
		return c.Do(`"orders" receives:`, []string{"user", "amount"}, []string{"ann", fmt.Sprint(runs.Add(1) / 3)})
	}}
	report, err := runWith(t, features.Options{Steps: []features.Step{drifting}, Chaos: features.Chaos{Runs: 1}}, `
		Given I submit the trigger "thanks"
		When an order comes
		Then 1 notification is sent`)
	for _, want := range []string{"needs 0 of its", `missing: sent {"id":"`, `surplus: sent {"id":"`} {
		if !errors.Is(err, features.ErrFailed) || !strings.Contains(report, want) {
			t.Errorf("got %v and\n%s\nwant a failure with %s", err, report, want)
		}
	}
}

func TestChaosLeavesOutASharedCacheThatChanges(t *testing.T) {
	report, err := runWith(t, features.Options{Chaos: features.Chaos{Runs: 5}}, `
Given the platform:
  """
  sources: {a: {key: k, fields: {k: string}}}
  services: {s: {url: "http://crm.example/{key}", cache: 5m, fields: {v: int}}}
  channels: {c: {}}
  """
And I submit the trigger:
  """
  {id: t, source: a, steps: [{lookup: {from: s, as: x}}, {lookup: {from: s, by: k + "!", as: y}}], notify: {channel: c}}
  """
When "a" receives:
  | k |
  | 1 |
Then 1 notification is sent
And the service "s" goes down`)
	if err != nil || !strings.Contains(report, "0 chaos runs") || !strings.Contains(report, "left out of chaos") {
		t.Errorf("got %v and\n%s", err, report)
	}
}

// The examples have no equivalent mutant, so none is excused.
func TestExamplesKillEveryMutant(t *testing.T) {
	report, err := features.Mutate(t.Context(), features.Options{Paths: examples})
	if err != nil {
		t.Fatal(err)
	}
	for _, trigger := range report.Triggers {
		if !trigger.IsSubmitted || trigger.Mutants == 0 || len(trigger.Survivors)+len(trigger.Gaps) > 0 {
			t.Errorf("%s: %+v", trigger.ID, trigger)
		}
	}
}

func BenchmarkChaos(b *testing.B) {
	const runs = 50
	// As `weir test` sets it.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	var scenarios int
	for b.Loop() {
		var out bytes.Buffer
		options := features.Options{Paths: examples, Formats: []string{"progress"}, Output: &out, Chaos: features.Chaos{Runs: runs, Seed: 1}}
		if err := features.Run(b.Context(), options); err != nil {
			b.Fatal(err)
		}
		words := strings.Fields(out.String())
		scenarios, _ = strconv.Atoi(words[slices.Index(words, "scenarios")-1])
	}
	b.ReportMetric(float64(b.N*runs*scenarios)/b.Elapsed().Seconds(), "runs/s")
}

func BenchmarkMutation(b *testing.B) {
	for b.Loop() {
		if _, err := features.Mutate(b.Context(), features.Options{Paths: examples}); err != nil {
			b.Fatal(err)
		}
	}
}
