package kafka_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/kafka"
)

// fresh is record for an event that reaches Kafka now.
func (r *rig) fresh(topic string, partition int, who string, n int) *kgo.Record {
	return r.record(topic, partition, time.Now().UnixMilli()-r.epoch, who, n)
}

func (r *rig) makeAgain(name string, partitions int32) {
	topic := r.config.Prefix + name
	_, err := r.admin.DeleteTopic(r.ctx, topic)
	r.must(err)
	r.until("the topic is made again", func() bool {
		_, err := r.admin.CreateTopic(r.ctx, partitions, -1, nil, topic)
		return err == nil
	})
	r.client = r.connect()
	r.admin = kadm.NewClient(r.client)
}

func TestATopicThatWasMadeAgainStopsTheWorkerUntilItIsToldWhereToGoOn(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("w")
	r.produce(r.fresh("calls", 0, "ann", 0))
	r.request("", "{{ n }}")
	r.produce(r.fresh("calls", 0, "ann", 1))
	r.settle(w)
	w.Kill()
	r.makeAgain("calls", 2)
	r.produce(r.fresh("calls", 0, "ann", 2), r.fresh("calls", 0, "ann", 3), r.fresh("calls", 0, "ann", 4))
	r.failure(w, "was deleted and made again", "weir resume calls --from")
	_, err := r.control().Resume(r.ctx, r.topics.Project.Input("calls"), control.AllPartitions, kafka.AtStart)
	r.must(err)
	r.settle(w)
	w.Kill()
	r.settle(w)
	r.expect(0, "1", "2", "3", "4")
}

func TestATableThatIsReadAgainLosesItsOldRows(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("w")
	r.request("lookup: {from: plans}", "{{ who }}={{ plans.name }}")
	r.produce(r.keyed("ann", "ann"))
	r.settle(w)
	w.Kill()
	r.makeAgain("plans", 1)
	r.produce(r.keyed("bob", "bob"))
	_, err := r.control().Resume(r.ctx, r.topics.Project.Input("plans"), control.AllPartitions, kafka.AtStart)
	r.must(err)
	r.produce(r.record("calls", 0, 5000, "ann", 0), r.record("calls", 0, 5000, "bob", 0))
	r.ping("calls", 6000, 0, 1)
	r.settle(w)
	r.expect(0, "ann=", "bob=gold")
}

func TestEveryRecordThatRetentionTakesIsCounted(t *testing.T) {
	r := newRig(t, platform)
	lost := int64(0)
	r.config.Committed = func(checkpoint engine.Checkpoint, _ engine.Status) {
		for _, counts := range checkpoint.Counts.Inputs {
			lost += counts.Lost
		}
	}
	w := r.worker("w")
	expire := func(partition, records int) {
		var last *kgo.Record
		for range records {
			last = r.record("calls", partition, 0, "ann", 0)
			r.produce(last)
		}
		offsets := kadm.Offsets{}
		offsets.AddOffset(last.Topic, last.Partition, last.Offset+1, -1)
		deleted, err := r.admin.DeleteRecords(r.ctx, offsets)
		r.must(cmp.Or(err, deleted.Error()))
	}
	// What was gone before the platform came is no loss.
	expire(0, 1)
	r.settle(w)
	w.Kill()
	expire(0, 2)
	expire(1, 4)
	_, err := r.admin.UpdatePartitions(r.ctx, 3, r.config.Prefix+"calls")
	r.must(err)
	r.client = r.connect()
	r.admin = kadm.NewClient(r.client)
	r.until("the partition is there", func() bool { return r.client.ProduceSync(r.ctx, r.record("calls", 2, 0, "ann", 0)).FirstErr() == nil })
	expire(2, 7)
	r.settle(w)
	if lost != 2+4+8 {
		t.Errorf("%d records count as lost", lost)
	}
}

func TestHistoryFillsWindowsAndNeitherNotifiesNorUsesUpACap(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("w")
	r.produce(r.record("calls", 0, 1000, "ann", 1), r.record("calls", 0, 2000, "ann", 2))
	const steps = "window: {sliding: 1h, set: {c: count()}}, limit: {count: 1}"
	r.request(steps, "{{ n }}:{{ c }}")
	// It is dated as long ago, and comes after the first submission.
	r.produce(r.record("calls", 0, 3000, "ann", 3))
	r.request(steps, "{{ n }}/{{ c }}")
	r.ping("calls", 4000, 0, 1)
	r.settle(w)
	r.expect(0, "3/3")
}

func TestCatchingUpNotifiesForHistory(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("w")
	r.produce(r.record("calls", 0, 1000, "ann", 1))
	_, err := r.control().Send(r.ctx, control.Request{Action: control.Submit, CatchesUp: true, Text: "{id: t, source: calls, notify: {channel: sms}}"})
	r.must(err)
	r.request("", "{{ n }}")
	r.settle(w)
	r.expect(0, "1")
}

// keyed is a row of plans under a record's key.
func (r *rig) keyed(key, who string) *kgo.Record {
	row := r.record("plans", 0, 0, who, 0)
	row.Key = []byte(key)
	return row
}

func TestATombstoneDeletesTheRowThatWasLastWrittenUnderItsKey(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("w")
	r.request("lookup: {from: plans}, filter: plans != nil", "{{ who }}")
	rows := [][2]string{
		{"a", "a"}, {`{"who":"b"}`, "b"}, {"\x00\x00\x00\x00\x01\x02c", "c"}, {"\x00\x00\x00\x04", "d"},
		// The key of e spells f, which must stay, also when the tombstone is repeated.
		{"f", "e"}, {"9", "f"},
		// g has been written under a key that has since gone to h.
		{"pk", "g"}, {"pk", "h"},
		// Nothing was written under "i", so it is taken at its word.
		{"8", "i"},
		// j has been written again under another key.
		{"old", "j"}, {"new", "j"},
	}
	for n, row := range rows {
		record := r.record("plans", 0, int64(n), row[1], 0)
		record.Key = []byte(row[0])
		r.produce(record)
	}
	r.settle(w)
	w.Kill()
	for _, key := range []string{rows[0][0], rows[1][0], rows[2][0], rows[3][0], "f", "f", "pk", "i", "old"} {
		tombstone := r.keyed(key, "")
		tombstone.Value, tombstone.Timestamp = nil, time.UnixMilli(r.epoch+1000)
		r.produce(tombstone)
	}
	for _, row := range rows {
		r.produce(r.record("calls", 0, 5000, row[1], 0))
	}
	r.ping("calls", 6000, 0, 1)
	r.settle(w)
	r.expect(0, "f", "g", "j", "j")
}

func junk(random *rand.Rand) []byte {
	sizes := []int{0, 1, 5, 17, 1000, engine.MaxKeyBytes + 1, engine.MaxEventBytes + 1, 18 << 20}
	size := sizes[min(random.IntN(len(sizes)), random.IntN(len(sizes)))]
	return bytes.Repeat([]byte{byte(random.IntN(256))}, size)
}

func TestAnyRecordIsUsedOrRejectedAndTheNextOneIsProcessed(t *testing.T) {
	r := newRig(t, platform)
	w := r.worker("w")
	r.request("", "{{ n }}")
	r.settle(w)
	for _, topic := range []string{"calls", "plans"} {
		// The client judges a record by its size before compression.
		_, err := r.admin.AlterTopicConfigs(r.ctx, []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("90000000")}}, r.config.Prefix+topic)
		r.must(err)
	}
	producer := r.connect(kgo.ProducerBatchMaxBytes(90_000_000), kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	random := rand.New(rand.NewPCG(1, 2))
	headers := []string{engine.ArrivalHeader, engine.PingHeader, engine.TestHeader, audit.ProducerHeader, audit.ReportHeader, "__value_schema_id"}
	const count = 40
	for i := range count {
		record := r.record([]string{"calls", "plans"}[i%2], 0, 0, "ann", -1)
		record.Key = junk(random)
		switch i / 2 % 4 {
		case 0:
			record.Value = junk(random)
		case 1:
			record.Value = nil
		}
		if i < 2 {
			record.Value = fmt.Appendf(nil, `{"who": "%s"}`, bytes.Repeat([]byte{'x'}, 18<<20))
		}
		record.Headers = []kgo.RecordHeader{{Key: headers[random.IntN(len(headers))], Value: junk(random)}}
		r.must(producer.ProduceSync(r.ctx, record).FirstErr())
	}
	r.produce(r.record("calls", 0, 0, "ann", 1))
	r.settle(w)
	results := r.results()
	if !slices.ContainsFunc(results.Sent, func(n engine.Notification) bool { return n.Text == "1" }) {
		t.Error("the record behind them was not processed")
	}
	cut := 0
	for _, reject := range results.Rejects {
		if reject.Offset == 0 && reject.Size == 18<<20+11 && bytes.HasPrefix(reject.Value, []byte(`{"who": "xx`)) {
			cut++
		}
	}
	if cut != 2 {
		t.Errorf("%d of the two largest records have a reject with their start and size", cut)
	}
}
