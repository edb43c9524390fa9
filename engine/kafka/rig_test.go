package kafka_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes"
)

const platform = `
shards: 4
sources:
  calls: {key: who, time: at, format: json, partitions: 2, lateness: 1s, fields: {who: string, at: timestamp, n: int}}
  bills: {key: who, time: at, format: json, partitions: 1, lateness: 1s, fields: {who: string, at: timestamp}}
tables:
  plans: {key: who, format: json, partitions: 1, fields: {who: string, name: string}}
channels: {sms: {}}
`

// A rig is a platform with topics of its own. Its times count from 20 hours ago.
type rig struct {
	*testing.T
	ctx    context.Context
	config kafka.Config
	topics kafka.Topics
	client *kgo.Client
	admin  *kadm.Client
	epoch  int64
}

func newRig(t *testing.T, text string) *rig {
	t.Parallel()
	return newRigAt(t, text, brokerAddress(t))
}

func newRigAt(t *testing.T, text, address string) *rig {
	log.SetOutput(io.Discard)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	r := &rig{T: t, ctx: ctx, epoch: time.Now().Add(-20 * time.Hour).UnixMilli()}
	r.config = kafka.Config{Client: []kgo.Opt{kgo.SeedBrokers(address)}, Prefix: rand.Text()[:8] + "."}
	r.load(text)
	r.client = r.connect()
	r.admin = kadm.NewClient(r.client)
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, r.config.Client[0],
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.UnknownTopicRetries(-1), kgo.MetadataMinAge(10*time.Millisecond))...)
	r.must(err)
	r.Cleanup(client.Close)
	return client
}

// load sets the weir.yaml of the workers that start from now on.
func (r *rig) load(text string) {
	p, err := project.Parse(text, diag.Place{File: "weir.yaml"}, ".")
	r.must(err)
	r.config.Library, err = engine.NewLibrary(p)
	r.must(err)
	r.topics = kafka.Topics{Project: p, Prefix: r.config.Prefix}
}

func (r *rig) worker(name string) *kafka.Runtime {
	config := r.config
	config.Worker = name
	w := kafka.New(config)
	r.must(w.Prepare(r.ctx))
	r.Cleanup(w.Kill)
	return w
}

func (r *rig) record(topic string, partition int, at int64, who string, n int) *kgo.Record {
	return &kgo.Record{
		Topic: r.config.Prefix + topic, Partition: int32(partition), Timestamp: time.UnixMilli(r.epoch + at),
		Value: fmt.Appendf(nil, `{"who": %q, "at": %d, "n": %d, "name": "gold"}`, who, r.epoch+at, n),
	}
}

func (r *rig) produce(records ...*kgo.Record) {
	r.must(r.client.ProduceSync(r.ctx, records...).FirstErr())
}

func (r *rig) ping(topic string, watermark int64, partitions ...int) {
	for _, partition := range partitions {
		ping := r.record(topic, partition, watermark, "ping", 0)
		ping.Headers = []kgo.RecordHeader{{Key: engine.PingHeader, Value: strconv.AppendInt(nil, r.epoch+watermark, 10)}}
		r.produce(ping)
	}
}

func (r *rig) request(steps, notify string) {
	text := "id: t\nsource: calls\nsteps: [" + steps + "]\nnotify: {channel: sms, text: '" + notify + "'}"
	_, err := r.control().Send(r.ctx, control.Request{Action: control.Submit, Text: text})
	r.must(err)
}

// settle steps one worker until it has every shard and nothing to do.
func (r *rig) settle(w *kafka.Runtime) {
	for quiet := 0; quiet < 2; {
		isBusy, err := w.Step(r.ctx)
		if r.must(err); isBusy || w.Shards() < 4 {
			quiet = -1
		}
		quiet++
	}
}

func (r *rig) control() kafka.Control { return kafka.Control{Client: r.client, Topics: r.topics} }

// failure steps a worker until it fails, and checks what it says.
func (r *rig) failure(w *kafka.Runtime, texts ...string) {
	r.Helper()
	var err error
	for err == nil {
		_, err = w.Step(r.ctx)
	}
	w.Kill()
	r.mentions(err, texts...)
}

func (r *rig) mentions(err error, texts ...string) {
	r.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			r.Fatalf("got the error %v, want one with %q", err, text)
		}
	}
}

// until polls a worker that runs by itself.
func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for tick := time.Tick(10 * time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-r.ctx.Done():
			r.Fatalf("it never came true that %s", what)
		}
	}
}

func (r *rig) results() (results fakes.Results) {
	f := kafka.NewFetcher(r.client)
	for _, topic := range []engine.Topic{engine.NotificationsTopic, engine.RejectsTopic} {
		name := r.topics.Own(topic)
		r.must(f.Await(r.ctx, name))
		for partition := range f.Partitions(name) {
			r.must(f.ReadToEnd(r.ctx, &kafka.Cursor{Topic: name, Partition: partition}, true, func(batch kafka.Batch) error {
				for _, record := range batch.Records {
					r.must(results.Add(topic, record.Value))
				}
				return nil
			}))
		}
	}
	return results
}

func (r *rig) expect(rejects int, texts ...string) {
	r.Helper()
	results := r.results()
	var got []string
	for _, n := range results.Sent {
		got = append(got, n.Text)
	}
	if slices.Sort(got); !slices.Equal(got, texts) || len(results.Rejects) != rejects {
		r.Fatalf("sent %q, want %q; rejected %+v, want %d", got, texts, results.Rejects, rejects)
	}
}
