package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirlab/weir/features"
)

// A mutation holds the flags of mutation testing.
type mutation struct {
	isAsked  bool
	minScore float64
}

func (m *mutation) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&m.isAsked, "mutate", false, "change each trigger in small ways, and list the changes that no scenario notices")
	flags.Func("min-score", "--mutate, and fail unless this `percent` of the mutants is killed", m.setMinScore)
}

// setMinScore reads 90, 90% and 0.9 alike: nobody asks for less than one percent.
func (m *mutation) setMinScore(text string) error {
	digits, isPercent := strings.CutSuffix(text, "%")
	score, err := strconv.ParseFloat(digits, 64)
	if err == nil && score <= 1 && !isPercent {
		score, err = strconv.ParseFloat(digits+"e2", 64)
	}
	if m.isAsked, m.minScore = true, score; err == nil && score >= 0 && score <= 100 {
		return nil
	}
	return errors.New("give a percentage from 0 to 100")
}

// run runs the scenarios, and then their mutants if that is asked for.
func (m *mutation) run(cmd *cobra.Command, options features.Options) error {
	if !m.isAsked {
		return features.Run(cmd.Context(), options)
	}
	report, err := features.Mutate(cmd.Context(), options)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if !options.PrintsText() {
		out = cmd.ErrOrStderr()
	}
	if _, err := fmt.Fprint(out, "\n", report); err != nil {
		return err
	}
	if report.Score() < m.minScore {
		cmd.PrintErrf("the score is below the minimum of %g%%\n", m.minScore)
		return errFailed
	}
	return nil
}
