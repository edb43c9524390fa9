package guard_test

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/weirlab/weir/cmd/weir/internal/guard"
)

const token = "0123456789abcdef"

var reading = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	}
})

func TestWhoGetsThrough(t *testing.T) {
	type header = map[string]string
	const local, named = "http://127.0.0.1:8470", "http://weir.example"
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+token))
	link := header{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
	for name, c := range map[string]struct {
		token, method, url string
		header             header
		want               int
	}{
		"a program":                 {"", "POST", local + "/api/triggers", nil, 200},
		"localhost":                 {"", "GET", "http://localhost:8470/", nil, 200},
		"IPv6":                      {"", "GET", "http://[::1]:8470/", nil, 200},
		"its own page":              {"", "POST", local + "/api/triggers", header{"Origin": local}, 200},
		"a foreign page submits":    {"", "POST", local + "/api/triggers", header{"Origin": "http://other.example"}, 403},
		"a foreign page reads":      {"", "GET", local + "/api/triggers", header{"Origin": "http://other.example"}, 403},
		"a sandboxed page":          {"", "POST", local + "/api/triggers", header{"Origin": "null"}, 403},
		"a page on another port":    {"", "GET", local + "/metrics", header{"Sec-Fetch-Site": "same-site"}, 403},
		"a link to the console":     {"", "GET", local + "/", link, 200},
		"a link to the API":         {"", "GET", local + "/api/triggers", link, 403},
		"a foreign form":            {"", "POST", local + "/", link, 403},
		"a rebound name":            {"", "GET", named + "/api/triggers", header{"Sec-Fetch-Site": "same-origin"}, 403},
		"a name that looks local":   {"", "GET", "http://localhost.other.example/", nil, 403},
		"no token":                  {token, "GET", local + "/", nil, 401},
		"no token for metrics":      {token, "GET", named + "/metrics", nil, 401},
		"no token below healthz":    {token, "GET", named + "/healthz/../metrics", nil, 401},
		"no token for healthz":      {token, "GET", named + "/healthz", nil, 200},
		"no token for readyz":       {token, "GET", named + "/readyz", nil, 200},
		"a wrong token":             {token, "GET", named + "/", header{"Authorization": "Bearer " + token + "0"}, 401},
		"a bearer":                  {token, "GET", named + "/", header{"Authorization": "Bearer " + token}, 200},
		"a password":                {token, "GET", named + "/", header{"Authorization": basic}, 200},
		"a foreign page, logged in": {token, "POST", named + "/api/triggers", header{"Authorization": basic, "Origin": "http://other.example"}, 403},
	} {
		request, recorder := httptest.NewRequest(c.method, c.url, nil), httptest.NewRecorder()
		for key, value := range c.header {
			request.Header.Set(key, value)
		}
		guard.Wrap(reading, c.token).ServeHTTP(recorder, request)
		if recorder.Code != c.want || !strings.HasPrefix(recorder.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: got %d with %v, want %d and a policy", name, recorder.Code, recorder.Header(), c.want)
		}
	}
}

func TestRequestsAreBounded(t *testing.T) {
	site, err := guard.Open("127.0.0.1:0", "")
	if err != nil {
		t.Fatal(err)
	}
	defer site.Close()
	site.Serve(reading)
	for want, c := range map[int]struct{ body, header int }{200: {16 << 20, 1 << 10}, 413: {32<<20 + 1, 0}, 431: {0, 80 << 10}} {
		request, _ := http.NewRequest(http.MethodPost, site.URL(), strings.NewReader(strings.Repeat("x", c.body)))
		request.Header.Set("Padding", strings.Repeat("x", c.header))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%+v: got %d, want %d", c, response.StatusCode, want)
		}
	}
}

func TestOtherAddressesNeedAToken(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := guard.Open(address, ""); err == nil || !strings.Contains(err.Error(), "needs a token") {
			t.Errorf("%s: got %v", address, err)
		}
	}
	if _, err := guard.Open("127.0.0.1:0", "hunter2"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a short token gave %v", err)
	}
}
