//go:build servers && unix

package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/cmd/bench/core"
	"github.com/weirlab/weir/cmd/bench/workload"
	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/servers"
)

// The first crosses two exchanges, so its 50 come from every worker.
var faultTriggers = append([]string{`
id: first-fifty
source: events
steps:
  - filter: amount > 9000
  - limit: {count: 1, per: 1s}
  - limit: {count: 50, per: 1s, by: country}
notify: {channel: sms}
`, `
id: went-quiet
source: events
steps:
  - filter: type == "TOPUP" and amount > 7000
  - not_followed_by: {source: events, within: 300ms}
notify: {channel: sms}
`}, workload.Triggers...)

// A deployment is worker processes on real Kafka.
type deployment struct {
	*testing.T
	ctx     context.Context
	dir     string
	topics  kafka.Topics
	client  *kgo.Client
	admin   *kadm.Client
	workers map[string]*exec.Cmd
}

func (d *deployment) must(err error) {
	if d.Helper(); err != nil {
		d.Fatal(err)
	}
}

func deploy(t *testing.T, platform string, triggers []string) *deployment {
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(cancel)
	d := &deployment{T: t, ctx: ctx, dir: t.TempDir(), workers: map[string]*exec.Cmd{}}
	name, address := "t"+rand.Text()[:8], servers.Address(t, "kafka")
	platform = strings.NewReplacer("name: bench", "name: "+name, "    key:", "    topic: "+name+"\n    key:").Replace(platform)
	d.must(os.WriteFile(filepath.Join(d.dir, "weir.yaml"), fmt.Appendf(nil, "%skafka: {brokers: [%q]}\n", platform, address), 0o600))
	d.must(os.Mkdir(filepath.Join(d.dir, "triggers"), 0o700))
	for i, text := range triggers {
		d.must(os.WriteFile(filepath.Join(d.dir, "triggers", fmt.Sprint(i, ".yaml")), []byte(text), 0o600))
	}
	var err error
	d.topics.Project, err = project.Load(d.dir)
	d.must(err)
	d.client, err = kgo.NewClient(kgo.SeedBrokers(address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(10*time.Millisecond), kgo.UnknownTopicRetries(-1))
	d.must(err)
	d.admin = kadm.NewClient(d.client)
	_, err = d.admin.CreateTopic(ctx, int32(d.topics.Project.Inputs[0].Partitions), 1, map[string]*string{"retention.ms": new("-1")}, name)
	d.must(err)
	t.Cleanup(func() {
		for name := range d.workers {
			d.end(name, syscall.SIGKILL)
		}
		d.client.Close()
		logs, _ := filepath.Glob(filepath.Join(d.dir, "*.log"))
		for _, file := range logs {
			if text, _ := os.ReadFile(file); t.Failed() || testing.Verbose() {
				t.Logf("%s:\n%s", filepath.Base(file), text)
			}
		}
	})
	return d
}

func (d *deployment) weir(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.ctx, "weir", args...)
	cmd.Dir = d.dir
	return cmd
}

func (d *deployment) start(name string) {
	output, err := os.OpenFile(filepath.Join(d.dir, name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	d.must(err)
	defer output.Close()
	cmd := d.weir("run", "--worker", name, "--data", name, "--timeout", "3s", "--memory", "64MiB", "--listen", "127.0.0.1:0")
	cmd.Stderr, d.workers[name] = output, cmd
	d.must(cmd.Start())
}

func (d *deployment) end(name string, signal syscall.Signal) {
	cmd := d.workers[name]
	delete(d.workers, name)
	d.must(cmd.Process.Signal(signal))
	err := cmd.Wait()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); signal == syscall.SIGKILL != status.Signaled() || signal == syscall.SIGTERM && err != nil {
		d.Errorf("after %v, %s ended with %v", signal, name, err)
	}
}

// until asks the brokers again and again.
func (d *deployment) until(what string, holds func() bool) {
	d.Helper()
	for again := time.Tick(20 * time.Millisecond); !holds(); {
		select {
		case <-again:
		case <-d.ctx.Done():
			d.Fatal("it never happened that ", what)
		}
	}
}

func (d *deployment) members() (names []string) {
	groups, _ := d.admin.DescribeGroups(d.ctx, d.topics.Group())
	for _, member := range groups[d.topics.Group()].Members {
		names = append(names, *member.InstanceID)
	}
	return names
}

// read returns how many records of the source are committed as read.
func (d *deployment) read() (total int64) {
	offsets, _ := d.admin.FetchOffsets(d.ctx, d.topics.Group())
	for _, offset := range offsets[d.topics.Project.Inputs[0].Topic] {
		total += offset.At
	}
	return total
}

func (d *deployment) submit() {
	d.until("a worker has joined", func() bool { return len(d.members()) > 0 })
	if output, err := d.weir("trigger", "submit").CombinedOutput(); err != nil {
		d.Fatalf("%v: %s", err, output)
	}
}

func (d *deployment) pingAll(watermark int64, event []byte) {
	in := d.topics.Project.Inputs[0]
	for partition := range in.Partitions {
		headers := []kgo.RecordHeader{{Key: engine.PingHeader, Value: strconv.AppendInt(nil, watermark, 10)}}
		d.must(d.client.ProduceSync(d.ctx, &kgo.Record{Topic: in.Topic, Partition: int32(partition), Value: event, Headers: headers}).FirstErr())
	}
}

func identity(t *testing.T, notification []byte) string {
	var n engine.Notification
	if err := json.Unmarshal(notification, &n); err != nil {
		t.Error(err)
	}
	return fmt.Sprintf("%s %s %s %d %s", n.ID, n.Trigger, n.To, n.Time.UnixMilli(), n.Fields)
}

func undisturbed(t *testing.T, spec workload.Spec, triggers []string) map[string]int {
	log.SetOutput(io.Discard)
	p, _ := spec.Project()
	partitions, _ := spec.Packed(p.Inputs[0])
	var mutex sync.Mutex
	want := map[string]int{}
	_, err := core.Run(core.Job{Project: p, Triggers: triggers, Partitions: partitions, End: spec.End() + 1000, Dir: t.TempDir(), Notified: func(n []byte) {
		mutex.Lock()
		defer mutex.Unlock()
		want[identity(t, n)]++
	}})
	if err != nil {
		t.Fatal(err)
	}
	return want
}

// expect reads until the last notification has come, and on until the workers have stopped.
func (d *deployment) expect(want map[string]int) {
	f, topic := kafka.NewFetcher(d.client), d.topics.Own(engine.NotificationsTopic)
	d.must(f.Await(d.ctx, topic))
	cursors, got, total := make([]kafka.Cursor, f.Partitions(topic)), map[string]int{}, 0
	readOn := func() bool {
		for i := range cursors {
			cursors[i].Topic, cursors[i].Partition = topic, i
			d.must(f.ReadToEnd(d.ctx, &cursors[i], true, func(batch kafka.Batch) error {
				for _, record := range batch.Records {
					got[identity(d.T, record.Value)]++
				}
				total += len(batch.Records)
				return nil
			}))
		}
		return total >= len(want)
	}
	d.until(fmt.Sprint(len(want), " notifications were committed"), readOn)
	for name := range d.workers {
		d.end(name, syscall.SIGTERM)
	}
	if readOn(); !maps.Equal(got, want) {
		d.Errorf("%d notifications, of which %d differ from each other; want exactly the %d of an undisturbed run", total, len(got), len(want))
		all := maps.Clone(got)
		maps.Copy(all, want)
		maps.DeleteFunc(all, func(n string, _ int) bool { return got[n] == want[n] })
		for _, n := range slices.Sorted(maps.Keys(all))[:min(len(all), 20)] {
			d.Logf("%d times, want %d, among %d such: %s", got[n], want[n], len(all), n)
		}
	}
	d.Logf("%d notifications", total)
}

func TestFaultsUnderLoadLoseAndRepeatNothing(t *testing.T) {
	spec := workload.Spec{Events: 720_000, Keys: 100_000, Partitions: 6, Format: project.JSON}
	want := undisturbed(t, spec, faultTriggers)
	d := deploy(t, spec.Platform(), faultTriggers)
	for _, name := range []string{"a", "b", "c"} {
		d.start(name)
	}
	d.submit()

	crash := func(name string) func() { return func() { d.end(name, syscall.SIGKILL); d.start(name) } }
	wipe := func(name string) func() {
		return func() {
			d.end(name, syscall.SIGKILL)
			d.must(os.RemoveAll(filepath.Join(d.dir, name)))
			d.start(name)
		}
	}
	freeze := func(name string) func() {
		return func() {
			d.until(name+" is a member", func() bool { return slices.Contains(d.members(), name) })
			d.must(d.workers[name].Process.Signal(syscall.SIGSTOP))
			d.until(name+" timed out", func() bool { members := d.members(); return len(members) > 0 && !slices.Contains(members, name) })
			d.must(d.workers[name].Process.Signal(syscall.SIGCONT))
		}
	}
	add := func(name string) func() { return func() { d.start(name) } }
	remove := func(name string, signal syscall.Signal) func() { return func() { d.end(name, signal) } }
	restartBroker := func() {
		if output, err := exec.Command("../../.ci/servers", "restart", "kafka").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	faults := []func(){
		crash("a"), d.submit, crash("b"), freeze("c"), add("d"), wipe("a"), crash("c"), remove("b", syscall.SIGTERM),
		restartBroker, crash("d"), add("b"), d.submit, freeze("a"), wipe("c"), remove("d", syscall.SIGKILL), crash("b"),
		add("d"), crash("a"), remove("c", syscall.SIGTERM), wipe("b"), d.submit, freeze("d"), crash("a"),
	}

	// Each fault strikes as soon as the workers have committed some of a new share of the events.
	in, share, produced := d.topics.Project.Inputs[0], spec.Events/(len(faults)+1), 0
	var sample []byte
	var batch []*kgo.Record
	for e, err := range spec.Generate(in, workload.Start) {
		d.must(err)
		sample = bytes.Clone(e.Value)
		batch = append(batch, &kgo.Record{Topic: in.Topic, Partition: int32(e.Partition), Timestamp: time.UnixMilli(e.Arrival), Value: sample})
		// With many batches in flight, a producer can repeat some after the broker's restart.
		if len(batch) == 1500 {
			d.must(d.client.ProduceSync(d.ctx, batch...).FirstErr())
			batch = nil
		}
		if produced++; produced%share == share/2 && len(faults) > 0 {
			d.until("the workers went on", func() bool { return d.read() > int64(produced-share) && d.read() > 0 })
		} else if produced%share == share*3/4 && len(faults) > 0 {
			faults[0]()
			faults = faults[1:]
		}
	}
	d.pingAll(spec.End()+1000, sample)
	ends, err := d.admin.ListEndOffsets(d.ctx, in.Topic)
	d.must(err)
	ends.Each(func(end kadm.ListedOffset) { produced -= int(end.Offset) - 1 })
	if produced != 0 {
		t.Fatalf("the test's own producer wrote %d events too many", -produced)
	}
	d.expect(want)
}

func TestThePartitionerOfAProducerDoesNotMatter(t *testing.T) {
	// One second of events, so that none is late in whichever partition.
	spec := workload.Spec{Events: 20_000, Keys: 2000, Partitions: 5, Format: project.JSON}
	triggers := workload.Triggers
	want := undisturbed(t, spec, triggers)
	for name, separator := range map[string]string{"librdkafka's partitioner": "|", "no key": ""} {
		t.Run(name, func(t *testing.T) {
			d := deploy(t, spec.Platform(), triggers)
			d.start("a")
			d.start("b")
			d.submit()
			in := d.topics.Project.Inputs[0]
			var lines, sample []byte
			for e, err := range spec.Generate(in, workload.Start) {
				d.must(err)
				if separator != "" {
					lines = append(append(lines, e.Key...), separator...)
				}
				lines, sample = append(append(lines, e.Value...), '\n'), e.Value
			}
			args := []string{"-P", "-b", servers.Address(t, "kafka"), "-t", in.Topic, "-X", "sticky.partitioning.linger.ms=0"}
			if separator != "" {
				args = append(args, "-K", separator)
			}
			kcat := exec.CommandContext(d.ctx, "kcat", args...)
			kcat.Stdin = bytes.NewReader(lines)
			d.must(kcat.Run())
			d.pingAll(spec.End()+1000, sample)
			d.expect(want)
		})
	}
}
