package mutate

import (
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/features/internal/script"
)

func TestMutants(t *testing.T) {
	p, err := project.Parse(`{sources: {a: {key: k, time: at, fields: {k: string, at: timestamp, n: decimal, max: int}}}, channels: {c: {}}}`, diag.Place{}, ".")
	if err != nil {
		t.Fatal(err)
	}
	for steps, want := range map[string]string{
		`[{filter: 'k == "żó > 1" and n > 9.50'}]`: `k != "żó > 1" and n > 9.50; k == "żó > 1" or n > 9.50; k == "żó > 1" and n >= 9.50; ` +
			`k == "żó > 1" and n > 9.49; k == "żó > 1" and n > 9.51; without the step ` + "`filter`",
		`[{filter: 'not (now() - at < duration("1h"))'}]`: `(now() - at < duration("1h")); not (now() - at <= duration("1h")); ` +
			`not (now() - at < duration("59m")); not (now() - at < duration("1h1m")); without the step ` + "`filter`",
		// The field is not the function, and `by: k` is the default.
		`[{window: {tumbling: 20m, by: k, set: {x: max(max)}}}]`: "tumbling: 15m; tumbling: 30m; min(max); without the step `window`",
		// A limit of 0 is no trigger.
		`[{limit: {count: 1, per: 1mo, by: [k, n]}}]`: "count: 2; per: 1w; limit without `per`; limit without `by`; " +
			"limit without `k` in `by`; limit without `n` in `by`; without the step `limit`",
		// Without either of two equal steps, the trigger is the same one.
		`[{delay: 2d}, {delay: 2d}]`: "delay: 1d; delay: 3d; without the step `delay`; delay: 1d; delay: 3d",
	} {
		doc := script.Doc{Text: "{id: t, source: a, notify: {channel: c}, steps: " + steps + "}"}
		program, err := trigger.Compile(p, doc.Text, doc.Start)
		if err != nil {
			t.Fatal(err)
		}
		mutants, err := mutantsOf(p, doc, program)
		var changes []string
		for _, mutant := range mutants {
			changes = append(changes, mutant.Change)
		}
		if got := strings.Join(changes, "; "); err != nil || got != want {
			t.Errorf("%s:\ngot  %s, %v\nwant %s", steps, got, err, want)
		}
	}
}
