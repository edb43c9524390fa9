//go:build linux

package main

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/weirlab/weir/cmd/bench/workload"
	"github.com/weirlab/weir/engine/project"
)

const (
	scenarios, scenariosInFile = 1000, 100
	// A MiniCluster is too slow for them all, and once warm takes the same time for each.
	flinkWarmUp, flinkScenarios = 150, 50
)

// A scenario has five events of one subscriber, a second apart, and two notifications.
type scenario int

var scenarioKinds = []string{"PURCHASE", "TOPUP", "PURCHASE", "TOPUP", "TOPUP"}

func (s scenario) msisdn() string         { return fmt.Sprint(77_000_000_000 + int(s)) }
func (s scenario) amount(event int) int64 { return int64(s) + 2500*int64(event) }

func scenarioTime(event int) string {
	return time.UnixMilli(workload.Start + 1000*int64(event)).UTC().Format(time.RFC3339)
}

func (s scenario) gherkin() string {
	var rows strings.Builder
	for event, kind := range scenarioKinds {
		fmt.Fprintf(&rows, "      | %s | %s | %s | %d | DE |\n", s.msisdn(), scenarioTime(event), kind, s.amount(event))
	}
	return fmt.Sprintf(`
  Scenario: Subscriber %[1]s
    Given the time is "%[2]s"
    And I submit all triggers
    When "events" receives:
      | msisdn | time | type | amount | country |
%[3]s    Then these notifications are sent:
      | trigger         | to    | time  | amount | times |
      | bigger-purchase | %[1]s | %[4]s | %[5]d  |       |
      | frequent-topups | %[1]s | %[6]s |        | 3     |
`, s.msisdn(), scenarioTime(0), rows.String(), scenarioTime(2), s.amount(2), scenarioTime(4))
}

// line returns the scenario as Suite.java reads it. A last event moves the watermark.
func (s scenario) line(in *project.Input) (string, error) {
	var events []string
	for event, kind := range append(slices.Clone(scenarioKinds), "PING") {
		at := workload.Start + 1000*int64(event)
		if kind == "PING" {
			at += closingLead
		}
		encoded, err := encode(in, s.msisdn(), at, kind, s.amount(event))
		if err != nil {
			return "", err
		}
		events = append(events, hex.EncodeToString(encoded))
	}
	const notification = `{"trigger":%q,"to":%q,"time":%q,"fields":{%q:%d}}`
	return fmt.Sprintf("%s\t"+notification+" "+notification+"\n", strings.Join(events, " "),
		"bigger-purchase", s.msisdn(), scenarioTime(2), "amount", s.amount(2), "frequent-topups", s.msisdn(), scenarioTime(4), "times", 3), nil
}

func writeSuite(dir string) error {
	spec := workload.Spec{Partitions: 1}
	p, err := spec.Project()
	if err != nil {
		return err
	}
	files := fstest.MapFS{}
	add := func(name, text string) {
		if files[name] == nil {
			files[name] = &fstest.MapFile{}
		}
		files[name].Data = append(files[name].Data, text...)
	}
	add("weir.yaml", spec.Platform())
	for i, text := range workload.Triggers {
		add(fmt.Sprintf("triggers/%d.yaml", i), text)
	}
	for s := range scenario(scenarios) {
		feature := fmt.Sprintf("features/%d.feature", s/scenariosInFile)
		if s%scenariosInFile == 0 {
			add(feature, "Feature: Subscribers\n")
		}
		add(feature, s.gherkin())
		line, err := s.line(p.Inputs[0])
		if err != nil {
			return err
		}
		add("scenarios.txt", line)
	}
	return os.CopyFS(dir, files)
}

func (b *bench) measureSuite(ctx context.Context) (err error) {
	dir := filepath.Join(b.dir, "suite")
	if err := writeSuite(dir); err != nil {
		return err
	}
	fmt.Printf("\nsuite: %s scenarios of five events, which every engine below passed\n", count(scenarios))
	results := map[string]series{}
	for _, engine := range b.among(weir, flink, streams) {
		name := engine + ", whole process"
		switch engine {
		case weir:
			results[engine], err = repeat(b.runs, func() (sample, error) { return b.weirSuite(ctx, dir) })
		case streams:
			results[engine], err = repeat(b.runs, func() (sample, error) { return b.coldSuite(ctx, engine, dir) })
		case flink:
			name = fmt.Sprintf("flink, warm, %d of them", flinkScenarios)
			results[engine], err = b.warmSuite(ctx, engine, dir, flinkWarmUp, flinkScenarios)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", engine, err)
		}
		results[engine].print(name, "scenarios")
	}
	if results[streams] != nil {
		warm, err := b.warmSuite(ctx, streams, dir, scenarios, scenarios)
		if err != nil {
			return err
		}
		warm.print("streams, warm", "scenarios")
	}
	b.compare("suite", results)
	return nil
}

func (b *bench) weirSuite(ctx context.Context, dir string) (sample, error) {
	cmd := exec.CommandContext(ctx, b.binary, "test", "--format", "progress", filepath.Join(dir, "features"))
	var output strings.Builder
	cmd.Stdout = &output
	s, started := sample{items: scenarios}, time.Now()
	p, err := startProcess(cmd, dir)
	if err != nil {
		return s, err
	}
	// The peak can be read only while the process lives.
	for tick := time.Tick(5 * time.Millisecond); s.took == 0; {
		select {
		case <-tick:
			used, _ := usageByID(cmd.Process.Pid)
			s.peakBytes = max(s.peakBytes, used.peakBytes)
		case <-p.exited:
			s.took, s.cpu = time.Since(started), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
		}
	}
	if !strings.Contains(output.String(), fmt.Sprintf("(%d passed)", scenarios)) {
		return s, fmt.Errorf("%w%.2000s", p.failure(), output.String())
	}
	return s, nil
}

func (b *bench) startSuite(ctx context.Context, engine, dir string) (*jvm, error) {
	return b.startJVM(ctx, engine, 0, append([]string{"input=" + filepath.Join(dir, "scenarios.txt")}, suiteTuning...)...)
}

func (j *jvm) runScenarios(n int) (s sample, err error) {
	before, err := usageOf(j.process)
	if err != nil {
		return s, err
	}
	started := time.Now()
	if _, err := j.ask(j.engine+"-suite", fmt.Sprint("count=", n)); err != nil {
		return s, err
	}
	s = sample{items: n, took: time.Since(started)}
	s.usage, err = usageOf(j.process)
	s.cpu -= before.cpu
	return s, err
}

func (b *bench) coldSuite(ctx context.Context, engine, dir string) (sample, error) {
	j, err := b.startSuite(ctx, engine, dir)
	if err != nil {
		return sample{}, err
	}
	defer j.close()
	return j.runScenarios(scenarios)
}

func (b *bench) warmSuite(ctx context.Context, engine, dir string, warmUp, timed int) (series, error) {
	j, err := b.startSuite(ctx, engine, dir)
	if err != nil {
		return nil, err
	}
	defer j.close()
	if _, err := j.runScenarios(warmUp); err != nil {
		return nil, err
	}
	return repeat(b.runs, func() (sample, error) { return j.runScenarios(timed) })
}
