package project

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
)

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const shop = `name: shop
timezone: Europe/Warsaw
sources:
  transactions:
    key: customerId
    time: at
    fields: {customerId: string, at: timestamp, note: string?}
  calls: {key: device.imei, schema: call.avsc, topic: cdr, format: json, partitions: 3, lateness: 0s, max_ahead: 5m, idle_after: 1m}
tables:
  promotions: {key: eventType, ttl: 10d, fields: {eventType: string}, idle_after: off}
services:
  profiles:
    url: http://crm.example/customers/{key}
    cache: 5m
    fields: {segment: string}
channels:
  push:
  sms:
    webhook: ${CAMPAIGN_URL}
    hours: 08:00-21:00
    steps:
      - limit: {count: 2, per: 1d}
kafka: {brokers: "a:9092", tls: true, sasl: {mechanism: SCRAM-SHA-512, username: u, password: "${PASSWORD}"}}
registry: {url: "http://registry:9090", kind: hortonworks}
`

func TestLoad(t *testing.T) {
	asSaved := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "  \r\n") }
	dir := writeFiles(t, map[string]string{FileName: asSaved(shop), "call.avsc": asSaved(`{"type":"record","name":"Call","fields":[{"name":"n","type":"int"},
		{"name":"device","type":["null",{"type":"record","name":"D","fields":[{"name":"imei","type":"string"}]}]}]}`)})
	p, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []Input{
		{Name: "calls", Topic: "cdr", Format: JSON, Partitions: 3, Key: schema.Path{1, 0}, HasWatermark: true, MaxAhead: 300_000, IdleAfter: 60_000},
		{Name: "promotions", Index: 1, IsTable: true, Topic: "promotions", Format: Avro, Key: schema.Path{0}, TTL: 864_000_000},
		{Name: "transactions", Index: 2, Topic: "transactions", Format: Avro, Key: schema.Path{0}, Time: schema.Path{1}, HasWatermark: true, Lateness: 30_000, MaxAhead: 3_600_000},
	} {
		got := *p.Inputs[i]
		want.StoredName = want.Name
		if got.Schema, got.Place = nil, (diag.Place{}); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
	sms := p.Channel("sms")
	got := fmt.Sprintln(p.Topic("state"), p.Zone, p.Shards, p.Service("profiles").Cache, sms.Webhook, sms.Hours, len(sms.Steps.Items),
		p.Channel("push").Steps, p.Kafka.Brokers, p.Kafka.TLS != nil, *p.Kafka.SASL, p.Registry.Kind == Hortonworks)
	if want := "shop.state Europe/Warsaw 16 300000 ${CAMPAIGN_URL} 08:00-21:00 1 <nil> [a:9092] true {scram-sha-512 u ${PASSWORD}} true\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if found, ok := Find(filepath.Join(dir, "features", "deep")); !ok || found != dir {
		t.Errorf("Find gave %q, %v", found, ok)
	}
	if found, ok := Find(t.TempDir()); ok {
		t.Errorf("Find gave %q outside a project", found)
	}
}

func TestEveryProblemIsToldAtOnce(t *testing.T) {
	dir := writeFiles(t, map[string]string{"bad.avsc": "{\n  \"type\": \"record\",\n}"})
	_, err := Parse(`name: my shop
timezone: Local
shards: 0
sources:
  a:
    key: custmer
    time: n
    latenes: 1s
    fields: {customer: strng, n: int, a-b: int, l: [int]}
  b: {schema: bad.avsc, topic: a, format: xml, max_ahead: 0s}
  c: {key: k, schema: absent.avsc, ttl: 1d}
tables:
  a: {key: k, idle_after: 1m}
services:
  s: {url: "http://crm/customers", sql: {dsn: x}, fields: {}}
channels:
  sms: {webhook: "user:secret@host", hours: 8-21}
kafka: {tls: {cert: c.pem}, sasl: {mechanism: gssapi, username: u, password:secret}}
`, diag.Place{File: "weir.yaml"}, dir)
	want := []string{
		"bad.avsc:3:1: invalid JSON", `:1:7: "my shop" cannot be a name`, ":2:11: unknown time zone", ":3:9: expected a number from 1",
		`:6:10: "a" has no field "custmer"; did you mean "customer"?`, `:7:11: the field "n" has the type int`, `:8:5: unknown key "latenes"; did you mean "lateness"?`,
		`:9:24: unknown type "strng"; did you mean "string"?`, `:9:39: "a-b" cannot name an Avro field`, ":9:52: lists, maps and nested records need",
		`:10:3: "a" already reads the topic`, `:10:6: "key" is missing`, `:10:43: unknown format "xml"`, ":10:59: 0s is too small",
		":11:23: open ", `:11:36: unknown key "ttl"`, `:13:3: a source is already named "a"`, `:13:3: "b" already reads`, `:13:3: "a" has no schema`, ":13:27: a table holds nobody back",
		`:15:3: the service "s" needs either`, ":15:12: the URL does not say where the key goes", `:15:41: "query" is missing`, ":15:59: there are no fields",
		":17:18: expected a URL", `:17:45: "8-21" is not a range of hours`, `:18:14: a client certificate needs both`, `:18:35: "password" is missing`,
		`:18:47: unknown mechanism "gssapi"`, `:18:68: unknown key "password:..."; put a space after the colon`,
	}
	lines := strings.Split(fmt.Sprint(err), "\n")
	if len(lines) != len(want) || strings.Contains(err.Error(), "secret") {
		t.Fatalf("got\n%v", err)
	}
	for i, line := range lines {
		if !strings.Contains(line, want[i]) {
			t.Errorf("got %s, want %s", line, want[i])
		}
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("WEIR_SECRET", "p$${X}")
	if got, err := Expand("a$b ${WEIR_SECRET} $1 $${KEPT}"); got != "a$b p$${X} $1 ${KEPT}" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := Expand("${WEIR_SECRET}${WEIR_UNSET_A}${WEIR_UNSET_B}")
	if got := fmt.Sprint(err); got != "weir.yaml needs WEIR_UNSET_A and WEIR_UNSET_B from the environment, where it is not set" {
		t.Errorf("got %s", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(strings.Replace(shop, "schema: call.avsc", "fields: {a: int}", 1))
	f.Add("sources: [a]\ntables: {t: 1}\nservices: {s: []}\nchannels: {c: x}\nkafka: {tls: [], sasl: 1}")
	f.Add("")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "schema") {
			t.Skip("it would read a file of any name")
		}
		p, err := Parse(text, diag.Place{File: FileName}, "")
		if err != nil {
			return
		}
		for _, in := range p.Inputs {
			if in.Schema == nil || len(in.Key) == 0 {
				t.Fatalf("%q was accepted without a schema or a key", in.Name)
			}
		}
	})
}

func TestTopicsAndEarlierNamesThatWouldClashAreRefused(t *testing.T) {
	const rest = "key: k, fields: {k: string}}"
	for text, want := range map[string]string{
		"sources: {sent: {topic: weir.notifications, " + rest + "}":                    `:1:11: "sent" cannot read "weir.notifications"`,
		"name: shop\nsources: {a: {" + rest + "}\ntables: {shop.state: {" + rest + "}": `:3:10: "shop.state" cannot read "shop.state"`,
		"sources: {a: {" + rest + ", b: {was: a, " + rest + "}":                        `"b" was "a", so nothing else`,
	} {
		if _, err := Parse(text, diag.Place{File: "weir.yaml"}, "."); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
	if _, err := Parse("name: shop\nsources: {shop.orders: {"+rest+"}", diag.Place{}, "."); err != nil {
		t.Error(err)
	}
}
