package lookup

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/httpcall"
)

// An error seldom says whether it is about the key or the service: a 500 may be one bad
// row, and a page of HTML may be maintenance. Waiting for the first would hold a trigger
// for ever, and failing on the second would lose events. So after an error, the service
// is asked again for a key that it has answered.

const (
	// A key is to blame once it has failed this often, and for this long, while another
	// succeeds. A service that is overloaded, or has lost a part, also fails only some.
	maxStrikes   = 5
	maxSuspicion = 30 * time.Second
	maxSuspects  = 10_000
)

// errNoObject may as well be a page that says that the service is down.
var errNoObject = errors.New("the answer is not a JSON object; for an unknown key, answer 404")

type wrongAnswer struct{ error }

func (w wrongAnswer) Unwrap() []error { return []error{w.error, engine.ErrWrongAnswer} }

type blame struct {
	now   func() time.Time
	mutex sync.Mutex
	// answered holds the last two keys that got an answer.
	answered []string
	suspects map[string]suspect
}

type suspect struct {
	strikes int
	since   time.Time
}

func (b *blame) noteAnswer(key string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !slices.Contains(b.answered, key) {
		b.answered = append(b.answered[max(len(b.answered)-1, 0):], key)
	}
	delete(b.suspects, key)
}

// other returns a key that has been answered, and is not this one.
func (b *blame) other(key string) (other string, exists bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, answered := range slices.Backward(b.answered) {
		if answered != key {
			return answered, true
		}
	}
	return "", false
}

// strike notes a failure while another key succeeded, and reports whether the key is to blame.
func (b *blame) strike(key string) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.suspects == nil || len(b.suspects) >= maxSuspects {
		b.suspects = map[string]suspect{}
	}
	s := b.suspects[key]
	if s.strikes == 0 {
		s.since = b.now()
	}
	s.strikes++
	b.suspects[key] = s
	return s.strikes >= maxStrikes && b.now().Sub(s.since) >= maxSuspicion
}

func (s *service) isAboutKey(ctx context.Context, key string, err error) bool {
	_, isPermanent := errors.AsType[permanent](err)
	if !isPermanent && !mayBeAboutKey(err) {
		return false
	}
	other, exists := s.other(key)
	if !exists {
		return isPermanent && !errors.Is(err, errNoObject)
	}
	if _, err := s.try(ctx, other); err != nil {
		return false
	}
	return isPermanent || s.strike(key)
}

// mayBeAboutKey leaves out silence, and the answers that say in so many words to come back later.
func mayBeAboutKey(err error) bool {
	if server, isSQL := errors.AsType[*pgconn.PgError](err); isSQL {
		return !hasClass(server, passingClasses)
	}
	return httpcall.RetryAfter(err) == 0 && (httpcall.Status(err) == http.StatusInternalServerError || !httpcall.IsOutage(err))
}
