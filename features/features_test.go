package features_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirlab/weir/features"
)

// TestSuites runs every feature below this folder, as `weir test` does.
func TestSuites(t *testing.T) {
	features.Test(t, features.Options{Paths: []string{"."}})
}

const platform = `
sources:
  orders: {key: user, time: at, fields: {user: string, at: timestamp, amount: decimal}}
  payments: {key: user, fields: {user: string, paid: "decimal?"}}
tables:
  shops: {key: shop, fields: {shop: string, city: string}}
services:
  profiles: {url: "http://crm.example/{key}", fields: {segment: string}}
channels:
  push: {}
  capped: {steps: [{limit: {count: 1}}]}
  sms: {webhook: "${CAMPAIGN_URL}"}
`

var triggers = map[string]string{
	"thanks": "source: orders\nnotify: {channel: push}",
	"rise":   "source: orders\nsteps:\n  - previous: {set: {before: amount}}\n  - filter: amount > before + 10\nnotify: {channel: push, fields: {amount: amount}}",
	"unpaid": "source: orders\nsteps:\n  - not_followed_by: {source: payments, within: 10m}\nnotify: {channel: push}",
	"ratio":  "source: orders\nsteps:\n  - limit: {count: 9}\n  - filter: 1 / amount > 0\nnotify: {channel: push}",
	"city":   "source: orders\nsteps:\n  - lookup: {from: shops, as: shop}\nnotify: {channel: push, text: '{{ shop.city }}'}",
	"vip":    "source: orders\nsteps:\n  - lookup: {from: profiles, as: profile}\nnotify: {channel: push, text: '{{ profile.segment }}'}",
	"offer":  "source: payments\nnotify: {channel: capped}",
	"text":   "source: payments\nnotify: {channel: sms}",
}

// runSteps runs one scenario, whose first step is on line 3 of a.feature, and
// returns the report.
func runSteps(t *testing.T, steps string, own ...features.Step) (string, error) {
	t.Helper()
	return runWith(t, features.Options{Steps: own}, steps)
}

func runWith(t *testing.T, o features.Options, steps string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{"weir.yaml": platform, "a.feature": "Feature: a\nScenario: one\n" + strings.TrimSpace(steps) + "\n"}
	for id, text := range triggers {
		files["triggers/"+id+".yaml"] = "id: " + id + "\n" + text
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	var out bytes.Buffer
	o.Paths, o.Formats, o.Output = []string{dir}, []string{"progress"}, &out
	err := features.Run(t.Context(), o)
	return strings.ReplaceAll(out.String(), dir+string(filepath.Separator), ""), err
}

// mustFail runs steps, and checks that the run fails and says want.
func mustFail(t *testing.T, steps, want string, own ...features.Step) {
	t.Helper()
	report, err := runSteps(t, steps, own...)
	if !errors.Is(err, features.ErrFailed) || !strings.Contains(report, want) {
		t.Errorf("got %v, and the report\n%s\nwant a failure with\n%s", err, report, want)
	}
}

func TestStepPageIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../docs/steps.md")
	if err != nil {
		t.Fatal(err)
	}
	if string(page) != features.StepPage() {
		t.Error("docs/steps.md is stale; run: go run ./cmd/weir steps --markdown > docs/steps.md")
	}
}
