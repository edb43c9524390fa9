package lookup

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
)

var _ engine.Services = (*Services)(nil)

func projectWith(t *testing.T, service string) *project.Project {
	t.Helper()
	p, err := project.Parse("sources: {s: {key: k, fields: {k: int}}}\nservices:\n  crm: {fields: {creditLimit: decimal?, segment: string?}, "+service+"}", diag.Place{}, "")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// asker returns a function that gives a key's answer, "miss" or the error's text.
func asker(t *testing.T, service string) func(key string) string {
	t.Helper()
	p := projectWith(t, service)
	services, err := New(p)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(services.Close)
	return func(key string) string {
		answer, err := services.Lookup(t.Context(), p.Services[0], key)
		if err != nil {
			return err.Error()
		} else if answer == nil {
			return "miss"
		}
		return string(answer)
	}
}

func TestKeysStayKeys(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/customers/{key}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "{%s|%s|%d}", r.PathValue("key"), r.URL.Query().Get("id"), len(r.URL.Query()))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	ask := asker(t, `url: "`+server.URL+`/customers/{key}?id={key}"`)
	for _, key := range []string{"+48 500", "a/b?c", "a&admin=1#x", "100%", "{key}", "Żółć", "a\r\nb", "a..b"} {
		if got, want := ask(key), "{"+key+"|"+key+"|1}"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, key := range []string{"", ".", "..", "../admin", `a\..\b`, "/"} {
		if got := ask(key); !strings.Contains(got, "would name another path") {
			t.Errorf("%q: got %q", key, got)
		}
	}
}

func TestAnswersOverHTTP(t *testing.T) {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch key, call := r.URL.Path[1:], calls.Add(1); {
		case key == "unknown":
			http.NotFound(w, r)
		case key == "forbidden":
			w.WriteHeader(http.StatusForbidden)
		case key == "broken", key == "flaky" && call == 1:
			w.WriteHeader(http.StatusBadGateway)
		case key == "large":
			fmt.Fprint(w, "{"+strings.Repeat(" ", httpcall.MaxAnswerBytes)+"}")
		case key != "empty":
			fmt.Fprintf(w, `{"segment":%q}`, r.Header.Get("X-Token"))
		}
	}))
	defer server.Close()
	t.Setenv("WEIR_CRM", server.URL)
	for key, want := range map[string]string{
		"known": `1 {"segment":"gold"}`, "flaky": `2 {"segment":"gold"}`, "unknown": "1 miss", "forbidden": "3 the answer was 403",
		"broken": "3 the answer was 502", "large": "1 the answer is larger", "empty": "1 the answer is not a JSON object",
	} {
		calls.Store(0)
		answer := asker(t, `url: "${WEIR_CRM}/{key}", headers: {X-Token: gold}`)(key)
		if got := fmt.Sprint(calls.Load(), " ", answer); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
}

// silent is a backend that never answers.
type silent struct{ inFlight, calls atomic.Int64 }

func (s *silent) close() {}

func (s *silent) ask(ctx context.Context, _ string) ([]byte, error) {
	s.calls.Add(1)
	s.inFlight.Add(1)
	defer s.inFlight.Add(-1)
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestCallsAreBoundedAndTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, backend := projectWith(t, `url: "http://unused/{key}", concurrency: 3, timeout: 1s`), &silent{}
		services, _ := New(p)
		services.byName["crm"].backend = backend
		start := time.Now()
		var lookups sync.WaitGroup
		for range 6 {
			lookups.Go(func() {
				if _, err := services.Lookup(t.Context(), p.Services[0], "k"); err == nil {
					t.Error("silence was taken for a miss")
				}
			})
		}
		if synctest.Wait(); backend.inFlight.Load() != 3 {
			t.Errorf("%d calls are in flight", backend.inFlight.Load())
		}
		if lookups.Wait(); backend.calls.Load() != 6*attempts || time.Since(start) != 6*time.Second {
			t.Errorf("%d calls in %v of virtual time", backend.calls.Load(), time.Since(start))
		}
	})
}

func TestBadSettingsAreNamedWithoutTheirSecrets(t *testing.T) {
	t.Setenv("WEIR_SECRET", "secret")
	for service, want := range map[string]string{
		`url: "${WEIR_UNSET}/{key}"`:                                          "needs WEIR_UNSET",
		`url: "http://{key}.example/${WEIR_SECRET}"`:                          "the URL is not like",
		`url: "http://crm/${WEIR_SECRET}#{key}"`:                              "where the key goes",
		`sql: {dsn: "postgres://u:${WEIR_SECRET}@h:x/d", query: "select $1"}`: "the dsn is not like",
		`sql: {dsn: "postgres://h/d", query: "select '{key}'"}`:               "write $1",
	} {
		_, err := New(projectWith(t, service))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, `service "crm": `) || !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s: got %s, want %s", service, got, want)
		}
	}
}
