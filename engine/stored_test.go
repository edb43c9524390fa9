package engine_test

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/state/pebbledisk"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/wire"
	"github.com/weirlab/weir/fakes/broker"
)

var writeFixture = flag.Bool("fixture.write", false, "write testdata/format1 again, which is only for a format that was never released")

// A dump is the fixture's topics. Flushed is how many blocks of each shard its data folder covers.
type dump struct {
	Flushed []int
	Topics  topics
}

// beginTheDay leaves every kind of state live: on the disks, in the log past them,
// and in the exchange. It returns how many blocks each disk covers.
func (c *cluster) beginTheDay(disks ...state.Disk) (flushed []int) {
	mustSucceed(c, c.start(disks...))
	files, err := trigger.LoadDir(c.library.Project())
	mustSucceed(c, err)
	for _, file := range files {
		c.request(control.Request{Action: control.Submit, Text: file.Text})
	}
	c.request(control.Request{Action: control.Submit, Text: "{id: gone, source: calls, steps: [delay: 20m], notify: {channel: push}}"})
	c.request(control.Request{Action: control.Watch, Trigger: "ann"})
	c.send("plans", "ann", onTheDay("09:00:00"), `"name": "silver"`)
	c.send("plans", "ann", onTheDay("10:14:00"), `"name": "gold"`)
	for n := range int64(30) {
		c.send("calls", "ann", onTheDay("10:00:10")+n*10_000, fmt.Sprintf(`"seconds": %d, "cost": 0.10, "cell": "cell-%d"`, n+1, n/4))
	}
	c.send("calls", "bob", onTheDay("10:06:00"), `"seconds": 40`)
	c.ping(onTheDay("10:10:00"))
	mustSucceed(c, c.settle())
	c.flush()
	for shard := range disks {
		flushed = append(flushed, len(c.topics[partitionName(engine.StateTopic, shard)]))
	}

	// This call waits for the watermark, and keeps the version that it arrived under.
	c.send("calls", "ann", onTheDay("10:12:00"), `"seconds": 50, "cost": 1.05, "cell": "cell-7"`)
	mustSucceed(c, c.settle())
	c.request(control.Request{Action: control.Submit, Text: strings.Replace(files[len(files)-1].Text, "first", "second", 1)})
	c.request(control.Request{Action: control.Withdraw, Trigger: "gone"})

	// Only the reader takes a turn, so whichever of these is the other shard's stays in the exchange.
	c.send("calls", "ann", onTheDay("10:15:00"), `"seconds": 60`)
	c.send("calls", "bob", onTheDay("10:16:00"), `"seconds": 70`)
	reader := engine.ReaderOf(c.library.Project().Input("calls"), 0, len(disks))
	mustSucceed(c, c.turn(reader))
	if inFlight := c.topics[partitionName(engine.ExchangeTopic, 1-reader)]; !strings.Contains(string(inFlight[len(inFlight)-1].Value), `"seconds": `) {
		c.Fatal("no call is in the exchange")
	}
	return flushed
}

func (c *cluster) endTheDay() {
	c.clock = onTheDay("13:00:00")
	c.send("bills", "ann", onTheDay("10:20:00"), `"amount": 1`)
	c.ping(onTheDay("12:00:00"))
}

// wholeDay follows from the triggers and the events, and from no run of the engine.
var wholeDay = []string{
	"billed ann 10:20:00 30", "billed ann 10:20:00 50", "billed ann 10:20:00 60",
	"cooldown ann 10:00:10 1", "cooldown bob 10:06:00 40",
	"delay ann 10:35:00 0.20",
	"hopping ann 10:29:59 575", "hopping ann 10:59:59 575", "hopping bob 10:29:59 110", "hopping bob 10:59:59 110",
	"limit bob 10:06:00 40",
	"opening ann 11:00:00 2",
	"plan ann 10:12:00 50 silver", "plan ann 10:15:00 60 gold", "plan bob 10:16:00 70 ",
	"policy ann 10:00:10 1",
	"previous ann 10:12:00 30",
	"session ann 10:30:00 32", "session bob 10:31:00 2",
	"sliding ann 10:12:00 19 2.85 23 13 50 cell-3 cell-7 5 22 8 13",
	"tumbling ann 10:59:59 32 8", "tumbling bob 10:59:59 2 0",
	"unbilled bob 10:26:00 40", "unbilled bob 10:36:00 70",
	"versions ann 10:12:00 first 31", "versions ann 10:15:00 second 32", "versions bob 10:16:00 second 2",
}

func TestWriteTheFixture(t *testing.T) {
	if !*writeFixture {
		t.Skip("needs -fixture.write")
	}
	folder := filepath.Join(storedDir, "data")
	mustSucceed(t, os.RemoveAll(folder))
	db, err := pebbledisk.Open(folder, 1<<20)
	mustSucceed(t, err)
	c := newCluster(t)
	encoded, err := json.Marshal(dump{c.beginTheDay(db.Shard(0), db.Shard(1)), c.topics})
	mustSucceed(t, errors.Join(err, db.Close(), os.WriteFile(filepath.Join(storedDir, "topics.json"), encoded, 0o644)))
}

func readFixture(t *testing.T) (c *cluster, flushed []int) {
	encoded, err := os.ReadFile(filepath.Join(storedDir, "topics.json"))
	var d dump
	mustSucceed(t, errors.Join(err, json.Unmarshal(encoded, &d)))
	c = newCluster(t)
	c.topics = d.Topics
	c.endTheDay()
	return c, d.Flushed
}

// runOnKafka puts the topics on a broker, and runs a worker until it has nothing to do.
func (c *cluster) runOnKafka(hasFolder bool) (sent []string, err error) {
	ctx, cancel := context.WithTimeout(c.Context(), 2*time.Minute)
	defer cancel()
	b, err := broker.Start(broker.Options{})
	mustSucceed(c, err)
	defer b.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr()), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	mustSucceed(c, err)
	defer client.Close()
	names, dataDir := kafka.Topics{Project: c.library.Project()}, c.TempDir()
	worker := kafka.New(kafka.Config{
		Library: c.library, Client: []kgo.Opt{kgo.SeedBrokers(b.Addr())}, Worker: "w", DataDir: dataDir, Now: func() int64 { return c.clock },
	})
	mustSucceed(c, kafka.EnsureTopics(ctx, client, names.Specs(names.Project.Shards), 0, slog.New(slog.DiscardHandler)))
	mustSucceed(c, client.ProduceSync(ctx, c.kafkaRecords(names)...).FirstErr())
	if err := worker.Prepare(ctx); err != nil {
		return nil, err
	}
	if hasFolder {
		listed, err := kadm.NewClient(client).ListTopics(ctx)
		mustSucceed(c, err)
		id := listed[names.Own(engine.StateTopic)].ID
		mustSucceed(c, os.CopyFS(filepath.Join(dataDir, "state-"+hex.EncodeToString(id[:])), os.DirFS(filepath.Join(storedDir, "data"))))
	}
	defer func() { mustSucceed(c, worker.Close()) }()
	for quiet := 0; quiet < 2; quiet++ {
		if isBusy, err := worker.Step(ctx); err != nil {
			return nil, err
		} else if isBusy || worker.Shards() == 0 {
			quiet = -1
		}
	}
	fetcher, topic := kafka.NewFetcher(client), names.Own(engine.NotificationsTopic)
	mustSucceed(c, fetcher.Await(ctx, topic))
	for partition := range fetcher.Partitions(topic) {
		err = errors.Join(err, fetcher.ReadToEnd(ctx, &kafka.Cursor{Topic: topic, Partition: partition}, true, func(batch kafka.Batch) error {
			for _, n := range decodeEach[engine.Notification](c, batch.Records) {
				sent = append(sent, fmt.Sprintf("%s %s %s %s", n.Trigger, n.To, n.Time.UTC().Format(time.TimeOnly), n.Text))
			}
			return nil
		}))
	}
	slices.Sort(sent)
	return sent, err
}

func (c *cluster) kafkaRecords(names kafka.Topics) (records []*kgo.Record) {
	for name, stored := range c.topics {
		topic, number, _ := strings.Cut(name, "/")
		partition, err := strconv.Atoi(number)
		if mustSucceed(c, err); names.Project.Input(topic) == nil {
			topic = names.Own(engine.Topic(topic))
		}
		for _, r := range stored {
			record := &kgo.Record{Topic: topic, Partition: int32(partition), Key: r.Key, Value: r.Value, Timestamp: time.UnixMilli(r.Timestamp)}
			for _, header := range r.Headers {
				record.Headers = append(record.Headers, kgo.RecordHeader(header))
			}
			records = append(records, record)
		}
	}
	return records
}

func TestStoredDataOfFormat1CarriesOn(t *testing.T) {
	for _, hasFolder := range []bool{false, true} {
		t.Run(fmt.Sprint("folder=", hasFolder), func(t *testing.T) {
			c, flushed := readFixture(t)
			// With these blocks gone, only the folder can give the right results.
			for shard, blocks := range flushed {
				for i := 0; hasFolder && i < blocks; i++ {
					c.topics[partitionName(engine.StateTopic, shard)][i].Value = nil
				}
			}
			sent, err := c.runOnKafka(hasFolder)
			if mustSucceed(t, err); !slices.Equal(sent, wholeDay) {
				t.Errorf("sent:\n%s\nwant:\n%s", strings.Join(sent, "\n"), strings.Join(wholeDay, "\n"))
			}
		})
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	const message = "it has format 2, and this version reads up to 1; upgrade Weir"
	for topic, newest := range map[engine.Topic]byte{engine.StateTopic: wire.Format, engine.ExchangeTopic: wire.Format, engine.ControlTopic: control.Format} {
		message := fmt.Sprintf("it has format %d, and this version reads up to %d; upgrade Weir", newest+1, newest)
		c, _ := readFixture(t)
		c.add(partitionName(topic, 0), engine.Record{Key: []byte("k"), Value: []byte{newest + 1, 0}})
		if _, err := c.runOnKafka(false); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("in the %s topic: %v", topic, err)
		}
	}
	var disk state.MemoryDisk
	overwrite(t, &disk, []byte{0}, []byte{wire.Format + 1})
	if _, err := state.Open(&disk); err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("on disk: %v", err)
	}
}

// overwrite deletes the key if the value is nil.
func overwrite(t testing.TB, disk state.Disk, key, value []byte) {
	mustSucceed(t, disk.Write(func(yield func(key, value []byte) bool) { yield(key, value) }))
}
