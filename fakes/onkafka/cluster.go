// Package onkafka runs scenarios on the real Kafka runtime, over the Kafka
// protocol, on a clock that the caller moves. Each platform has topics of its own.
package onkafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/fakes/broker"
	fakeregistry "github.com/weirlab/weir/fakes/registry"
	"github.com/weirlab/weir/generators"
)

const (
	shards, partitions = 4, 3
	// patience bounds each wait for the brokers, so that a dead one fails a scenario.
	patience = 2 * time.Minute
)

// A Cluster makes platforms on some brokers. Schemas always go to a registry of
// its own, so that scenarios leave nothing in a real one.
type Cluster struct {
	// IsPrivate says that the brokers were started for the scenarios, so that
	// the login in weir.yaml is not for them.
	IsPrivate bool

	brokers  []string
	embedded *broker.Broker
	registry *fakeregistry.Server
}

// Start uses the given brokers, or without any the embedded one.
func Start(ctx context.Context, brokers []string) (c *Cluster, err error) {
	c = &Cluster{brokers: brokers, IsPrivate: len(brokers) == 0}
	if c.registry, err = fakeregistry.Start(""); err != nil {
		return nil, err
	}
	if len(brokers) == 0 {
		if c.embedded, err = broker.Start(broker.Options{}); err == nil {
			c.brokers = []string{c.embedded.Addr()}
		}
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close stops what Start has started.
func (c *Cluster) Close() {
	if c.registry.Close(); c.embedded != nil {
		c.embedded.Close()
	}
}

// New returns an empty platform. Unless the brokers are private, it logs
// in as the project's weir.yaml says.
func (c *Cluster) New(ctx context.Context, p *project.Project, services engine.Services) (fakes.Platform, error) {
	connection := p.Kafka
	if c.IsPrivate {
		connection = project.Kafka{}
	}
	connection.Brokers = c.brokers
	options, err := kafka.ClientOptions(connection)
	if err != nil {
		return nil, err
	}
	library, err := fakes.LibraryOf(p)
	if err != nil {
		return nil, err
	}
	schemas, err := registry.New(project.Registry{URL: c.registry.URL, Kind: p.Registry.Kind})
	if err != nil {
		return nil, err
	}
	k := &Platform{topics: kafka.Topics{Project: p, Prefix: "weir-test-" + strings.ToLower(rand.Text()[:10]) + "."}, schemas: schemas, produced: map[string][]int64{}}
	k.results.Events = map[string]int64{}
	k.config = kafka.Config{
		Library: library, Client: options, Prefix: k.topics.Prefix, Shards: shards,
		Schemas: schemas.Lookup, Services: services, Now: k.clock.Load, Due: func() engine.Due { return k.due },
		Traces: func(key string) bool { return !generators.IsStranger(key) },
	}
	k.client, err = kgo.NewClient(append(options,
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.UnknownTopicRetries(-1), kgo.MetadataMinAge(10*time.Millisecond))...)
	if err != nil {
		return nil, err
	}
	k.workers = []*worker{{name: workerName(0)}}
	if err := k.createTopics(ctx, connection.ReplicationFactor); err != nil {
		k.client.Close()
		return nil, fmt.Errorf("creating the scenario's topics on %s: %w", strings.Join(c.brokers, ","), err)
	}
	return k, nil
}

func (k *Platform) createTopics(ctx context.Context, replication int) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	specs := k.topics.Specs(shards)
	for i := range specs {
		spec := &specs[i]
		if spec.Partitions < 0 {
			spec.Partitions = partitions
		}
		if spec.IsInput {
			// Events are dated on the scenario's clock, which may be years from the brokers'.
			spec.Configs = map[string]string{"retention.ms": "-1", "message.timestamp.after.max.ms": "9223372036854775807", "max.message.bytes": "16777216"}
			k.produced[spec.Name] = make([]int64, spec.Partitions)
		}
		k.names = append(k.names, spec.Name)
	}
	if err := kafka.EnsureTopics(ctx, k.client, specs, replication, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	k.fetcher = kafka.NewFetcher(k.client)
	if err := k.fetcher.Await(ctx, k.names...); err != nil {
		return err
	}
	k.outputs = map[*kafka.Cursor]engine.Topic{}
	for _, topic := range []engine.Topic{engine.NotificationsTopic, engine.WithheldTopic, engine.RejectsTopic} {
		for partition := range k.fetcher.Partitions(k.topics.Own(topic)) {
			k.outputs[&kafka.Cursor{Topic: k.topics.Own(topic), Partition: partition}] = topic
		}
	}
	return nil
}
