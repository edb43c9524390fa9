package world

import (
	"errors"
	"fmt"
	"time"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/fakes"
)

// longAgo is an age at which an event is of another clock, and not just late.
const longAgo = 7 * calendar.Day

// A visit is what a scenario keeps of its stay on a live platform.
type visit struct {
	fakes.Live
	// waitedUntil is the latest time that a step has waited for.
	waitedUntil int64
	// expected is how many notifications the running check wants, or -1.
	expected int64
	skipped  string
	notes    []string
}

// Skipped says why the scenario cannot go on where it runs, or nothing.
func (w *World) Skipped() string {
	if w.live == nil {
		return ""
	}
	return w.live.skipped
}

// TakeNotes returns what the last step has to add to its having passed.
func (w *World) TakeNotes() (notes []string) {
	if w.live != nil {
		notes, w.live.notes = w.live.notes, nil
	}
	return notes
}

// Expecting lets the next check stop waiting for a foreign engine at this many notifications.
func (w *World) Expecting(count int64) {
	if w.live != nil {
		w.live.expected = count
	}
}

func (w *World) skip(reason string) error {
	w.live.skipped = reason
	return errors.New(reason)
}

func (w *World) isForeign() bool { return w.live != nil && w.live.IsForeign() }

// needWeir skips a scenario that asks a foreign engine for what only Weir shows.
func (w *World) needWeir(what string) error {
	if w.isForeign() {
		return w.skip("an engine that is not Weir cannot " + what)
	}
	return nil
}

// followWall keeps a live scenario's clock at the wall's.
func (w *World) followWall() {
	if w.live != nil {
		w.clock = max(w.clock, time.Now().UnixMilli())
	}
}

// waitUntil is advance on the wall's clock.
func (w *World) waitUntil(to int64) error {
	left := time.Until(time.UnixMilli(to))
	if left > w.live.Patience() {
		return w.skip(fmt.Sprintf("it would wait %s on the wall's clock, and --wait is %s", left.Round(time.Second), w.live.Patience()))
	}
	select {
	case <-time.After(left):
	case <-w.ctx.Done():
	}
	w.clock, w.stale, w.live.waitedUntil = max(w.clock, to), true, max(w.live.waitedUntil, to)
	return w.ctx.Err()
}

// awaitEngine is release on a live platform. It waits for no more time than the
// scenario has asked for, so that only the first of several checks is slow.
func (w *World) awaitEngine() error {
	// A timer that is due at the very time that a step has waited for counts too.
	if err := w.waitUntil(max(w.lastArrival, w.live.waitedUntil) + 1); err != nil {
		return err
	}
	unproved, err := w.live.Settle(w.ctx, w.live.waitedUntil, w.live.expected)
	if w.live.expected = -1; unproved != "" {
		w.live.notes = append(w.live.notes, unproved)
	}
	return err
}
