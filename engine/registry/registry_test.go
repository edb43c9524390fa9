package registry

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	fake "github.com/weirlab/weir/fakes/registry"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func bytesOf(text string) []byte { return must(hex.DecodeString(strings.ReplaceAll(text, " ", ""))) }

func recordWith(field string) *schema.Schema {
	return must(schema.FromAvro(`{"type":"record","name":"R","fields":[{"name":"` + field + `","type":"int"}]}`))
}

func start(t *testing.T, kind Kind) (*fake.Server, *Client) {
	server := must(fake.Start(""))
	client := must(New(project.Registry{URL: server.URL + "/", Kind: project.RegistryKind(kind)}))
	t.Cleanup(server.Close)
	t.Cleanup(client.Close)
	return server, client
}

// firstField tells which schema a prefix names, or "unknown" or "down".
func firstField(t *testing.T, client *Client, prefix []byte) string {
	writer, err := client.Lookup(t.Context(), prefix)
	switch {
	case errors.Is(err, ErrUnknown):
		return "unknown"
	case err != nil:
		return "down"
	case writer.JSON:
		return writer.Schema.Type.Fields[0].Name + " as JSON"
	default:
		return writer.Schema.Type.Fields[0].Name
	}
}

func TestEveryPrefix(t *testing.T) {
	for kind, prefixes := range map[Kind]map[string]string{
		Confluent: {
			"00 00000003": "b2", "01 00000000000040008000000000000002": "b1",
			"00 00000009": "unknown", "00 ffffffff": "unknown", "01 ffffffffffffffffffffffffffffffff": "unknown",
		},
		Hortonworks: {
			"00 00000001": "a1", "01 0000000000000002 00000002": "b2", "02 0000000000000002": "b1", "03 00000003": "b2", "04 00000001": "a1 as JSON",
			"03 00000009": "unknown", "01 0000000000000009 00000001": "unknown", "01 0000000000000001 00000002": "unknown",
		},
	} {
		_, client := start(t, kind)
		for _, name := range []string{"a1", "b1", "b2", "b1"} {
			if got := firstField(t, client, must(client.Register(t.Context(), name[:1], recordWith(name)))); got != name {
				t.Errorf("%v: registered %s and found %s", kind, name, got)
			}
		}
		for text, want := range prefixes {
			prefix, body, err := kind.Split(bytesOf(text + "2a"))
			if got := firstField(t, client, prefix); err != nil || string(body) != "*" || got != want {
				t.Errorf("%v %s: got %s, %q, %v, want %s", kind, text, got, body, err, want)
			}
		}
		for _, text := range []string{"", "00 0000", "01 00000001", "7b 00000001"} {
			if _, _, err := kind.Split(bytesOf(text)); err == nil || firstField(t, client, bytesOf(text)) != "unknown" {
				t.Errorf("%v took %q for a prefix", kind, text)
			}
		}
	}
}

func TestAnOutageFailsNoEvent(t *testing.T) {
	for _, kind := range []Kind{Confluent, Hortonworks} {
		server, client := start(t, kind)
		seen, unseen := must(client.Register(t.Context(), "t", recordWith("seen"))), must(client.Register(t.Context(), "t", recordWith("unseen")))
		look := func() string {
			return firstField(t, client, seen) + " " + firstField(t, client, Prefix(9)) + " " + firstField(t, client, unseen)
		}
		firstField(t, client, seen)
		firstField(t, client, Prefix(9))
		server.SetDown(true)
		during := look()
		server.SetDown(false)
		if after := look(); during != "seen unknown down" || after != "seen unknown unseen" {
			t.Errorf("%v: got %q, then %q", kind, during, after)
		}
		if got := firstField(t, must(New(project.Registry{URL: server.URL + "/elsewhere", Kind: project.RegistryKind(kind)})), seen); got != "down" {
			t.Errorf("%v: a wrong URL gave %s", kind, got)
		}
	}
}

const (
	band = `{"type":"enum","name":"Band","symbols":["LTE"]}`
	cell = `{"type":"record","name":"Cell","fields":[{"name":"band","type":"Band"}]}`
	ping = `{"type":"record","name":"Ping","fields":[{"name":"cell","type":"Cell"},{"name":"band","type":"Band"}]}`
)

// The client is checked against another implementation of the API, and the
// embedded registry against another client.
func TestConfluentReferences(t *testing.T) {
	theirs := srfake.New()
	defer theirs.Close()
	ours, _ := start(t, Confluent)
	for _, address := range []string{theirs.URL(), ours.URL} {
		producer := must(sr.NewClient(sr.URLs(address)))
		toBand, toCell := sr.SchemaReference{Name: "Band", Subject: "band", Version: 1}, sr.SchemaReference{Name: "Cell", Subject: "cell", Version: 1}
		register := func(subject, text string, references ...sr.SchemaReference) []byte {
			return Prefix(int32(must(producer.RegisterSchema(t.Context(), subject, sr.Schema{Schema: text, References: references}, -1, -1))))
		}
		notARecord := register("band", band)
		register("cell", cell, toBand)
		client := must(New(project.Registry{URL: address}))
		got := fmt.Sprintln(firstField(t, client, register("ping", ping, toCell, toBand)), firstField(t, client, notARecord), firstField(t, client, Prefix(99)),
			firstField(t, client, must(client.Register(t.Context(), "calls", recordWith("own")))), must(producer.SchemaByVersion(t.Context(), "calls-value", -1)).Version)
		if got != "cell unknown unknown own 1\n" {
			t.Errorf("got %s", got)
		}
	}
}

func TestHortonworksIncludes(t *testing.T) {
	server, client := start(t, Hortonworks)
	including := func(text, name string) *schema.Schema {
		return &schema.Schema{Avro: `{"includeSchemas":[{"name":"` + name + `","version":1}],` + text[1:]}
	}
	must(client.Register(t.Context(), "band", &schema.Schema{Avro: band}))
	must(client.Register(t.Context(), "cell", including(cell, "band")))
	prefix := must(client.Register(t.Context(), "ping", including(ping, "cell")))
	if got := firstField(t, must(New(project.Registry{URL: server.URL + "/api/v1", Kind: project.Hortonworks})), prefix); got != "cell" {
		t.Errorf("got %s", got)
	}
}

func TestLogin(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "weir" || password != "se:c/r@et" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"schema":"syntax = \"proto3\";","schemaType":"PROTOBUF"}`)
	}))
	defer server.Close()
	for password, want := range map[string]string{"se:c/r@et": "unknown schema: it is PROTOBUF, not Avro", "wrong": "the answer was 401 Unauthorized"} {
		t.Setenv("WEIR_PASSWORD", password)
		_, err := must(New(project.Registry{URL: server.URL, Username: "weir", Password: "${WEIR_PASSWORD}"})).Lookup(t.Context(), Prefix(1))
		if got := fmt.Sprint(err); got != "the registry, asked for the prefix 0000000001: "+want {
			t.Errorf("got %s", got)
		}
	}
}
