// Package sink stands in for a campaign system. It records the notifications
// that it is given, in process or as a webhook, and can be slow or down.
package sink

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/deliver"
	"github.com/weirlab/weir/engine/httpcall"
)

// A Sink takes each id once, as a system that honours Idempotency-Key does. It
// is a deliver.Sender and an http.Handler, and is safe to share.
type Sink struct {
	mu       sync.Mutex
	received []engine.Notification
	seen     map[identity]bool
	// dropped counts those that were received and are no longer kept.
	dropped, keep int
	repeats       int
	down          map[string]bool
	delay         time.Duration
	delays        map[string]time.Duration
	// changed is closed, and replaced, at each new notification.
	changed chan struct{}
}

type identity struct{ channel, id string }

// New returns a sink that is up and keeps all that it receives.
func New() *Sink { return NewKeeping(0) }

// NewKeeping returns a sink for long runs, which keeps only the last count
// notifications, and knows repeats of only those. 0 keeps all.
func NewKeeping(count int) *Sink {
	return &Sink{keep: count, seen: map[identity]bool{}, down: map[string]bool{}, delays: map[string]time.Duration{}, changed: make(chan struct{})}
}

// SetDown has a channel's notifications answered with 503, or taken again.
func (s *Sink) SetDown(channel string, down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down[channel] = down
}

// SetDelay has each call take that long on the wall's clock.
func (s *Sink) SetDelay(delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delay = delay
}

// SetChannelDelay adds to that for one channel.
func (s *Sink) SetChannelDelay(channel string, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delays[channel] = delay
}

// Send takes a notification.
func (s *Sink) Send(ctx context.Context, n engine.Notification) error {
	s.mu.Lock()
	delay := s.delay + s.delays[n.Channel]
	s.mu.Unlock()
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch key := (identity{n.Channel, n.ID}); {
	case s.down[n.Channel]:
		return &httpcall.StatusError{Status: http.StatusServiceUnavailable}
	case s.seen[key]:
		s.repeats++
	default:
		s.seen[key], s.received = true, append(s.received, n)
		if s.keep > 0 && len(s.received) > s.keep {
			delete(s.seen, identity{s.received[0].Channel, s.received[0].ID})
			s.received, s.dropped = s.received[1:], s.dropped+1
		}
		close(s.changed)
		s.changed = make(chan struct{})
	}
	return nil
}

// Received returns the notifications that are kept, in the order they came.
func (s *Sink) Received() []engine.Notification {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.received)
}

// Repeats returns how often a notification came that had been taken before.
func (s *Sink) Repeats() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.repeats
}

// WaitFor returns once count notifications have been received in all, or ctx ends.
func (s *Sink) WaitFor(ctx context.Context, count int) error {
	for {
		s.mu.Lock()
		total, changed := s.dropped+len(s.received), s.changed
		s.mu.Unlock()
		if total >= count {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// ServeHTTP takes a notification by POST. GET lists those received, narrowed by
// the query parameters channel, trigger and to.
func (s *Sink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method {
	case http.MethodPost:
		s.take(w, r)
	case http.MethodGet:
		s.list(w, r)
	default:
		http.Error(w, "POST a notification, or GET the list", http.StatusMethodNotAllowed)
	}
}

func (s *Sink) take(w http.ResponseWriter, r *http.Request) {
	var n engine.Notification
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, httpcall.MaxAnswerBytes)).Decode(&n); err != nil {
		http.Error(w, "the body is no notification: "+err.Error(), http.StatusBadRequest)
	} else if n.ID == "" || r.Header.Get(deliver.IdempotencyHeader) != n.ID {
		http.Error(w, deliver.IdempotencyHeader+" must be the notification's id", http.StatusBadRequest)
	} else if s.Send(r.Context(), n) != nil {
		http.Error(w, "the channel is down", http.StatusServiceUnavailable)
	} else {
		w.WriteHeader(http.StatusNoContent)
	}
}

func (s *Sink) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	fits := func(name, content string) bool { return !query.Has(name) || query.Get(name) == content }
	matching := []engine.Notification{}
	for _, n := range s.Received() {
		if fits("channel", n.Channel) && fits("trigger", n.Trigger) && fits("to", n.To) {
			matching = append(matching, n)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	// A client that has gone cannot be told.
	_ = json.NewEncoder(w).Encode(matching)
}
