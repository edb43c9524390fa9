package deliver

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
)

const second, minute, hour = calendar.Second, calendar.Minute, calendar.Hour

var errUnreachable = errors.New("connection refused")

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func status(code int) error { return &httpcall.StatusError{Status: code} }

// A rig runs a queue on virtual time and notes what happens, as "id@time".
type rig struct {
	*Queue
	now                        int64
	answer                     func(n engine.Notification) error
	tried, delivered, withheld []string
}

func newRig(hours string) *rig {
	channel := &project.Channel{}
	if hours != "" {
		channel.Hours, _ = calendar.ParseHours(hours, time.UTC)
	}
	return &rig{Queue: NewQueue(channel), answer: func(engine.Notification) error { return nil }}
}

// add takes the recipient from the id's first letter.
func (r *rig) add(id string, expiresIn int64) {
	n := engine.Notification{ID: id, To: id[:1], Time: time.UnixMilli(r.now)}
	if expiresIn > 0 {
		n.Expires = time.UnixMilli(r.now + expiresIn)
	}
	r.Add(n)
}

func (r *rig) stamp(text string) string {
	return fmt.Sprintf("%s@%v", text, time.Duration(r.now)*time.Millisecond)
}

func (r *rig) Send(_ context.Context, n engine.Notification) error {
	r.tried = append(r.tried, r.stamp(n.ID))
	return r.answer(n)
}

func (r *rig) runUntil(end int64) {
	for due, ok := r.NextDue(); ok && due <= end; due, ok = r.NextDue() {
		r.now = max(r.now, due)
		result := r.Flush(context.Background(), r.now, r)
		for _, n := range result.Delivered {
			r.delivered = append(r.delivered, r.stamp(n.ID))
		}
		for _, n := range result.Withheld {
			r.withheld = append(r.withheld, r.stamp(n.ID+":"+n.Reason))
		}
	}
	r.now = end
}

// failUntil has every attempt before end fail with err.
func (r *rig) failUntil(end int64, err error) {
	r.answer = func(engine.Notification) error {
		if r.now < end {
			return err
		}
		return nil
	}
}

// failOnly has every attempt at one notification fail with err.
func (r *rig) failOnly(id string, err error) {
	r.answer = func(n engine.Notification) error {
		if n.ID == id {
			return err
		}
		return nil
	}
}

func expect(t *testing.T, what string, got []string, want string) {
	t.Helper()
	if joined := strings.Join(got, " "); joined != want {
		t.Errorf("%s: got %q, want %q", what, joined, want)
	}
}

func TestRetriesBackOffAndKeepTheRecipientsOrder(t *testing.T) {
	r := newRig("")
	r.failUntil(80*second, errUnreachable)
	r.add("a1", 0)
	r.add("a2", 0)
	r.runUntil(hour)
	expect(t, "tried", r.tried, "a1@0s a1@1s a1@3s a1@7s a1@15s a1@31s a1@1m1s a1@1m31s a2@1m31s")
}

func TestRetryAfterPausesTheWholeChannel(t *testing.T) {
	r := newRig("")
	r.failUntil(1, &httpcall.StatusError{Status: 429, RetryAfter: 2 * time.Minute})
	r.add("a", 0)
	r.add("b", 0)
	r.runUntil(hour)
	expect(t, "tried", r.tried, "a@0s b@2m0s a@2m0s")
}

func TestAnOutageIsProbedGentlyAndLosesNothing(t *testing.T) {
	r := newRig("")
	r.failUntil(24*hour, status(503))
	for i := range 1000 {
		r.add(string(rune('0'+i%50))+strconv.Itoa(i), 0)
	}
	r.runUntil(24*hour - 1)
	if oldest, _ := r.Oldest(); len(r.tried) > int(24*hour/maxBackoff)+10 || r.Len() != 1000 || oldest != 0 {
		t.Errorf("%d attempts, %d waiting since %d", len(r.tried), r.Len(), oldest)
	}
	if r.runUntil(24*hour + maxBackoff); len(r.delivered) != 1000 {
		t.Errorf("%d delivered", len(r.delivered))
	}
}

func TestHoursAndExpiryBindABacklog(t *testing.T) {
	r := newRig("08:00-21:00")
	r.failUntil(22*hour, errUnreachable)
	r.now = 20 * hour
	r.add("a1", 0)
	r.add("a2", 15*minute)
	r.add("b", 12*hour)
	r.add("c", 12*hour+1)
	r.runUntil(48 * hour)
	slices.Sort(r.delivered)
	expect(t, "delivered", r.delivered, "a1@32h0m0s c@32h0m0s")
	expect(t, "withheld", r.withheld, "a2:expired@20h15m0s b:expired@32h0m0s")
}

func TestRefusals(t *testing.T) {
	for code, givenUp := range map[int]string{400: "0s", 422: "0s", 404: "15m1s", 401: "15m1s", 302: "15m1s", 500: "15m1s"} {
		r := newRig("")
		r.failOnly("a1", status(code))
		r.add("a1", 0)
		r.add("a2", 0)
		for r.now < hour {
			r.add("b", 0)
			added := r.stamp("b")
			if r.runUntil(r.now + 20*second); !slices.Contains(r.delivered, added) {
				t.Fatalf("%d: %s was held up", code, added)
			}
		}
		if expect(t, strconv.Itoa(code), r.withheld, "a1:refused@"+givenUp); !slices.Contains(r.delivered, "a2@"+givenUp) {
			t.Errorf("%d: the recipient's next one did not follow", code)
		}
	}
}

func TestRetryNowEndsTheBackoff(t *testing.T) {
	r := newRig("")
	r.failUntil(20*second, errUnreachable)
	r.add("a", 0)
	r.runUntil(20 * second)
	r.RetryNow()
	r.runUntil(20 * second)
	expect(t, "delivered", r.delivered, "a@20s")
}

func TestEachNotificationEndsOnceAndWithinTheRules(t *testing.T) {
	outcomes := []error{nil, errUnreachable, status(500), status(404), status(400), &httpcall.StatusError{Status: 429, RetryAfter: time.Hour}}
	rapid.Check(t, func(t *rapid.T) {
		r, added, healed := newRig("08:00-21:00"), 0, false
		last := map[string]string{}
		r.answer = func(n engine.Notification) error {
			if r.hours.Opening(r.now) != r.now || !n.Expires.IsZero() && n.Expires.UnixMilli() <= r.now || n.ID < last[n.To] {
				t.Fatalf("%s was tried out of hours, expired or out of order", r.stamp(n.ID))
			}
			if last[n.To] = n.ID; healed {
				return nil
			}
			return rapid.SampledFrom(outcomes).Draw(t, "outcome")
		}
		for range rapid.IntRange(1, 40).Draw(t, "count") {
			added++
			r.add(fmt.Sprintf("%c%03d", 'a'+rapid.IntRange(0, 7).Draw(t, "to"), added), rapid.Int64Range(0, 3).Draw(t, "expires")*hour)
			r.runUntil(r.now + rapid.Int64Range(0, 3*hour).Draw(t, "pause"))
		}
		healed = true
		r.runUntil(r.now + 24*hour)
		ended := map[string]bool{}
		for _, event := range slices.Concat(r.delivered, r.withheld) {
			ended[event[:4]] = true
		}
		if len(ended) != added || len(r.delivered)+len(r.withheld) != added || r.Len()+len(r.lines)+r.expiring.Len() != 0 {
			t.Fatalf("of %d: delivered %v, withheld %v, %d waiting", added, r.delivered, r.withheld, r.Len())
		}
	})
}
