package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
)

// planted is in every credential, each of which goes on with its own name.
const planted = "s3cr3t"

const guardedPlatform = `
shards: 1
kafka: {brokers: "BROKER", sasl: {mechanism: plain, username: weir, password: s3cr3t-kafka}}
registry: {url: "http://weir:s3cr3t-userinfo@SERVER/registry", username: weir, password: s3cr3t-registry}
sources:
  calls: {key: who, format: json, partitions: 1, lateness: 0s, fields: {who: string}}
  packed: {key: who, partitions: 1, fields: {who: string}}
services:
  web: {url: "http://weir:s3cr3t-login@SERVER/web/{key}?key=s3cr3t-query", headers: {X-Key: s3cr3t-service}, on_error: fail, fields: {tier: string}}
  sql: {sql: {dsn: "postgres://weir:s3cr3t-dsn@SERVER/db?sslmode=disable", query: select $1}, timeout: 200ms, on_error: fail, fields: {tier: string}}
channels:
  sms: {webhook: "http://SERVER/hook/s3cr3t-path", headers: {Authorization: "Bearer ${HOOK_TOKEN}"}}
metrics: {interval: 1s, influxdb: {url: "http://SERVER/influx", token: s3cr3t-influx}}
logs: {level: debug, opensearch: {url: "http://SERVER/search", username: weir, password: s3cr3t-search}}
`

func mustKeepSecrets(t *testing.T, where, text string) {
	t.Helper()
	// Basic authentication sends a password encoded.
	for _, form := range []string{planted, base64.StdEncoding.EncodeToString([]byte("weir:" + planted + "-"))} {
		if at := strings.Index(text, form); at >= 0 {
			t.Errorf("%s gives a secret away: %s", where, text[max(at-200, 0):min(at+60, len(text))])
		}
	}
}

// A guardedProject has a secret for each server. They refuse, and repeat what they were sent.
type guardedProject struct {
	*testing.T
	dir, broker, server string
}

func newGuardedProject(t *testing.T) guardedProject {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "weir", planted+"-kafka"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"message": %[1]q, "error": %[1]q}`, fmt.Sprint("refused ", r.URL, r.Header["Authorization"], r.Header["X-Key"]))
	}))
	t.Cleanup(server.Close)
	g := guardedProject{t, t.TempDir(), cluster.ListenAddrs()[0], server.URL}
	t.Setenv("HOOK_TOKEN", planted+"-hook")
	t.Setenv("WEIR_TOKEN", planted+"-console-0123456789")
	t.Setenv("GRAFANA_TOKEN", planted+"-grafana")
	t.Chdir(g.dir)
	write(t, "weir.yaml", strings.NewReplacer("BROKER", g.broker, "SERVER", server.Listener.Addr().String()).Replace(guardedPlatform))
	for id, steps := range map[string]string{"plain": "", "web": "lookup: {from: web}", "sql": "lookup: {from: sql}"} {
		write(t, "triggers/"+id+".yaml", fmt.Sprintf("{id: %s, source: calls, steps: [%s], notify: {channel: sms}}", id, steps))
	}
	return g
}

func (g guardedProject) run(args ...string) string {
	g.Helper()
	out, err := execute(g, args...)
	out += fmt.Sprint(err)
	mustKeepSecrets(g.T, "weir "+strings.Join(args, " "), out)
	return out
}

func (g guardedProject) await(what string, read func() string, pattern string) []string {
	g.Helper()
	deadline := time.After(time.Minute)
	for tick := time.Tick(50 * time.Millisecond); ; {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(read()); match != nil {
			return match
		}
		select {
		case <-tick:
		case <-deadline:
			g.Fatalf("%s never showed %s:\n%.5000s", what, pattern, read())
		}
	}
}

func (g guardedProject) get(url string) string {
	request, err := http.NewRequestWithContext(g.Context(), http.MethodGet, url, nil)
	if err != nil {
		g.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("WEIR_TOKEN"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		g.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		g.Errorf("%s: %s, %v: %s", url, response.Status, err, body)
	}
	mustKeepSecrets(g.T, url, string(body))
	return string(body)
}

func (g guardedProject) produce(topic, value string, at time.Time) {
	client, err := kgo.NewClient(kgo.SeedBrokers(g.broker), kgo.SASL(plain.Auth{User: "weir", Pass: planted + "-kafka"}.AsMechanism()))
	if err != nil {
		g.Fatal(err)
	}
	defer client.Close()
	if err := client.ProduceSync(g.Context(), &kgo.Record{Topic: topic, Value: []byte(value), Timestamp: at}).FirstErr(); err != nil {
		g.Fatal(err)
	}
}

func TestAWorkerKeepsItsCredentials(t *testing.T) {
	g := newGuardedProject(t)
	console, log, _ := g.startWorker()
	g.await("the worker", func() string { return g.run("trigger", "submit") }, "is in force")
	g.run("trace", "add", "ann")
	now := time.Now()
	g.produce("calls", `{"who": "ann"}`, now.Add(-time.Second))
	g.produce("calls", `{"who": "one who moves the watermark"}`, now)
	g.await("the rejects", func() string { return g.get(console + "/api/rejects") }, `(?s)did not answer.*did not answer`)
	g.produce("packed", "\x00\x00\x00\x00\x01\x02a", now)
	for _, failure := range []string{"(?i)registry.*401|401.*registry", "(?i)influx", "sms.*401|401.*sms", "(?i)search|log server"} {
		g.await("the log", log, failure)
	}
	for _, path := range []string{"/metrics", "/api/project", "/api/status", "/api/triggers", "/api/triggers/web", "/api/notifications", "/api/why?key=ann", "/api/alerts"} {
		g.get(console + path)
	}
	mustKeepSecrets(t, "the log", log())
}

func TestCommandsAndTheirFilesKeepCredentials(t *testing.T) {
	g := newGuardedProject(t)
	write(t, "features/fails.feature", "Feature: F\nScenario: S\nGiven I submit all triggers\nThen 1 notification is sent\n")
	mustHave(t, g.run("check"), "ok")
	mustHave(t, g.run("test", "-f", "html:out/r.html", "-f", "junit:out/r.xml", "-f", "cucumber:out/r.json"), "1 failed")
	mustHave(t, g.run("grafana", "export", "--out", "out/grafana"), "wrote")
	mustHave(t, g.run("grafana", "push", "--url", g.server), "401")
	mustHave(t, g.run("trace", "show", "ann"), "401")
	g.run("grafana", "export", "--out", "out/login", "--datasource-url", "http://weir:"+planted+"@127.0.0.1:8086")
	g.run("test", "--on", "live", "--url", g.server)
	g.run("run", "--help")
	err := filepath.WalkDir("out", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		mustKeepSecrets(t, path, string(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// A slip of the pen beside a secret must not get it quoted back.
func TestMistakesInWeirYamlKeepCredentials(t *testing.T) {
	g := newGuardedProject(t)
	clean, err := os.ReadFile("weir.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, slip := range [][2]string{
		{": s3cr3t", ":s3cr3t"}, {": s3cr3t", " s3cr3t"}, {": s3cr3t", "=s3cr3t"}, {": s3cr3t", ": *s3cr3t"}, {": s3cr3t", ": !s3cr3t"}, {": s3cr3t", ": @s3cr3t"},
		{": s3cr3t", ": a,s3cr3t"}, {": s3cr3t", `: "s3cr3t`}, {"http://", "htp:/"}, {"postgres://", "postgres://%"}, {"password", "pasword"},
	} {
		write(t, "weir.yaml", string(bytes.ReplaceAll(clean, []byte(slip[0]), []byte(slip[1]))))
		command := []string{"check"}
		if slip[0] == "postgres://" {
			command = []string{"run", "--listen", "127.0.0.1:0"}
		}
		if out := g.run(command...); strings.HasSuffix(out, "<nil>") {
			t.Errorf("%q was taken", slip[1])
		}
	}
}
