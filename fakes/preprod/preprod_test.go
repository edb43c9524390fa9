package preprod_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/preprod"
	"github.com/weirlab/weir/fakes/source"
)

const platform = `
name: shop
shards: 2
kafka: {brokers: ["${NOT_SET}"]}
metrics: {influxdb: {url: "${NOT_SET}"}}
sources:
  orders: {key: id, time: at, lateness: 0s, fields: {id: string, at: timestamp, amount: decimal}, traffic: {rate: 200/s}}
  clicks: {key: id, format: json, lateness: 0s, fields: {id: string}}
tables:
  tiers: {key: id, fields: {id: string, tier: string}}
services:
  crm: {url: "${NOT_SET}/{key}", fields: {name: string}, answers: {ann: {name: Ann}, "*": {name: you}}}
channels:
  sms: {webhook: "${NOT_SET}"}
`

const counter = `
id: counter
source: orders
steps:
  - window: {sliding: 1h, set: {n: count()}}
  - filter: amount >= 1000
  - lookup: {from: tiers, as: row}
  - lookup: {from: crm, as: person}
notify: {channel: sms, text: "{{ person.name }} {{ n }}{{ row.tier }}"}
`

// A rig is a started environment, with what its engine has committed.
type rig struct {
	*preprod.Environment
	t    *testing.T
	stop func()

	mu      sync.Mutex
	notices strings.Builder
	rejects []string
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.notices.Write(line)
}

// write lets no watcher see half a file.
func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".tmp", []byte(content), 0o644), os.Rename(path+".tmp", path)); err != nil {
		t.Fatal(err)
	}
}

func newProject(t *testing.T) *project.Project {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "weir.yaml"), platform)
	write(t, filepath.Join(dir, "triggers", "counter.yaml"), counter)
	p, err := project.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func start(t *testing.T, o preprod.Options) *rig {
	t.Helper()
	r := &rig{t: t}
	if o.Notices = r; o.Project == nil {
		o.Project = newProject(t)
	}
	var err error
	if r.Environment, err = preprod.Start(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	r.stop = sync.OnceFunc(func() { r.must(r.Close()) })
	t.Cleanup(r.stop)
	r.OnCommit(func(checkpoint engine.Checkpoint, _ engine.Status) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, output := range checkpoint.Outputs {
			if output.Topic == engine.RejectsTopic {
				r.rejects = append(r.rejects, string(output.Value))
			}
		}
	})
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) push(input, events string) {
	r.t.Helper()
	_, err := r.Push(r.t.Context(), input, []byte(events))
	r.must(err)
}

func (r *rig) await(what string, is func() bool) {
	r.t.Helper()
	for deadline, ticks := time.Now().Add(time.Minute), time.Tick(10*time.Millisecond); !is(); <-ticks {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up on %s; the sink has %v", what, r.Sink.Received())
		}
	}
}

func (r *rig) has(is func() bool) func() bool {
	return func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return is()
	}
}

func (r *rig) awaitNotice(text string) {
	r.t.Helper()
	r.await(text, r.has(func() bool { return strings.Contains(r.notices.String(), text) }))
}

func (r *rig) awaitReject(text string) {
	r.t.Helper()
	r.await(text, r.has(func() bool { return strings.Contains(strings.Join(r.rejects, ""), text) }))
}

func (r *rig) awaitText(text string) {
	r.t.Helper()
	r.await(text, func() bool {
		return slices.ContainsFunc(r.Sink.Received(), func(n engine.Notification) bool { return n.Text == text })
	})
}

func (r *rig) call(method, path, body string) (int, string) {
	mux, answer := http.NewServeMux(), httptest.NewRecorder()
	r.Mount(mux)
	mux.ServeHTTP(answer, httptest.NewRequest(method, path, strings.NewReader(body)))
	return answer.Code, answer.Body.String()
}

func TestEventsComeInEveryWayAndNoneIsLate(t *testing.T) {
	t.Parallel()
	r := start(t, preprod.Options{})
	write(t, filepath.Join(r.Project.Dir, "triggers", "click.yaml"), "id: click\nsource: clicks\nsteps: [{filter: id == 'kim'}, {delay: 1ms}]\nnotify: {channel: sms, text: clicked}")
	r.awaitNotice("click: version 1 is in force")

	r.push("tiers", `[{"id": "ann", "tier": " gold"}, {"id": "bob", "tier": " lead"}, {"id": "bob", "@delete": true}]`)
	if status, answer := r.call(http.MethodPost, "/ingest/orders", "\ufeff{\"id\": \"ann\", \"amount\": 1000}\r\n"); status != http.StatusOK {
		t.Fatal(answer)
	}
	write(t, filepath.Join(r.Inbox, "orders", "monday.csv"), "\ufeffid;amount;other\r\nbob;5;x\r\nbob;2000;y\r\n")
	write(t, filepath.Join(r.Inbox, "orders", "broken.csv"), "id,amount\ncid,3000\ncid,much\n")
	client, err := kgo.NewClient(r.Connection...)
	r.must(err)
	defer client.Close()
	r.must(client.ProduceSync(t.Context(), &kgo.Record{Topic: "clicks", Value: []byte(`{"id": "kim"}`)}).FirstErr())

	for _, text := range []string{"Ann 1 gold", "you 2", "clicked"} {
		r.awaitText(text)
	}
	r.awaitNotice("broken.csv: ")
	if why, _ := os.ReadFile(filepath.Join(r.Inbox, "orders", "failed", "broken.csv.error")); !strings.Contains(string(why), "broken.csv:3") {
		t.Errorf("the broken file's note is %q", why)
	}
	if _, answer := r.call(http.MethodGet, "/sink?to=ann", ""); strings.Count(answer, `"id"`) != 1 {
		t.Errorf("the sink's answer is %s", answer)
	}
	if r.stop(); len(r.rejects) > 0 || len(r.Sink.Received()) != 3 {
		t.Errorf("got the rejects %v and the notifications %v", r.rejects, r.Sink.Received())
	}
}

func TestBadRequestsSayWhy(t *testing.T) {
	t.Parallel()
	r := start(t, preprod.Options{NoTraffic: true})
	for _, c := range []struct {
		method, path, body string
		status             int
		want               string
	}{
		{"POST", "/ingest/ordres", `{}`, 404, `did you mean "orders"`},
		{"POST", "/ingest/orders", ``, 400, "there is none"},
		{"POST", "/ingest/orders", `{"id": "a", "amount": 1}` + "\n{", 400, "orders:2: invalid JSON"},
		{"POST", "/ingest/orders", `{"id": "a", "amout": 1}`, 400, `did you mean "amount"`},
		{"POST", "/ingest/orders", `{"id": "a"}`, 400, `"amount" is missing`},
		{"POST", "/ingest/orders", `{"amount": 1}`, 400, `the key "id" is missing`},
		{"POST", "/ingest/orders", `{"id": "a", "@delete": true}`, 400, "only the rows of a table"},
		{"POST", "/ingest/orders", `{"amount": 1, "id": "` + strings.Repeat("x", 1<<20) + `"}`, 400, "a topic takes"},
		{"POST", "/ingest/orders", strings.Repeat(" ", source.MaxBodyBytes+1), 413, "smaller batches"},
		{"PUT", "/services/crm/bob", `{"name": []}`, 400, "no answer of this service"},
		{"PUT", "/services/crm/bob", `{"name": "Bob"}`, 204, ""},
		{"GET", "/services/crm/bob", ``, 200, "Bob"},
		{"DELETE", "/services/crm/bob", ``, 204, ""},
		{"GET", "/services/crm/bob", ``, 404, "no answer"},
	} {
		if status, answer := r.call(c.method, c.path, c.body); status != c.status || !strings.Contains(answer, c.want) {
			t.Errorf("%s %s %.40s: got %d %.200s, want %d %s", c.method, c.path, c.body, status, answer, c.status, c.want)
		}
	}
	for _, err := range []error{
		r.Inject("fire", "", 0), r.Inject(preprod.ChannelDown, "push", 0), r.Inject(preprod.LateEvents, "orders", 2),
		r.SetRate("orders", -1), r.SetRate("ordres", 1),
	} {
		if err == nil {
			t.Error("a wrong fault or rate was taken")
		}
	}
	r.push("orders", `{"id": "a", "amount": 1000}`)
	r.awaitText("you 1")
}

func TestTriggersFollowTheirFiles(t *testing.T) {
	t.Parallel()
	r := start(t, preprod.Options{NoTraffic: true})
	file := filepath.Join(r.Project.Dir, "triggers", "counter.yaml")
	write(t, file, strings.Replace(counter, "amount", "amout", 1))
	r.awaitNotice(`did you mean "amount"`)
	write(t, file, strings.Replace(counter, "1000", "10", 1))
	r.awaitNotice("counter: version 2 is in force")
	r.push("orders", `{"id": "ann", "amount": 10}`)
	r.awaitText("Ann 1")
	r.must(os.Remove(file))
	r.awaitNotice("counter: withdrawn")
}

func (r *rig) offsets(list func(context.Context, ...string) (kadm.ListedOffsets, error), topic string) (sum int64) {
	offsets, err := list(r.t.Context(), topic)
	r.must(err)
	offsets.Each(func(o kadm.ListedOffset) { sum += o.Offset })
	return sum
}

// awaitClicks waits for so many seconds' worth of one source's events and pings.
func (r *rig) awaitClicks(seconds int64) {
	const perSecond = 10 + 4*3
	admin := kadm.NewClient(r.Control.Client)
	end := r.offsets(admin.ListEndOffsets, "clicks") + seconds*perSecond
	r.await("more clicks", func() bool { return r.offsets(admin.ListEndOffsets, "clicks") > end })
}

func TestTrimmingAndRestartsLoseNothing(t *testing.T) {
	t.Parallel()
	options := preprod.Options{Project: newProject(t), DataDir: t.TempDir(), Retention: time.Second}
	r := start(t, options)
	admin := kadm.NewClient(r.Control.Client)
	r.push("tiers", `[{"id": "ann", "tier": " tin"}, {"id": "ann", "tier": " gold"}]`)
	r.push("orders", `{"id": "ann", "amount": 1000}`)
	r.awaitText("Ann 1 gold")
	// A withdrawal makes the engine write a snapshot, after which its older blocks can go.
	r.must(r.SetRate("orders", 2000))
	other := filepath.Join(r.Project.Dir, "triggers", "other.yaml")
	write(t, other, "id: other\nsource: orders\nsteps: [{delay: 1h}]\nnotify: {channel: sms}")
	r.awaitNotice("other: version 1")
	r.must(os.Remove(other))
	for _, topic := range []string{"orders", "shop.state"} {
		r.await("a trimmed "+topic, func() bool { return r.offsets(admin.ListStartOffsets, topic) > 0 })
	}
	r.must(errors.Join(r.SetRate("orders", 0), r.Inject(preprod.EngineStopped, "", 0)))
	r.push("orders", `{"id": "ann", "amount": 1000}`)
	r.awaitClicks(2)
	r.stop()

	// Without its own copy, the engine has only the trimmed topic to restore from.
	r.must(os.RemoveAll(filepath.Join(options.DataDir, "engine")))
	// A registry that forgot its ids would give this one's to the other schema.
	slices.Reverse(options.Project.Inputs)
	for i, in := range options.Project.Inputs {
		in.Index = i
	}
	r = start(t, options)
	r.awaitText("Ann 2 gold")
	if catalog, err := r.Control.Catalog(t.Context()); err != nil || catalog.Latest("counter").Version != 1 {
		t.Errorf("an unchanged trigger was submitted again, or: %v", err)
	}
}

func TestADataFolderIsRefusedToAnotherProject(t *testing.T) {
	t.Parallel()
	options := preprod.Options{Project: newProject(t), DataDir: t.TempDir(), NoTraffic: true}
	start(t, options).stop()
	other := options
	other.Project = newProject(t)
	other.Project.Name = "bank"
	if _, err := preprod.Start(t.Context(), other); err == nil || !strings.Contains(err.Error(), `of the project "shop", and this is "bank"`) {
		t.Fatalf("got %v", err)
	}
	start(t, options)
}

func TestFaultsActAndHeal(t *testing.T) {
	t.Parallel()
	for _, kind := range []preprod.FaultKind{preprod.EngineStopped, preprod.CheckpointsFail, preprod.EnginePaused, preprod.GeneratorStops, preprod.ChannelDown} {
		t.Run(fmt.Sprint(kind), func(t *testing.T) {
			t.Parallel()
			r := start(t, preprod.Options{})
			fault := r.Faults()[slices.IndexFunc(r.Faults(), func(f preprod.Fault) bool { return f.Kind == kind && f.Target != "clicks" })]
			r.must(r.Inject(kind, fault.Target, 0))
			r.push("orders", `{"id": "ann", "amount": 1000}`)
			// With no lateness, the generators ping two seconds behind.
			r.awaitClicks(3)
			if got := r.Sink.Received(); len(got) > 0 {
				t.Fatalf("%v came through the fault", got)
			}
			r.must(r.Heal(kind, fault.Target))
			r.awaitText("Ann 1")
		})
	}
	r := start(t, preprod.Options{})
	r.must(errors.Join(r.Inject(preprod.LateEvents, "orders", 0.5), r.Inject(preprod.MalformedEvents, "orders", 0), r.Inject(preprod.ServiceSlow, "crm", 0)))
	r.push("orders", `{"id": "ann", "amount": 1000}`)
	for _, text := range []string{`"cause":"late"`, `"cause":"malformed"`} {
		r.awaitReject(text)
	}
	r.awaitClicks(3)
	if got := r.Sink.Received(); len(got) > 0 {
		t.Fatalf("%v came while the service was too slow", got)
	}
	r.must(r.Heal(preprod.ServiceSlow, "crm"))
	r.awaitText("Ann 1")
}
