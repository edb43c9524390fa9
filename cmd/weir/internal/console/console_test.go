package console

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/weirlab/weir/cmd/weir/internal/guard"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/preprod"
)

// A site is a guarded console on a platform of its own, with no generated events.
type site struct {
	testing.TB
	env *preprod.Environment
	url string
}

func open(t testing.TB, dir string) site {
	env := must(preprod.Start(t.Context(), preprod.Options{Project: must(project.Load(dir)), NoTraffic: true}))
	t.Cleanup(func() { env.Close() })
	return site{t, env, serve(t, must(ForPreprod(env)), "")}
}

func serve(t testing.TB, c *Console, token string) string {
	mux := http.NewServeMux()
	c.Mount(mux)
	server := httptest.NewServer(guard.Wrap(mux, token))
	t.Cleanup(c.Close)
	t.Cleanup(server.Close)
	return server.URL
}

// call sends a request such as "GET triggers".
func (s site) call(request, body string) (int, string) {
	method, path, _ := strings.Cut(request, " ")
	response, err := http.DefaultClient.Do(must(http.NewRequest(method, s.url+"/api/"+path, strings.NewReader(body))))
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (s site) expect(request, body string, status int, want string) {
	s.Helper()
	if got, answer := s.call(request, body); got != status || !strings.Contains(answer, want) {
		s.Errorf("%s: got %d %s\nwant %d with %s", request, got, answer, status, want)
	}
}

func (s site) await(request, want string) {
	s.Helper()
	eventually(s.TB, request, want, func() string {
		_, answer := s.call(request, "")
		return answer
	})
}

func eventually(t testing.TB, what, want string, read func() string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for tick := time.Tick(25 * time.Millisecond); ; <-tick {
		if got := read(); strings.Contains(got, want) {
			return
		} else if ctx.Err() != nil {
			t.Fatalf("%s never had %s; it has\n%s", what, want, got)
		}
	}
}

func get[T any](s site, path string) (answer T) {
	_, body := s.call("GET "+path, "")
	must(0, json.Unmarshal([]byte(body), &answer))
	return answer
}

func TestTheLifeOfATrigger(t *testing.T) {
	t.Parallel()
	s := open(t, "testdata/shop")
	const plain = `"yaml": "{id: t, source: orders, notify: {channel: push}}"`
	s.expect("POST triggers", `{"yaml": "{id: t, source: orders, steps: [delay: 1h], notify: {channel: push}}", "replaces": 0}`, 200, `{"id":"t","version":1`)
	s.expect("POST triggers", `{"yaml": "id: t\nsource: orders\nsteps: [delay: 1h]\nnotify: {channel: push}"}`, 200, `"version":1,"unchanged":true`)
	s.expect("POST triggers", `{`+plain+`, "replaces": 0}`, 409, "version 1 of")
	s.expect("POST triggers", `{`+plain+`}`, 422, "Drop what this version lacks")
	s.expect("POST triggers", `{"yaml": "{id: t, source: order, notify: {channel: push}}"}`, 422, `"path":["source"]`)
	s.expect("GET triggers", "", 200, `"id":"t","version":1`)
	s.expect("DELETE triggers/t", "", 200, `"id":"t"`)
	s.expect("DELETE triggers/t", "", 422, "no trigger")
	s.expect("GET triggers/t", "", 200, `"withdrawn":true`)
	s.expect("POST triggers", `{`+plain+`, "replaces": 1}`, 409, "withdrawn meanwhile")
	s.expect("POST triggers", `{`+plain+`, "replaces": 0}`, 200, `"version":2`)
	s.expect("GET triggers", "", 200, `"id":"t","version":2`)
	if versions := get[triggerDetail](s, "triggers/t").Versions; len(versions) != 2 || !strings.Contains(versions[1].YAML, "delay") || versions[1].Submitted.IsZero() {
		t.Errorf("got the versions %+v", versions)
	}
}

func TestWhatBecomesOfEvents(t *testing.T) {
	t.Parallel()
	s := open(t, "testdata/shop")
	s.expect("POST triggers", `{"yaml": "{id: ratio, shadow: true, source: orders, notify: {channel: push, to: '\"desk\"', fields: {x: 100 / amount, exact: amount}}}"}`, 200, "")
	s.expect("POST events/orders", `[{"user": "a/b", "amount": 150.10}, {"user": "a/b", "amount": 0}]`, 200, `"source":"orders"`)
	s.await("GET notifications?to=a%2Fb&outcome=sent", "Thanks for 150.10")
	s.await("GET notifications?outcome=withheld", `"exact":"150.10"`)
	s.expect("GET notifications?trigger=ratio&outcome=sent", "", 200, "[]")
	s.await("GET why?key=a%2Fb", "is false: 0")
	s.await("GET why?key=desk", "shadow")
	s.await("GET triggers/big-order", `"steps":[{"kind":"filter","in":2,"out":1},{"kind":"limit","in":1,"out":1}],"waiting":0,"sent":1`)

	s.expect("POST events/orders", `{"user": "a/b", "amount": 1, "at": "-1h"}`, 200, "")
	s.await("GET rejects?cause=late&key=a%2Fb", `"cause":"late"`)
	if failed := get[[]row[reject]](s, "rejects?cause=failed"); len(failed) != 1 || failed[0].Record.Trigger != "ratio" {
		t.Errorf("got the failures %+v", failed)
	}
}

func TestOnlyTheNewestNotificationsAreKept(t *testing.T) {
	t.Parallel()
	s := open(t, "testdata/shop")
	s.expect("POST triggers", `{"yaml": "{id: all, source: payments, notify: {channel: push}}"}`, 200, "")
	s.expect("POST events/payments", strings.Repeat(`{"user": "early", "paid": 1}`+"\n", 5*tailLength), 200, "")
	s.await("GET triggers/all", fmt.Sprintf(`"sent":%d`, 5*tailLength))
	s.expect("POST events/payments", `{"user": "early", "paid": 1} {"user": "last", "paid": 1}`, 200, "")
	s.await("GET notifications?limit=2", `"to":"last"`)
	if got := len(get[[]row[notification]](s, "notifications?limit=2000")); got != tailLength {
		t.Errorf("got %d, want %d", got, tailLength)
	}
	if got := len(get[story](s, "why?key=early").Events); got != storyEvents {
		t.Errorf("the story has %d events, want %d", got, storyEvents)
	}
}

func TestRatesFaultsAndWatches(t *testing.T) {
	t.Parallel()
	s := open(t, "testdata/shop")
	s.expect("PUT rates/orders", `{"per_second": 2.5}`, 200, `{"source":"orders","per_second":2.5}`)
	s.expect("PUT watched?key=k", "", 200, `["k"]`)
	s.expect("GET why?key=k", "", 200, `"watched":true`)
	s.expect("DELETE watched?key=k", "", 200, `[]`)
	s.await("GET status", `"workers":1`)
	s.expect("PUT faults", `{"kind": "engine-stopped", "active": true}`, 200, `"alert":"EngineDown","active":true`)
	s.expect("GET triggers", "", 200, `"id":"big-order"`)
	s.expect("PUT faults", `{"kind": "engine-stopped"}`, 200, `"alert":"EngineDown","active":false`)
}

func TestBadRequestsAreExplained(t *testing.T) {
	t.Parallel()
	s := open(t, "testdata/shop")
	s.expect("POST check", `id: t`, 400, "not the JSON")
	s.expect("POST check", `{"yml": ""}`, 400, "yml")
	s.expect("POST check", `{"yaml": ""} {"yaml": ""}`, 400, "not the JSON")
	s.expect("POST check", `{}`, 400, "either")
	s.expect("POST check", `{"yaml": "a: ["}`, 200, `"tree":null`)
	s.expect("POST check", `{"tree": {}}`, 200, "is missing")
	s.expect("POST triggers", strings.Repeat(" ", maxRequest+1), 413, "1 MiB")
	s.expect("GET triggers/nope", "", 404, "nope")
	s.expect("GET dashboards/nope", "", 404, "nope")
	s.expect("GET dashboards/overview?minutes=0", "", 400, "from 1 to 30")
	s.expect("GET rejects?limit=-1", "", 400, "from 1 to 2000")
	s.expect("GET why", "", 400, "name a key")
	s.expect("POST events/order", `{}`, 404, "did you mean")
	s.expect("POST events/orders", `{"user": "a", "amount": "lots"}`, 422, "amount")
	s.expect("PUT rates/orders", `{}`, 400, "per_second")
	s.expect("PUT rates/orders", `{"per_second": -1}`, 422, "")
	s.expect("PUT faults", `{"kind": "fire"}`, 422, "no fault")
}

func TestAWorkersConsoleCannotPushOrBreak(t *testing.T) {
	t.Parallel()
	s := open(t, "testdata/shop")
	s.url = serve(t, must(ForWorker(s.env.Project, "w1", s.env.Daemon())), "")
	s.expect("GET project", "", 200, `"worker":"w1","preproduction":false`)
	for _, request := range []string{"POST events/orders", "PUT rates/orders", "PUT faults"} {
		s.expect(request, "{}", 404, "")
	}
}
