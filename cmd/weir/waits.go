package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

func printWaits(out io.Writer, p *project.Project, files []trigger.File) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	if len(files) > 0 {
		fmt.Fprintln(table, "TRIGGER\tWAITS\tFOR")
	}
	for _, file := range files {
		wait, reasons, err := waitOf(p, file.Program, files)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", file.Program.ID, value.DurationText(wait), strings.Join(reasons, ", "))
	}
	if len(files) > 0 {
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, "ok: the project is valid")
	return table.Flush()
}

func longestLateness(inputs []*project.Input) (longest int64) {
	for _, in := range inputs {
		longest = max(longest, in.Lateness)
	}
	return longest
}

// waitOf returns how long after its time a trigger's notification is sent, among the other files' triggers.
func waitOf(p *project.Project, program *trigger.Program, files []trigger.File) (wait int64, reasons []string, err error) {
	wait = longestLateness(program.WaitsFor())
	for _, in := range program.WaitsFor() {
		reasons = append(reasons, fmt.Sprintf("%s (lateness %s)", in.Name, value.DurationText(in.Lateness)))
	}
	if len(reasons) == 0 {
		reasons = append(reasons, "nothing")
	}
	channel := program.Notify.Channel
	if channel.Steps == nil && channel.Hours == nil || program.Shadow {
		return wait, reasons, nil
	}
	policy, err := trigger.CompilePolicy(p, channel)
	if err != nil {
		return 0, nil, err
	}
	reason := "then the policy of " + channel.Name
	if behind, slowest := policyWait(policy, channel, files); behind > wait {
		wait = behind
		reason += fmt.Sprintf(", which is %s behind for %s", value.DurationText(behind), slowest)
	}
	return wait, append(reasons, reason), nil
}

// policyWait returns how far behind the clock a channel's policy runs, and for what.
func policyWait(policy *trigger.Program, channel *project.Channel, files []trigger.File) (behind int64, slowest string) {
	if !policy.DependsOnOrder() {
		return 0, ""
	}
	least := calendar.MaxDuration
	for _, file := range files {
		program := file.Program
		if program.Notify.Channel != channel || program.Shadow {
			continue
		}
		lateness := longestLateness(program.LaneInputs())
		least = min(least, lateness)
		if lateness > behind {
			behind, slowest = lateness, program.ID
		}
	}
	behind = min(behind, least+channel.Wait)
	if tables := longestLateness(policy.WaitsFor()); tables > behind {
		return tables, "its tables"
	}
	return behind, slowest
}
