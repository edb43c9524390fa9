package engine

import (
	"strings"

	"github.com/weirlab/weir/engine/value"
)

func (w *Worker) isTraced(key string) bool {
	return w.catalog.IsWatched(key) || w.config.Traces != nil && w.config.Traces(key)
}

func (w *Worker) timeText(time int64) string { return value.OfTime(time).Text(w.project.Zone) }

// trace records what a step did. Each step has two indexes, so that the end of
// a wait follows its start.
func (w *Worker) trace(st *step, e *event, outcome Outcome, detail string) {
	id, name, index := st.plan.ID, string(st.Kind), 2*st.index
	if st.window != nil {
		name = "window"
	}
	if outcome != Waits {
		index++
	}
	if st.plan.channel != nil {
		id, name, index = e.notice.trigger, "policy "+name, hoursTraceIndex+1+index
	}
	w.traceAt(id, name, index, e, outcome, detail)
}

func (w *Worker) traceAt(id, step string, index int, e *event, outcome Outcome, detail string) {
	position, key := w.positionOf(e)
	t := Trace{
		Position: position, Key: strings.Clone(key), EventTime: e.time, Trigger: strings.Clone(id),
		Step: step, Index: index, Time: e.env.Now, Outcome: outcome, Detail: detail,
	}
	if e.in == nil {
		t.Notification, t.To = string(e.notice.id[:]), strings.Clone(e.notice.to)
	}
	w.checkpoint.Traces = append(w.checkpoint.Traces, t)
}

func (w *Worker) traceSets(st *step, e *event) {
	if !e.isTraced || e.env.Err != nil {
		return
	}
	values := make([]string, len(st.Sets))
	for i, set := range st.Sets {
		values[i] = set.Name + " = " + e.env.Vars[set.Slot].Quoted(w.project.Zone)
	}
	w.trace(st, e, Passed, strings.Join(values, ", "))
}

func (w *Worker) traceFuture(p *plan, e *event) {
	if e.isTraced {
		w.traceAt(p.ID, "notify", 2*len(p.steps), e, Waits, "until "+w.timeText(e.time)+", for the event is dated after its arrival")
	}
}

// traceReject keeps an event that no trigger saw from being a gap in its key's story.
func (w *Worker) traceReject(r Reject, time int64) {
	w.checkpoint.Traces = append(w.checkpoint.Traces, Trace{
		Position: r.Position, Key: strings.Clone(r.Key), EventTime: time, Time: time,
		Step: "read", Outcome: Failed, Detail: string(r.Cause) + ": " + r.Reason,
	})
}
