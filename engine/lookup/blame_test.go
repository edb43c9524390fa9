package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirlab/weir/engine"
)

func TestOnlyAnErrorThatOtherKeysDoNotMeetFailsAnEvent(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		// lookups is how many it takes to blame the key, ten seconds apart; 0 for never.
		lookups int
	}{
		"a bad request":   {http.StatusBadRequest, 1},
		"a page of HTML":  {http.StatusOK, 1},
		"a crash":         {http.StatusInternalServerError, maxStrikes},
		"no capacity":     {http.StatusServiceUnavailable, 0},
		"a refused login": {http.StatusForbidden, maxStrikes},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var isDown atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/good" && !isDown.Load() {
					fmt.Fprint(w, "{}")
					return
				}
				w.WriteHeader(c.status)
				fmt.Fprint(w, "<html>")
			}))
			defer server.Close()
			p := projectWith(t, `url: "`+server.URL+`/{key}"`)
			services, err := New(p)
			if err != nil {
				t.Fatal(err)
			}
			defer services.Close()
			clock := time.Now()
			services.byName["crm"].now = func() time.Time { return clock }
			lookUp := func(key string) error {
				clock = clock.Add(10 * time.Second)
				_, err := services.Lookup(t.Context(), p.Services[0], key)
				return err
			}
			if err := lookUp("first"); errors.Is(err, engine.ErrWrongAnswer) != (c.status == http.StatusBadRequest) {
				t.Fatalf("before any answer: %v", err)
			}
			if err := lookUp("good"); err != nil {
				t.Fatal(err)
			}
			isDown.Store(true)
			for range c.lookups {
				if err := lookUp("bad"); err == nil || errors.Is(err, engine.ErrWrongAnswer) {
					t.Fatalf("in an outage: %v", err)
				}
			}
			isDown.Store(false)
			for i := 1; i <= cmp.Or(c.lookups, maxStrikes+1); i++ {
				if err := lookUp("bad"); errors.Is(err, engine.ErrWrongAnswer) != (i == c.lookups) {
					t.Fatalf("lookup %d: %v", i, err)
				}
			}
		})
	}
}
