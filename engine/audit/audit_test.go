package audit_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/generators/audited"
)

const (
	minute = 60_000
	start  = 1736121600000
	source = "clicks"
)

type failer interface {
	Helper()
	Fatal(...any)
}

type record struct {
	time    int64
	entity  string
	fate    audit.Fate
	headers []engine.Header
}

// A topic stands between producers and workers, one for each partition.
type topic struct {
	t          failer
	now        int64
	partitions [][]record
	ledger     *audit.Ledger
}

func newTopic(t failer, partitions int) *topic {
	return &topic{t, start, make([][]record, partitions), audit.NewLedger(60 * minute)}
}

func (k *topic) producer(id string) *audited.Counter {
	c, err := audited.NewCounter(id)
	if err != nil {
		k.t.Fatal(err)
	}
	k.ping(c)
	return c
}

func (k *topic) send(c *audited.Counter, partition int, time int64, entity string) *record {
	k.partitions[partition] = append(k.partitions[partition], record{time, entity, audit.OnTime, []engine.Header{c.Event(time, entity)}})
	return &k.partitions[partition][len(k.partitions[partition])-1]
}

func (k *topic) broadcast(headers []engine.Header) {
	for i := range k.partitions {
		k.partitions[i] = append(k.partitions[i], record{headers: headers})
	}
}

func (k *topic) ping(c *audited.Counter) { k.broadcast(c.Ping(k.now, len(k.partitions))) }

// read commits up to n records of a partition.
func (k *topic) read(partition, n int) {
	k.t.Helper()
	tally := audit.NewTally()
	n = min(n, len(k.partitions[partition]))
	for _, r := range k.partitions[partition][:n] {
		if len(r.headers) == 2 {
			tally.Ping(source, partition, r.headers[0].Value, r.headers[1].Value)
		} else {
			tally.Event(source, r.time, r.headers[0].Value, r.entity, r.fate)
		}
	}
	k.partitions[partition] = k.partitions[partition][n:]
	for _, value := range tally.Flush() {
		if len(value) > 1<<20 {
			k.t.Fatal("a record is too large for Kafka: ", len(value))
		}
		decoded, err := audit.Decode(k.now, value)
		if err != nil {
			k.t.Fatal(err)
		}
		k.ledger.Add(decoded)
	}
}

func (k *topic) readAll() {
	for i := range k.partitions {
		k.read(i, len(k.partitions[i]))
	}
}

// pass lets minutes pass, in which the producers ping and all is read.
func (k *topic) pass(minutes int, producers ...*audited.Counter) {
	for range minutes {
		k.now += minute
		for _, c := range producers {
			k.ping(c)
		}
		k.readAll()
	}
}

func (k *topic) expect(want string) {
	k.t.Helper()
	var got []string
	for _, m := range k.ledger.Minutes(source) {
		got = append(got, fmt.Sprintf("%d %s %s -%d +%d", (m.Start-start)/minute, m.Producer, m.State, m.Missing, m.Surplus))
	}
	if text := strings.Join(got, "; "); text != want {
		k.t.Fatal("got ", text, ", want ", want)
	}
}

func TestAMinuteIsOpenUntilEveryPartitionIsReadPastItsReport(t *testing.T) {
	k := newTopic(t, 2)
	a := k.producer("a")
	k.send(a, 0, start, "x")
	k.send(a, 1, start, "y")
	k.now += minute
	k.ping(a)
	k.read(0, 10)
	k.expect("0 a open -0 +0")
	k.pass(2, a)
	k.expect("0 a complete -0 +0")
}

func TestTheProducerAndEntityAtFaultAreNamed(t *testing.T) {
	k := newTopic(t, 1)
	a, b := k.producer("a"), k.producer("b")
	k.send(a, 0, start, "x")
	b.Event(start, "lost")
	twice := *k.send(b, 0, start, "doubled")
	k.partitions[0] = append(k.partitions[0], twice)
	k.pass(2, a, b)
	k.expect("0 a complete -0 +0; 0 b mismatch -1 +1")
	if got := k.ledger.Minutes(source)[1].Entities; !maps.Equal(got, map[string]int64{"lost": 1, "doubled": -1}) {
		t.Errorf("entities: %v", got)
	}
}

func TestLateAndFailedEventsAreAccountedFor(t *testing.T) {
	k := newTopic(t, 1)
	a := k.producer("a")
	k.send(a, 0, start, "x")
	undecoded := k.send(a, 0, start, "x")
	undecoded.fate, undecoded.entity = audit.Failed, ""
	k.pass(5, a)
	k.send(a, 0, start, "x").fate = audit.Late
	k.readAll()
	k.expect("0 a open -0 +0")
	k.pass(1, a)
	k.expect("0 a complete -0 +0")
	if got := k.ledger.Summary(source).Counts; got != (audit.Counts{Sent: 3, OnTime: 1, Late: 1, Failed: 1}) {
		t.Errorf("counts: %+v", got)
	}
}

func TestAProducerThatStopsIsJudgedAtOnce(t *testing.T) {
	k := newTopic(t, 2)
	a := k.producer("a")
	k.send(a, 1, start, "")
	k.broadcast(a.Report(k.now, 2, true))
	k.readAll()
	k.expect("0 a complete -0 +0")
}

func TestAProducerThatDiesLeavesASurplus(t *testing.T) {
	k := newTopic(t, 1)
	a, b := k.producer("a"), k.producer("b")
	k.send(a, 0, start, "")
	k.pass(5, b)
	k.expect("0 a open -0 +0")
	k.pass(7, b)
	k.expect("0 a mismatch -0 +1")
}

func TestALedgerThatBeginsLateBlamesNobody(t *testing.T) {
	k := newTopic(t, 1)
	a := k.producer("a")
	k.send(a, 0, start, "")
	k.readAll()
	k.ledger = audit.NewLedger(60 * minute)
	k.pass(1, a)
	k.send(a, 0, k.now, "")
	k.pass(2, a)
	k.expect("0 a unaudited -0 +0; 1 a complete -0 +0")
}

func TestLostAndUnreadablePingsAreCountedOnce(t *testing.T) {
	k := newTopic(t, 1)
	a := k.producer("a")
	a.Ping(k.now, 1)
	k.ping(a)
	k.readAll()
	a.Ping(k.now, 1)
	k.ping(a)
	garbled := a.Ping(k.now, 1)
	garbled[1].Value = []byte("{")
	k.broadcast(garbled)
	k.ping(a)
	k.ping(k.producer("a")) // a restart numbers from 1 again
	k.readAll()
	if _, lost := k.ledger.Recent(source, start); lost != 3 {
		t.Errorf("%d pings lost, want 3", lost)
	}
}

func TestOldMinutesRemainOnlyInTheSummary(t *testing.T) {
	k := newTopic(t, 1)
	a := k.producer("a")
	a.Event(start, "")
	for range 500 {
		k.send(a, 0, k.now, "")
		k.pass(1, a)
	}
	if kept := len(k.ledger.Minutes(source)); kept > 70 {
		t.Errorf("%d minutes kept", kept)
	}
	recent, _ := k.ledger.Recent(source, k.now-15*minute)
	if all := k.ledger.Summary(source); all.Sent != 501 || all.Missing != 1 || recent.Missing != 0 {
		t.Errorf("all: %+v; recent: %+v", all, recent)
	}
}

func TestManyMinutesAndEntitiesRaiseNoFalseAlarm(t *testing.T) {
	k := newTopic(t, 2)
	a := k.producer("a")
	for i := range 20_000 {
		k.send(a, i%2, start-int64(i%5000)*minute, fmt.Sprint(strings.Repeat(`"`, 100), i%3001))
	}
	k.pass(5, a)
	if got := k.ledger.Summary(source); got != (audit.Summary{Counts: audit.Counts{Sent: 20_000, OnTime: 20_000}, Judged: 5000}) {
		t.Errorf("summary: %+v", got)
	}
}

func TestOnlyLossesAreEverReportedHoweverThePartitionsAreRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		k := newTopic(t, rapid.IntRange(1, 3).Draw(t, "partitions"))
		producers := []*audited.Counter{k.producer("a"), k.producer("b")}
		producer, partition := rapid.SampledFrom(producers), rapid.IntRange(0, len(k.partitions)-1)
		entity := rapid.SampledFrom([]string{"", "x", "y"})
		var lost int64
		t.Repeat(map[string]func(*rapid.T){
			"send": func(t *rapid.T) {
				k.send(producer.Draw(t, "by"), partition.Draw(t, "to"), k.now-rapid.Int64Range(0, 3*minute).Draw(t, "age"), entity.Draw(t, "entity"))
			},
			"lose": func(t *rapid.T) { producer.Draw(t, "by").Event(k.now, entity.Draw(t, "entity")); lost++ },
			"ping": func(t *rapid.T) {
				k.now += rapid.Int64Range(0, minute/3).Draw(t, "after")
				k.ping(producers[0])
				k.ping(producers[1])
			},
			"read": func(t *rapid.T) { k.read(partition.Draw(t, "from"), rapid.IntRange(1, 8).Draw(t, "n")) },
			"": func(t *rapid.T) {
				if got := k.ledger.Summary(source); got.Surplus > 0 || got.Missing > lost {
					t.Fatalf("%d lost, but %+v", lost, got)
				}
			},
		})
		k.pass(2, producers...)
		if got := k.ledger.Summary(source); got.Open > 0 || got.Surplus > 0 || got.Missing != lost {
			t.Fatalf("%d lost, but in the end %+v", lost, got)
		}
	})
}

func TestAForeignRecordIsAnError(t *testing.T) {
	if _, err := audit.Decode(0, []byte("hello")); err == nil {
		t.Error("no error")
	}
}

func TestEntity(t *testing.T) {
	for setting, want := range map[string]string{
		"{by: campaign}": "[1] <nil>",
		"{by: campaigm}": `did you mean "campaign"?`,
		"{by: price}":    "a string or an int",
		"{}":             `"by" is missing`,
	} {
		p, err := project.Parse("sources:\n  clicks: {key: id, fields: {id: string, campaign: int, price: decimal}, audit: "+setting+"}", diag.Place{}, ".")
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintln(audit.Entity(p.Inputs[0])); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", setting, got, want)
		}
	}
}

func BenchmarkEvent(b *testing.B) {
	for name, entities := range map[string][]string{"total": {""}, "by entity": strings.Fields("spring summer autumn winter")} {
		b.Run(name, func(b *testing.B) {
			tally, producer := audit.NewTally(), []byte("gateway-1")
			for i := 0; b.Loop(); i++ {
				tally.Event(source, start+int64(i&1023), producer, entities[i&(len(entities)-1)], audit.OnTime)
			}
		})
	}
}
