package engine_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/state"
)

const (
	storedDir   = "testdata/format1"
	ampleMemory = 1 << 30
)

// topics holds records by "topic/partition".
type topics map[string][]engine.Record

func partitionName[T ~string](topic T, partition int) string {
	return fmt.Sprintf("%s/%d", topic, partition)
}

// A cluster runs a worker for each shard of the project in storedDir. Unlike the
// simulator, it lets a test see and change what is stored.
type cluster struct {
	testing.TB
	library *engine.Library
	topics  topics
	clock   int64
	// budget, if set, is how little a worker does in a turn.
	budget  int
	workers []*engine.Worker
	stores  []*state.Store
	// controlRead is how far each worker has read the control topic.
	controlRead []int
}

func mustSucceed(t testing.TB, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// onTheDay returns a time such as "10:05:00" on the day of the stored events.
func onTheDay(clock string) int64 {
	at, err := time.Parse(time.DateTime, "2025-03-03 "+clock)
	if err != nil {
		panic(err)
	}
	return at.UnixMilli()
}

func newCluster(t testing.TB) *cluster {
	p, err := project.Load(storedDir)
	mustSucceed(t, err)
	library, err := engine.NewLibrary(p)
	mustSucceed(t, err)
	return &cluster{TB: t, library: library, topics: topics{}, clock: onTheDay("10:20:00")}
}

// start replaces the workers with ones that have only the disks and the topics.
func (c *cluster) start(disks ...state.Disk) error {
	c.workers, c.stores, c.controlRead = nil, nil, make([]int, len(disks))
	for shard, disk := range disks {
		store, err := state.Open(disk)
		if err != nil {
			return err
		}
		blocks := c.topics[partitionName(engine.StateTopic, shard)]
		for _, block := range blocks[min(max(int(store.Offset()), 0), len(blocks)):] {
			err = errors.Join(err, store.Replay(block.Offset, block.Value, ampleMemory))
		}
		w, workerErr := engine.NewWorker(engine.Config{Library: c.library, Shards: len(disks), MemoryBudget: ampleMemory})
		if err = errors.Join(err, workerErr); err != nil {
			return err
		}
		for _, in := range c.library.Project().Inputs {
			w.SetPartitions(in, 1)
		}
		w.Own(shard, store)
		c.workers, c.stores = append(c.workers, w), append(c.stores, store)
	}
	return nil
}

func (c *cluster) add(partition string, record engine.Record) {
	record.Offset, record.Timestamp = int64(len(c.topics[partition])), c.clock
	c.topics[partition] = append(c.topics[partition], record)
}

// send takes the fields beside the key and the time as members of a JSON object.
func (c *cluster) send(input, who string, at int64, fields string) {
	c.add(partitionName(input, 0), engine.Record{Key: []byte(who), Value: fmt.Appendf(nil, `{"who": %q, "at": %d, %s}`, who, at, fields)})
}

func (c *cluster) ping(watermark int64) {
	for _, source := range []string{"calls", "bills"} {
		c.add(partitionName(source, 0), engine.Record{
			Value:   fmt.Appendf(nil, `{"who": "ping", "at": %d, "seconds": 0}`, watermark),
			Headers: []engine.Header{{Key: engine.PingHeader, Value: fmt.Append(nil, watermark)}},
		})
	}
}

func (c *cluster) request(request control.Request) {
	c.Helper()
	record, err := control.Event{Request: &request}.Encode()
	mustSucceed(c, err)
	c.add(partitionName(engine.ControlTopic, 0), engine.Record{Value: record})
	mustSucceed(c, c.settle())
}

// turn lets one worker do all that it can, and commit.
func (c *cluster) turn(shard int) error {
	w := c.workers[shard]
	w.SetClock(c.clock)
	for _, record := range c.topics[partitionName(engine.ControlTopic, 0)][c.controlRead[shard]:] {
		w.Control(record)
		c.controlRead[shard]++
	}
	w.Judge()
	for _, in := range c.library.Project().Inputs {
		if _, reads := w.Offset(in, 0); reads {
			w.Read(in, 0, c.topics[partitionName(in.Name, 0)])
		}
	}
	for _, message := range c.topics[partitionName(engine.ExchangeTopic, shard)] {
		w.Receive(shard, message.Offset, message.Value)
	}
	w.Advance(cmp.Or(c.budget, 50_000))
	checkpoint, err := w.Checkpoint()
	if err != nil {
		return err
	}
	for _, output := range checkpoint.Outputs {
		c.add(partitionName(output.Topic, output.Partition), engine.Record{Key: output.Key, Value: output.Value})
	}
	w.Status()
	return checkpoint.Flush(func(int) int64 { return int64(len(c.topics[partitionName(engine.StateTopic, shard)])) })
}

// settle takes enough turns for an event to cross every exchange of these tests.
func (c *cluster) settle() error {
	for turn := range 5 * len(c.workers) {
		if err := c.turn(turn % len(c.workers)); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) flush() {
	for shard, store := range c.stores {
		mustSucceed(c, store.Flush().Write(int64(len(c.topics[partitionName(engine.StateTopic, shard)]))))
	}
}

func decodeEach[T any](t testing.TB, records []engine.Record) []T {
	decoded := make([]T, len(records))
	for i, record := range records {
		mustSucceed(t, json.Unmarshal(record.Value, &decoded[i]))
	}
	return decoded
}
