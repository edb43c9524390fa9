// Package service stands in for the services that triggers look up. It gives
// canned answers, or fails. It has no latency and no limit on its rate.
package service

import (
	"context"
	"fmt"
	"sync"

	"github.com/weirlab/weir/engine/project"
)

// A Fake is an engine.Services for all of a project's services. The zero Fake
// is up and knows no key.
type Fake struct {
	mu      sync.Mutex
	answers map[question][]byte
	down    map[string]bool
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

// Lookup returns the key's answer, or nil if it has none.
func (f *Fake) Lookup(_ context.Context, service *project.Service, key string) ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.down[service.Name] {
		return nil, fmt.Errorf("the service %q is down", service.Name)
	}
	return f.answers[question{service.Name, key}], nil
}
