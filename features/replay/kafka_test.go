package replay_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/fakes/broker"
	"github.com/weirlab/weir/fakes/onkafka"
	"github.com/weirlab/weir/features"
	"github.com/weirlab/weir/features/replay"
)

// A shadowed platform replays its own topics before it removes them.
type shadowed struct {
	fakes.Platform
	client   *kgo.Client
	options  replay.Options
	services engine.Services
	writers  map[string]registry.Writer
	// isComparable is false once a scenario changes its triggers among its events.
	isComparable, hasEvents bool
	compared                *atomic.Int64
}

func (s *shadowed) Register(ctx context.Context, in *project.Input, writer *schema.Schema) ([]byte, error) {
	prefix, err := s.Platform.Register(ctx, in, writer)
	s.writers[string(prefix)] = registry.Writer{Schema: writer}
	return prefix, err
}

func (s *shadowed) Produce(ctx context.Context, in *project.Input, partition int, r engine.Record) (int64, error) {
	isPing := slices.ContainsFunc(r.Headers, func(h engine.Header) bool { return h.Key == engine.PingHeader })
	s.hasEvents = s.hasEvents || !in.IsTable && !isPing
	return s.Platform.Produce(ctx, in, partition, r)
}

func (s *shadowed) Control(ctx context.Context, request control.Request) (control.Verdict, error) {
	program, err := trigger.Compile(s.options.Project, request.Text, diag.Place{})
	s.isComparable = s.isComparable && !s.hasEvents && err == nil &&
		!slices.ContainsFunc(program.Steps, func(step *trigger.Step) bool { return step.Service != nil })
	s.options.Triggers = append(s.options.Triggers, trigger.File{Text: request.Text, Program: program})
	return s.Platform.Control(ctx, request)
}

func (s *shadowed) Close(ctx context.Context) error {
	defer s.Platform.Close(ctx)
	if !s.isComparable {
		return nil
	}
	topics := kafka.Topics{Project: s.options.Project}
	for _, name := range must(kadm.NewClient(s.client).ListTopics(ctx)).Names() {
		if prefix, found := strings.CutSuffix(name, s.options.Project.Topic("control")); found {
			topics.Prefix = prefix
		}
	}
	recording := must(replay.ReadTopics(ctx, s.options, replay.Cluster{Client: s.client, Topics: topics, Schemas: func(prefix []byte) (registry.Writer, error) {
		return s.writers[string(prefix)], nil
	}}))
	defer recording.Close()
	got := texts(notifications(must(recording.Play(ctx, replay.Cast{Triggers: s.options.Triggers, Services: s.services}))))
	want := texts(slices.Concat(s.Results().Sent, s.Results().Withheld))
	if s.compared.Add(int64(len(want))); !slices.Equal(got, want) {
		return fmt.Errorf("the replay gave\n%s\nand the run\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return nil
}

func texts(all []engine.Notification) (lines []string) {
	for _, n := range all {
		lines = append(lines, string(must(json.Marshal(n))))
	}
	slices.Sort(lines)
	return lines
}

func TestReplayOfTopicsGivesWhatTheKafkaRunGave(t *testing.T) {
	embedded := must(broker.Start(broker.Options{}))
	defer embedded.Close()
	cluster := must(onkafka.Start(t.Context(), []string{embedded.Addr()}))
	defer cluster.Close()
	var compared atomic.Int64
	features.Test(t, features.Options{
		Parallel: 1, Paths: []string{
			"../telco/features/contact-policy.feature", "../telco/features/roaming-offer.feature", "../telco/features/win-back.feature",
			"../shop/features/unpaid-order.feature", "../ads/features/campaign-minute.feature",
		},
		Target: func(ctx context.Context, p *project.Project, services engine.Services) (fakes.Platform, error) {
			client := must(kgo.NewClient(kgo.SeedBrokers(embedded.Addr())))
			t.Cleanup(client.Close)
			platform, err := cluster.New(ctx, p, services)
			return &shadowed{
				Platform: platform, client: client, options: replay.Options{Project: p}, services: services,
				writers: map[string]registry.Writer{}, isComparable: true, compared: &compared,
			}, err
		},
	})
	if compared.Load() < 900 {
		t.Errorf("only %d notifications were compared", compared.Load())
	}
}

func TestARecordFromAFastClockMakesNothingLateInAReplay(t *testing.T) {
	embedded := must(broker.Start(broker.Options{}))
	defer embedded.Close()
	client := must(kgo.NewClient(kgo.SeedBrokers(embedded.Addr())))
	defer client.Close()
	p := must(project.Parse("sources: {calls: {key: who, format: json, fields: {who: string}}}\nchannels: {sms: {}}", diag.Place{}, "."))
	const text = "{id: t, source: calls, notify: {channel: sms}}"
	options := replay.Options{Project: p, Triggers: []trigger.File{{Text: text, Program: must(trigger.Compile(p, text, diag.Place{}))}}}
	must(kadm.NewClient(client).CreateTopic(t.Context(), 1, 1, nil, "calls"))
	start := time.Now().Add(-3 * time.Hour)
	for _, second := range []time.Duration{0, 1200, 1, 2, 3, 1300} {
		must(client.ProduceSync(t.Context(), &kgo.Record{Topic: "calls", Value: []byte(`{"who": "ann"}`), Timestamp: start.Add(second * time.Second)}).First())
	}
	recording := must(replay.ReadTopics(t.Context(), options, replay.Cluster{Client: client, Topics: kafka.Topics{Project: p}}))
	defer recording.Close()
	if sent := notifications(must(recording.Play(t.Context(), replay.Cast{Triggers: options.Triggers}))); len(sent) != 6 {
		t.Errorf("%d of the 6 events notified", len(sent))
	}
}
