package kafka_test

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/value"
)

const counting = `{window: {sliding: 1d, set: {total: sum(n)}}}`

func TestTriggersAreLoadedBeforeTheFirstEvent(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("a")
	r.request("", "{{ who }}")
	r.produce(r.record("calls", 0, 0, "ann", 1), r.record("calls", 1, 0, "bob", 2))
	r.settle(w)
	r.expect(0, "ann", "bob")
}

func TestAWorkerThatHasBeenReplacedCannotCommit(t *testing.T) {
	r := newRig(t, platform)
	// Heartbeats are so rare that mostly the brokers alone can stop it.
	r.config.Interval, r.config.Timeout = time.Minute, 4*time.Minute
	zombie := r.worker("zombie")
	r.request(counting, "{{ total }}")
	r.settle(zombie)
	r.produce(r.record("calls", 0, 0, "ann", 1))
	r.ping("calls", 1, 0, 1)
	_, err := zombie.Work(r.ctx)
	r.must(err)
	_, err = r.admin.LeaveGroup(r.ctx, kadm.LeaveGroup(r.topics.Group()).InstanceIDs("zombie"))
	r.must(err)
	heir := r.worker("heir")
	r.settle(heir)
	if _, err := zombie.Step(r.ctx); err == nil || !regexp.MustCompile("UNKNOWN_MEMBER_ID|shards to others").MatchString(err.Error()) {
		t.Fatalf("the zombie's step: %v", err)
	}
	// This aborts what the zombie may have left open, as its next start would.
	_, _, err = r.connect(kgo.TransactionalID(r.topics.Group() + ".zombie")).ProducerID(r.ctx)
	r.must(err)
	heir.Kill()
	r.produce(r.record("calls", 1, 5, "ann", 2))
	r.ping("calls", 6, 0, 1)
	r.settle(heir)
	r.expect(0, "1", "3")
}

func TestAnAbortedTransactionFiresNothingAndLeavesNoLag(t *testing.T) {
	r := newRig(t, platform)
	var read int64
	r.config.Committed = func(_ engine.Checkpoint, status engine.Status) {
		for _, p := range status.Partitions {
			if p.Input == "calls" && p.Partition == 0 {
				read = p.Offset
			}
		}
	}
	w := r.worker("a")
	r.request("", "{{ who }}")
	producer := r.connect(kgo.TransactionalID(r.config.Prefix))
	for _, who := range []string{"aborted", "committed", "aborted"} {
		r.must(producer.BeginTransaction())
		r.must(producer.ProduceSync(r.ctx, r.record("calls", 0, 0, who, 1)).FirstErr())
		r.must(producer.EndTransaction(r.ctx, who == "committed"))
	}
	r.settle(w)
	r.expect(0, "committed")
	offsets, err := r.admin.FetchOffsets(kadm.RequireStable(r.ctx), r.topics.Group())
	r.must(err)
	if committed, _ := offsets.Lookup(r.config.Prefix+"calls", 0); read != 6 || committed.At != 6 {
		t.Errorf("of 3 records and 3 markers, %d are read and %d committed", read, committed.At)
	}
}

func TestANullRowDeletesAndAnEmptyOneFails(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("a")
	r.request("{lookup: {from: plans, as: plan}}", "{{ who }} {{ plan.name }}")
	null, empty := r.record("plans", 0, 1, "", 0), r.record("plans", 0, 1, "", 0)
	null.Key, null.Value, empty.Key, empty.Value = []byte("ann"), nil, []byte("bob"), []byte{}
	ann, bob := r.record("plans", 0, 0, "ann", 0), r.record("plans", 0, 0, "bob", 0)
	ann.Key, bob.Key = null.Key, empty.Key
	r.produce(ann, bob, null, empty)
	r.produce(r.record("calls", 0, 2, "ann", 0), r.record("calls", 0, 2, "bob", 0))
	r.ping("calls", 3, 0, 1)
	r.settle(w)
	r.expect(1, "ann ", "bob gold")
}

func TestALateEventIsKeptWithItsBytesPositionAndWatermark(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("a")
	late := r.record("calls", 1, 100, "bob", 1)
	r.produce(r.record("calls", 1, 5000, "ann", 1), late)
	r.settle(w)
	got := r.results().Rejects[0]
	if got.Cause != engine.Late || got.Position != (engine.Position{Input: "calls", Partition: 1, Offset: 1}) ||
		string(got.Value) != string(late.Value) || *got.Watermark != r.epoch+4000 || !strings.Contains(got.Reason, "3s900ms behind") {
		t.Errorf("%+v", got)
	}
}

func TestAPartitionThatIsAddedIsRead(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("a")
	r.request("", "{{ who }}")
	r.settle(w)
	_, err := r.admin.CreatePartitions(r.ctx, 1, r.config.Prefix+"calls")
	r.must(err)
	for f := kafka.NewFetcher(r.client); f.Partitions(r.config.Prefix+"calls") < 3; {
		r.must(f.Await(r.ctx, r.config.Prefix+"calls"))
	}
	r.produce(r.record("calls", 2, 0, "ann", 1))
	for len(r.results().Sent) == 0 {
		r.settle(w)
	}
	r.expect(0, "ann")
}

const avroPlatform = `
shards: 4
sources: {calls: {key: who, lateness: 0s, partitions: 1, fields: {who: string, n: int}}}
channels: {sms: {}}
`

func (r *rig) avro(id int32, at int64, row ...value.Value) *kgo.Record {
	record := r.record("calls", 0, at, "", 0)
	var err error
	record.Value, err = r.topics.Project.Inputs[0].Schema.AppendAvro(registry.Prefix(id), row)
	r.must(err)
	return record
}

func TestARegistryThatIsDownFailsNoEvent(t *testing.T) {
	r := newRig(t, avroPlatform)
	refusals := 3
	r.config.Schemas = func(context.Context, []byte) (registry.Writer, error) {
		if refusals--; refusals >= 0 {
			return registry.Writer{}, errors.New("connection refused")
		}
		return registry.Writer{Schema: r.topics.Project.Inputs[0].Schema}, nil
	}
	w := r.worker("a")
	r.request("", "{{ who }}")
	r.produce(r.avro(1, 0, value.OfString("ann"), value.OfInt(1)))
	r.settle(w)
	r.expect(0, "ann")
}

func TestStateSurvivesACompatibleChangeOfSchema(t *testing.T) {
	r := newRig(t, avroPlatform)
	writers := map[string]registry.Writer{string(registry.Prefix(1)): {Schema: r.topics.Project.Inputs[0].Schema}}
	r.config.Schemas = func(_ context.Context, prefix []byte) (registry.Writer, error) { return writers[string(prefix)], nil }
	w := r.worker("a")
	r.request(counting+", {delay: 1s}", "{{ who }} {{ total }}")
	ann := value.OfString("ann")
	// The first then waits in the delay, and the second for the watermark.
	r.produce(r.avro(1, 0, ann, value.OfInt(1)), r.avro(1, 10, ann, value.OfInt(2)))
	r.settle(w)
	r.must(w.Stop())

	r.load(strings.Replace(avroPlatform, "{who: string, n: int}", `{note: "string?", n: int, who: string}`, 1))
	writers[string(registry.Prefix(2))] = registry.Writer{Schema: r.topics.Project.Inputs[0].Schema}
	r.produce(r.avro(2, 20, value.Value{}, value.OfInt(4), ann), r.avro(2, 5000, value.Value{}, value.OfInt(8), ann))
	r.settle(r.worker("b"))
	r.expect(0, "ann 1", "ann 3", "ann 7")
}

func TestAWorkerRefusesAPlatformThatATriggerNoLongerFits(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("a")
	r.request(counting, "")
	r.settle(w)
	r.must(w.Stop())
	r.load(strings.Replace(platform, ", n: int", "", 1))
	if err := r.worker("a").Run(r.ctx); err == nil || !strings.Contains(err.Error(), `trigger "t" does not fit this weir.yaml`) {
		t.Error(err)
	}
}

func TestTopicsThatWouldLoseDataAreRefusedByName(t *testing.T) {
	r := newRig(t, platform)
	for name, configs := range map[string]map[string]*string{"weir.state": nil, "weir.control": {"cleanup.policy": new("compact")}} {
		_, err := r.admin.CreateTopic(r.ctx, 1, 1, configs, r.config.Prefix+name)
		r.must(err)
		r.must(kafka.NewFetcher(r.client).Await(r.ctx, r.config.Prefix+name))
	}
	err := kafka.New(r.config).Prepare(r.ctx)
	for _, want := range []string{`weir.state" has 1 partitions and needs 4`, `weir.state" has retention.ms=`, `weir.control" has cleanup.policy=compact`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s in: %v", want, err)
		}
	}
}

// One partition has five hours of backlog, the other has never had a record, and
// the second source is stalled. All of the backlog must wait, and on disk.
func TestWhatWaitsMakesNothingLateAndStaysWithinTheBudget(t *testing.T) {
	const events, budget = 10_000, 512 << 10
	r := newRig(t, platform)
	var read, sent, peak int64
	progress := make(chan [2]int64, 1)
	r.config.MemoryBudget, r.config.DataDir, r.config.Interval = budget, t.TempDir(), 10*time.Millisecond
	r.config.Committed = func(checkpoint engine.Checkpoint, status engine.Status) {
		read += checkpoint.Counts.Inputs[r.topics.Project.Input("calls").Index].Events
		for _, trigger := range checkpoint.Counts.Triggers {
			sent += trigger.Sent
		}
		if !checkpoint.MustWait {
			peak = max(peak, status.StateBytes)
		}
		select {
		case progress <- [2]int64{read, sent}:
		default:
		}
	}
	w := r.worker("a")
	r.request("{not_followed_by: {source: bills, within: 1m}}, {filter: n % 100 == 0}", "{{ n }}")
	var backlog []*kgo.Record
	for i := range events {
		backlog = append(backlog, r.record("calls", 0, int64(i)*1800, "k"+strconv.Itoa(i%5000), i))
	}
	r.produce(backlog...)
	ctx, stop := context.WithCancel(r.ctx)
	ended := make(chan error, 1)
	go func() { ended <- w.Run(ctx) }()
	await := func(want [2]int64) {
		for got := ([2]int64{}); got != want; {
			select {
			case got = <-progress:
			case err := <-ended:
				t.Fatalf("read and sent %v, want %v: %v", got, want, err)
			}
		}
	}
	await([2]int64{events, 0})
	r.ping("calls", 6*3_600_000, 0, 1)
	r.produce(r.record("bills", 0, 1000, "k0", 0))
	r.ping("bills", 6*3_600_000, 0)
	await([2]int64{events, events/100 - 1})
	stop()
	r.must(<-ended)
	if results := r.results(); len(results.Sent) != events/100-1 || len(results.Rejects) > 0 || peak > budget {
		t.Errorf("%d sent, %d rejected, %d bytes in memory", len(results.Sent), len(results.Rejects), peak)
	}
}

func TestEventsOnTheirWayToAShardSurviveItsMoveToTheSender(t *testing.T) {
	r := newRig(t, strings.Replace(platform, "partitions: 2", "partitions: 4", 1))
	r.config.Interval = 5 * time.Millisecond
	a, b := r.worker("a"), r.worker("b")
	r.request(counting, "{{ who }}")
	for isBusy := true; isBusy; {
		busyA, errA := a.Step(r.ctx)
		busyB, errB := b.Step(r.ctx)
		r.must(errors.Join(errA, errB))
		isBusy = busyA || busyB || a.Shards() != 2 || b.Shards() != 2
	}
	var names []string
	for i := range 40 {
		names = append(names, strconv.Itoa(100+i))
		r.produce(r.record("calls", i%4, 0, names[i], 1))
	}
	// It commits nothing of what it reads until it has the other's shards.
	_, err := a.Work(r.ctx)
	r.must(errors.Join(err, b.Stop()))
	for a.Shards() < 4 {
		_, err := a.Work(r.ctx)
		r.must(err)
	}
	r.ping("calls", 1, 0, 1, 2, 3)
	r.settle(a)
	r.expect(0, names...)
}
