package control

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/weirlab/weir/engine/wire"
)

// A Version is an accepted submission.
type Version struct {
	Verdict
	// Index is the position among all accepted submissions.
	Index int
	// Text is the trigger, and File where it came from.
	Text, File string
	// Submitted is when its request was written.
	Submitted int64
	IsTest    bool
	History   History
	// Previous is the version whose state it has taken over, or nil.
	Previous *Version
}

// A Catalog is the state that the control topic describes. Its zero value is empty.
type Catalog struct {
	// Versions holds every accepted submission, since events that wait for the
	// watermark run the version that they arrived under.
	Versions []*Version
	// Changes counts the changes to the triggers.
	Changes int
	// LaneChanges counts the versions that changed their trigger's lane.
	LaneChanges int
	Platform

	latest  map[string]*Version
	counts  map[string]int
	watched map[string]bool
	// everWatched has a bit for each sketch of a key that has been watched. It spares
	// nearly every event the map.
	everWatched [128]uint64
	pending     []pendingRequest
}

type pendingRequest struct {
	Request
	offset, written int64
	judged          bool
	// err says why the record is no request.
	err error
}

// Apply reads the record at an offset of the control topic, with its timestamp. It
// returns the verdict, if the record is one that counts.
func (c *Catalog) Apply(offset, timestamp int64, value []byte) (*Verdict, error) {
	if c.latest == nil {
		c.latest, c.counts, c.watched = map[string]*Version{}, map[string]int{}, map[string]bool{}
	}
	event, err := Decode(value)
	switch {
	// Any text that somebody types into the topic starts with a higher byte.
	case errors.Is(err, wire.ErrNewer) && value[0] < '\t':
		return nil, err
	case event.Change != nil:
		if c.Shape == nil {
			c.migrateHistories(event.Change.Shape)
		}
		c.applyChange(offset, *event.Change)
		return nil, nil
	case event.Verdict == nil:
		c.pending = append(c.pending, pendingRequest{Request: *cmp.Or(event.Request, &Request{}), offset: offset, written: timestamp, err: err})
		return nil, nil
	}
	// A request is judged twice if its judge moved meanwhile. The first verdict holds.
	at := slices.IndexFunc(c.pending, func(p pendingRequest) bool { return p.offset == event.Verdict.Request })
	if at < 0 {
		return nil, nil
	}
	if event.Verdict.Rejection == "" && !event.Verdict.IsUnchanged {
		request := c.pending[at]
		request.CatchesUp = request.CatchesUp || event.keepsHistory
		c.accept(request, *event.Verdict)
	}
	c.pending = slices.Delete(c.pending, at, at+1)
	return event.Verdict, nil
}

func (c *Catalog) accept(request pendingRequest, verdict Verdict) {
	switch request.Action {
	case Submit:
		old := c.latest[verdict.Trigger]
		version := &Version{
			Verdict: verdict, Index: len(c.Versions), Text: request.Text, File: request.File,
			Submitted: request.written, IsTest: request.IsTest, History: historyAfter(old, request),
		}
		if old != nil && old.Life == verdict.Life {
			version.Previous = old
		}
		if verdict.ChangesLane {
			c.LaneChanges++
		}
		c.Versions = append(c.Versions, version)
		c.latest[verdict.Trigger], c.counts[verdict.Trigger] = version, verdict.Version
		c.Changes++
	case Withdraw:
		delete(c.latest, verdict.Trigger)
		c.Changes++
	case Watch:
		c.watched[request.Trigger] = true
		word, bit := c.sketchOf(request.Trigger)
		*word |= bit
	case Unwatch:
		delete(c.watched, request.Trigger)
	}
}

// Latest returns the version of a trigger that is in force, or nil.
func (c *Catalog) Latest(id string) *Version { return c.latest[id] }

// Triggers returns the versions in force, by id.
func (c *Catalog) Triggers() []*Version {
	var versions []*Version
	for _, id := range slices.Sorted(maps.Keys(c.latest)) {
		versions = append(versions, c.latest[id])
	}
	return versions
}

// IsWatched reports whether a key's events are traced.
func (c *Catalog) IsWatched(key string) bool {
	if len(c.watched) == 0 {
		return false
	}
	word, bit := c.sketchOf(key)
	return *word&bit != 0 && c.watched[key]
}

func (c *Catalog) sketchOf(key string) (word *uint64, bit uint64) {
	sketch := wire.Sketch(key)
	return &c.everWatched[sketch>>9], 1 << (sketch >> 3 & 63)
}

// Watched returns the watched keys, sorted.
func (c *Catalog) Watched() []string { return slices.Sorted(maps.Keys(c.watched)) }

// HasPending reports whether some request has no verdict yet.
func (c *Catalog) HasPending() bool { return len(c.pending) > 0 }
