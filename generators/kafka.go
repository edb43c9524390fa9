package generators

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/schema"
)

// topicPatience is how long Connect waits for topics that are being created.
const topicPatience = 10 * time.Second

// Kafka is a connection to the topics of a project's inputs. It is safe to share.
type Kafka struct {
	Project *project.Project
	// Client writes each record to the partition that it names.
	Client *kgo.Client
	// partitions is by the input's index.
	partitions []int

	mu sync.Mutex
	// schemas is nil until an Avro event needs it.
	schemas  *registry.Client
	prefixes map[registration][]byte
}

type registration struct {
	in     *project.Input
	schema *schema.Schema
}

// Connect reaches the brokers and the registry that p names. The topics must exist.
func Connect(ctx context.Context, p *project.Project) (*Kafka, error) {
	options, err := kafka.ClientOptions(p.Kafka)
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(append(options,
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(2*time.Millisecond), kgo.MaxBufferedRecords(1<<17))...)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, topicPatience, fmt.Errorf("gave up after %s; a worker creates the topics when it first starts", topicPatience))
	defer cancel()
	k, topics := &Kafka{Project: p, Client: client, prefixes: map[registration][]byte{}}, kafka.NewFetcher(client)
	for _, in := range p.Inputs {
		if err := topics.Await(ctx, in.Topic); err != nil {
			client.Close()
			return nil, err
		}
		k.partitions = append(k.partitions, topics.Partitions(in.Topic))
	}
	return k, nil
}

// Close drops what is not yet written.
func (k *Kafka) Close() {
	if k.Client.Close(); k.schemas != nil {
		k.schemas.Close()
	}
}

// Partitions returns how many partitions an input had at Connect.
func (k *Kafka) Partitions(in *project.Input) int { return k.partitions[in.Index] }

// Register asks the registry once for each schema.
func (k *Kafka) Register(ctx context.Context, in *project.Input, s *schema.Schema) (prefix []byte, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if prefix = k.prefixes[registration{in, s}]; prefix != nil {
		return prefix, nil
	}
	if k.schemas == nil {
		if k.schemas, err = registry.New(k.Project.Registry); err != nil {
			return nil, err
		}
	}
	if prefix, err = k.schemas.Register(ctx, in.Topic, s); err == nil {
		k.prefixes[registration{in, s}] = prefix
	}
	return prefix, err
}

// A Batch is a Broker that holds its records until Flush. It is for one goroutine.
type Batch struct {
	*Kafka
	inputs  []*project.Input
	records []*kgo.Record
}

// Produce returns -1, since only Flush learns the offset.
func (b *Batch) Produce(_ context.Context, in *project.Input, partition int, r engine.Record) (int64, error) {
	b.inputs, b.records = append(b.inputs, in), append(b.records, RecordOf(in.Topic, partition, r))
	return -1, nil
}

// RecordOf returns a record as franz-go produces it.
func RecordOf(topic string, partition int, r engine.Record) *kgo.Record {
	record := &kgo.Record{Topic: topic, Partition: int32(partition), Timestamp: time.UnixMilli(r.Timestamp), Key: r.Key, Value: r.Value}
	record.Headers = slices.Grow(record.Headers, len(r.Headers))
	for _, header := range r.Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader(header))
	}
	return record
}

// Len returns how many records wait.
func (b *Batch) Len() int { return len(b.records) }

// Flush writes the records in order, and returns where they are.
func (b *Batch) Flush(ctx context.Context) ([]engine.Position, error) {
	inputs, records := b.inputs, b.records
	b.inputs, b.records = nil, nil
	if failed, err := firstFailure(b.Client.ProduceSync(ctx, records...)); err != nil {
		return nil, fmt.Errorf("writing to the topic %q: %w", failed.Topic, err)
	}
	positions := make([]engine.Position, len(records))
	for i, record := range records {
		positions[i] = engine.Position{Input: inputs[i].Name, Partition: int(record.Partition), Offset: record.Offset}
	}
	return positions, nil
}

func firstFailure(results kgo.ProduceResults) (*kgo.Record, error) {
	for _, result := range results {
		if result.Err != nil {
			return result.Record, result.Err
		}
	}
	return nil, nil
}
