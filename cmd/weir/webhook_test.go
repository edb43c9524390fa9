package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirlab/weir/engine"
)

const hookedPlatform = `
shards: 1
kafka:
  brokers: [%s]
  sasl: {mechanism: plain, username: weir, password: %s-kafka}
sources:
  calls: {key: who, format: json, partitions: 1, lateness: 1s, idle_after: 10ms, fields: {who: string}}
channels:
  sms: {%s}
`

const hookedFeature = `Feature: Live
  Scenario: A call
    Given I submit the trigger "plain"
    When "calls" receives:
      | who    |
      | tested |
    Then 1 notification is sent
`

// startWorker returns its address, its log so far, and how to stop it.
func (g guardedProject) startWorker(flags ...string) (url string, log func() string, stop func()) {
	logFile, err := os.Create(filepath.Join(g.TempDir(), "log"))
	if err != nil {
		g.Fatal(err)
	}
	worker := exec.CommandContext(g.Context(), "weir", append([]string{"run", "--listen", "127.0.0.1:0"}, flags...)...)
	worker.Stdout, worker.Stderr = logFile, logFile
	if err := worker.Start(); err != nil {
		g.Fatal(err)
	}
	stop = sync.OnceFunc(func() { _, _, _ = worker.Process.Signal(os.Interrupt), worker.Wait(), logFile.Close() })
	g.Cleanup(stop)
	log = func() string {
		content, _ := os.ReadFile(logFile.Name())
		return string(content)
	}
	url = g.await("the log", log, `"address":"([^"]+)"`)[1]
	g.await("the log", log, "shards assigned")
	return strings.TrimSuffix(url, "/"), log, stop
}

func TestAWebhookGetsNeitherThePastNorAScenario(t *testing.T) {
	g := newGuardedProject(t)
	var mutex sync.Mutex
	var recipients []string
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n engine.Notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			t.Error(err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		recipients = append(recipients, n.To)
	}))
	defer hook.Close()
	received := func() string {
		mutex.Lock()
		defer mutex.Unlock()
		return strings.Join(recipients, " ")
	}
	if err := os.RemoveAll("triggers"); err != nil {
		t.Fatal(err)
	}
	write(t, "triggers/plain.yaml", "{id: plain, source: calls, notify: {channel: sms}}")
	write(t, "features/live.feature", hookedFeature)
	write(t, "weir.yaml", fmt.Sprintf(hookedPlatform, g.broker, planted, ""))

	url, _, stop := g.startWorker()
	g.await("the submission", func() string { return g.run("trigger", "submit") }, "version 1 is in force")
	g.await("the same again", func() string { return g.run("trigger", "submit") }, "version 1 is in force, unchanged")
	g.produce("calls", `{"who": "earlier"}`, time.Now())
	g.await("the notifications", func() string { return g.get(url + "/api/notifications") }, "earlier")
	if out := g.run("test", "--on", "live", "--url", url); !strings.Contains(out, "--accept-scenarios") {
		t.Errorf("a worker that accepts no scenarios gave: %s", out)
	}
	stop()

	write(t, "weir.yaml", fmt.Sprintf(hookedPlatform, g.broker, planted, "webhook: "+hook.URL))
	url, _, _ = g.startWorker("--accept-scenarios")
	if out := g.run("test", "--on", "live", "--url", url); !strings.Contains(out, "1 passed") {
		t.Errorf("a worker that accepts scenarios gave: %s", out)
	}
	// With one shard the topic has one partition, so this one is read last.
	g.produce("calls", `{"who": "later"}`, time.Now())
	g.await("the webhook", received, "later")
	if got := received(); got != "later" {
		t.Errorf("the webhook got %s", got)
	}
}
