package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/kafka"
)

// controlFlags are those of the commands that talk to a platform's control topic.
type controlFlags struct {
	platformFlags
	dir  string
	wait time.Duration
}

func (f *controlFlags) addTo(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	f.addFlags(flags)
	flags.StringVar(&f.dir, "project", ".", "the project's `folder`")
	flags.DurationVar(&f.wait, "wait", time.Minute, "how long to wait for the engine")
}

type controlUse func(ctx context.Context, cmd *cobra.Command, topic kafka.Control, args []string) error

// with connects for one command.
func (f *controlFlags) with(use controlUse) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		topic, err := f.connect(f.dir)
		if err != nil {
			return err
		}
		defer topic.Client.Close()
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), f.wait, fmt.Errorf("gave up after %s", f.wait))
		defer cancel()
		return use(ctx, cmd, topic, args)
	}
}

// requestForEach asks for an action on each trigger or key among the arguments.
func requestForEach(action control.Action) controlUse {
	return func(ctx context.Context, cmd *cobra.Command, topic kafka.Control, names []string) error {
		var requests []control.Request
		for _, name := range names {
			requests = append(requests, control.Request{Action: action, Trigger: name})
		}
		return sendRequests(ctx, cmd, topic, requests)
	}
}

var results = map[control.Action]string{control.Withdraw: "withdrawn", control.Watch: "watched", control.Unwatch: "no longer watched"}

func sendRequests(ctx context.Context, cmd *cobra.Command, topic kafka.Control, requests []control.Request) error {
	if err := topic.CheckProject(ctx); err != nil {
		return err
	}
	verdicts, err := topic.Request(ctx, requests...)
	for i, verdict := range verdicts {
		switch request := requests[i]; {
		case verdict.Rejection != "":
			cmd.PrintErrln("rejected:", verdict.Rejection)
			err = errFailed
		case verdict.IsUnchanged:
			fmt.Fprintf(cmd.OutOrStdout(), "%s: version %d is in force, unchanged\n", verdict.Trigger, verdict.Version)
		case request.Action == control.Submit:
			fmt.Fprintf(cmd.OutOrStdout(), "%s: version %d is in force\n", verdict.Trigger, verdict.Version)
		default:
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", request.Trigger, results[request.Action])
		}
		if verdict.Warning != "" && verdict.Rejection == "" {
			cmd.PrintErrln("warning:", verdict.Warning)
		}
	}
	return err
}
