package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A plantedFault is a change to the source that only this test's build has.
// It acts where the variable PLANTED holds its name.
type plantedFault struct{ name, file, before, code, scenario string }

var plantedFaults = []plantedFault{
	{
		name: "output committed apart from offsets", file: "fakes/sim/node.go",
		before:   "\t\tn.kill()\n\t\treturn nil\n\tcase len(n.assigned) > 0 && s.happens(Zombie):",
		code:     `for _, output := range checkpoint.Outputs { s.results.Add(output.Topic, output.Value) }`,
		scenario: "telco/features/frequent-topups.feature",
	},
	{
		name: "state not rolled back after an abort", file: "fakes/sim/node.go",
		before:   "\t\tn.kill()\n\t\treturn nil\n\tcase len(n.assigned) > 0 && s.happens(Zombie):",
		code:     `n.hasWork = true; return nil`,
		scenario: "telco/features/frequent-topups.feature",
	},
	{
		name: "a watermark ahead of its records", file: "engine/exchange.go",
		before:   "\t\t\ts.send(receiver, s.promises)",
		code:     `items := to.items; to.items = nil; s.send(receiver, s.promises); to.items = items`,
		scenario: "shop/features/unpaid-order.feature",
	},
	{
		name: "a restore that stops at a stale leader's end", file: "engine/state/log.go",
		before:   "\t\tif err != nil {\n\t\t\treturn nil, err\n\t\t}\n\t}\n\treturn s, s.Replayed()",
		code:     `break`,
		scenario: "telco/features/frequent-topups.feature",
	},
	{
		name: "a fast clock believed in a backlog", file: "engine/arrivals.go",
		before:   "\tif len(a.held) > 0 {",
		code:     `h.Pass(records, false); return`,
		scenario: "telco/features/frequent-topups.feature",
	},
	{
		name: "a reject of any size", file: "engine/reject.go",
		before:   "\tif len(reject.Value) > max(",
		code:     `encoded, _ := json.Marshal(reject); w.emit(Output{Topic: RejectsTopic, Value: encoded}); return`,
		scenario: "telco/features/frequent-topups.feature",
	},
}

func buildWithPlantedFaults(t *testing.T, root string) string {
	dir, replaced := t.TempDir(), map[string]string{}
	for _, fault := range plantedFaults {
		path, from := filepath.Join(root, fault.file), filepath.Join(dir, filepath.Base(fault.file))
		source, err := os.ReadFile(from)
		if replaced[path] = from; err != nil {
			source, err = os.ReadFile(path)
			source = []byte(strings.Replace(string(source), "\nimport ", "\nimport planted \"os\"\nimport ", 1))
		}
		if err != nil || strings.Count(string(source), fault.before) != 1 {
			t.Fatalf("%s no longer has the one place for %q: %v", fault.file, fault.name, err)
		}
		code := `if planted.Getenv("PLANTED") == "` + fault.name + `" { ` + fault.code + " }\n"
		if err := os.WriteFile(from, []byte(strings.Replace(string(source), fault.before, code+fault.before, 1)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": replaced})
	overlayPath, program := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "weir")
	if err := os.WriteFile(overlayPath, overlay, 0o666); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlayPath, "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

var printedCommand = regexp.MustCompile(`again: weir (test \S+ --schedule (\S+))`)

func TestChaosCatchesPlantedFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program again")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	program := buildWithPlantedFaults(t, root)
	for _, fault := range plantedFaults {
		t.Run(fault.name, func(t *testing.T) {
			weir := func(planted, args string, wantStatus int) string {
				t.Helper()
				cmd := exec.CommandContext(t.Context(), program, strings.Fields(args)...)
				cmd.Dir, cmd.Env = filepath.Join(root, "features"), append(os.Environ(), "PLANTED="+planted)
				out, _ := cmd.CombinedOutput()
				if cmd.ProcessState.ExitCode() != wantStatus {
					t.Fatalf("weir %s: %v, want the status %d\n%s", args, cmd.ProcessState, wantStatus, out)
				}
				return string(out)
			}
			weir(fault.name, "test "+fault.scenario, 0)
			report := weir(fault.name, "test --format progress --chaos 100 "+fault.scenario, 1)
			t.Log(report)
			again := printedCommand.FindStringSubmatch(report)
			if again == nil {
				t.Fatal("the report has no schedule")
			}
			weir(fault.name, again[1], 1)
			faults := strings.Split(again[2], ",")
			for i := 0; i < len(faults) && len(faults) > 1; i++ {
				fewer := strings.Join(slices.Delete(slices.Clone(faults), i, i+1), ",")
				weir(fault.name, strings.Replace(again[1], again[2], fewer, 1), 0)
			}
			weir("", again[1], 0)
		})
	}
}
