package console

import (
	"net/http"
	"slices"
	"sync"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/telemetry/monitor"
)

const (
	// keptTraces is how many of the newest steps, of all keys together, are kept.
	keptTraces = 20_000
	// storyEvents is how many events of a key one answer has.
	storyEvents = 50
)

// traces is a ring.
type traces struct {
	mu    sync.Mutex
	ring  []engine.Trace
	total int
}

func (t *traces) add(added []engine.Trace) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, trace := range added[max(len(added)-keptTraces, 0):] {
		if len(t.ring) < keptTraces {
			t.ring = append(t.ring, engine.Trace{})
		}
		trace.Detail = clip(trace.Detail)
		t.ring[t.total%keptTraces] = trace
		t.total++
	}
}

// about returns the steps of the events that have a key, or led to a notification for it.
func (t *traces) about(key string) (story monitor.Story) {
	t.mu.Lock()
	defer t.mu.Unlock()
	concerned := map[engine.Position]bool{}
	for _, trace := range t.ring {
		if trace.Key == key || trace.To == key {
			concerned[trace.Position] = true
		}
	}
	for i := range t.ring {
		if trace := t.ring[(t.total+i)%len(t.ring)]; concerned[trace.Position] {
			story = append(story, trace)
		}
	}
	return story.Sorted()
}

type story struct {
	Key       string       `json:"key"`
	IsWatched bool         `json:"watched"`
	Events    []storyEvent `json:"events"`
}

type storyEvent struct {
	engine.Position
	Time  int64          `json:"time"`
	Steps []engine.Trace `json:"steps"`
}

func keyParameter(r *http.Request) (string, error) {
	key := r.URL.Query().Get("key")
	if key == "" {
		return "", refuse(http.StatusBadRequest, "name a key, as in ?key=77010000001")
	}
	return key, nil
}

func (c *Console) why(r *http.Request) (s story, err error) {
	if s.Key, err = keyParameter(r); err != nil {
		return s, err
	}
	var events []storyEvent
	for _, trace := range c.traces.about(s.Key) {
		if len(events) == 0 || events[len(events)-1].Position != trace.Position {
			events = append(events, storyEvent{Position: trace.Position, Time: trace.EventTime})
		}
		last := &events[len(events)-1]
		last.Steps = append(last.Steps, trace)
	}
	s.Events = events[max(len(events)-storyEvents, 0):]
	slices.Reverse(s.Events)
	err = c.catalog.read(r.Context(), func() { s.IsWatched = c.catalog.IsWatched(s.Key) })
	return s, err
}

func (c *Console) listWatched(r *http.Request) (keys []string, err error) {
	err = c.catalog.read(r.Context(), func() { keys = c.catalog.Watched() })
	return keys, err
}

func (c *Console) watch(r *http.Request) ([]string, error) {
	key, err := keyParameter(r)
	if err != nil {
		return nil, err
	}
	action := control.Watch
	if r.Method == http.MethodDelete {
		action = control.Unwatch
	}
	if _, err := c.request(r.Context(), control.Request{Action: action, Trigger: key}); err != nil {
		return nil, err
	}
	return c.listWatched(r)
}
