package registry

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
)

var kinds = []Kind{Confluent, Hortonworks}

// A watched client runs on a clock that the test moves.
type watched struct {
	*testing.T
	client *Client
	clock  time.Time
}

func watch(t *testing.T, registry project.Registry) *watched {
	w := &watched{T: t, client: must(New(registry)), clock: time.Now()}
	w.client.now = func() time.Time { return w.clock }
	t.Cleanup(w.client.Close)
	return w
}

// lookAfter lets some time pass, and returns what firstField does.
func (w *watched) lookAfter(wait time.Duration, prefix []byte) string {
	w.clock = w.clock.Add(wait)
	return firstField(w.T, w.client, prefix)
}

// A gateway stands between a client and a fake registry.
type gateway struct {
	*watched
	// sound names a schema whose field is "sound". The client has not yet looked it up.
	sound []byte
}

// An interceptor answers a request itself, or passes it to the registry.
type interceptor func(w http.ResponseWriter, r *http.Request, registry http.Handler)

func startGateway(t *testing.T, kind Kind, intercept interceptor) gateway {
	server, direct := start(t, kind)
	registry := httputil.NewSingleHostReverseProxy(must(url.Parse(server.URL)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, registry) }))
	t.Cleanup(front.Close)
	sound := must(direct.Register(t.Context(), "t", recordWith("sound")))
	return gateway{watch(t, project.Registry{URL: front.URL, Kind: project.RegistryKind(kind)}), sound}
}

// answering intercepts the requests that matches picks.
func answering(answer http.HandlerFunc, matches func(path string) bool) interceptor {
	return func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		if matches(r.URL.Path) {
			answer(w, r)
		} else {
			registry.ServeHTTP(w, r)
		}
	}
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// badAnswers say when they fail an event, if one id alone gets them.
var badAnswers = map[string]struct {
	answer http.HandlerFunc
	fails  string
}{
	"a redirect":       {reply(http.StatusMovedPermanently, ""), "at once"},
	"400":              {reply(http.StatusBadRequest, "bad id"), "at once"},
	"404 with a page":  {reply(http.StatusNotFound, "<html>"), "at once"},
	"404 with JSON":    {reply(http.StatusNotFound, `{"message":"no route"}`), "at once"},
	"404 with a code":  {reply(http.StatusNotFound, `{"error_code":404}`), "at once"},
	"405":              {reply(http.StatusMethodNotAllowed, ""), "at once"},
	"422":              {reply(http.StatusUnprocessableEntity, "{}"), "at once"},
	"too large":        {reply(http.StatusOK, strings.Repeat(" ", httpcall.MaxAnswerBytes+1)), "at once"},
	"403":              {reply(http.StatusForbidden, `{"error_code":40301}`), "later"},
	"500":              {reply(http.StatusInternalServerError, `{"error_code":50001}`), "later"},
	"504":              {reply(http.StatusGatewayTimeout, ""), "later"},
	"200 with a page":  {reply(http.StatusOK, "<html>"), "later"},
	"200 with nothing": {reply(http.StatusOK, "{}"), "later"},
	"hanging up":       {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "later"},
	"401":              {reply(http.StatusUnauthorized, ""), "never"},
	"429":              {reply(http.StatusTooManyRequests, ""), "never"},
}

func isID7(path string) bool { return strings.HasSuffix(path, "/7") }

func TestABadAnswerForOneIDFailsItsEventsAlone(t *testing.T) {
	outcomes := map[string][3]string{
		"at once": {"unknown", "unknown", "unknown"},
		"later":   {"down", "unknown", "unknown"},
		"never":   {"down", "down", "down"},
	}
	for _, kind := range kinds {
		for name, bad := range badAnswers {
			g := startGateway(t, kind, answering(bad.answer, isID7))
			// The last look finds the verdict forgotten, and must not wait a second time.
			got := [3]string{g.lookAfter(0, Prefix(7)), g.lookAfter(patience, Prefix(7)), g.lookAfter(unknownFor, Prefix(7))}
			next := g.lookAfter(0, g.sound)
			if got != outcomes[bad.fails] || next != "sound" {
				t.Errorf("%v, %s: got %v and then %s, want a failure %s", kind, name, got, next, bad.fails)
			}
		}
	}
}

func TestABadAnswerToEverythingFailsNoEvent(t *testing.T) {
	for _, kind := range kinds {
		for name, bad := range badAnswers {
			var isMended atomic.Bool
			g := startGateway(t, kind, answering(bad.answer, func(string) bool { return !isMended.Load() }))
			during := g.lookAfter(0, g.sound) + " " + g.lookAfter(time.Hour, g.sound)
			isMended.Store(true)
			after := g.lookAfter(0, g.sound)
			if during != "down down" || after != "sound" {
				t.Errorf("%v, %s: got %s, then %s", kind, name, during, after)
			}
		}
	}
}

func TestARegistryThatListsButCannotReadIsDown(t *testing.T) {
	g := startGateway(t, Confluent, answering(badAnswers["500"].answer, func(path string) bool { return path != "/subjects" }))
	got := g.lookAfter(0, g.sound) + " " + g.lookAfter(time.Hour, g.sound)
	if got != "down down" {
		t.Errorf("got %s", got)
	}
}

func TestAnOutageDoesNotCountAgainstAnID(t *testing.T) {
	var isDown atomic.Bool
	g := startGateway(t, Confluent, answering(badAnswers["500"].answer, func(path string) bool { return isDown.Load() || isID7(path) }))
	var got []string
	for _, down := range []bool{false, true, false, false} {
		isDown.Store(down)
		got = append(got, g.lookAfter(patience, Prefix(7)))
	}
	if fmt.Sprint(got) != "[down down down unknown]" {
		t.Errorf("got %v", got)
	}
}

func TestAPassingFaultFailsNoEvent(t *testing.T) {
	for name, fails := range map[string]func(request int64) bool{
		"the first request":   func(request int64) bool { return request == 1 },
		"every other request": func(request int64) bool { return request%2 == 1 },
	} {
		var requests atomic.Int64
		g := startGateway(t, Confluent, answering(http.NotFound, func(string) bool { return fails(requests.Add(1)) }))
		got := g.lookAfter(0, g.sound)
		if got != "sound" {
			t.Errorf("a 404 for %s gave %s", name, got)
		}
	}
}

func TestAProxyThatHidesTheRegistrysErrors(t *testing.T) {
	for _, kind := range kinds {
		g := startGateway(t, kind, func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
			answer := httptest.NewRecorder()
			registry.ServeHTTP(answer, r)
			if answer.Code == http.StatusOK {
				fmt.Fprint(w, answer.Body)
			} else {
				http.Error(w, "<html>", answer.Code)
			}
		})
		got := g.lookAfter(0, Prefix(7)) + " " + g.lookAfter(0, g.sound)
		if got != "unknown sound" {
			t.Errorf("%v: got %s", kind, got)
		}
	}
}

func TestBrokenReferencesFailTheEvent(t *testing.T) {
	g := startGateway(t, Hortonworks, answering(badAnswers["400"].answer, func(path string) bool { return strings.Contains(path, "/refused/") }))
	including := func(name, included string) []byte {
		text := fmt.Sprintf(`{"includeSchemas":[{"name":%q,"version":1}],"type":"record","name":%q,"fields":[{"name":"f","type":"Absent"}]}`, included, name)
		return must(g.client.Register(t.Context(), name, &schema.Schema{Avro: text}))
	}
	including("link0", "t")
	for i := 1; i < maxReferences; i++ {
		including(fmt.Sprint("link", i), fmt.Sprint("link", i-1))
	}
	for name, included := range map[string]string{
		"itself": "itself", "ping": "pong", "pong": "ping", "missing": "nobody", "unnamed": "", "dots": "..", "odd": "refused",
		"long": fmt.Sprint("link", maxReferences-1),
	} {
		got := g.lookAfter(0, including(name, included))
		if got != "unknown" {
			t.Errorf("a schema that includes %q gave %s", included, got)
		}
	}
}

func TestAFloodOfUnknownIDsIsNotKept(t *testing.T) {
	_, client := start(t, Hortonworks)
	for id := range uint64(maxFailed + 100) {
		got := firstField(t, client, binary.BigEndian.AppendUint64([]byte{hortonLongID}, id<<50))
		if got != "unknown" {
			t.Fatalf("the id %d gave %s", id<<50, got)
		}
	}
	kept := len(client.failed) + len(client.known)
	if kept > maxFailed {
		t.Errorf("%d prefixes are kept", kept)
	}
}

// FuzzAnyPrefixIsUsedOrRefused asks a registry that has no route for GUIDs.
func FuzzAnyPrefixIsUsedOrRefused(f *testing.F) {
	for first := range byte(6) {
		for _, size := range []int{0, 4, 8, 12, 16} {
			f.Add(append([]byte{first}, strings.Repeat("\xff", size)...))
		}
	}
	f.Fuzz(func(t *testing.T, prefix []byte) {
		for _, kind := range kinds {
			g := startGateway(t, kind, answering(http.NotFound, func(path string) bool { return strings.Contains(path, "/guids/") }))
			got := g.lookAfter(0, prefix)
			if got == "down" {
				t.Errorf("%v took %x for an outage", kind, prefix)
			}
		}
	})
}
