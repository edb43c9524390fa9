package world

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/features/internal/timeline"
)

// A Chronicler tells what is new in a world. Its zero value has told nothing.
type Chronicler struct {
	events, rejects, sent, withheld int
	watermarks                      map[string]int64
}

// Next returns what has happened since the last call. It makes the engine do nothing.
func (c *Chronicler) Next(w *World) (m timeline.Moment) {
	if w.platform == nil {
		return m
	}
	results := w.platform.Results()
	addMarks(&m, w.events, &c.events, w.eventMark)
	for _, in := range w.project.Inputs {
		watermark, has := results.Status.Watermarks[in.Name]
		if told, wasTold := c.watermarks[in.Name]; has && watermark != engine.Never && (!wasTold || told != watermark) && w.matters(in) {
			m.Marks = append(m.Marks, timeline.Mark{Kind: timeline.Watermark, Origin: in.Name, Time: w.local(watermark)})
		}
	}
	c.watermarks = maps.Clone(results.Status.Watermarks)
	addMarks(&m, results.Rejects, &c.rejects, w.rejectMark)
	addMarks(&m, results.Sent, &c.sent, w.notificationMark)
	addMarks(&m, results.Withheld, &c.withheld, w.notificationMark)
	return m
}

// matters reports whether an input has had a row, or some trigger waits for it.
func (w *World) matters(in *project.Input) bool {
	for _, program := range w.active {
		if slices.ContainsFunc(program.WaitsFor(), w.feeds[in.Index].is) {
			return true
		}
	}
	return slices.ContainsFunc(w.events, func(e event) bool { return e.Input == in.Name })
}

func addMarks[T event | engine.Reject | engine.Notification](m *timeline.Moment, all []T, told *int, mark func(T) timeline.Mark) {
	fresh := all[*told:]
	kept := min(len(fresh), timeline.MaxMarks)
	for _, each := range fresh[:kept] {
		m.Marks = append(m.Marks, mark(each))
	}
	*told, m.Omitted = len(all), m.Omitted+len(fresh)-kept
}

func (w *World) eventMark(e event) timeline.Mark {
	var parts []string
	if e.Offset < 0 {
		parts = append(parts, "lost on its way")
	} else if e.arrival != e.time {
		parts = append(parts, "arrives at "+w.showTime(e.arrival))
	}
	layout := w.feeds[w.project.Input(e.Input).Index].Layout()
	for i, v := range e.values[:min(len(e.values), len(layout.Schema.Type.Fields))] {
		if path := []int{i}; !v.IsNil() && !slices.Equal(path, layout.Key) && !slices.Equal(path, layout.Time) {
			parts = append(parts, layout.Schema.Type.Fields[i].Name+": "+v.Quoted(w.project.Zone))
		}
	}
	if e.values == nil {
		parts = append(parts, "raw bytes, or a deletion")
	}
	return timeline.Mark{Kind: timeline.Event, Origin: e.Input, Time: w.local(e.time), Key: e.key, Detail: strings.Join(parts, ", ")}
}

func (w *World) rejectMark(r engine.Reject) timeline.Mark {
	mark := timeline.Mark{Kind: timeline.Failed, Origin: r.Input, Time: w.Now(), Key: r.Key, Detail: showReject(r)}
	if r.Cause == engine.Late {
		mark.Kind = timeline.Late
	}
	if r.Time != nil {
		mark.Time = w.local(*r.Time)
	} else if e := w.event(r.Position); e != nil {
		mark.Time = w.local(e.time)
	}
	return mark
}

func (w *World) notificationMark(n engine.Notification) timeline.Mark {
	mark := timeline.Mark{Kind: timeline.Sent, Origin: n.Trigger, Time: n.Time.In(w.project.Zone), Key: n.To, Detail: "by " + n.Channel}
	if n.Reason != "" {
		mark.Kind, mark.Detail = timeline.Withheld, n.Reason+", "+mark.Detail
	}
	for _, name := range slices.Sorted(maps.Keys(n.Fields)) {
		mark.Detail += ", " + name + ": " + string(n.Fields[name])
	}
	if n.Text != "" {
		mark.Detail += " — " + n.Text
	}
	return mark
}
