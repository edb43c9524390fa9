package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/features"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check [folder]",
		Short: "Validate a project, and show how long each trigger waits",
		Long: `Checks weir.yaml, its schemas and every trigger, and reports all mistakes at once.
For each trigger it then prints how long it holds an event back, and for which sources.`,
		Example: "  weir check\n  weir check features/telco",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, files, err := loadProject(folderArgument(args))
			if err != nil {
				return err
			}
			return printWaits(cmd.OutOrStdout(), p, files)
		},
	}
}

func folderArgument(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

// loadProject reads the project that dir is in, with its triggers.
func loadProject(dir string) (*project.Project, []trigger.File, error) {
	p, err := loadPlatform(dir)
	if p == nil {
		return nil, nil, err
	}
	var problems diag.Problems
	problems.Include(diag.Place{}, err)
	files, err := trigger.LoadDir(p)
	problems.Include(diag.Place{}, err)
	return p, files, problems.Err()
}

// loadPlatform reads and checks weir.yaml alone. It returns the project also
// with an error, if the triggers can still be checked against it.
func loadPlatform(dir string) (*project.Project, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("there is no folder %s", dir)
	}
	root, found := project.Find(dir)
	if !found {
		return nil, fmt.Errorf("there is no weir.yaml in or above %q; start a project with `weir init`", dir)
	}
	p, err := project.Load(root)
	if err != nil {
		return nil, err
	}
	return p, features.CheckProject(p)
}
