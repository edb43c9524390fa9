package kafka

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirlab/weir/engine"
)

const (
	// Once crowdedEvents wait for a watermark, a partition that is more than maxLead
	// ahead is left in Kafka, where it costs nothing.
	crowdedEvents = 1 << 19
	maxLead       = 2000
	// A partition is in a backlog while its records are this many milliseconds old.
	backlogAge = 60_000
	// paceSample is the time over which a watermark's speed is measured.
	paceSample = 500 * time.Millisecond
	// Every fairTurn-th fetch ignores event time, so that no partition starves.
	fairTurn = 4
)

// pacing decides which source partitions are read, so that few events wait.
type pacing struct {
	isCrowded, isDiskFull bool
	turn                  int

	// slowest holds each input's least watermark over all workers, as of sampledAt.
	slowest      []int64
	sampledAt    time.Time
	isCatchingUp []bool
}

func (s *session) notePace(status engine.Status, isDiskFull bool) {
	p, inputs, waiting := &s.pacing, s.topics.Project.Inputs, int64(0)
	for _, place := range status.Waiting {
		if place.Trigger == "" {
			waiting += place.Count
		}
	}
	p.isCrowded, p.isDiskFull = waiting >= crowdedEvents, isDiskFull
	if p.slowest == nil {
		p.slowest, p.isCatchingUp = slices.Repeat([]int64{engine.Never}, len(inputs)), make([]bool, len(inputs))
	}
	if elapsed := time.Since(p.sampledAt); elapsed >= paceSample {
		for i, in := range inputs {
			slowest := s.worker.Watermark(in)
			p.isCatchingUp[i] = p.slowest[i] != engine.Never && slowest > p.slowest[i]+2*elapsed.Milliseconds()
			p.slowest[i] = slowest
		}
		p.sampledAt = time.Now()
	}
}

// pace returns the feeds to fetch from, in order.
func (s *session) pace(sources []*feed) []*feed {
	return s.pacing.order(slices.DeleteFunc(sources, func(f *feed) bool {
		lead := s.worker.Lead(f.in, f.partition)
		f.lead = lead.Farthest
		return s.pacing.pauses(f.in.Index, lead, s.Now()-s.checkpoints.readUpTo[f.feedKey])
	}))
}

// pauses reports whether a partition, whose next records have an age, is too far ahead.
func (p *pacing) pauses(input int, lead engine.Lead, age int64) bool {
	// In a backlog, triggers without state gain nothing if one partition runs ahead of the others.
	outruns := p.isCrowded && p.isCatchingUp[input] && lead.InSource > maxLead && age > backlogAge
	return outruns || (p.isCrowded || p.isDiskFull) && lead.Nearest > maxLead || p.isDiskFull && lead.Farthest > maxLead
}

// order puts first the feeds that others wait for, since the first ones fill a response.
func (p *pacing) order(sources []*feed) []*feed {
	if p.turn++; p.turn%fairTurn != 0 || len(sources) == 0 {
		slices.SortStableFunc(sources, func(a, b *feed) int { return cmp.Compare(a.lead, b.lead) })
		return sources
	}
	first := p.turn / fairTurn % len(sources)
	return slices.Concat(sources[first:], sources[:first])
}
