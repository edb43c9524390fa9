package httpcall

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestFailuresAreBoundedAndHideTheAddress(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/seconds":
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(http.StatusTooManyRequests)
		case "/date":
			w.Header().Set("Date", "Sat, 01 Mar 2025 10:00:00 GMT")
			w.Header().Set("Retry-After", "Sat, 01 Mar 2025 10:05:00 GMT")
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/large":
			fmt.Fprint(w, strings.Repeat("x", MaxAnswerBytes+1))
		case "/silent":
			<-r.Context().Done()
		}
	}))
	call := func(path string, timeout int64) error {
		client, _ := New(Options{Timeout: timeout})
		_, err := client.Do(t.Context(), http.MethodGet, strings.Replace(server.URL, "//", "//user:secret@", 1)+path+"?token=secret", nil, nil)
		return err
	}
	for path, want := range map[string]struct {
		message string
		wait    time.Duration
	}{
		"/moved":   {"the answer was 302 Found", 0},
		"/seconds": {"the answer was 429 Too Many Requests", 2 * time.Minute},
		"/date":    {"the answer was 503 Service Unavailable", 5 * time.Minute},
		"/large":   {"the answer is larger than the limit of 4 MiB", 0},
	} {
		if err := call(path, 0); fmt.Sprint(err) != want.message || RetryAfter(err) != want.wait {
			t.Errorf("%s: got %v and %v", path, err, RetryAfter(err))
		}
	}
	if err := call("/silent", 20); fmt.Sprint(err) != "no answer in time" || !IsOutage(err) {
		t.Errorf("got %v", err)
	}
	server.Close()
	if err := call("/", 0); err == nil || strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "127.0.0.1") {
		t.Errorf("got %v", err)
	}
}
