package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func buildWeir(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "weir")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// BenchmarkCommand times each short command as a whole process, on the project of `weir init`.
func BenchmarkCommand(b *testing.B) {
	binary, dir := buildWeir(b), b.TempDir()
	run := func(b *testing.B, args ...string) {
		cmd := exec.Command(binary, args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
	}
	run(b, "init")
	run(b, "generate", "--out", "events.jsonl")
	b.Run("init", func(b *testing.B) {
		for b.Loop() {
			run(b, "init", b.TempDir())
		}
	})
	for _, line := range []string{
		"version", "--help", "check", "steps", "schema trigger", "completion bash", "__complete trigger withdraw b",
		"test", "test --mutate", "test --on kafka", "generate", "replay events.jsonl", "grafana export --out grafana",
	} {
		b.Run(line, func(b *testing.B) {
			for b.Loop() {
				run(b, strings.Fields(line)...)
			}
		})
	}
}

// smallScenario differs in each copy, so that only its platform and its trigger are shared.
const smallScenario = `
  Scenario: Order %[1]d
    Given the time is "2025-03-03 10:00"
    And I submit the trigger "unpaid-order"
    When "orders" receives:
      | customerId | orderId | amount   |
      | ann-%[1]d  | A-%[1]d | %[1]d.50 |
      | bob-%[1]d  | B-%[1]d | 0        |
    And 1 hour passes
    Then these notifications are sent:
      | to        | time  |
      | ann-%[1]d | 10:30 |
`

// BenchmarkThousandScenarios times the whole process: 1,000 scenarios in 10 files.
func BenchmarkThousandScenarios(b *testing.B) {
	dir := b.TempDir()
	binary := buildWeir(b)
	if err := os.CopyFS(dir, os.DirFS("starter")); err != nil {
		b.Fatal(err)
	}
	args := []string{"test"}
	for file := range 10 {
		var text strings.Builder
		text.WriteString("Feature: Orders\n")
		for i := range 100 {
			fmt.Fprintf(&text, smallScenario, file*100+i)
		}
		path := filepath.Join(dir, "features", fmt.Sprintf("orders-%d.feature", file))
		if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
			b.Fatal(err)
		}
		args = append(args, path)
	}
	for b.Loop() {
		if out, err := exec.Command(binary, args...).CombinedOutput(); err != nil || !strings.Contains(string(out), "(1000 passed)") {
			b.Fatalf("%v\n%s", err, out)
		}
	}
}
