//go:build servers && unix

package main

import (
	"bytes"
	"cmp"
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
	"sync/atomic"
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

// A site is the servers that a deployment runs on.
type site struct {
	// brokers are where the test's own client connects, with no login.
	brokers []string
	// connections is the part of weir.yaml that leads workers to the servers.
	connections string
	// workerTimeout is the flag --timeout, and deadline bounds the whole test.
	workerTimeout, deadline time.Duration
}

// connect returns a client for the test itself.
func (s site) connect(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options,
		kgo.SeedBrokers(s.brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(10*time.Millisecond), kgo.UnknownTopicRetries(-1),
		// The link to a dead broker hangs up at once, which a client would take for missing TLS.
		kgo.AlwaysRetryEOF(),
	)...)
}

// A deployment is worker processes on real Kafka.
type deployment struct {
	*testing.T
	site
	ctx context.Context
	// abandon ends every wait, and fails the test with the cause.
	abandon context.CancelCauseFunc
	dir     string
	topics  kafka.Topics
	client  *kgo.Client
	admin   *kadm.Client
	workers map[string]*workerProcess
}

type workerProcess struct {
	*exec.Cmd
	// isEnding is set once the test has told the worker to end.
	isEnding atomic.Bool
	exited   chan struct{}
}

func (d *deployment) must(err error) {
	if d.Helper(); err != nil {
		d.Fatal(err)
	}
}

func oneBroker(t *testing.T) site {
	address := servers.Address(t, "kafka")
	return site{
		brokers: []string{address}, connections: fmt.Sprintf("kafka: {brokers: [%q]}\n", address),
		workerTimeout: 3 * time.Second, deadline: 4 * time.Minute,
	}
}

func deploy(t *testing.T, at site, platform string, triggers []string) *deployment {
	ctx, cancel := context.WithTimeout(context.Background(), at.deadline)
	t.Cleanup(cancel)
	d := &deployment{T: t, site: at, dir: t.TempDir(), workers: map[string]*workerProcess{}}
	d.ctx, d.abandon = context.WithCancelCause(ctx)
	name := "t" + rand.Text()[:8]
	platform = strings.NewReplacer("name: bench", "name: "+name, "    key:", "    topic: "+name+"\n    key:").Replace(platform)
	d.must(os.WriteFile(filepath.Join(d.dir, "weir.yaml"), []byte(platform+at.connections), 0o600))
	d.must(os.Mkdir(filepath.Join(d.dir, "triggers"), 0o700))
	for i, text := range triggers {
		d.must(os.WriteFile(filepath.Join(d.dir, "triggers", fmt.Sprint(i, ".yaml")), []byte(text), 0o600))
	}
	var err error
	d.topics.Project, err = project.Load(d.dir)
	d.must(err)
	d.client, err = at.connect()
	d.must(err)
	d.admin = kadm.NewClient(d.client)
	_, err = d.admin.CreateTopic(ctx, int32(d.topics.Project.Inputs[0].Partitions), int16(len(at.brokers)), map[string]*string{"retention.ms": new("-1")}, name)
	d.must(err)
	t.Cleanup(func() {
		// That kills the workers that are left.
		d.abandon(nil)
		for _, worker := range d.workers {
			<-worker.exited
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
	cmd := d.weir("run", "--worker", name, "--data", name, "--timeout", d.workerTimeout.String(), "--memory", "64MiB", "--listen", "127.0.0.1:0")
	cmd.Stderr = output
	d.must(cmd.Start())
	worker := &workerProcess{Cmd: cmd, exited: make(chan struct{})}
	d.workers[name] = worker
	go func() {
		defer close(worker.exited)
		// ProcessState tells the same as the error.
		_ = cmd.Wait()
		if !worker.isEnding.Load() {
			d.abandon(fmt.Errorf("%s ended by itself, with %v", name, cmd.ProcessState))
		}
	}()
}

func (d *deployment) signal(name string, signal syscall.Signal) {
	d.Helper()
	err := d.workers[name].Process.Signal(signal)
	d.must(cmp.Or(context.Cause(d.ctx), err))
}

func (d *deployment) end(name string, signal syscall.Signal) {
	worker := d.workers[name]
	worker.isEnding.Store(true)
	d.signal(name, signal)
	delete(d.workers, name)
	<-worker.exited
	status := worker.ProcessState.Sys().(syscall.WaitStatus)
	if signal == syscall.SIGKILL != status.Signaled() || signal == syscall.SIGTERM && !worker.ProcessState.Success() {
		d.Errorf("after %v, %s ended with %v", signal, name, worker.ProcessState)
	}
}

// wipe kills a worker, and starts it again without its disk.
func (d *deployment) wipe(name string) {
	d.end(name, syscall.SIGKILL)
	d.must(os.RemoveAll(filepath.Join(d.dir, name)))
	d.start(name)
}

// servers runs .ci/servers.
func (d *deployment) servers(args ...string) {
	d.Helper()
	output, err := exec.Command("../../.ci/servers", args...).CombinedOutput()
	if err != nil {
		d.Fatalf("%v: %s", err, output)
	}
}

// until asks the brokers again and again.
func (d *deployment) until(what string, holds func() bool) {
	d.Helper()
	for again := time.Tick(20 * time.Millisecond); !holds(); {
		select {
		case <-again:
		case <-d.ctx.Done():
			d.Fatalf("it never happened that %s: %v", what, context.Cause(d.ctx))
		}
	}
}

// members returns the group's members by the names of their workers.
func (d *deployment) members() map[string]kadm.DescribedGroupMember {
	groups, _ := d.admin.DescribeGroups(d.ctx, d.topics.Group())
	members := map[string]kadm.DescribedGroupMember{}
	for _, member := range groups[d.topics.Group()].Members {
		members[*member.InstanceID] = member
	}
	return members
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

// checkSource makes sure that the source holds some events, and one ping in each partition.
func (d *deployment) checkSource(events int) {
	ends, err := d.admin.ListEndOffsets(d.ctx, d.topics.Project.Inputs[0].Topic)
	d.must(cmp.Or(err, ends.Error()))
	ends.Each(func(end kadm.ListedOffset) { events -= int(end.Offset) - 1 })
	if events != 0 {
		d.Fatalf("the test's own producer wrote %d events too many", -events)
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
	p, _ := spec.Project()
	partitions, _ := spec.Packed(p.Inputs[0])
	return notificationsOf(t, core.Job{Project: p, Triggers: triggers, Partitions: partitions, End: spec.End() + 1000})
}

// notificationsOf runs a job in memory, with no brokers and no faults.
func notificationsOf(t *testing.T, job core.Job) map[string]int {
	log.SetOutput(io.Discard)
	var mutex sync.Mutex
	want := map[string]int{}
	job.Dir = t.TempDir()
	job.Notified = func(n []byte) {
		mutex.Lock()
		defer mutex.Unlock()
		want[identity(t, n)]++
	}
	_, err := core.Run(job)
	if err != nil {
		t.Fatal(err)
	}
	return want
}

// follow returns a function that visits the records committed to one of Weir's topics since its last call.
func (d *deployment) follow(own engine.Topic, visit func(value []byte)) (readOn func()) {
	f, topic := kafka.NewFetcher(d.client), d.topics.Own(own)
	d.must(f.Await(d.ctx, topic))
	cursors := make([]kafka.Cursor, f.Partitions(topic))
	return func() {
		for i := range cursors {
			cursors[i].Topic, cursors[i].Partition = topic, i
			d.must(f.ReadToEnd(d.ctx, &cursors[i], true, func(batch kafka.Batch) error {
				for _, record := range batch.Records {
					visit(record.Value)
				}
				return nil
			}))
		}
	}
}

// expect reads until the last notification has come, and on until the workers have stopped.
func (d *deployment) expect(want map[string]int) {
	got, total := map[string]int{}, 0
	readOn := d.follow(engine.NotificationsTopic, func(notification []byte) {
		got[identity(d.T, notification)]++
		total++
	})
	// Deferred, so that it also tells what is missing when the wait is in vain.
	defer func() { d.compare(got, want, total) }()
	d.until(fmt.Sprint(len(want), " notifications were committed"), func() bool {
		readOn()
		return total >= len(want)
	})
	for name := range d.workers {
		d.end(name, syscall.SIGTERM)
	}
	readOn()
}

func (d *deployment) compare(got, want map[string]int, total int) {
	if !maps.Equal(got, want) {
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
	d := deploy(t, oneBroker(t), spec.Platform(), faultTriggers)
	for _, name := range []string{"a", "b", "c"} {
		d.start(name)
	}
	d.submit()

	crash := func(name string) func() { return func() { d.end(name, syscall.SIGKILL); d.start(name) } }
	wipe := func(name string) func() { return func() { d.wipe(name) } }
	freeze := func(name string) func() {
		return func() {
			d.until(name+" is a member", func() bool { return d.members()[name].MemberID != "" })
			d.signal(name, syscall.SIGSTOP)
			d.until(name+" timed out", func() bool { members := d.members(); return len(members) > 0 && members[name].MemberID == "" })
			d.signal(name, syscall.SIGCONT)
		}
	}
	add := func(name string) func() { return func() { d.start(name) } }
	remove := func(name string, signal syscall.Signal) func() { return func() { d.end(name, signal) } }
	restartBroker := func() { d.servers("restart", "kafka") }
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
	d.checkSource(produced)
	d.expect(want)
}

func TestThePartitionerOfAProducerDoesNotMatter(t *testing.T) {
	// One second of events, so that none is late in whichever partition.
	spec := workload.Spec{Events: 20_000, Keys: 2000, Partitions: 5, Format: project.JSON}
	triggers := workload.Triggers
	want := undisturbed(t, spec, triggers)
	for name, separator := range map[string]string{"librdkafka's partitioner": "|", "no key": ""} {
		t.Run(name, func(t *testing.T) {
			d := deploy(t, oneBroker(t), spec.Platform(), triggers)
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
