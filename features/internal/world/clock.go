package world

import (
	"errors"
	"fmt"
	"time"

	"github.com/weirlab/weir/engine"
)

// endOfTime keeps every time printable with a year of four digits.
var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli()

// SetTime sets the clock. It may go back only while no event is in.
func (w *World) SetTime(text string) error {
	t, err := w.parseTime(text, w.clock)
	switch {
	case err != nil:
		return err
	case t >= w.clock:
		return w.Pass(t - w.clock)
	case w.running:
		return fmt.Errorf("the clock is at %s, and only goes forward once an event is in; set the time before the first event",
			w.Now().Format(time.DateTime+".999"))
	}
	w.settledAt = engine.Never
	w.setClock(t)
	return w.startWatch()
}

// Pass lets time pass.
func (w *World) Pass(duration int64) error {
	if duration > endOfTime-w.clock {
		return fmt.Errorf("the clock cannot go past the year %d", w.local(endOfTime).Year())
	}
	return w.advance(w.clock + duration)
}

// advance is the one place where time passes. It jumps, and stops on the way
// only where the result depends on when the engine works. Whatever else must
// happen as time passes adds its times to nextStop and its work to checkpoint.
func (w *World) advance(to int64) error {
	if w.live != nil {
		return w.waitUntil(to)
	}
	for w.clock < to {
		stop := w.nextSample(to)
		if w.running && w.watchesClock() {
			if err := w.sync(); err != nil {
				return err
			}
			stop = min(stop, w.nextStop())
		}
		for _, f := range w.feeds {
			if next := f.traffic.Next(); !f.stopped && next < stop {
				stop = min(stop, next+w.trafficSlice(f))
			}
		}
		if err := w.tick(stop); err != nil {
			return err
		}
		if w.isSampleTime() {
			if err := w.sample(); err != nil {
				return err
			}
		} else if stop < to {
			if err := w.sync(); err != nil {
				return err
			}
		}
	}
	return nil
}

// tick moves the clock, with the traffic that happens on the way.
func (w *World) tick(to int64) error {
	for _, f := range w.feeds {
		if !f.stopped {
			if err := f.traffic.Send(w.ctx, f.Producer, to); err != nil {
				return err
			}
		}
	}
	w.setClock(to)
	return w.ctx.Err()
}

func (w *World) setClock(now int64) {
	w.clock, w.stale = now, true
	w.platform.SetClock(now)
}

// watchesClock reports whether the engine's own clock can change a result.
func (w *World) watchesClock() bool {
	for _, program := range w.versions {
		if notify := program.Notify; notify.Expires > 0 || notify.Channel.Webhook != "" && notify.Channel.Hours != nil {
			return true
		}
	}
	for _, f := range w.feeds {
		if f.stopped && f.Input.IdleAfter > 0 {
			return true
		}
	}
	return false
}

// nextStop returns the next time at which an engine that runs all along would
// release or deliver something.
func (w *World) nextStop() int64 {
	next := engine.Forever
	consider := func(t int64) {
		if t > w.clock {
			next = min(next, t)
		}
	}
	for _, waiting := range w.platform.Results().Status.Waiting {
		lateness := int64(0)
		for _, name := range waiting.Inputs {
			lateness = max(lateness, w.project.Input(name).Lateness)
		}
		consider(waiting.Due + lateness + 1)
	}
	for _, f := range w.feeds {
		if f.stopped && f.Input.IdleAfter > 0 {
			consider(f.quietSince + f.Input.IdleAfter)
		}
	}
	for _, o := range w.post.outlets {
		// Retries against a channel that is down change nothing until it is back.
		if due, waits := o.NextDue(); waits && !o.down {
			consider(due)
		}
	}
	return next
}

// line is where a generator keeps its input's watermark.
func (w *World) line(f *feed) int64 { return max(w.clock-f.Input.Lateness, w.settledAt) }

func (w *World) pings(f *feed) bool {
	return w.running && !f.stopped && f.Input.HasWatermark && w.live == nil
}

func (w *World) pingAll() error {
	for _, f := range w.feeds {
		if w.pings(f) {
			if err := f.PingAll(w.ctx, w.line(f), w.clock); err != nil {
				return err
			}
		}
	}
	return nil
}

// sync brings the engine to where it would be had it run all along.
func (w *World) sync() error {
	if !w.stale || !w.running {
		return nil
	}
	return w.checkpoint()
}

// checkpoint waits for one checkpoint attempt over all the input.
func (w *World) checkpoint() error {
	if err := errors.Join(w.pingAll(), w.report(false)); err != nil {
		return err
	}
	w.stale = false
	if err := w.platform.Sync(w.ctx); err != nil {
		return err
	}
	w.deliver()
	return nil
}
