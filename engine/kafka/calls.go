package kafka

import (
	"context"
	"time"

	"github.com/weirlab/weir/engine"
)

// A call whose service is down is made again after a pause that doubles between these.
const firstCallPause, longestCallPause = 250 * time.Millisecond, 5 * time.Second

// calls are a session's lookups in services.
type calls struct {
	results  chan callResult
	inFlight int
	// owed wait for their next attempt.
	owed     []attempt
	warnedAt map[string]time.Time
}

type attempt struct {
	engine.Call
	// pause is how long it has waited since the last one, as of due.
	pause time.Duration
	due   time.Time
}

type callResult struct {
	attempt
	body []byte
	err  error
}

func (s *session) startCall(a attempt) {
	s.calls.inFlight++
	go func() {
		started := time.Now()
		body, err := s.config.Services.Lookup(s.ctx, a.Service, a.Key)
		// A call that the end of the session cut short must not fail its event.
		if s.ctx.Err() != nil {
			return
		}
		s.config.Recorder.ServiceCalled(s.Now(), a.Service.Name, time.Since(started), err)
		select {
		case s.calls.results <- callResult{a, body, err}:
		case <-s.ctx.Done():
		}
	}()
}

// takeResults takes one, and all others that are there.
func (s *session) takeResults(result callResult) {
	for {
		s.calls.inFlight--
		if !result.Answer(result.body, result.err) {
			s.owe(result)
		}
		select {
		case result = <-s.calls.results:
		default:
			return
		}
	}
}

func (s *session) owe(result callResult) {
	next := result.attempt
	next.pause = min(max(2*next.pause, firstCallPause), longestCallPause)
	next.due = time.Now().Add(next.pause)
	s.calls.owed = append(s.calls.owed, next)
	if name := next.Service.Name; time.Since(s.calls.warnedAt[name]) > time.Minute {
		s.calls.warnedAt[name] = time.Now()
		s.config.Log.Warn("a service is down; the triggers that ask it wait", "service", name, "cause", result.err.Error())
	}
}

// repeatCalls makes the owed calls that are due by a time.
func (s *session) repeatCalls(by time.Time) {
	owed := s.calls.owed
	s.calls.owed = owed[:0]
	for _, a := range owed {
		if a.due.After(by) {
			s.calls.owed = append(s.calls.owed, a)
		} else if a.IsNeeded() {
			s.startCall(a)
		}
	}
}

// awaitCalls returns once none is in flight.
func (s *session) awaitCalls() error {
	for s.calls.inFlight > 0 {
		select {
		case result := <-s.calls.results:
			s.takeResults(result)
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	}
	return nil
}
