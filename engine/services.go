package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/weirlab/weir/engine/agenda"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/wire"
)

// Services answers the lookups that a worker asks its runtime for.
type Services interface {
	// Lookup returns the key's answer as a JSON object, or nil if there is none.
	// It must be safe to call from several goroutines.
	Lookup(ctx context.Context, service *project.Service, key string) ([]byte, error)
}

// lookahead is how many waiting events a stalled station asks for at once.
const lookahead = 256

var errService = errors.New("the service did not answer")

// A Call is a lookup that holds some events back until it is answered.
type Call struct {
	Service *project.Service
	Key     string
	answer  *answer
}

type question struct {
	service *project.Service
	key     string
}

// An answer is not state: after a crash the question is asked again.
type answer struct {
	isIn bool
	body []byte
	err  error
	// It serves the events below until, which were all waiting when it was asked for.
	until int64
}

// Calls returns the lookups that have become necessary, each once.
func (w *Worker) Calls() []Call {
	calls := w.calls
	w.calls = nil
	return calls
}

// Answer gives the result of Services.Lookup. Call it from the worker's goroutine.
func (c Call) Answer(body []byte, err error) {
	c.answer.isIn, c.answer.body, c.answer.err = true, body, err
}

// isAnswered reports whether the first item can run. If not, it has asked on
// behalf of that item and of those behind it.
func (t *station) isAnswered(first *agenda.Run, watermark int64) bool {
	asked := len(t.shard.calls)
	if t.ask(first, watermark) {
		return true
	}
	if len(t.shard.calls) == asked {
		return false
	}
	for key, a := range t.answers {
		if a.isIn && (a.until <= first.Time || len(t.answers) > 16*lookahead) {
			delete(t.answers, key)
		}
	}
	t.inbox.Peek(lookahead, watermark, func(item *agenda.Run) { t.ask(item, watermark) })
	return false
}

// ask makes the calls that an item needs, and reports whether all are answered.
func (t *station) ask(item *agenda.Run, watermark int64) bool {
	s, e, isAnswered := t.shard, &t.shard.current, true
	s.eachTarget(item.Time, item.Order, item.Body, func(to target) {
		if to.unreadable != nil || to.role != continuing || to.step >= len(to.plan.steps) || to.plan.steps[to.step].Service == nil {
			return
		}
		st := to.plan.steps[to.step]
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
			s.calls = append(s.calls, Call{st.Service, key, a})
		}
		isAnswered = isAnswered && a.isIn
	})
	return isAnswered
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
