package audited

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
)

// The time between pings, unless a Config states it, and the least.
const (
	DefaultInterval  = time.Second
	ShortestInterval = 5 * time.Millisecond
)

// Config describes a Producer.
type Config struct {
	// ID names the producer in the audit. Keep it across restarts.
	ID, Topic string
	// Interval is the time between pings.
	Interval time.Duration
	// Ping returns a valid event of the source with the given time. The ping
	// promises that no event follows that is older by more than the source's lateness.
	Ping func(now time.Time) []byte
}

// A Producer sends one source's events, and pings every partition behind them.
// It is safe for concurrent use.
type Producer struct {
	config Config
	client *kgo.Client
	stop   context.CancelFunc
	done   chan struct{}

	// order keeps an event ahead of the ping that counts it.
	order      sync.Mutex
	counter    *Counter
	partitions int

	failures sync.Mutex
	failure  error
}

// Start connects with the given options and sends the first ping.
func Start(ctx context.Context, config Config, connection ...kgo.Opt) (*Producer, error) {
	counter, err := NewCounter(config.ID)
	if err != nil {
		return nil, err
	}
	config.Interval = cmp.Or(config.Interval, DefaultInterval)
	if config.Ping == nil || config.Interval < ShortestInterval {
		return nil, fmt.Errorf("a producer needs a Ping function and an Interval of at least %v", ShortestInterval)
	}
	client, err := kgo.NewClient(slices.Concat(connection, []kgo.Opt{
		kgo.DefaultProduceTopic(config.Topic), kgo.RecordPartitioner(partitioner{}),
	})...)
	if err != nil {
		return nil, err
	}
	p := &Producer{config: config, client: client, counter: counter, done: make(chan struct{})}
	if err := p.countPartitions(ctx); err != nil {
		client.Close()
		return nil, err
	}
	p.ping(context.WithoutCancel(ctx), false)
	running, stop := context.WithCancel(context.Background())
	p.stop = stop
	go p.run(running)
	return p, nil
}

func (p *Producer) countPartitions(ctx context.Context) error {
	topics, err := kadm.NewClient(p.client).ListTopics(ctx, p.config.Topic)
	if err = cmp.Or(err, topics.Error()); err != nil {
		return fmt.Errorf("topic %q: %w", p.config.Topic, err)
	}
	p.order.Lock()
	defer p.order.Unlock()
	p.partitions = len(topics[p.config.Topic].Partitions)
	return nil
}

// Send counts an event and queues it. It waits only while the client's buffer is
// full. An event that Kafka never takes shows as missing, and in Close's error.
func (p *Producer) Send(ctx context.Context, key, value []byte, eventTime time.Time, entity string) {
	p.order.Lock()
	defer p.order.Unlock()
	// The audit places an event that cannot be decoded by its record's timestamp.
	p.produce(ctx, &kgo.Record{Key: key, Value: value, Timestamp: eventTime}, p.counter.Event(eventTime.UnixMilli(), entity))
}

func (p *Producer) produce(ctx context.Context, record *kgo.Record, headers ...engine.Header) {
	for _, header := range headers {
		record.Headers = append(record.Headers, kgo.RecordHeader(header))
	}
	p.client.Produce(ctx, record, func(_ *kgo.Record, err error) { p.fail(err) })
}

func (p *Producer) fail(err error) {
	if err != nil {
		p.failures.Lock()
		defer p.failures.Unlock()
		p.failure = cmp.Or(p.failure, err)
	}
}

func (p *Producer) run(ctx context.Context) {
	defer close(p.done)
	pings, recounts := time.Tick(p.config.Interval), time.Tick(time.Minute)
	for {
		select {
		case <-pings:
			// A cancelled context would withdraw queued pings, and their counts with them.
			p.ping(context.WithoutCancel(ctx), false)
		case <-recounts:
			_ = p.countPartitions(ctx) // the known ones go on being pinged
		case <-ctx.Done():
			return
		}
	}
}

func (p *Producer) ping(ctx context.Context, last bool) {
	p.order.Lock()
	defer p.order.Unlock()
	now := time.Now()
	body := p.config.Ping(now)
	for more := true; more; more = p.counter.overflow {
		var headers []engine.Header
		if last {
			headers = p.counter.Report(now.UnixMilli(), p.partitions, true)
		} else {
			headers = p.counter.Ping(now.UnixMilli(), p.partitions)
		}
		headers = slices.Insert(headers, 0, engine.Header{Key: engine.PingHeader, Value: []byte{}})
		for partition := range p.partitions {
			p.produce(ctx, &kgo.Record{Partition: int32(partition), Value: body, Timestamp: now}, headers...)
		}
	}
}

// Close sends the last counts and waits for Kafka, for as long as ctx allows. It
// returns the first error that any event or ping met.
func (p *Producer) Close(ctx context.Context) error {
	defer context.AfterFunc(ctx, p.client.Close)()
	p.stop()
	<-p.done
	p.ping(ctx, true)
	err := p.client.Flush(ctx)
	p.client.Close()
	p.failures.Lock()
	defer p.failures.Unlock()
	return errors.Join(p.failure, err)
}

// partitioner sends a ping where it says, and an event where Java's client would.
type partitioner struct{ kgo.TopicPartitioner }

func (partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	return partitioner{kgo.StickyKeyPartitioner(nil).ForTopic(topic)}
}

func (partitioner) RequiresConsistency(*kgo.Record) bool { return true }

// OnNewBatch lets events without a key move on to another partition.
func (p partitioner) OnNewBatch() {
	p.TopicPartitioner.(kgo.TopicPartitionerOnNewBatch).OnNewBatch()
}

func (p partitioner) Partition(r *kgo.Record, partitions int) int {
	if r.Headers[0].Key == engine.PingHeader {
		return int(r.Partition)
	}
	return p.TopicPartitioner.Partition(r, partitions)
}
