package features_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirlab/weir/features"
)

func TestChecksOnAlertsAndTheAuditCanFail(t *testing.T) {
	const traffic = "Given \"orders\" carries 60 events per minute\nAnd 20 minutes pass\n"
	const paused = traffic + "And the engine is paused\n"
	for steps, want := range map[string]string{
		traffic + `Then the alert "ConsumerLagg" is not firing`:                                           `did you mean "ConsumerLag"?`,
		traffic + `Then the alert "ConsumerLag" is not firing for "order"`:                                `did you mean "orders"?`,
		traffic + `Then the alert "SourceRateLow" is firing`:                                              "source=orders rate of events is 1; it alerts below 0.5",
		paused + "And 3 minutes pass\nThen the alert \"ConsumerLag\" is firing":                           "ConsumerLag source=orders is pending",
		paused + "And 9 minutes pass\nThen the alert \"ConsumerLag\" is not firing":                       "ConsumerLag source=orders fired",
		paused + "And 9 minutes pass\nThen no alert is firing":                                            "ConsumerLag source=orders fired",
		paused + "And 9 minutes pass\nAnd the engine is resumed\nThen no alert has fired":                 "ConsumerLag source=orders fired",
		paused + `Then the audit of "orders" is complete`:                                                 "the engine is paused",
		traffic + `Then the audit of "payments" is complete`:                                              "proves nothing",
		traffic + `Then the audit of "orders" is missing 1 event`:                                         "1200 sent, 1200 read",
		"Given \"orders\" loses the next 2 events\n" + traffic + `Then the audit of "orders" is complete`: "missing 2",
		traffic + "And the engine stops\nThen the metric \"state_memory_bytes\" is at most 5":             "no worker reports it",
	} {
		mustFail(t, steps, want)
	}
}

func TestTheClockCanMoveFreelyBeforeTheFirstEvent(t *testing.T) {
	report, err := runSteps(t, `
Given the time is "2090-01-01 10:00"
And the time is "2020-01-01 10:00"
And the engine stops
And 10 minutes pass
Then the alert "EngineDown" is firing`)
	if err != nil {
		t.Error(report)
	}
}

// BenchmarkWeekWithAlerts runs 604,800 events, and evaluates every alert in each minute.
func BenchmarkWeekWithAlerts(b *testing.B) {
	dir := b.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "weir.yaml"), []byte(platform), 0o666),
		os.WriteFile(filepath.Join(dir, "week.feature"), []byte(`Feature: a week
Scenario: healthy
Given I submit the trigger:
  """
  id: unpaid
  source: orders
  steps: [filter: amount > 1000, not_followed_by: {source: payments, within: 10m}]
  notify: {channel: push}
  """
And "orders" carries 60 events per minute
When 7 days pass
Then no alert has fired
`), 0o666)); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		var report strings.Builder
		if err := features.Run(b.Context(), features.Options{Paths: []string{dir}, Output: &report}); err != nil {
			b.Fatal(err, "\n", &report)
		}
	}
}
