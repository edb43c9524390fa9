// Package service stands in for the services that triggers look up. It gives
// canned answers, or fails. It has no limit on its rate.
package service

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/weirlab/weir/engine/project"
)

// A Fake is an engine.Services for all of a project's services. The zero Fake
// is up and knows no key.
type Fake struct {
	mu      sync.Mutex
	answers map[question][]byte
	// defaults is by service, for the keys that have no answer of their own.
	defaults map[string][]byte
	down     map[string]bool
	delays   map[string]time.Duration
}

type question struct{ service, key string }

// Answer sets a key's answer, a JSON object. Other keys keep theirs.
func (f *Fake) Answer(service, key string, answer []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.answers == nil {
		f.answers = map[question][]byte{}
	}
	f.answers[question{service, key}] = answer
}

// SetDown makes every lookup in a service fail, or lets it answer again.
func (f *Fake) SetDown(service string, down bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.down == nil {
		f.down = map[string]bool{}
	}
	f.down[service] = down
}

// SetDelay has each lookup in a service take that long on the wall's clock. One
// that would outlast the service's timeout fails then.
func (f *Fake) SetDelay(service string, delay time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.delays == nil {
		f.delays = map[string]time.Duration{}
	}
	f.delays[service] = delay
}

func (f *Fake) wait(ctx context.Context, service *project.Service) error {
	f.mu.Lock()
	delay, timeout := f.delays[service.Name], time.Duration(service.Timeout)*time.Millisecond
	f.mu.Unlock()
	if delay == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the service %q took longer than %s", service.Name, timeout))
	defer cancel()
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Lookup returns the key's answer, or nil if it has none.
func (f *Fake) Lookup(ctx context.Context, service *project.Service, key string) ([]byte, error) {
	if err := f.wait(ctx, service); err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.down[service.Name] {
		return nil, fmt.Errorf("the service %q is down", service.Name)
	}
	if answer, isKnown := f.answers[question{service.Name, key}]; isKnown {
		return answer, nil
	}
	return f.defaults[service.Name], nil
}
