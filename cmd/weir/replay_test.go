package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/fakes/broker"
	fakeregistry "github.com/weirlab/weir/fakes/registry"
)

func TestReplayOfARangeOfTopics(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	check(os.Mkdir(filepath.Join(dir, "triggers"), 0o777))
	check(os.WriteFile(filepath.Join(dir, "weir.yaml"), []byte(`
sources: {orders: {key: user, time: at, fields: {user: string, at: timestamp}}}
tables: {names: {key: user, format: json, fields: {user: string, name: string}}}
channels: {push: {}}`), 0o666))
	check(os.WriteFile(filepath.Join(dir, "triggers", "hello.yaml"), []byte(
		`{id: hello, source: orders, steps: [{lookup: {from: names, as: row}}], notify: {channel: push, text: "Hello {{ row.name }}"}}`), 0o666))
	p, err := project.Load(dir)
	check(err)
	kafka, err := broker.Start(broker.Options{})
	check(err)
	defer kafka.Close()
	server, err := fakeregistry.Start("")
	check(err)
	defer server.Close()
	replay := func(args ...string) (string, error) {
		var out bytes.Buffer
		root := rootCommand()
		root.SetOut(&out)
		root.SetArgs(append([]string{"replay", "--project", dir, "--brokers", kafka.Addr(), "--registry", server.URL}, args...))
		err := root.ExecuteContext(t.Context())
		return out.String(), err
	}
	if _, err := replay(); err == nil || !strings.Contains(err.Error(), `the topic "orders"`) {
		t.Errorf("with no topics, got %v", err)
	}

	schemas, err := registry.New(project.Registry{URL: server.URL})
	check(err)
	defer schemas.Close()
	orders := p.Input("orders").Schema
	prefix, err := schemas.Register(t.Context(), "orders", orders)
	check(err)
	client, err := kgo.NewClient(kgo.SeedBrokers(kafka.Addr()))
	check(err)
	defer client.Close()
	_, err = kadm.NewClient(client).CreateTopics(t.Context(), 1, 1, map[string]*string{"retention.ms": new("-1")}, "orders", "names")
	check(err)
	at := func(hour int) time.Time { return time.Date(2025, 3, 3, hour, 0, 0, 0, time.UTC) }
	records := []*kgo.Record{{Topic: "names", Timestamp: at(1), Value: []byte(`{"user": "cat", "name": "Catherine"}`)}}
	for i, user := range []string{"ann", "bob", "cat", "dan"} {
		// They arrive at 9, 10, 11 and 12, and Cat's is from 9.
		encoded, err := orders.AppendAvro(bytes.Clone(prefix), []value.Value{value.OfString(user), value.OfTime(at([]int{9, 10, 9, 12}[i]).UnixMilli())})
		check(err)
		records = append(records, &kgo.Record{Topic: "orders", Timestamp: at(9 + i), Value: encoded})
	}
	check(client.ProduceSync(t.Context(), records...).FirstErr())

	for flag, wanted := range map[string][]string{
		"--late":         {"  1 notification sent", "With the late events (1): 1 gained, 0 lost, 1 unchanged", "Hello Catherine"},
		"--scenario=cat": {"1 scenario (1 passed)"},
	} {
		report, err := replay("--from", "2025-03-03 10:00", "--until", "2025-03-03 12:00", flag)
		for _, want := range wanted {
			if err != nil || !strings.Contains(report, want) {
				t.Errorf("%s: got %v and\n%s\nwant %s", flag, err, report, want)
			}
		}
	}
}
