//go:build servers

package registry

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/servers"
)

func TestApicurioIsNotTakenForDown(t *testing.T) {
	address := servers.Address(t, "apicurio")
	client := must(New(project.Registry{URL: address}))
	producer := must(sr.NewClient(sr.URLs(address)))
	// Apicurio knows a schema by its text, so each run has names of its own.
	run := "n" + rand.Text()
	register := func(subject string, s sr.Schema) []byte {
		s.Schema = strings.NewReplacer("Band", run+"Band", "Cell", run+subject).Replace(s.Schema)
		return Prefix(int32(must(producer.RegisterSchema(t.Context(), run+subject, s, -1, -1))))
	}
	cellWithBandOf := func(subject string) sr.Schema {
		return sr.Schema{Schema: cell, References: []sr.SchemaReference{{Name: run + "Band", Subject: run + subject, Version: 1}}}
	}
	notARecord := register("band", sr.Schema{Schema: band})
	register("deleted", sr.Schema{Schema: strings.Replace(band, "LTE", "NR", 1)})
	orphan := register("orphan", cellWithBandOf("deleted"))
	must(producer.DeleteSubject(t.Context(), run+"deleted", sr.SoftDelete))
	huge := `{"type":"record","name":"Cell","fields":[],"doc":"` + strings.Repeat("x", httpcall.MaxAnswerBytes) + `"}`

	for name, c := range map[string]struct {
		prefix []byte
		want   string
	}{
		"Weir's own":          {must(client.Register(t.Context(), run, recordWith("own"))), "own"},
		"a reference":         {register("cell", cellWithBandOf("band")), "band"},
		"a deleted reference": {orphan, "unknown"},
		"an enum":             {notARecord, "unknown"},
		"Protobuf":            {register("proto", sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; message Cell { int32 id = 1; }`}), "unknown"},
		"too large":           {register("huge", sr.Schema{Schema: huge}), "unknown"},
		"a GUID":              {bytesOf("01 00000000000040008000000000000002"), "unknown"},
		"the id 0":            {Prefix(0), "unknown"},
		"a negative id":       {bytesOf("00 80000000"), "unknown"},
		"the largest id":      {bytesOf("00 7fffffff"), "unknown"},
		"a Hortonworks id":    {bytesOf("03 00000001"), "unknown"},
	} {
		got := firstField(t, client, c.prefix)
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAWrongAddressOfApicurioFailsNoEvent(t *testing.T) {
	address := servers.Address(t, "apicurio")
	prefix := must(must(New(project.Registry{URL: address})).Register(t.Context(), rand.Text(), recordWith("sound")))
	host, _, _ := strings.Cut(address, "/apis/")
	for _, wrong := range []project.Registry{
		{URL: host}, {URL: host + "/apis/registry/v2"}, {URL: address + "/subjects"}, {URL: address, Kind: project.Hortonworks},
	} {
		g := watch(t, wrong)
		got := g.lookAfter(0, prefix) + " " + g.lookAfter(time.Hour, prefix)
		if got != "down down" {
			t.Errorf("%+v: got %s", wrong, got)
		}
	}
}
