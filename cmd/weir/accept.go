package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/deliver"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
)

func acceptCommand() *cobra.Command {
	var flags controlFlags
	var decision kafka.Decision
	var from string
	cmd := &cobra.Command{
		Use:   "accept",
		Short: "Make a changed weir.yaml the platform's",
		Long: `A worker does not start if its weir.yaml has other topics, keys, times or webhooks than the
platform, or lacks a source or table. This says that the change is meant. Workers that
still have the old weir.yaml then stop.`,
		Example: "  weir accept --brokers localhost:9092\n  weir accept --from end\n  weir accept --reset",
		Args:    cobra.NoArgs,
		RunE: flags.with(func(ctx context.Context, cmd *cobra.Command, topic kafka.Control, _ []string) error {
			if from != "" {
				point, err := parsePoint(from, topic.Topics.Project)
				if err != nil {
					return err
				}
				decision.From = &point
			}
			return accept(ctx, cmd, topic, decision)
		}),
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&from, "from", "", "`where` to start in a source's new topic: start, end or a time")
	cmd.Flags().BoolVar(&decision.Resets, "reset", false, "empty the triggers of a source that has another key")
	cmd.Flags().BoolVar(&decision.KeepsState, "keep-state", false, "keep their state, since the new key has the old one's values")
	cmd.MarkFlagsMutuallyExclusive("reset", "keep-state")
	return cmd
}

func accept(ctx context.Context, cmd *cobra.Command, topic kafka.Control, decision kafka.Decision) error {
	webhooks, err := deliver.Fingerprints(topic.Topics.Project)
	if err != nil {
		return err
	}
	changes, err := topic.Accept(ctx, control.ShapeOf(topic.Topics.Project, webhooks), decision)
	if err != nil {
		return err
	}
	for _, change := range changes {
		fmt.Fprintln(cmd.OutOrStdout(), "accepted:", change)
	}
	if len(changes) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "there is nothing to accept")
	}
	return nil
}

func parsePoint(text string, p *project.Project) (kafka.Point, error) {
	switch text {
	case "start":
		return kafka.AtStart, nil
	case "end":
		return kafka.AtStableEnd, nil
	}
	ms, err := calendar.ParseTime(text, p.Zone)
	if err != nil {
		return kafka.Point{}, fmt.Errorf("--from takes start, end or a time: %w", err)
	}
	return kafka.AtTime(ms), nil
}

func resumeCommand() *cobra.Command {
	var flags controlFlags
	var from string
	var partition int
	cmd := &cobra.Command{
		Use:   "resume source",
		Short: "Say where to go on reading a source or table",
		Long: `A worker stops if a topic has been made again, or has lost records that it had read. This
says where to go on. Watermarks stay, so an event from before them is late, and notifies nobody.
A table that is read from its start is emptied first, if its topic still has all its records.`,
		Example: "  weir resume topups --from start\n  weir resume topups --partition 3 --from 1200\n  weir resume topups --from 2025-03-01T10:00:00Z",
		Args:    cobra.ExactArgs(1),
		RunE: flags.with(func(ctx context.Context, cmd *cobra.Command, topic kafka.Control, args []string) error {
			if !cmd.Flags().Changed("partition") {
				partition = control.AllPartitions
			} else if partition < 0 {
				return errors.New("--partition counts from 0")
			}
			return resume(ctx, cmd, topic, args[0], partition, from)
		}),
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&from, "from", "", "`where` to go on: start, end, a time, or with --partition an offset")
	cmd.Flags().IntVar(&partition, "partition", 0, "the `number` of the one partition to move (default: all)")
	_ = cmd.MarkFlagRequired("from") // It fails only for a flag that does not exist.
	return cmd
}

func resume(ctx context.Context, cmd *cobra.Command, topic kafka.Control, name string, partition int, from string) error {
	in, err := topic.Topics.Project.FindInput(name)
	if err != nil {
		return err
	}
	point, err := resumePoint(from, partition, topic.Topics.Project)
	if err != nil {
		return err
	}
	if err := topic.CheckProject(ctx); err != nil {
		return err
	}
	offsets, err := topic.Resume(ctx, in, partition, point)
	if err != nil {
		return err
	}
	for number, offset := range offsets {
		if partition == control.AllPartitions || partition == number {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: partition %d goes on at offset %d\n", name, number, offset)
		}
	}
	return nil
}

// resumePoint takes a bare number for an offset, never for a time.
func resumePoint(text string, partition int, p *project.Project) (kafka.Point, error) {
	offset, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return parsePoint(text, p)
	case partition == control.AllPartitions:
		return kafka.Point{}, errors.New("an offset is of one partition; name it with --partition")
	}
	return kafka.AtOffset(offset), nil
}
