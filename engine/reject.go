package engine

import (
	"encoding/json"
	"slices"

	"github.com/weirlab/weir/engine/diag"
)

// A reject must fit a record, whatever it is about.
const (
	// wholeValueBytes is how much the rejects of one event may hold of it in all.
	// Beyond that each has valueStartBytes, and the source has the rest.
	wholeValueBytes, valueStartBytes = 16 << 20, 64 << 10
	maxReasonBytes                   = 16 << 10
)

// rejectRecord sets aside a record that no trigger will see.
func (w *Worker) rejectRecord(r *reading, cause Cause, reason string, watermark int64) {
	reject := Reject{Position: Position{r.in.Name, r.partition, r.Offset}, Cause: cause, Reason: diag.Shortened(reason, maxReasonBytes), Key: r.key, Value: r.Value}
	if len(r.body) == len(r.Value) && len(r.prefix) <= maxPrefixBytes {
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
	w.reject(reject, 1)
}

// rejectEvent sets aside an event that has failed in one trigger, or in the
// policy that its notification met.
func (w *Worker) rejectEvent(p *plan, e *event, cause Cause, err error) {
	position, key := w.positionOf(e)
	time := e.time
	reject := Reject{Position: position, Cause: cause, Reason: diag.Shortened(err.Error(), maxReasonBytes), Trigger: p.ID, Key: key, Time: &time, Value: slices.Concat(e.prefix, e.body)}
	if p.channel != nil {
		reject.Trigger, reject.Reason = e.notice.trigger, "the policy of channel "+p.ID+": "+reject.Reason
		reject.Value = e.notice.appendJSON(nil, e.env.Now, "", e.born)
	}
	triggers := 1
	if e.in != nil {
		triggers = max(len(e.in.started)+len(e.in.awaiting), 1)
	}
	w.reject(reject, triggers)
}

// reject writes one of at most some rejects of an event.
func (w *Worker) reject(reject Reject, most int) {
	if len(reject.Value) > max(wholeValueBytes/most, valueStartBytes) {
		reject.Size, reject.Value = len(reject.Value), reject.Value[:valueStartBytes]
	}
	if in := w.project.Input(reject.Input); in != nil {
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
