package engine

import (
	"encoding/json"
	"slices"
)

// rejectRecord sets aside a record that no trigger will see.
func (w *Worker) rejectRecord(r *reading, cause Cause, reason string, watermark int64) {
	reject := Reject{Position: Position{r.in.Name, r.partition, r.Offset}, Cause: cause, Reason: reason, Key: r.key, Value: r.Value}
	if len(r.body) == len(r.Value) {
		reject.Schema = r.prefix
	}
	if time := r.time; cause != Malformed {
		reject.Time = &time
	}
	if watermark != Never {
		reject.Watermark = &watermark
	}
	if w.catalog.IsWatched(r.key) {
		w.traceReject(reject, r.time)
	}
	w.reject(reject)
}

// rejectEvent sets aside an event that has failed in one trigger, or in the
// policy that its notification met.
func (w *Worker) rejectEvent(p *plan, e *event, cause Cause, err error) {
	position, key := e.position()
	time := e.time
	reject := Reject{Position: position, Cause: cause, Reason: err.Error(), Trigger: p.ID, Key: key, Time: &time, Value: slices.Concat(e.prefix, e.body)}
	if p.channel != nil {
		reject.Trigger, reject.Reason = e.notice.trigger, "the policy of channel "+p.ID+": "+reject.Reason
		reject.Value = e.notice.appendJSON(nil, e.env.Now, "")
	}
	w.reject(reject)
}

func (w *Worker) reject(reject Reject) {
	if in := w.inputNamed(reject.Input); in != nil {
		if counts := &w.checkpoint.Counts.Inputs[in.Index]; reject.Cause == Late {
			counts.Late++
		} else {
			increment(&counts.Failed, reject.Cause)
		}
	}
	reject.Key = reject.Key[:min(len(reject.Key), MaxKeyBytes)]
	encoded, err := json.Marshal(reject)
	w.fail(err)
	w.emit(Output{Topic: RejectsTopic, Key: []byte(reject.Key), Value: encoded})
}

func increment[K comparable](counts *map[K]int64, key K) {
	if *counts == nil {
		*counts = map[K]int64{}
	}
	(*counts)[key]++
}
