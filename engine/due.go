package engine

import (
	"github.com/weirlab/weir/engine/agenda"
	"github.com/weirlab/weir/engine/trigger"
)

// A timer comes before the events of its millisecond, so it can fire once the
// watermark is at its time, while such events are still welcome. In production the
// watermark moves on at once. A scenario's clock stands still, so its checks ask for this.

// Due lets the timers at one time fire, with all that they cause. The zero Due lets none.
type Due struct {
	IsSet bool
	Time  int64
	// Stage is the greatest Waiting.Stage that may go on. Raise it only when the whole
	// platform is at rest, which is what keeps the stages in order.
	Stage int
}

// SetDue holds until the next call.
func (w *Worker) SetDue(due Due) { w.due = due }

func (d Due) reaches(l *level, watermark int64) bool {
	return d.IsSet && d.Time == watermark && l.rank() <= d.Stage
}

// precedesEvents reports whether no event of the same millisecond could come before
// an item, or before a timer of a step. A policy has none of those events yet.
func (l *level) precedesEvents(next *agenda.Run, timed *step) bool {
	if timed != nil {
		return timed.Kind != trigger.Tumbling && timed.Kind != trigger.Hopping
	}
	return l.channel != nil || next.Order[0] == timerClass
}
