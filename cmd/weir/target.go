package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/fakes/onkafka"
	"github.com/weirlab/weir/features"
)

// A testTarget is where `weir test` runs its scenarios.
type testTarget struct {
	on      string
	brokers []string
}

func (t *testTarget) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&t.on, "on", "sim", "where to run: sim or kafka")
	flags.StringSliceVar(&t.brokers, "brokers", nil, "with --on kafka, the `host:port` of real brokers (default: an embedded one)")
}

// open starts what the target needs, and returns how to stop it.
func (t *testTarget) open(ctx context.Context, options *features.Options) (stop func(), err error) {
	if len(t.brokers) > 0 && t.on != "kafka" {
		return nil, errors.New("--brokers needs --on kafka")
	}
	switch t.on {
	case "sim":
		return func() {}, nil
	case "kafka":
		cluster, err := onkafka.Start(ctx, t.brokers)
		if err != nil {
			return nil, err
		}
		if options.Target, options.Command = cluster.New, "weir test --on kafka"; len(t.brokers) > 0 {
			options.Command += " --brokers " + strings.Join(t.brokers, ",")
		}
		return cluster.Close, nil
	}
	return nil, fmt.Errorf("there is no target %s%s", diag.Quote(t.on), diag.Suggest(t.on, []string{"sim", "kafka"}))
}
