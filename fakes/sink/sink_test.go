package sink

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirlab/weir/engine"
)

func TestWebhookTakesEachIDOnceAndCanBeQueried(t *testing.T) {
	s := NewKeeping(2)
	s.SetDown("mail", true)
	serve := func(method, target, key, body string) *httptest.ResponseRecorder {
		request, answer := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Idempotency-Key", key)
		s.ServeHTTP(answer, request)
		return answer
	}
	var statuses []int
	for _, c := range [][3]string{{"1", "1", "sms"}, {"2", "2", "sms"}, {"2", "2", "sms"}, {"3", "3", "push"}, {"4", "4", "mail"}, {"5", "other", "sms"}} {
		statuses = append(statuses, serve(http.MethodPost, "/", c[1], fmt.Sprintf(`{"id":%q,"channel":%q}`, c[0], c[2])).Code)
	}
	if got := fmt.Sprint(statuses, s.Repeats(), s.WaitFor(t.Context(), 3)); got != "[204 204 204 204 503 400] 1 <nil>" {
		t.Errorf("got %s", got)
	}
	if listed := serve(http.MethodGet, "/?channel=sms", "", "").Body.String(); strings.Count(listed, `"id"`) != 1 || !strings.Contains(listed, `"id":"2"`) {
		t.Errorf("got %s", listed)
	}
}

func TestASlowSinkTakesNothingFromACallerThatGaveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New()
		s.SetDelay(time.Minute)
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if s.Send(impatient, engine.Notification{ID: "1"}) == nil || s.Send(t.Context(), engine.Notification{ID: "2"}) != nil || len(s.Received()) != 1 {
			t.Errorf("got %v", s.Received())
		}
	})
}
