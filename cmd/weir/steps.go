package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/features"
)

func stepsCommand() *cobra.Command {
	var markdown bool
	cmd := &cobra.Command{
		Use:     "steps [word]",
		Short:   "List the steps that scenarios can use, with examples",
		Example: "  weir steps\n  weir steps watermark",
		RunE: func(cmd *cobra.Command, words []string) error {
			word := strings.Join(words, " ")
			text := features.StepReference(word)
			if markdown {
				text = features.StepPage()
			}
			if text == "" {
				return fmt.Errorf("no step mentions %q; `weir steps` lists them all", word)
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
	cmd.Flags().BoolVar(&markdown, "markdown", false, "write all the steps as a Markdown page")
	return cmd
}
