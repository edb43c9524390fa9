package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/agenda"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/wire"
)

// Services answers the lookups that a worker asks its runtime for.
type Services interface {
	// Lookup returns the key's answer as a JSON object, or nil if there is none.
	// It must be safe to call from several goroutines.
	Lookup(ctx context.Context, service *project.Service, key string) ([]byte, error)
}

// ErrWrongAnswer marks an error of Lookup that is about its key alone. It fails the
// event. Any other error says that the service is down.
var ErrWrongAnswer = errors.New("the answer is wrong")

// lookahead is how many waiting events a stalled station asks for at once.
const lookahead = 256

var errService = errors.New("the service did not answer")

// A Call is a lookup that holds some events back until it is answered.
type Call struct {
	Service *project.Service
	Key     string
	answer  *answer
	station *station
}

type question struct {
	service *project.Service
	key     string
}

// An answer is not state: after a crash the question is asked again.
type answer struct {
	// isDown is set while the question waits for the service to come back.
	isIn, isDown bool
	body         []byte
	err          error
	// It serves the events below until, which were all waiting when it was asked for.
	until int64
}

// An inquiry is a station's dealings with services.
type inquiry struct {
	answers map[question]*answer
	// awaited is the service that holds the station back, or nil.
	awaited *project.Service
	// isSlow is set if the station has been behind since slowSince, with calls that take their time.
	isSlow    bool
	slowSince int64
	// lookedAhead is the clock at the last look behind the first item.
	lookedAhead int64
	givenUp     *abandonment
}

// An abandonment answers for a service until some time, without asking it.
type abandonment struct {
	service *project.Service
	err     error
	until   int64
}

// Calls returns the lookups that have become necessary, each once.
func (w *Worker) Calls() []Call {
	calls := w.calls
	w.calls = nil
	return calls
}

// Answer gives the result of Services.Lookup. If that does not settle the call, make
// it again later, while it IsNeeded. Use both from the worker's goroutine.
func (c Call) Answer(body []byte, err error) (isSettled bool) {
	t := c.station
	isDown := err != nil && !errors.Is(err, ErrWrongAnswer)
	// An earlier version's events may not hold up a lane that has no such service.
	isOwn := slices.Contains(t.level.services, c.Service)
	if isDown && !isOwn {
		t.givenUp = &abandonment{c.Service, err, t.shard.clock + calendar.Minute}
	}
	c.answer.isDown = isDown && isOwn && c.Service.OnError == project.WaitOnError
	c.answer.isIn, c.answer.body, c.answer.err = !c.answer.isDown, body, err
	return c.answer.isIn
}

// IsNeeded reports whether the call's events can still be in this worker. If not, it forgets the call.
func (c Call) IsNeeded() bool {
	s := c.station.shard
	if c.station.awaited != nil && s.shards[s.number] == s {
		return true
	}
	delete(c.station.answers, question{c.Service, c.Key})
	return false
}

// isAnswered reports whether the first item can run. If not, it has asked on
// behalf of that item and of those behind it.
func (t *station) isAnswered(first *agenda.Run, watermark int64) bool {
	s := t.shard
	asked := len(s.calls)
	service, isDown := t.ask(first, watermark)
	if service == nil {
		return true
	}
	t.awaited = service
	t.noteWait(isDown)
	// Only the answers for other keys can show that a service is not down, but fails this one.
	if len(s.calls) == asked && (!isDown || s.clock < t.lookedAhead+stampMillis) {
		return false
	}
	t.lookedAhead = s.clock
	for key, a := range t.answers {
		if a.isIn && (a.until <= first.Time || len(t.answers) > 16*lookahead) {
			delete(t.answers, key)
		}
	}
	t.inbox.Peek(lookahead, watermark, func(item *agenda.Run) { t.ask(item, watermark) })
	return false
}

// noteWait lets policies go on without a station whose service is down or slow.
func (t *station) noteWait(isDown bool) {
	clock := t.shard.clock
	switch {
	case isDown:
		t.isSlow = false
		t.noteDone()
	case !t.isSlow:
		t.isSlow, t.slowSince = true, clock
	case clock >= t.slowSince+stampMillis:
		t.noteDone()
	}
}

// reach returns how far the station could go now.
func (t *station) reach() int64 {
	if t.awaited != nil {
		return *t.progress
	}
	return t.watermark()
}

// ask makes the calls that an item needs. It returns a service that has yet to answer, or nil.
func (t *station) ask(item *agenda.Run, watermark int64) (awaited *project.Service, isDown bool) {
	s, e := t.shard, &t.shard.current
	s.eachTarget(item.Time, item.Order, item.Body, func(to target) {
		if to.unreadable != nil || to.role != continuing || to.step >= len(to.plan.steps) {
			return
		}
		st := to.plan.steps[to.step]
		if st.Service == nil || st.level != t.level {
			return
		}
		key, ok := st.keyOf(e)
		if !ok {
			return
		}
		if _, isCached := s.cachedAnswer(st.Service, key, e.env.Now); isCached {
			return
		}
		a := t.answers[question{st.Service, key}]
		if a == nil || a.isIn && e.env.Now >= a.until {
			if t.answers == nil {
				t.answers = map[question]*answer{}
			}
			a, key = &answer{until: min(watermark, max(e.env.Now+1, s.clock))}, strings.Clone(key)
			t.answers[question{st.Service, key}] = a
			if up := t.givenUp; up != nil && up.service == st.Service && s.clock < up.until {
				a.isIn, a.err = true, up.err
			} else {
				s.calls = append(s.calls, Call{st.Service, key, a, t})
			}
		}
		if !a.isIn {
			awaited, isDown = st.Service, isDown || a.isDown
		}
	})
	return awaited, isDown
}

func (s *shard) answerKey(service *project.Service, key string) []byte {
	s.key = append(append(s.keyFor(answerMark, nil, service.Name), 0), key...)
	return s.key
}

// cachedAnswer reads an entry that holds the time of the event that asked, then the answer.
func (s *shard) cachedAnswer(service *project.Service, key string, now int64) (body []byte, isCached bool) {
	if service.Cache == 0 {
		return nil, false
	}
	r := wire.NewReader(s.store.Get(s.answerKey(service, key)))
	if !r.More() || now >= r.Int()+service.Cache {
		return nil, false
	}
	return r.Rest(), true
}

// askService fills the step's record, or says why it is a miss.
func (s *shard) askService(st *step, e *event, key string) (miss string) {
	service := st.Service
	body, isCached := s.cachedAnswer(service, key, e.env.Now)
	var err error
	if !isCached {
		a := s.running.answers[question{service, key}]
		if a == nil || !a.isIn {
			// Only an event that waited under another weir.yaml can come by another level.
			a = &answer{err: errors.New("it was not asked")}
		}
		body, err = a.body, a.err
	}
	if err != nil && service.OnError == project.MissOnError && !errors.Is(err, ErrWrongAnswer) {
		return "the service is down"
	}
	if err == nil && len(body) > 0 {
		if st.answers == nil {
			st.answers = service.Schema.JSONDecoder(nil, s.project.Zone)
		}
		err = st.answers.Decode(body, st.row)
	}
	if err != nil {
		e.env.Err = fmt.Errorf("%w: %q, asked for %q: %w", errService, service.Name, key, err)
		return "failed"
	}
	if !isCached && service.Cache > 0 {
		s.scratch = append(wire.AppendInt(s.scratch[:0], e.env.Now), body...)
		s.store.Put(s.answerKey(service, key), s.scratch)
	}
	if len(body) == 0 {
		return "the service has no answer"
	}
	return ""
}
