package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/weirlab/weir/features"
)

// Scenarios make much garbage and keep little, so the collector may wait.
const testGCPercent, testMemoryLimit = 400, 2 << 30

func testCommand() *cobra.Command {
	var (
		options features.Options
		target  testTarget
		mutants mutation
		watch   bool
	)
	cmd := &cobra.Command{
		Use:   "test [folder | file | file:line]...",
		Short: "Run scenarios",
		Long: `Runs the scenarios in .feature files, by default those in the folder "features".
Each starts empty, on virtual time, with the nearest weir.yaml at or above its folder.`,
		Example: `  weir test
  weir test features/promotion.feature:24
  weir test --on live --url http://127.0.0.1:8480
  weir test --tags "@billing and not @slow" --format progress --format junit:reports/weir.xml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if options.Parallel < 0 {
				return errors.New("--parallel cannot be negative")
			}
			closeTarget, err := target.open(cmd, &options)
			if err != nil {
				return err
			}
			defer closeTarget()
			tuneCollector(testGCPercent, testMemoryLimit)
			options.Paths, options.Output, options.Color = paths, cmd.OutOrStdout(), wantsColor()
			if watch {
				return watchScenarios(cmd, options, mutants)
			}
			return runScenarios(cmd, options, mutants)
		},
	}
	flags := cmd.Flags()
	target.addFlags(flags)
	addChaosFlags(flags, &options.Chaos)
	mutants.addFlags(flags)
	flags.StringVarP(&options.Tags, "tags", "t", "", "run only the scenarios that this `expression` of tags selects")
	flags.StringSliceVarP(&options.Formats, "format", "f", nil, "pretty (the default), progress, junit, cucumber or html, as `name[:file]`; repeatable")
	flags.IntVar(&options.Parallel, "parallel", 0, "how many scenarios run at once (default: one for each core)")
	flags.BoolVarP(&watch, "watch", "w", false, "run again whenever a file changes, until interrupted")
	return cmd
}

func runScenarios(cmd *cobra.Command, options features.Options, mutants mutation) error {
	err := mutants.run(cmd, options)
	switch {
	case errors.Is(err, features.ErrNoScenarios):
		cmd.PrintErrln(err)
		return errFailed
	case errors.Is(err, features.ErrFailed):
		return errFailed
	}
	return err
}

func wantsColor() bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(os.Stdout.Fd()))
}
