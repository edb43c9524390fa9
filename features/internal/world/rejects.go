package world

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine"
)

// A rejectCursor says how many of the results' rejects steps have covered.
type rejectCursor struct {
	// counted were counted by a check on late or failed events. expected may be
	// further on: a check on their metric expects them too.
	counted, expected int
}

// rejected returns the late or else the failed events among the rejects from an
// index on. One event can fail in several triggers.
func (w *World) rejected(from int, late bool) [][]engine.Reject {
	var events [][]engine.Reject
	index := map[engine.Position]int{}
	for _, reject := range w.platform.Results().Rejects[from:] {
		if (reject.Cause == engine.Late) != late {
			continue
		}
		i, known := index[reject.Position]
		if !known {
			i, index[reject.Position] = len(events), len(events)
			events = append(events, nil)
		}
		events[i] = append(events[i], reject)
	}
	return events
}

// ExpectLate checks how many events were late since the last such check.
func (w *World) ExpectLate(count int64) error { return w.expectRejected(&w.late, true, count, "") }

// ExpectFailed checks how many events have failed since the last such check,
// each with text in its reason.
func (w *World) ExpectFailed(count int64, text string) error {
	return w.expectRejected(&w.failed, false, count, text)
}

func (w *World) expectRejected(cursor *rejectCursor, late bool, count int64, text string) error {
	if err := w.needWeir("show its late and failed events"); err != nil {
		return err
	}
	if err := w.checkpoint(); err != nil {
		return err
	}
	events := w.rejected(cursor.counted, late)
	all := len(w.platform.Results().Rejects)
	*cursor = rejectCursor{counted: all, expected: all}
	var found report
	lacksText := func(rejects []engine.Reject) bool {
		return !slices.ContainsFunc(rejects, func(r engine.Reject) bool { return strings.Contains(r.Reason, text) })
	}
	switch {
	case int64(len(events)) != count:
		found.add(0, fmt.Sprintf("expected %d, but found %d", count, len(events)))
	case slices.ContainsFunc(events, lacksText):
		found.add(0, fmt.Sprintf("expected %q in the reason", text))
	default:
		return nil
	}
	w.listRejects(&found, events)
	if int64(len(events)) < count {
		w.listRejects(&found, w.rejected(w.other(cursor).counted, !late))
		if fault := w.engineFault(); fault != "" {
			found.add(0, fault)
		}
		if !late && w.listWaiting(&found) {
			found.add(0, "this check moves no watermark; put a check on notifications before it, or let time pass")
		}
	}
	return found.err()
}

func (w *World) other(cursor *rejectCursor) *rejectCursor {
	if cursor == &w.late {
		return &w.failed
	}
	return &w.late
}

func (w *World) unexpectedRejects() error {
	var found report
	if events := w.rejected(w.late.expected, true); len(events) > 0 {
		found.add(0, fmt.Sprintf("late events that no step expects; if they are meant, add %q", counted(len(events), "event is late", "events are late")))
		w.listRejects(&found, events)
	}
	if events := w.rejected(w.failed.expected, false); len(events) > 0 {
		found.add(0, fmt.Sprintf("failed events that no step expects; if they are meant, add %q", counted(len(events), "event has failed", "events have failed")))
		w.listRejects(&found, events)
	}
	return found.err()
}

func (w *World) listRejects(found *report, events [][]engine.Reject) {
	found.addSome(1, len(events), func(i int) string {
		reasons := make([]string, len(events[i]))
		for j, reject := range events[i] {
			reasons[j] = showReject(reject)
		}
		return w.showEvent(events[i][0].Position) + " " + strings.Join(reasons, ", and ")
	})
}

func showReject(r engine.Reject) string {
	switch {
	case r.Cause == engine.Late:
		return "is late: " + r.Reason
	case r.Trigger != "":
		return fmt.Sprintf("failed in trigger %s: %s", r.Trigger, r.Reason)
	default:
		return "failed: " + r.Reason
	}
}
