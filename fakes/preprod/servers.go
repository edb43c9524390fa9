package preprod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry/monitor"
	"github.com/weirlab/weir/fakes/broker"
	"github.com/weirlab/weir/fakes/preprod/containers"
	"github.com/weirlab/weir/fakes/registry"
)

// defaultPartitions is for an input whose weir.yaml states none.
const defaultPartitions = 3

// startServers puts the environment's own servers in the place of weir.yaml's.
func (e *Environment) startServers(ctx context.Context) (err error) {
	if e.worker.settings, err = monitor.ReadSettings(e.Project); err != nil {
		return err
	}
	settings := &e.worker.settings
	settings.Listen, settings.InfluxDB, settings.Search = "", monitor.InfluxDB{}, monitor.Search{}
	var servers containers.Servers
	if e.options.Containers != nil {
		if servers, err = e.startContainers(ctx); err != nil {
			return err
		}
		settings.InfluxDB, settings.Search = servers.InfluxDB, servers.Search
	}
	if servers.Kafka == "" {
		if e.embedded, err = broker.Start(broker.Options{Port: e.options.KafkaPort, DataDir: filepath.Join(e.dataDir, "kafka")}); err != nil {
			return err
		}
		e.onClose(e.embedded.Close)
		servers.Kafka = e.embedded.Addr()
	}
	schemas, err := registry.StartKeeping(fmt.Sprint("127.0.0.1:", e.options.RegistryPort), filepath.Join(e.dataDir, "schemas.json"))
	if err != nil {
		return err
	}
	e.onClose(schemas.Close)
	e.Project.Kafka, e.Project.Registry = project.Kafka{Brokers: []string{servers.Kafka}}, project.Registry{URL: schemas.URL, Kind: e.Project.Registry.Kind}
	for _, address := range []Address{
		{"Kafka", servers.Kafka}, {"Registry", schemas.URL}, {"Grafana", servers.Grafana}, {"InfluxDB", servers.InfluxDB.URL},
		{"OpenSearch", servers.Search.URL}, {"Logs", servers.Dashboards},
	} {
		if address.URL != "" {
			e.Addresses = append(e.Addresses, address)
		}
	}
	return nil
}

func (e *Environment) startContainers(ctx context.Context) (containers.Servers, error) {
	options := *e.options.Containers
	if e.options.DataDir != "" && options.Has(containers.Kafka) {
		return containers.Servers{}, errors.New("a container keeps no data, so a data folder needs the embedded broker; leave the part \"kafka\" out")
	}
	options.Project, options.KafkaPort = e.Project, e.options.KafkaPort
	started, err := containers.Start(ctx, options)
	if err != nil {
		return containers.Servers{}, err
	}
	e.Servers, e.closers = started.Servers, append(e.closers, started.Close)
	return started.Servers, nil
}

// connect also makes the topics, since a worker would give the inputs the brokers' default.
func (e *Environment) connect(ctx context.Context) (err error) {
	if e.Connection, err = kafka.ClientOptions(e.Project.Kafka); err != nil {
		return err
	}
	e.Control.Topics = kafka.Topics{Project: e.Project}
	if e.Control.Client, err = kgo.NewClient(append(e.Connection, kgo.ProducerLinger(0))...); err != nil {
		return err
	}
	e.onClose(e.Control.Client.Close)
	specs := e.Control.Topics.Specs(e.Project.Shards)
	for i := range specs {
		spec := &specs[i]
		spec.Partitions = cmp.Or(max(spec.Partitions, 0), defaultPartitions)
		// The janitor does the work of compaction there, and better.
		if delete(spec.Configs, "segment.bytes"); e.embedded != nil && spec.Name == e.Control.Topics.Own(engine.StateTopic) {
			spec.Configs["cleanup.policy"] = "delete"
		}
	}
	if err := kafka.EnsureTopics(ctx, e.Control.Client, specs, 0, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	if e.embedded != nil {
		j := newJanitor(e)
		e.every(e.options.Retention/sweepsKept, func() {
			if err := j.sweep(e.life); err != nil {
				e.notice("the embedded broker could not be trimmed: " + err.Error())
			}
		})
	}
	return nil
}
