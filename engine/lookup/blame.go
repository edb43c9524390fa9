package lookup

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/httpcall"
)

// An error seldom says whether it is about the key or the service: a 500 may be one bad
// row, and a page of HTML may be maintenance. Waiting for the first would hold a trigger
// for ever, and failing on the second would lose events. So after an error, the service
// is asked again for a key that it has answered.

const (
	// maxStrikes is how many lookups of a key must fail while another succeeds, since a
	// service that is overloaded fails some at random.
	maxStrikes  = 5
	maxSuspects = 10_000
)

type wrongAnswer struct{ error }

func (w wrongAnswer) Unwrap() []error { return []error{w.error, engine.ErrWrongAnswer} }

type blame struct {
	mutex sync.Mutex
	// answered is the last key that got an answer, if hasAnswered.
	answered    string
	hasAnswered bool
	strikes     map[string]int
}

func (b *blame) noteAnswer(key string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.answered, b.hasAnswered = key, true
	delete(b.strikes, key)
}

// other returns a key that has been answered, and is not this one.
func (b *blame) other(key string) (other string, exists bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.answered, b.hasAnswered && b.answered != key
}

func (b *blame) strike(key string) (strikes int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.strikes == nil || len(b.strikes) >= maxSuspects {
		b.strikes = map[string]int{}
	}
	b.strikes[key]++
	return b.strikes[key]
}

func (s *service) isAboutKey(ctx context.Context, key string, err error) bool {
	_, isPermanent := errors.AsType[permanent](err)
	other, exists := s.other(key)
	if !exists || httpcall.RetryAfter(err) > 0 || httpcall.Status(err) == http.StatusTooManyRequests {
		return isPermanent
	}
	if _, err := s.try(ctx, other); err != nil {
		return false
	}
	return isPermanent || s.strike(key) >= maxStrikes
}
