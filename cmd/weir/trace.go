package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry/monitor"
)

func traceCommand() *cobra.Command {
	var flags controlFlags
	cmd := group("trace", "Log every step that the events of chosen keys take", &cobra.Command{
		Use:     "add key...",
		Short:   "Watch keys from now on, in every worker",
		Example: "  weir trace add 77010000001",
		Args:    cobra.MinimumNArgs(1),
		RunE:    flags.with(requestForEach(control.Watch)),
	}, &cobra.Command{
		Use:     "remove key...",
		Short:   "Stop watching keys",
		Example: "  weir trace remove 77010000001",
		Args:    cobra.MinimumNArgs(1),
		RunE:    flags.with(requestForEach(control.Unwatch)),
	}, &cobra.Command{
		Use:     "list",
		Short:   "List the watched keys",
		Example: "  weir trace list",
		Args:    cobra.NoArgs,
		RunE:    flags.with(listWatched),
	}, storyCommand(&flags))
	flags.addTo(cmd)
	return cmd
}

func listWatched(ctx context.Context, cmd *cobra.Command, topic kafka.Control, _ []string) error {
	catalog, err := topic.Catalog(ctx)
	if err != nil {
		return err
	}
	for _, key := range catalog.Watched() {
		fmt.Fprintln(cmd.OutOrStdout(), key)
	}
	return nil
}

func storyCommand(flags *controlFlags) *cobra.Command {
	var logs []string
	cmd := &cobra.Command{
		Use:     "show key",
		Short:   "Tell a watched key's story, event by event",
		Long:    "Tells a watched key's story from the server that weir.yaml ships the log to, or from log files.",
		Example: "  weir trace show 77010000001\n  kubectl logs deploy/weir | weir trace show 77010000001 --log -",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := flags.load(flags.dir)
			if err != nil {
				return err
			}
			var story monitor.Story
			if len(logs) > 0 {
				story, err = storyInFiles(logs, cmd.InOrStdin(), args[0])
			} else {
				story, err = shippedStory(cmd.Context(), p, args[0])
			}
			switch {
			case err != nil:
				return err
			case len(story) == 0:
				cmd.PrintErrf("the log has nothing on %s; only what happens after `weir trace add` is logged\n", diag.Quote(args[0]))
				return errFailed
			case len(logs) == 0 && len(story) >= monitor.MaxStory:
				cmd.PrintErrf("only the newest %d steps are shown\n", monitor.MaxStory)
			}
			story.Write(cmd.OutOrStdout(), p.Zone)
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&logs, "log", nil, "read a worker's log from this `file`, or - for standard input; repeatable")
	return cmd
}

func storyInFiles(paths []string, stdin io.Reader, key string) (monitor.Story, error) {
	var logs []io.Reader
	for _, path := range paths {
		log := stdin
		if path != "-" {
			file, err := os.Open(path)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			log = file
		}
		logs = append(logs, log, strings.NewReader("\n"))
	}
	return monitor.ReadStory(io.MultiReader(logs...), key)
}

func shippedStory(ctx context.Context, p *project.Project, key string) (monitor.Story, error) {
	settings, err := monitor.ReadSettings(p)
	if err != nil {
		return nil, err
	}
	if settings.Search.URL == "" {
		return nil, errors.New("weir.yaml ships the log nowhere; name the workers' log files with --log, or add logs.elasticsearch")
	}
	if err := settings.Search.Expand(); err != nil {
		return nil, err
	}
	return settings.Search.Story(ctx, key)
}
