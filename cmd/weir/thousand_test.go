package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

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
	binary := filepath.Join(dir, "weir")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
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
