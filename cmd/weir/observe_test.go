package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/daemon"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/broker"
	"github.com/weirlab/weir/generators/audited"
)

// An observedPlatform is one worker on an embedded broker, with its log in a file.
type observedPlatform struct {
	t        *testing.T
	dir, log string
	client   *kgo.Client
	// read gets a value for each record of the source that is committed.
	read chan struct{}
}

func (o *observedPlatform) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func startObserved(t *testing.T) *observedPlatform {
	o := &observedPlatform{t: t, dir: t.TempDir(), read: make(chan struct{}, 100)}
	o.log = filepath.Join(o.dir, "log")
	cluster, err := broker.Start(broker.Options{})
	o.must(err)
	t.Cleanup(cluster.Close)
	o.must(errors.Join(os.WriteFile(filepath.Join(o.dir, "weir.yaml"), fmt.Appendf(nil, `
shards: 1
kafka: {brokers: %q}
sources:
  clicks: {format: json, partitions: 1, key: user, fields: {user: string, campaign: string}, audit: {by: campaign}}
channels: {push: {}}
`, cluster.Addr()), 0o666), os.WriteFile(filepath.Join(o.dir, "sale.yaml"),
		[]byte("id: sale\nsource: clicks\nsteps: [filter: campaign == \"sale\"]\nnotify: {channel: push}"), 0o666)))
	p, err := project.Load(o.dir)
	o.must(err)
	log, err := os.Create(o.log)
	o.must(err)
	d, err := daemon.New(daemon.Config{Project: p, Logs: log, Worker: kafka.Config{Worker: "w", Committed: func(c engine.Checkpoint, _ engine.Status) {
		for range c.Counts.Inputs[0].Events + c.Counts.Inputs[0].Pings {
			o.read <- struct{}{}
		}
	}}})
	o.must(err)
	o.client, err = kgo.NewClient(kgo.SeedBrokers(cluster.Addr()))
	o.must(err)
	var running sync.WaitGroup
	running.Go(func() {
		if err := d.Run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { running.Wait(); o.client.Close(); log.Close() })
	o.must(d.AwaitReady(t.Context()))
	return o
}

// click returns once the engine has committed it.
func (o *observedPlatform) click(user, campaign string, at time.Time, headers ...engine.Header) {
	record := &kgo.Record{Topic: "clicks", Timestamp: at, Value: fmt.Appendf(nil, `{"user": %q, "campaign": %q}`, user, campaign)}
	for _, header := range headers {
		record.Headers = append(record.Headers, kgo.RecordHeader(header))
	}
	o.must(o.client.ProduceSync(o.t.Context(), record).FirstErr())
	<-o.read
}

// weir runs a command, whose exit status and output must be as given.
func (o *observedPlatform) weir(status int, pattern string, args ...string) {
	o.t.Helper()
	var out strings.Builder
	root := rootCommand()
	root.SetArgs(append(args, "--project", o.dir))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(o.t.Context())
	if text := fmt.Sprint(&out, err); exitStatus(err) != status || !regexp.MustCompile(pattern).MatchString(text) {
		o.t.Errorf("weir %v: want status %d and %s, got:\n%s", args, status, pattern, text)
	}
}

func TestAuditNamesTheProducerAtFault(t *testing.T) {
	o, now := startObserved(t), time.Now()
	o.weir(0, "no event was sent or read", "audit")
	counters := map[string]*audited.Counter{}
	for _, id := range []string{"good", "lossy", "slow"} {
		counters[id], _ = audited.NewCounter(id)
		o.click("ann", "sale", now, counters[id].Event(now.UnixMilli(), "sale"))
	}
	o.click("bob", "sale", now)
	counters["lossy"].Event(now.UnixMilli(), "spring")
	for _, id := range []string{"good", "lossy"} {
		o.click("", "", now, append(counters[id].Report(now.UnixMilli(), 1, true), engine.Header{Key: engine.PingHeader})...)
	}
	o.weir(1, `(?s)- +0 +1 +0 +0 +unaudited.*good +1 +1 +0 +0 +complete.*lossy +2 +1 +0 +0 +missing 1 \(spring -1\).*slow +0 +1 +0 +0 +open`, "audit")
	o.weir(1, fmt.Sprintf(`\{"source":"clicks","minute":%d,"producer":"lossy","state":"mismatch",.*"missing":1`, audit.MinuteOf(now.UnixMilli())), "audit", "clicks", "--json")
	o.weir(2, `did you mean "clicks"`, "audit", "click")
	o.weir(2, `--since`, "audit", "--since", "soon")
}

func TestTraceLogsOnlyWatchedKeys(t *testing.T) {
	o, now := startObserved(t), time.Now()
	o.weir(0, "in force", "trigger", "submit", filepath.Join(o.dir, "sale.yaml"))
	o.click("ann", "too-early", now)
	o.weir(0, "ann: watched", "trace", "add", "ann", "cid")
	o.click("ann", "spring", now)
	o.click("bob", "sale", now)
	o.click("ann", "sale", now.Add(-time.Hour))
	o.weir(0, "ann: no longer watched", "trace", "remove", "ann")
	o.click("ann", "too-late", now)

	o.weir(0, `^cid\s+<nil>`, "trace", "list")
	o.weir(0, `(?s)offset 3\n +read +failed +late: .*offset 1\n +trigger sale\n +filter +stopped .*"spring"`, "trace", "show", "ann", "--log", o.log)
	o.weir(1, `nothing on "bob"`, "trace", "show", "bob", "--log", o.log)
	o.weir(2, "--log", "trace", "show", "ann")
	if log, _ := os.ReadFile(o.log); regexp.MustCompile(`bob|too-early|too-late`).Match(log) {
		t.Errorf("the log has what was not watched:\n%s", log)
	}
}
