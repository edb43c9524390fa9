package main

import (
	"github.com/spf13/pflag"

	"github.com/weirlab/weir/features"
)

func addChaosFlags(flags *pflag.FlagSet, chaos *features.Chaos) {
	flags.IntVar(&chaos.Runs, "chaos", 0, "run each scenario `N` more times, under faults that must not change its results")
	flags.Uint64Var(&chaos.Seed, "seed", 1, "the `number` that decides the faults of --chaos")
	flags.StringVar(&chaos.Schedule, "schedule", "", "run once more under these `faults`, as a failure of --chaos prints them")
}
