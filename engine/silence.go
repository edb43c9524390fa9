package engine

import (
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
)

// A trigger is silent outside its active times, and for the events that were in
// Kafka before it. Those still fill its windows, and count in none of its caps.

// A backlog is what one source held when a trigger was first submitted.
type backlog struct {
	// ends is by partition. Without any, the records before a time are the backlog.
	ends   []backlogEnd
	before int64
}

type backlogEnd struct {
	offset int64
	// isExact is false if later records may have earlier offsets. Their timestamps then tell.
	isExact bool
}

func backlogOf(history control.History, in *project.Input, moves []control.Move) backlog {
	b, ends := backlog{before: history.Before}, history.Ends[in.StoredName]
	for _, offset := range ends.Offsets {
		end := backlogEnd{offset, true}
		if offset == control.UnknownOffset {
			end = backlogEnd{Forever, false}
		}
		b.ends = append(b.ends, end)
	}
	for _, move := range moves {
		switch {
		case move.Input != in.StoredName || move.Serial < ends.Request:
		case move.Partition == control.AllPartitions:
			b.ends = nil
		case move.Partition < len(b.ends):
			b.ends[move.Partition].isExact = false
		}
	}
	return b
}

func (b *backlog) holds(r *reading) bool {
	if len(b.ends) == 0 {
		return r.Timestamp < b.before
	}
	// A partition that was added later has no backlog.
	if r.partition >= len(b.ends) {
		return false
	}
	end := b.ends[r.partition]
	return r.Offset < end.offset && (end.isExact || r.Timestamp < b.before)
}

// noteHistory marks an event that is about to leave its reader.
func (p *plan) noteHistory(e *event) {
	if e.isFresh && p.backlogs[e.in.Index].holds(&e.read) {
		e.marks |= inHistory
	}
}

// isSilent reports whether an event could send nothing at any time between two.
func (p *plan) isSilent(e *event, earliest, latest int64) bool {
	return latest < p.From || earliest >= p.Until || e.marks.has(inHistory)
}

func (w *Worker) whySilent(e *event, time int64) string {
	if e.marks.has(inHistory) {
		return "the event was in Kafka before the trigger was submitted"
	}
	return "the trigger is not active at " + w.timeText(time)
}
