package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirlab/weir/cmd/weir/internal/guard"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/live"
	"github.com/weirlab/weir/fakes/onkafka"
	"github.com/weirlab/weir/fakes/preprod/containers"
	"github.com/weirlab/weir/features"
)

// targetFlags holds the flags that each target takes.
var targetFlags = map[string][]string{
	"sim":   nil,
	"kafka": {"brokers", "containers", "image"},
	"live":  {"brokers", "registry", "url", "token", "wait"},
}

// A testTarget is where `weir test` runs its scenarios.
type testTarget struct {
	live.Target
	on     string
	docker dockerFlags
}

func (t *testTarget) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&t.on, "on", "sim", "where to run: sim, kafka or live")
	flags.StringSliceVar(&t.Brokers, "brokers", nil, "the `host:port` of real brokers (default: an embedded one for kafka, weir.yaml's for live)")
	t.docker.addFlags(flags, "with --on kafka, run Apache Kafka in Docker")
	flags.StringSliceVar(&t.URLs, "url", nil, "with --on live, the `URL` that weir up prints, or that of each worker")
	flags.StringVar(&t.Token, "token", "", "with --url, the platform's `secret` (default $"+guard.TokenVariable+")")
	flags.StringVar(&t.Registry, "registry", "", "with --on live, the schema registry's `URL`, instead of the one in weir.yaml")
	flags.DurationVar(&t.Wait, "wait", live.DefaultWait, "with --on live, the most time that passes in one step, and that a check waits beyond the lateness")
}

// open starts what the target needs, and returns how to stop it.
func (t *testTarget) open(cmd *cobra.Command, options *features.Options) (stop func(), err error) {
	own, isKnown := targetFlags[t.on]
	if !isKnown {
		return nil, fmt.Errorf("there is no target %s%s", diag.Quote(t.on), diag.Suggest(t.on, []string{"sim", "kafka", "live"}))
	}
	for _, target := range []string{"kafka", "live"} {
		for _, flag := range targetFlags[target] {
			if cmd.Flags().Changed(flag) && !slices.Contains(own, flag) {
				return nil, fmt.Errorf("--%s needs --on %s", flag, target)
			}
		}
	}
	if t.on == "sim" {
		return func() {}, nil
	}
	if options.Command = "weir test --on " + t.on; len(t.Brokers) > 0 {
		options.Command += " --brokers " + strings.Join(t.Brokers, ",")
	}
	if t.on == "live" {
		return func() {}, t.openLive(cmd, options)
	}
	return t.openKafka(cmd, options)
}

func (t *testTarget) openLive(cmd *cobra.Command, options *features.Options) error {
	for _, url := range t.URLs {
		if !project.IsAddress(url) || strings.ContainsAny(url, "@?#") {
			return errors.New("--url takes an address like http://127.0.0.1:8480, with no login in it")
		}
		options.Command += " --url " + url
	}
	if t.Registry != "" && !strings.Contains(t.Registry, "@") {
		options.Command += " --registry " + t.Registry
	}
	if t.Wait <= 0 {
		return errors.New("--wait must be longer than zero")
	}
	t.Token = chosenToken(t.Token)
	options.Target, options.IsLive = t.New, true
	return t.Check(cmd.Context())
}

func (t *testTarget) openKafka(cmd *cobra.Command, options *features.Options) (stop func(), err error) {
	docker, err := t.docker.options(cmd.ErrOrStderr())
	if err != nil {
		return nil, err
	}
	stopDocker := func() {}
	if docker != nil {
		if len(t.Brokers) > 0 {
			return nil, errors.New("--containers and --brokers both say which Kafka to use; keep one")
		}
		docker.Without = []containers.Part{containers.InfluxDB, containers.OpenSearch}
		started, err := containers.Start(cmd.Context(), *docker)
		if err != nil {
			return nil, withDockerRemedy(err)
		}
		t.Brokers, options.Command = []string{started.Kafka}, options.Command+" --containers"
		stopDocker = func() {
			if err := started.Close(); err != nil {
				cmd.PrintErrln("removing the container:", err)
			}
		}
	}
	cluster, err := onkafka.Start(cmd.Context(), t.Brokers)
	if err != nil {
		stopDocker()
		return nil, err
	}
	options.Target, cluster.IsPrivate = cluster.New, cluster.IsPrivate || docker != nil
	return func() {
		cluster.Close()
		stopDocker()
	}, nil
}
