package world

import (
	"fmt"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/generators"
)

// unstated is the time or arrival of a row that gives none.
const unstated = engine.Never

// A row is an event as a scenario states it.
type row struct {
	place         diag.Place
	given         given
	time, arrival int64
}

// An event is what is remembered of a row once it is sent.
type event struct {
	engine.Position
	place         diag.Place
	key           string
	time, arrival int64
	values        []value.Value
}

func (f *feed) is(in *project.Input) bool { return f.Input.Index == in.Index }

// newRow takes the times out of what a row gives. special returns the cell of
// a column such as @time, or "".
func (w *World) newRow(f *feed, place diag.Place, values given, special func(column string) string) (row, error) {
	r := row{place: place, given: values, time: unstated, arrival: unstated}
	for _, each := range []struct {
		column string
		time   *int64
	}{{timeColumn, &r.time}, {arrivalColumn, &r.arrival}} {
		if text := special(each.column); text != "" {
			t, err := w.parseCell(text, timestampType, w.clock)
			if err != nil {
				return r, fmt.Errorf("column %q: %w", each.column, err)
			}
			*each.time = t.Int()
		}
	}
	layout := f.Layout()
	if len(layout.Time) == 0 {
		return r, nil
	}
	column := layout.Time.Name(layout.Schema.Type)
	own := values[column]
	if whole, ok := values[layout.Schema.Type.Fields[layout.Time[0]].Name]; ok && len(layout.Time) > 1 {
		own = layout.Time[1:].Of(whole.Items())
	} else {
		// The producer sets the real time; this keeps the field from counting as left out.
		values[column] = value.OfTime(0)
	}
	switch {
	case own.IsNil():
	case r.time != unstated && r.time != own.Int():
		return r, fmt.Errorf("%q and %q both give the event's time, and differ; keep one of them", timeColumn, column)
	default:
		r.time = own.Int()
	}
	return r, nil
}

// schedule fills in the times that a row leaves out.
func (w *World) schedule(r *row) {
	if w.followWall(); r.time == unstated {
		r.time = max(w.clock, w.nextRow)
	}
	if r.arrival == unstated {
		r.arrival = max(r.time, w.clock)
	}
}

func (w *World) sendRow(f *feed, r row) error {
	if w.schedule(&r); w.live != nil && !f.Input.IsTable && r.time < w.clock-longAgo {
		return w.skip("its events are dated on a clock of their own")
	}
	b := builder{given: r.given}
	values, err := b.record(f.Layout().Schema.Type, "")
	if err != nil {
		return err
	}
	if err := w.refuseFillers(f.Input.Schema.Type, f.Input.Name, b.filled, r.place, f.Input.IsTable); err != nil {
		return err
	}
	message, err := f.Encode(w.ctx, values, r.time, r.arrival)
	if err != nil {
		return err
	}
	return w.send(f, message, r.place, values)
}

// send lets time pass until a message arrives, and produces it behind a ping.
func (w *World) send(f *feed, m generators.Message, place diag.Place, values []value.Value) error {
	if err := w.Pass(max(m.Arrival-w.clock, 0)); err != nil {
		return err
	}
	// A row that is dated back must not reach events that were released before it came.
	if f.Input.IsTable && m.Time < w.clock {
		if err := w.sync(); err != nil {
			return err
		}
	}
	w.running, w.stale = true, true
	if w.pings(f) {
		if err := f.Ping(w.ctx, f.Partition(m), w.line(f), w.clock); err != nil {
			return err
		}
	} else if f.Input.HasWatermark {
		w.leeway.Partitioning = true
	}
	position, err := f.Send(w.ctx, m)
	w.events = append(w.events, event{Position: position, place: place, key: string(m.Key), time: m.Time, arrival: m.Arrival, values: values})
	w.nextRow = min(m.Time, m.Arrival) + 1
	w.lastArrival, f.quietSince = max(w.lastArrival, m.Arrival), w.clock
	return err
}
