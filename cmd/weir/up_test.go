package main

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// write lets no watcher see half a file.
func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".tmp", []byte(content), 0o644), os.Rename(path+".tmp", path)); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustHave(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing in:\n%s", part, text)
		}
	}
}

func starterProject(t *testing.T) string {
	dir := t.TempDir()
	if out, err := execute(t, "init", dir); err != nil {
		t.Fatal(err, out)
	}
	return dir
}

func TestUpRunsTheExampleAndLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	up := startUp(t)
	if status, answer := up.call(t, http.MethodGet, "/readyz", ""); status != http.StatusOK {
		t.Fatal(status, answer)
	}
	out, err := execute(t, "trigger", "list", "--project", up.addresses["Project"], "--brokers", up.addresses["Kafka"])
	if mustHave(t, out, "sms-spam", "roaming-offer"); err != nil {
		t.Fatal(err)
	}
	out, err = execute(t, "generate", "calls", "--from", "2025-01-01", "--for", "10s", "--project", up.addresses["Project"],
		"--brokers", up.addresses["Kafka"], "--registry", up.addresses["Registry"])
	if mustHave(t, out, "events written: "); err != nil {
		t.Fatal(err)
	}
	if err := up.stop(); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{".", temporary} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("it left %v in %s", left, dir)
		}
	}
}

const liveFeature = `Feature: Live
  Scenario: Generated traffic stays out of a count over all keys
    Given I submit the trigger:
      """
      id: big-order
      source: orders
      steps: [{window: {sliding: 1h, by: "'all'", set: {n: count()}}}, {delay: 200ms}]
      notify: {channel: email, fields: {n: n}}
      """
    When 300 milliseconds pass
    And "orders" receives:
      | at  | customerId |
      | +0s | ann        |
      | -1h | old        |
    Then 1 event is late
    When 201 milliseconds pass
    Then these notifications are sent:
      | to  | trigger   | version | n |
      | ann | big-order | 1       | 1 |
    And nothing is waiting

  Scenario: A wrong expectation
    Given I submit the trigger "big-order"
    When "orders" receives:
      | customerId | orderId | amount |
      | bob        | B-1     | 98.99  |
    Then 1 notification is sent

  Scenario: A long wait
    Given I submit all triggers
    When 1 hour passes
    Then no notification is sent
`

func TestLiveScenariosShareThePlatform(t *testing.T) {
	t.Parallel()
	dir := starterProject(t)
	up := startUp(t, dir)
	out, err := execute(t, "test", "--on", "live", "--url", up.addresses["Console"], filepath.Join(dir, "features"))
	if mustHave(t, out, "3 scenarios (1 passed, 2 skipped)", "skip One reminder a day"); err != nil {
		t.Fatal(err)
	}

	report := filepath.Join(dir, "junit.xml")
	out, err = execute(t, "test", "--on", "live", "--url", up.addresses["Console"], "-f", "junit:"+report, write(t, filepath.Join(dir, "more", "live.feature"), liveFeature))
	mustHave(t, out, "3 scenarios (1 passed, 1 failed, 1 skipped)", "FAIL A wrong expectation", "98.99 >= 99", "it would wait 1h0m0s")
	if !errors.Is(err, errFailed) {
		t.Errorf("got %v, want a failure", err)
	}
	junit, _ := os.ReadFile(report)
	mustHave(t, string(junit), `skipped="1"`, "<skipped message=")

	out, _ = execute(t, "trigger", "list", "--project", dir, "--brokers", up.addresses["Kafka"])
	if got := strings.Fields(out); strings.Join(got[4:], " ") != "big-order 1 email unpaid-order 1 email" {
		t.Errorf("the platform's own triggers have changed:\n%s", out)
	}
	if _, err = execute(t, "test", "--on", "live", "--url", up.addresses["Console"], filepath.Join(dir, "features", "unpaid-order.feature")); !errors.Is(err, errFailed) {
		t.Errorf("got %v from a run that skipped everything", err)
	}
}

const foreignFeature = `Feature: Foreign
  Scenario: One comes
    Given I submit the trigger "is-deployed-already"
    When "orders" receives:
      | customerId | orderId | amount |
      | ann        | A-1     | 5      |
    Then these notifications are sent:
      | to  | text   | amount |
      | ann | Thanks | 5.00   |

  Scenario: None comes
    Then no notification is sent

  Scenario: Only Weir shows this
    Then 0 events are late
`

// The foreign engine here is another Weir, of which the scenario knows only a topic.
func TestAForeignEngineProvesNoNegative(t *testing.T) {
	t.Parallel()
	const platform = "sources: {orders: {key: customerId, format: json, fields: {customerId: string, orderId: string, amount: decimal}}}\n"
	running, tested := t.TempDir(), t.TempDir()
	write(t, filepath.Join(running, "weir.yaml"), platform+"channels: {email: {}}")
	write(t, filepath.Join(running, "triggers", "all.yaml"), "id: all\nsource: orders\nnotify: {channel: email, text: Thanks, fields: {amount: amount}}")
	up := startUp(t, running)
	feature := write(t, filepath.Join(tested, "a.feature"), foreignFeature)
	// What comes ends a long wait early, and what does not come takes all of a short one.
	for _, c := range []struct{ line, wait, want string }{
		{":2", "30s", "a.feature:7: not proved: no other notification came within 6s of these"},
		{":11:14", "100ms", "a.feature:12: not proved: no notification came within 100ms, but one may still come\n\n2 scenarios (1 passed, 1 skipped)"},
	} {
		write(t, filepath.Join(tested, "weir.yaml"), platform+"engine: {notifications: weir.notifications, wait: "+c.wait+"}\nkafka: {brokers: ['"+up.addresses["Kafka"]+"']}")
		out, err := execute(t, "test", "--on", "live", feature+c.line)
		if mustHave(t, out, c.want); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLiveRefusesWhatIsNotItsPlatform(t *testing.T) {
	t.Parallel()
	up := startUp(t, telcoDir, "--no-traffic", "--token", "a-secret-that-is-long-enough")
	features := filepath.Join(starterProject(t), "features")
	_, err := execute(t, "test", "--on", "live", "--url", up.addresses["Console"], features)
	if err == nil || !strings.Contains(err.Error(), "wants its token") {
		t.Errorf("without the token, got %v", err)
	}
	out, _ := execute(t, "test", "--on", "live", "--url", up.addresses["Console"], "--token", "a-secret-that-is-long-enough", features)
	if mustHave(t, out, `runs the project "telco"`); strings.Contains(out, "a-secret") {
		t.Error("the report shows the token")
	}
}

func TestTheExamplesTrafficFiresItsTriggers(t *testing.T) {
	recording, sent := t.TempDir()+"/", filepath.Join(t.TempDir(), "sent.jsonl")
	for _, args := range [][]string{{"generate", "--from", "2025-01-06 12:00", "--for", "20m", "--out", recording}, {"replay", recording, "--out", sent}} {
		if out, err := execute(t, append(args, "--project", telcoDir)...); err != nil {
			t.Fatal(err, out)
		}
	}
	notifications, _ := os.ReadFile(sent)
	// The eighth, win-back, waits for 30 days.
	for _, id := range []string{"allowance", "cloned-sim", "dropped-calls", "frequent-topups", "roaming-empty-balance", "roaming-offer", "sms-spam"} {
		if !strings.Contains(string(notifications), `"`+id+`"`) {
			t.Errorf("%s never fired", id)
		}
	}
}
