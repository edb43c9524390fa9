package engine

import (
	"slices"

	"github.com/weirlab/weir/engine/project"
)

// A channel's policy takes notifications in the order of their times, but waits for a
// lane only while that is within the channel's `wait` of the one that is furthest.
//
// A lane that is behind only because the engine has not got to it must not be passed
// over, or results would depend on speed. So beside its watermark each level has a
// stamp: the second of the engine's clock as of which it has done all that it can.
// The policy is moved on only when all of its lanes have a new stamp.

// stampMillis is how often stamps change. Each change costs messages between workers.
const stampMillis = 1000

// A gate is one shard's side of the way into a policy.
type gate struct {
	// floor is the earliest time that the shard still gives a notification.
	floor *int64
	// stamp is the one at which floor was last considered.
	stamp    *int64
	promised *int64
}

// CaughtUp says that the worker has been given all of a source that was in Kafka at
// a time, or all of it that it will get for now.
func (w *Worker) CaughtUp(source *project.Input, clock int64) {
	w.inputs[source.Index].caughtUp = clock / stampMillis
}

func (s *shard) gateOf(entrance *level) *gate {
	t := s.stationAt(entrance)
	if t.gate == nil {
		c := s.cell(cellMark, "gate "+entrance.name, Never, Never, Never)
		t.gate = &gate{floor: &c[0], stamp: &c[1], promised: &c[2]}
	}
	return t.gate
}

// promiseToPolicy returns the time below which the shard will send a policy nothing
// more. own is the least progress of the policy's lanes in this shard.
func (s *shard) promiseToPolicy(entrance *level, own int64) int64 {
	g := s.gateOf(entrance)
	if stamp := s.upstreamStamp(entrance); stamp > *g.stamp {
		*g.stamp = stamp
		s.raiseFloor(g, entrance)
	}
	// A slower trigger has joined, and the policy cannot go back for it.
	if own < *g.promised {
		*g.floor = max(*g.floor, *g.promised)
	}
	*g.promised = max(own, *g.floor)
	return *g.promised
}

func (s *shard) raiseFloor(g *gate, entrance *level) {
	slowest, furthest := Forever, Never
	for _, lane := range entrance.upstream {
		progress := slices.Min(s.promisesAbout(lane.progressName))
		slowest = min(slowest, progress)
		// A lane with a later stamp has had that much longer to get ahead.
		lead := (slices.Min(s.promisesAbout(lane.stampName)) - *g.stamp) * stampMillis
		if progress != Never {
			furthest = max(furthest, progress-lead)
		}
	}
	// What has been given the floor as its time is released once the floor moves.
	if slowest < *g.floor {
		*g.floor++
	}
	if furthest != Never && furthest != Forever {
		*g.floor = max(*g.floor, furthest-entrance.channel.Wait)
	}
}

// upstreamStamp returns the least stamp, over all shards, of what sends to a level.
func (s *shard) upstreamStamp(l *level) int64 {
	least := Forever
	for _, upstream := range l.upstream {
		least = min(least, slices.Min(s.promisesAbout(upstream.stampName)))
	}
	for _, in := range l.inputs {
		if !in.IsTable {
			least = min(least, slices.Min(s.promisesAbout(s.inputs[in.Index].stampName)))
		}
	}
	return least
}

// noteDone stamps a station that has done all that it can for now.
func (t *station) noteDone() {
	if t.level.feedsPolicy {
		t.stamp, t.stamped = t.shard.upstreamStamp(t.level), *t.progress
	}
}
