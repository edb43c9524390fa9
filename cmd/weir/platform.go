package main

import (
	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
)

// platformFlags say where a project's running platform is, instead of weir.yaml.
type platformFlags struct {
	brokers  []string
	registry string
}

func (f *platformFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.brokers, "brokers", nil, "the Kafka brokers' `host:port`, instead of those in weir.yaml")
}

func (f *platformFlags) addRegistryFlag(flags *pflag.FlagSet) {
	flags.StringVar(&f.registry, "registry", "", "the schema registry's `URL`, instead of the one in weir.yaml")
}

// load reads the project that dir is in, but not its triggers: a broken draft
// must not keep a worker from starting, or a trigger from being withdrawn.
func (f *platformFlags) load(dir string) (*project.Project, error) {
	p, err := loadPlatform(dir)
	if err != nil {
		return nil, err
	}
	if len(f.brokers) > 0 {
		p.Kafka.Brokers = f.brokers
	}
	if f.registry != "" {
		p.Registry.URL = f.registry
	}
	return p, nil
}

// connect returns the control topic of the project that dir is in. Close its Client.
func (f *platformFlags) connect(dir string) (kafka.Control, error) {
	p, err := f.load(dir)
	if err != nil {
		return kafka.Control{}, err
	}
	options, err := kafka.ClientOptions(p.Kafka)
	if err != nil {
		return kafka.Control{}, err
	}
	client, err := kgo.NewClient(append(options, kgo.ProducerLinger(0))...)
	return kafka.Control{Client: client, Topics: kafka.Topics{Project: p}}, err
}
