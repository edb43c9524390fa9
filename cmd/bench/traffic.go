//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/cmd/bench/workload"
	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/value"
)

// closingLead dates the event that moves every engine's watermark past all before it.
const closingLead = workload.Lateness + 1000

func encode(in *project.Input, msisdn string, at int64, kind string, amount int64) ([]byte, error) {
	row := []value.Value{value.OfString(msisdn), value.OfTime(at), value.OfString(kind), value.OfInt(amount), value.OfInt(0), value.OfString("DE")}
	return in.Schema.AppendAvro(registry.Prefix(workload.SchemaID), row)
}

// eventTime reads the field that follows the key. Go's varints are Avro's.
func eventTime(e workload.Event) int64 {
	at, _ := binary.Varint(e.Value[len(registry.Prefix(workload.SchemaID))+1+len(e.Key):])
	return at
}

// produce sends the events, each once before has returned, and then a ping to each partition.
func (j job) produce(ctx context.Context, before func(index int, e workload.Event) error) error {
	c := j.cluster
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	sent := func(_ *kgo.Record, err error) {
		if err != nil {
			fail(fmt.Errorf("producing: %w", err))
		}
	}
	index := 0
	for e, err := range j.Generate(c.events, workload.Start) {
		if err = cmp.Or(err, before(index, e)); err != nil {
			return err
		}
		index++
		c.client.Produce(ctx, &kgo.Record{Topic: j.input, Partition: int32(e.Partition), Timestamp: time.UnixMilli(e.Arrival), Key: bytes.Clone(e.Key), Value: bytes.Clone(e.Value)}, sent)
	}
	at := j.End() + closingLead
	ping, err := encode(c.events, "ping", at, "PING", 0)
	if err != nil {
		return err
	}
	headers := []kgo.RecordHeader{{Key: engine.PingHeader, Value: strconv.AppendInt(nil, j.End(), 10)}}
	for partition := range j.Partitions {
		c.client.Produce(ctx, &kgo.Record{Topic: j.input, Partition: int32(partition), Timestamp: time.UnixMilli(at), Value: ping, Headers: headers}, sent)
	}
	err = c.client.Flush(ctx)
	return cmp.Or(context.Cause(ctx), err)
}

func (j job) preload(ctx context.Context) error {
	return j.produce(ctx, func(int, workload.Event) error { return ctx.Err() })
}

// A receipt is a committed notification, and when a consumer had it.
type receipt struct {
	*kgo.Record
	at time.Time
}

// An inbox reads a job's committed notifications, from the first await on.
type inbox struct {
	*kgo.Client
	topic    string
	receipts []receipt
}

func (j job) newInbox() (*inbox, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(j.cluster.address), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.MetadataMinAge(10*time.Millisecond))
	return &inbox{Client: client, topic: j.output()}, err
}

// await returns once there are that many notifications in all.
func (in *inbox) await(ctx context.Context, notifications int) error {
	in.AddConsumeTopics(in.topic)
	for len(in.receipts) < notifications {
		fetches := in.PollFetches(ctx)
		if err := cmp.Or(context.Cause(ctx), fetches.Err()); err != nil {
			return fmt.Errorf("with %d of %d notifications: %w", len(in.receipts), notifications, err)
		}
		now := time.Now()
		fetches.EachRecord(func(r *kgo.Record) { in.receipts = append(in.receipts, receipt{r, now}) })
	}
	return nil
}

// check waits a moment for notifications that should not come, and compares all
// with those expected. It shows each to visit.
func (in *inbox) check(ctx context.Context, l load, visit func(engine.Notification, receipt)) error {
	ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	_ = in.await(ctx, len(in.receipts)+1) // It should time out.
	var got digest
	for _, r := range in.receipts {
		n, err := got.add(r.Value)
		if err != nil {
			return err
		}
		visit(n, r)
	}
	return l.check(got)
}
