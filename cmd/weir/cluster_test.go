//go:build servers && unix

package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/cmd/bench/core"
	"github.com/weirlab/weir/cmd/bench/workload"
	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/registry"
)

var clusterRounds = flag.Int("rounds", 1, "how often the fault test on a cluster cuts a broker off")

// slowRestore is how long a worker trusts what it knows of the partitions' leaders. A restore
// that takes longer has to ask again, and may ask the broker that is cut off.
const slowRestore = 2 * time.Second

// A broker that has lost its controller goes on telling clients that it leads its partitions,
// and serves them as they were. A worker that restores from it would go back in time.
func TestACutOffBrokerOnAClusterLosesAndRepeatsNothing(t *testing.T) {
	const cutOff = 1
	wave := workload.Spec{Events: 200, Keys: 5000, Partitions: 6}
	// Many shards, restored many at a time, make that likely: a client goes back to its
	// bootstrap list, where the broker still is, when it has many questions at once.
	t.Setenv("GOMAXPROCS", "8")
	c := deployOnCluster(t, time.Duration(*clusterRounds)*7*time.Minute, wave.Platform()+"shards: 64\n", faultTriggers)
	c.grantDocumentedRights()
	names := []string{"a", "b"}
	for _, name := range names {
		c.start(name)
	}
	c.submit()
	load := c.startLoad(wave)

	for round := range *clusterRounds {
		c.awaitWhole()
		c.until("the first broker leads some state", func() bool { return c.claimsState(cutOff) })
		load.awaitWorkers()

		t.Log("cutting a broker off")
		heal := c.takeAway("link", cutOff)
		load.awaitWorkers()
		for _, name := range slices.Repeat(names, 3) {
			load.restoreSlowly(name)
			load.awaitWorkers()
		}
		c.until("the broker that is cut off answers as a leader", func() bool { return c.claimsState(cutOff) })

		// That leaves one replica, so nothing can be committed until the cut is healed.
		t.Log("killing another broker")
		revive := c.takeAway("broker", 2+round%2)
		heal()
		load.awaitWorkers()
		revive()
	}

	c.awaitWhole()
	c.until("a worker used its right to trim the exchange", c.isExchangeTrimmed)
	end := load.finish()
	t.Logf("%d events", load.produced())
	c.expect(notificationsOf(t, core.Job{Project: c.topics.Project, Triggers: faultTriggers, Partitions: load.packed, End: end}))
	c.follow(engine.RejectsTopic, func(reject []byte) { t.Fatalf("an event was rejected: %s", reject) })()
	// A worker only warns of some rights that it lacks.
	for _, name := range names {
		if bytes.Contains(c.logOf(name), []byte("AUTHORIZATION_FAILED")) {
			t.Errorf("%s needs a right that the manual omits", name)
		}
	}
}

func (d *deployment) isExchangeTrimmed() (isTrimmed bool) {
	starts, _ := d.admin.ListStartOffsets(d.ctx, d.topics.Own(engine.ExchangeTopic))
	starts.Each(func(start kadm.ListedOffset) { isTrimmed = isTrimmed || start.Offset > 0 })
	return isTrimmed
}

// restoreSlowly wipes a worker, and holds its restore up while the load goes on. It tries
// again if the worker's log shows that it began too late to be held up for long.
func (l *steadyLoad) restoreSlowly(name string) {
	for hold := slowRestore + time.Second/2; ; hold += time.Second {
		formerID, earlier := l.members()[name].MemberID, len(l.restoresOf(name))
		release := l.holdRestores()
		l.wipe(name)
		// If it is slow to join, another worker gets its shards, and is held up with them.
		isOverdue := l.lasts(l.workerTimeout)
		l.until(name+" has its shards again", func() bool {
			member := l.members()[name]
			assigned, isAssigned := member.Assigned.AsConsumer()
			return member.MemberID != formerID && isAssigned && len(assigned.Topics) > 0 || isOverdue()
		})
		l.until("the load went on", l.lasts(hold))
		release()
		l.until(name+" has restored", func() bool { return len(l.restoresOf(name)) > earlier })
		took := l.restoresOf(name)[earlier]
		l.Logf("%s restored in %v", name, took)
		if took > slowRestore {
			return
		}
	}
}

// holdRestores opens a transaction in each partition of the state, which a restore
// has to wait for. Release aborts it, so it leaves nothing to be read.
func (d *deployment) holdRestores() (release func()) {
	topic := d.topics.Own(engine.StateTopic)
	client, err := d.connect(kgo.TransactionalID(topic+".holder"), kgo.TransactionTimeout(5*time.Minute))
	d.must(err)
	d.Cleanup(client.Close)
	var records []*kgo.Record
	for shard := range d.topics.Project.Shards {
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(shard), Key: []byte("never committed")})
	}
	d.must(client.BeginTransaction())
	d.must(client.ProduceSync(d.ctx, records...).FirstErr())
	return func() { d.must(client.EndTransaction(d.ctx, kgo.TryAbort)) }
}

func (d *deployment) logOf(name string) []byte {
	text, err := os.ReadFile(filepath.Join(d.dir, name+".log"))
	d.must(err)
	return text
}

// restoresOf returns how long each of a worker's restores took.
func (d *deployment) restoresOf(name string) (times []time.Duration) {
	for line := range bytes.Lines(d.logOf(name)) {
		var entry struct {
			Restored int
			Took     string
		}
		// A line that is half written is read by the next call.
		_ = json.Unmarshal(line, &entry)
		if entry.Restored > 0 {
			took, err := time.ParseDuration(entry.Took)
			d.must(err)
			times = append(times, took)
		}
	}
	return times
}

func TestAWorkerWithoutRightsOnAClusterExits(t *testing.T) {
	c := deployOnCluster(t, 2*time.Minute, workload.Spec{Partitions: 1}.Platform(), nil)
	worker := c.weir("run", "--listen", "127.0.0.1:0")
	output, err := worker.CombinedOutput()
	if worker.ProcessState.ExitCode() != 2 || !bytes.Contains(output, []byte("TOPIC_AUTHORIZATION_FAILED")) {
		t.Errorf("got %v: %s", err, output)
	}
}

func TestBadPrefixesOnAClusterAreRejectedAndPassed(t *testing.T) {
	spec := workload.Spec{Events: 1, Keys: 1, Partitions: 1}
	c := deployOnCluster(t, 2*time.Minute, spec.Platform()+"shards: 1\n", []string{"id: all\nsource: events\nnotify: {channel: sms}\n"})
	c.grantDocumentedRights()
	c.start("a")
	c.submit()

	sound, err := c.recordsOf(spec)
	c.must(err)
	topic, body := sound[0].Topic, sound[0].Value[len(c.prefix):]
	var bad []*kgo.Record
	for _, prefix := range [][]byte{bytes.Repeat([]byte{1}, 17), registry.Prefix(-1), registry.Prefix(1 << 30), {3, 0, 0, 0, 1}} {
		header := kgo.RecordHeader{Key: "__value_schema_id", Value: prefix}
		bad = append(bad, &kgo.Record{Topic: topic, Value: slices.Concat(prefix, body)})
		bad = append(bad, &kgo.Record{Topic: topic, Value: body, Headers: []kgo.RecordHeader{header}})
	}
	c.must(c.client.ProduceSync(c.ctx, slices.Concat(bad, sound)...).FirstErr())

	var notifications, rejects int
	readNotifications := c.follow(engine.NotificationsTopic, func([]byte) { notifications++ })
	c.until("the sound event was notified", func() bool {
		readNotifications()
		return notifications > 0
	})
	c.end("a", syscall.SIGTERM)
	readNotifications()
	c.follow(engine.RejectsTopic, func([]byte) { rejects++ })()
	if notifications != 1 || rejects != len(bad) {
		t.Errorf("got %d notifications and %d rejects, want 1 and %d", notifications, rejects, len(bad))
	}
}
