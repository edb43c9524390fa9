// Package lookup answers a trigger's lookups from real services, over HTTP or
// from PostgreSQL. It keeps no cache: the core does, by event time.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
)

// Events wait behind a lookup, so its retries are few and quick.
const (
	attempts     = 3
	firstBackoff = 50 * time.Millisecond
)

// A backend asks one service, once.
type backend interface {
	// ask returns a JSON object, or nil for a miss.
	ask(ctx context.Context, key string) ([]byte, error)
	close()
}

// A permanent error would come again for its key, so it is not retried.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Services is an engine.Services for the services of one project.
type Services struct{ byName map[string]*service }

type service struct {
	backend
	timeout time.Duration
	// slots holds one token for each attempt in flight.
	slots chan struct{}
	blame
}

// New expands the services' ${VARIABLES}. It connects only when it is asked.
func New(p *project.Project) (*Services, error) {
	s := &Services{byName: map[string]*service{}}
	var problems diag.Problems
	for _, declared := range p.Services {
		open := openWeb
		if declared.URL == "" {
			open = openPostgres
		}
		b, err := open(declared)
		if err != nil {
			problems.Add(diag.Place{}, fmt.Sprintf("service %q: %v", declared.Name, err))
			continue
		}
		s.byName[declared.Name] = &service{
			backend: b, blame: blame{now: time.Now},
			timeout: time.Duration(declared.Timeout) * time.Millisecond, slots: make(chan struct{}, declared.Concurrency),
		}
	}
	if err := problems.Err(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close closes every connection.
func (s *Services) Close() {
	for _, each := range s.byName {
		each.close()
	}
}

// Lookup implements engine.Services.
func (s *Services) Lookup(ctx context.Context, declared *project.Service, key string) ([]byte, error) {
	target := s.byName[declared.Name]
	answer, err := target.insist(ctx, key)
	switch {
	case err == nil:
		target.noteAnswer(key)
	case ctx.Err() == nil && target.isAboutKey(ctx, key, err):
		err = wrongAnswer{err}
	}
	return answer, err
}

func (s *service) insist(ctx context.Context, key string) ([]byte, error) {
	for attempt, backoff := 1, firstBackoff; ; attempt, backoff = attempt+1, 4*backoff {
		answer, err := s.try(ctx, key)
		if err == nil {
			return answer, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		wait := httpcall.RetryAfter(err)
		if _, futile := errors.AsType[permanent](err); futile || attempt == attempts || wait > s.timeout {
			return nil, err
		}
		select {
		case <-time.After(max(wait, backoff)):
		case <-ctx.Done():
		}
	}
}

func (s *service) try(ctx context.Context, key string) ([]byte, error) {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return s.ask(ctx, key)
}
