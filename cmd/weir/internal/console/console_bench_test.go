package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
)

// BenchmarkAPI times what the pages poll, through HTTP and the guard. The broker
// and the idle engine are in the same process.
func BenchmarkAPI(b *testing.B) {
	for _, size := range []struct{ triggers, notifications int }{{2, 10}, {2, 100_000}, {1000, 1000}} {
		b.Run(fmt.Sprintf("%d triggers, %d notifications", size.triggers, size.notifications), func(b *testing.B) {
			s := open(b, "testdata/shop")
			s.addTriggers(size.triggers - 1)
			s.notify(size.notifications)
			for _, path := range []string{
				"project", "status", "triggers", "triggers/t0", "notifications", "notifications?to=u1", "rejects", "why?key=u1", "alerts",
			} {
				b.Run(path, func(b *testing.B) {
					s.call("GET "+path, "") // The first request reads a topic's tail.
					for b.Loop() {
						if status, answer := s.call("GET "+path, ""); status != http.StatusOK {
							b.Fatal(answer)
						}
					}
				})
			}
		})
	}
}

// BenchmarkDashboard times the longest period, in all of which every trigger has been busy.
func BenchmarkDashboard(b *testing.B) {
	p := must(project.Load("testdata/shop"))
	for _, triggers := range []int{10, 1000} {
		counts := engine.Counts{Inputs: make([]engine.InputCounts, len(p.Inputs))}
		for i := range triggers {
			steps := []engine.StepCounts{{Kind: "filter", In: 9, Out: 3}}
			counts.Triggers = append(counts.Triggers, engine.TriggerCounts{ID: fmt.Sprint("t", i), Channel: "push", Steps: steps, Sent: 3})
		}
		c, recorder := &Console{metrics: must(newMetrics(p))}, telemetry.NewRecorder(p, "w1")
		for now := int64(0); now <= keptMinutes*calendar.Minute; now += sampleInterval {
			recorder.Committed(now, counts, engine.Status{}, 0, 0)
			c.metrics.sample(0, now, recorder)
		}
		mux := http.NewServeMux()
		c.Mount(mux)
		for _, name := range []string{"overview", "triggers"} {
			b.Run(fmt.Sprintf("%d triggers/%s", triggers, name), func(b *testing.B) {
				for b.Loop() {
					answer := httptest.NewRecorder()
					mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, fmt.Sprintf("/api/dashboards/%s?minutes=%d", name, keptMinutes), nil))
					if b.ReportMetric(float64(answer.Body.Len())/1024, "KiB"); answer.Code != http.StatusOK {
						b.Fatal(answer.Body)
					}
				}
			})
		}
	}
}

// addTriggers submits t0, t1 and so on. Each notifies of the payments of its number.
func (s site) addTriggers(n int) {
	var requests []control.Request
	for i := range n {
		text := fmt.Sprintf(`{id: t%d, source: payments, steps: [filter: paid == %[1]d], notify: {channel: push, text: "Thanks for {{ paid }}"}}`, i)
		requests = append(requests, control.Request{Action: control.Submit, Text: text})
	}
	must(s.env.Control.Request(s.Context(), requests...))
}

// notify has t0 send n notifications, each to a user of its own.
func (s site) notify(n int) {
	var events strings.Builder
	for i := range n {
		fmt.Fprintf(&events, `{"user": "u%d", "paid": 0}`+"\n", n-i)
	}
	must(s.env.Push(s.Context(), "payments", []byte(events.String())))
	s.await("GET triggers/t0", fmt.Sprintf(`"sent":%d`, n))
}
