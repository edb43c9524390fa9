package audited_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/generators/audited"
)

const partitions = 3

func broker(t *testing.T) kgo.Opt {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, "clicks"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return kgo.SeedBrokers(cluster.ListenAddrs()...)
}

func config() audited.Config {
	return audited.Config{ID: "edge", Topic: "clicks", Interval: audited.ShortestInterval, Ping: func(time.Time) []byte { return []byte("{}") }}
}

func TestConcurrentSendsAreCompleteInTheAudit(t *testing.T) {
	brokers := broker(t)
	p, err := audited.Start(t.Context(), config(), brokers)
	if err != nil {
		t.Fatal(err)
	}
	var senders sync.WaitGroup
	for sender := range 4 {
		senders.Go(func() {
			for i := range 500 {
				campaign := fmt.Sprint("c", i%7)
				p.Send(t.Context(), fmt.Append(nil, sender, i), []byte(campaign), time.Now(), campaign)
			}
		})
	}
	senders.Wait()
	if err := p.Close(t.Context()); err != nil {
		t.Fatal(err)
	}

	consumer, err := kgo.NewClient(brokers, kgo.ConsumeTopics("clicks"))
	if err != nil {
		t.Fatal(err)
	}
	defer consumer.Close()
	tally, ledger := audit.NewTally(), audit.NewLedger(time.Hour.Milliseconds())
	for ledger.Summary("clicks").Judged == 0 || ledger.Summary("clicks").Open > 0 {
		for r := range consumer.PollFetches(t.Context()).RecordsAll() {
			if r.Headers[0].Key == engine.PingHeader {
				tally.Ping("clicks", int(r.Partition), r.Headers[1].Value, r.Headers[2].Value)
			} else {
				tally.Event("clicks", r.Timestamp.UnixMilli(), r.Headers[0].Value, string(r.Value), audit.OnTime)
			}
		}
		for _, record := range tally.Flush() {
			decoded, err := audit.Decode(time.Now().UnixMilli(), record)
			if err != nil {
				t.Fatal(err)
			}
			ledger.Add(decoded)
		}
	}
	if got, lostPings := ledger.Recent("clicks", 0); got.Counts != (audit.Counts{Sent: 2000, OnTime: 2000}) || lostPings > 0 {
		t.Errorf("%+v, and %d pings lost", got, lostPings)
	}
}

func TestAnEventThatKafkaRefusesIsAnError(t *testing.T) {
	p, err := audited.Start(t.Context(), config(), broker(t))
	if err != nil {
		t.Fatal(err)
	}
	p.Send(t.Context(), nil, make([]byte, 2<<20), time.Now(), "")
	if err := p.Close(t.Context()); err == nil {
		t.Error("no error")
	}
}

func TestAWrongConfigIsRefused(t *testing.T) {
	brokers := broker(t)
	for name, change := range map[string]func(*audited.Config){
		"no id":         func(c *audited.Config) { c.ID = "" },
		"no ping":       func(c *audited.Config) { c.Ping = nil },
		"too often":     func(c *audited.Config) { c.Interval = time.Millisecond },
		"unknown topic": func(c *audited.Config) { c.Topic = "clacks" },
	} {
		c := config()
		change(&c)
		if _, err := audited.Start(t.Context(), c, brokers); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
