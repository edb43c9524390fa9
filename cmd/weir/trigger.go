package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
)

func triggerCommand() *cobra.Command {
	var flags controlFlags
	cmd := group("trigger", "Submit, withdraw and list the triggers of a running platform")
	cmd.Example = "  weir trigger submit triggers/promo-bonus.yaml --brokers localhost:9092"
	flags.addTo(cmd)
	cmd.AddCommand(submitCommand(&flags), &cobra.Command{
		Use:     "withdraw id...",
		Short:   "Withdraw triggers, with their state and all that waits in them",
		Example: "  weir trigger withdraw promo-bonus",
		Args:    cobra.MinimumNArgs(1),
		RunE:    flags.with(requestForEach(control.Withdraw)),
	}, &cobra.Command{
		Use:     "list",
		Short:   "List the triggers in force",
		Example: "  weir trigger list",
		Args:    cobra.NoArgs,
		RunE:    flags.with(listTriggers),
	})
	return cmd
}

func submitCommand(flags *controlFlags) *cobra.Command {
	var terms control.Request
	cmd := &cobra.Command{
		Use:     "submit [file | id]...",
		Short:   "Submit triggers, by default all of the project's, and wait for the verdicts",
		Example: "  weir trigger submit triggers/promo-bonus.yaml\n  weir trigger submit\n  weir trigger submit promo-bonus --drop-state",
		RunE: flags.with(func(ctx context.Context, cmd *cobra.Command, topic kafka.Control, names []string) error {
			return submitTriggers(ctx, cmd, topic, names, terms)
		}),
	}
	cmd.Flags().BoolVar(&terms.DropsState, "drop-state", false, "drop the state of the steps that the new version lacks, and keep the rest")
	cmd.Flags().BoolVar(&terms.Resets, "reset", false, "start empty, with every cap at 0")
	cmd.Flags().BoolVar(&terms.CatchesUp, "catch-up", false, "also notify for events that are in Kafka already, and that no worker has read yet")
	cmd.MarkFlagsMutuallyExclusive("drop-state", "reset")
	return cmd
}

func submitTriggers(ctx context.Context, cmd *cobra.Command, topic kafka.Control, names []string, terms control.Request) error {
	p := topic.Topics.Project
	requests, err := submissions(p, names)
	if err != nil {
		return err
	}
	for i := range requests {
		requests[i].DropsState, requests[i].Resets, requests[i].CatchesUp = terms.DropsState, terms.Resets, terms.CatchesUp
	}
	// To see a whole backlog, a trigger must be there before the first worker.
	if terms.CatchesUp {
		if err := topic.CreateTopic(ctx); err != nil {
			return err
		}
	}
	return sendRequests(ctx, cmd, topic, requests)
}

// submissions leaves a named file to the engine's judgement, whose weir.yaml counts.
func submissions(p *project.Project, names []string) (requests []control.Request, err error) {
	files, dirErr := trigger.LoadDir(p)
	byID := map[string]string{}
	for _, file := range files {
		if byID[file.Program.ID] = file.Path; len(names) == 0 {
			requests = append(requests, control.Request{Action: control.Submit, Text: file.Text, File: file.Path})
		}
	}
	if len(names) == 0 && dirErr == nil && len(files) == 0 {
		return nil, fmt.Errorf("there is no trigger in %s", filepath.Join(p.Dir, "triggers"))
	} else if len(names) == 0 {
		return requests, dirErr
	}
	for _, name := range names {
		if _, err := os.Stat(name); err != nil && byID[name] != "" {
			name = byID[name]
		} else if err != nil {
			return nil, errors.Join(fmt.Errorf("there is no file or trigger %s", diag.Quote(name)), dirErr)
		}
		text, err := diag.ReadText(name)
		if err != nil {
			return nil, err
		}
		requests = append(requests, control.Request{Action: control.Submit, Text: text, File: name})
	}
	return requests, nil
}

func listTriggers(ctx context.Context, cmd *cobra.Command, topic kafka.Control, _ []string) error {
	catalog, err := topic.Catalog(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "TRIGGER\tVERSION\tCHANNEL\tNOTE")
	for _, version := range catalog.Triggers() {
		channel, note := "", "does not fit this weir.yaml"
		if program, err := trigger.Compile(topic.Topics.Project, version.Text, diag.Place{}); err == nil {
			if channel, note = program.Notify.Channel.Name, ""; program.Shadow {
				note = "shadow"
			}
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", version.Trigger, version.Version, channel, note)
	}
	if catalog.HasPending() {
		cmd.PrintErrln("some requests still wait for a worker")
	}
	return table.Flush()
}
