package deliver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/deliver"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/broker"
	"github.com/weirlab/weir/fakes/sink"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func projectWith(channels string) *project.Project {
	text := fmt.Sprintf("name: t%d\nsources: {s: {key: k, fields: {k: int}}}\nchannels: %s", time.Now().UnixNano(), channels)
	return must(project.Parse(text, diag.Place{}, ""))
}

// A platform is a project's two topics on a broker.
type platform struct {
	ctx     context.Context
	project *project.Project
	kafka   []kgo.Opt
	client  *kgo.Client
}

func newPlatform(t testing.TB, address string) *platform {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	p := &platform{ctx: ctx, project: projectWith("{sms: {concurrency: 4}, push: {}}"), kafka: []kgo.Opt{kgo.SeedBrokers(address)}}
	p.client = must(kgo.NewClient(kgo.SeedBrokers(address), kgo.TransactionalID(p.project.Name), kgo.ConsumeTopics(p.project.Topic("withheld"))))
	admin, topics := kadm.NewClient(p.client), []string{p.project.Topic("notifications"), p.project.Topic("withheld")}
	must(0, must(admin.CreateTopics(ctx, 4, 1, nil, topics...)).Error())
	t.Cleanup(func() {
		must(admin.DeleteTopics(ctx, topics...))
		p.client.Close()
		cancel()
	})
	return p
}

func (p *platform) write(end kgo.TransactionEndTry, notifications ...engine.Notification) {
	var records []*kgo.Record
	for _, n := range notifications {
		records = append(records, &kgo.Record{Topic: p.project.Topic("notifications"), Key: []byte(n.To), Value: must(json.Marshal(n))})
	}
	must(0, p.client.BeginTransaction())
	must(0, p.client.ProduceSync(p.ctx, records...).FirstErr())
	must(0, p.client.EndTransaction(p.ctx, end))
}

// start runs a worker until stop is called.
func (p *platform) start(t testing.TB, sender deliver.Sender) (d *deliver.Deliverer, stop func()) {
	d = must(deliver.New(deliver.Config{Project: p.project, Kafka: p.kafka, Senders: map[string]deliver.Sender{"sms": sender, "push": sender}}))
	ctx, cancel := context.WithCancel(p.ctx)
	done := make(chan error)
	go func() { done <- d.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return d, stop
}

func batch(channel string, from, until int) (notifications []engine.Notification) {
	for i := from; i < until; i++ {
		notifications = append(notifications, engine.Notification{ID: fmt.Sprintf("%06d", i), Channel: channel, To: fmt.Sprint(i % 17), Time: time.Now().Add(-time.Hour)})
	}
	return notifications
}

type senderFunc func(context.Context, engine.Notification) error

func (f senderFunc) Send(ctx context.Context, n engine.Notification) error { return f(ctx, n) }

func embedded(t testing.TB) string {
	b := must(broker.Start(broker.Options{}))
	t.Cleanup(b.Close)
	return b.Addr()
}

func TestOnTheEmbeddedBroker(t *testing.T) { testDelivery(t, embedded(t)) }

func testDelivery(t *testing.T, address string) {
	for name, test := range map[string]func(*testing.T, *platform){
		"a dead channel holds up no other, and its backlog outlives the worker": testDeadChannel,
		"what is expired or refused goes to the withheld topic":                 testWithheld,
		"a second worker takes over partitions without loss or repeat":          testRebalance,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newPlatform(t, address))
		})
	}
}

func checkReceived(t *testing.T, campaigns *sink.Sink, count int) {
	t.Helper()
	last := map[string]string{}
	for _, n := range campaigns.Received() {
		if n.ID < last[n.Channel+n.To] {
			t.Errorf("%s came after %s", n.ID, last[n.Channel+n.To])
		}
		last[n.Channel+n.To] = n.ID
	}
	if got := len(campaigns.Received()); got != count || campaigns.Repeats() != 0 {
		t.Errorf("got %d and %d repeats, want %d and none", got, campaigns.Repeats(), count)
	}
}

func testDeadChannel(t *testing.T, p *platform) {
	campaigns := sink.New()
	campaigns.SetDown("sms", true)
	p.write(kgo.TryAbort, batch("push", 900, 950)...)
	p.write(kgo.TryCommit, slices.Concat(batch("sms", 0, 100), batch("push", 100, 200))...)
	smsTried := make(chan struct{}, 1000)
	d, stop := p.start(t, senderFunc(func(ctx context.Context, n engine.Notification) error {
		if n.Channel == "sms" {
			smsTried <- struct{}{}
		}
		return campaigns.Send(ctx, n)
	}))
	must(0, campaigns.WaitFor(p.ctx, 100))
	<-smsTried
	if sms := d.Status()[0]; sms.Waiting == 0 || sms.OldestAge < time.Hour.Milliseconds() {
		t.Errorf("the backlog does not show: %+v", sms)
	}
	stop()
	if s := d.Status(); s[0].Failed == 0 || s[0].Delivered != 0 || s[1].Delivered != 100 {
		t.Errorf("got %+v", s)
	}

	campaigns.SetDown("sms", false)
	p.write(kgo.TryCommit, batch("push", 200, 300)...)
	_, stop = p.start(t, campaigns)
	must(0, campaigns.WaitFor(p.ctx, 300))
	stop()
	checkReceived(t, campaigns, 300)
}

func testWithheld(t *testing.T, p *platform) {
	notifications := batch("sms", 0, 3)
	notifications[0].Expires = time.Now().Add(-time.Minute)
	for i := range notifications {
		notifications[i].To = "one"
	}
	p.write(kgo.TryCommit, notifications...)
	campaigns := sink.New()
	p.start(t, senderFunc(func(ctx context.Context, n engine.Notification) error {
		if n.ID == "000001" {
			return &httpcall.StatusError{Status: http.StatusBadRequest}
		}
		return campaigns.Send(ctx, n)
	}))
	var withheld []string
	for len(withheld) < 2 && p.ctx.Err() == nil {
		for _, r := range p.client.PollFetches(p.ctx).Records() {
			var n engine.Notification
			must(0, json.Unmarshal(r.Value, &n))
			withheld = append(withheld, string(r.Key)+" "+n.ID+" "+n.Reason)
		}
	}
	must(0, campaigns.WaitFor(p.ctx, 1))
	if slices.Sort(withheld); fmt.Sprint(withheld) != "[one 000000 expired one 000001 refused]" || campaigns.Received()[0].ID != "000002" {
		t.Errorf("withheld %v, delivered %v", withheld, campaigns.Received())
	}
}

func testRebalance(t *testing.T, p *platform) {
	campaigns := sink.New()
	p.write(kgo.TryCommit, batch("sms", 0, 400)...)
	joined, hasJoined := context.WithCancel(p.ctx)
	defer hasJoined()
	// The first worker stalls with a backlog until the second has been given some of it.
	_, stopFirst := p.start(t, senderFunc(func(ctx context.Context, n engine.Notification) error {
		if n.ID >= "000100" && joined.Err() == nil {
			return &httpcall.StatusError{Status: http.StatusConflict}
		}
		return campaigns.Send(ctx, n)
	}))
	must(0, campaigns.WaitFor(p.ctx, 100))
	_, stopSecond := p.start(t, senderFunc(func(ctx context.Context, n engine.Notification) error {
		hasJoined()
		return campaigns.Send(ctx, n)
	}))
	must(0, campaigns.WaitFor(p.ctx, 400))
	stopFirst()
	stopSecond()
	checkReceived(t, campaigns, 400)
}

func TestWebhook(t *testing.T) {
	campaigns := sink.New()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		campaigns.ServeHTTP(w, r)
	}))
	defer server.Close()
	p := projectWith(`{push: {}, sms: {webhook: "${WEIR_HOOK}", headers: {Authorization: "Bearer ${WEIR_TOKEN}"}}}`)
	if _, err := deliver.Webhooks(p); !strings.Contains(fmt.Sprint(err), `channel "sms": weir.yaml needs WEIR_HOOK`) {
		t.Errorf("got %v", err)
	}
	t.Setenv("WEIR_HOOK", server.URL)
	t.Setenv("WEIR_TOKEN", "secret\n")
	senders := must(deliver.Webhooks(p))
	n := engine.Notification{ID: "n1", Channel: "sms", Text: "Żółć \"<b>\"", Fields: map[string]json.RawMessage{"amount": []byte("12.50")}}
	must(0, senders["sms"].Send(t.Context(), n))
	if got := campaigns.Received()[0]; len(senders) != 1 || got.Text != n.Text || string(got.Fields["amount"]) != "12.50" {
		t.Errorf("got %+v from %d senders", got, len(senders))
	}
}

func BenchmarkDeliverOverHTTP(b *testing.B) {
	campaigns := sink.NewKeeping(1000)
	server := httptest.NewServer(campaigns)
	defer server.Close()
	p := newPlatform(b, embedded(b))
	p.project.Channel("sms").Webhook, p.project.Channel("sms").Concurrency = server.URL, project.DefaultConcurrency
	p.write(kgo.TryCommit, batch("sms", 0, b.N)...)
	b.ResetTimer()
	p.start(b, must(deliver.Webhooks(p.project))["sms"])
	must(0, campaigns.WaitFor(p.ctx, b.N))
	b.StopTimer()
}
