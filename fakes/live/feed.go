package live

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/weirlab/weir/engine"
)

const (
	// Path is where a Feed is served.
	Path = "/live"
	// keptTraces keeps an answer within httpcall.MaxAnswerBytes.
	keptTraces = 4096
)

// A Feed tells scenarios how far a running worker has got. It is safe to share.
type Feed struct {
	// Brokers and Registry, if they are set, take the place of a scenario's weir.yaml.
	Brokers  []string
	Registry string
	Project  string

	mu     sync.Mutex
	status engine.Status
	traces []engine.Trace
	// traced counts all traces, also those that are no longer kept.
	traced int
}

// A bulletin is what a Feed answers.
type bulletin struct {
	Project  string         `json:"project"`
	Brokers  []string       `json:"brokers"`
	Registry string         `json:"registry"`
	Status   engine.Status  `json:"status"`
	Traces   []engine.Trace `json:"traces"`
	Traced   int            `json:"traced"`
}

// Committed takes in a checkpoint.
func (f *Feed) Committed(checkpoint engine.Checkpoint, status engine.Status) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.status, f.traced = status, f.traced+len(checkpoint.Traces)
	f.traces = append(f.traces, last(checkpoint.Traces, keptTraces)...)
	f.traces = last(f.traces, keptTraces)
}

func last(traces []engine.Trace, count int) []engine.Trace {
	return traces[len(traces)-min(max(count, 0), len(traces)):]
}

// Mount serves the feed. With "?after=n" it adds the traces behind the first n.
func (f *Feed) Mount(mux *http.ServeMux) {
	mux.HandleFunc("GET "+Path, func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		b := bulletin{Project: f.Project, Brokers: f.Brokers, Registry: f.Registry, Status: f.status, Traced: f.traced}
		if after, err := strconv.Atoi(r.URL.Query().Get("after")); err == nil {
			b.Traces = slices.Clone(last(f.traces, f.traced-after))
		}
		f.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(b) // A client that has gone cannot be told.
	})
}

// Refuse takes the place of Mount on a worker that accepts no scenarios.
func Refuse(mux *http.ServeMux) {
	mux.HandleFunc("GET "+Path, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this worker was started without --accept-scenarios", http.StatusPreconditionFailed)
	})
}
