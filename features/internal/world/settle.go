package world

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine"
)

// release brings every watermark that a generator moves up to the clock, which
// is first put past the last arrival.
func (w *World) release() error {
	if w.live != nil {
		return w.awaitEngine()
	}
	if err := w.advance(w.lastArrival + 1); err != nil {
		return err
	}
	if w.settledAt != w.clock {
		w.settledAt, w.stale = w.clock, true
	}
	return w.sync()
}

// settle releases everything before the clock and the timers at it, and fails unless the engine has
// committed all of it. Only then does a missing notification prove anything.
func (w *World) settle() error {
	if err := w.requireTrigger(); err != nil {
		return err
	}
	if err := w.release(); err != nil {
		return err
	}
	if err := w.fireDueTimers(); err != nil {
		return err
	}
	if cause := w.holdUp(); cause != "" && w.live == nil {
		return fmt.Errorf("the check cannot settle: %s\nend the fault first, or use \"no notification has been sent yet\"", cause)
	}
	return nil
}

// fireDueTimers takes what is due at the clock through the platform, stage by stage.
// The watermarks stay, so a row may still be sent at this time.
func (w *World) fireDueTimers() error {
	if w.live != nil || w.engineFault() != "" {
		return nil
	}
	defer w.platform.SetDue(engine.Due{})
	for done := -1; ; {
		next := math.MaxInt
		for _, waiting := range w.platform.Results().Status.Waiting {
			if waiting.Due == w.clock && waiting.Stage > done {
				next = min(next, waiting.Stage)
			}
		}
		if next == math.MaxInt {
			return nil
		}
		w.platform.SetDue(engine.Due{IsSet: true, Time: w.clock, Stage: next})
		if err := w.checkpoint(); err != nil {
			return err
		}
		done = next
	}
}

func (w *World) requireTrigger() error {
	if len(w.versions) == 0 && !w.isForeign() {
		return errors.New(`no trigger has been submitted, so this check proves nothing; add a step such as "I submit all triggers" before it`)
	}
	return nil
}

// holdUp names what keeps the engine from reaching the clock, if anything does.
func (w *World) holdUp() string {
	if fault := w.engineFault(); fault != "" {
		return fault
	}
	for _, id := range slices.Sorted(maps.Keys(w.active)) {
		for _, in := range w.active[id].WaitsFor() {
			if w.feeds[in.Index].stopped && in.IdleAfter == 0 {
				return fmt.Sprintf("the trigger %q waits for %q, whose generator is stopped", id, in.Name)
			}
		}
	}
	status := w.platform.Results().Status
	for _, waiting := range status.Waiting {
		if waiting.Service != "" {
			return fmt.Sprintf("events wait for the service %q, which is down", waiting.Service)
		}
	}
	for _, waiting := range status.Waiting {
		if waiting.Due >= w.clock {
			continue
		}
		var behind []string
		for _, name := range waiting.Inputs {
			if watermark := status.Watermarks[name]; watermark <= waiting.Due {
				behind = append(behind, fmt.Sprintf("%q, %s", name, w.showWatermark(watermark)))
			}
		}
		return fmt.Sprintf("%s is due at %s and waits for %s", waiting.What, w.showTime(waiting.Due), strings.Join(behind, ", and for "))
	}
	return ""
}

func (w *World) engineFault() string {
	switch {
	case w.stopped:
		return "the engine is stopped"
	case w.paused:
		return "the engine is paused"
	case w.checkpointsFailing:
		return "checkpoints are failing"
	}
	return ""
}

func (w *World) showWatermark(watermark int64) string {
	if watermark == engine.Never {
		return "which has no watermark yet"
	}
	return "whose watermark is at " + w.showTime(watermark)
}

// ExpectNothingWaiting checks that no event or timer is left to be released.
func (w *World) ExpectNothingWaiting() error {
	if err := w.needWeir("show what waits in it"); err != nil {
		return err
	}
	if err := w.settle(); err != nil {
		return err
	}
	var found report
	w.listWaiting(&found)
	return found.err()
}

// ExpectWatermarkHeldBy checks that an input is what the engine waits for.
func (w *World) ExpectWatermarkHeldBy(name string) error {
	f, err := w.feed(name)
	if err != nil {
		return err
	}
	if !f.Input.HasWatermark {
		return fmt.Errorf("the table %q has no lateness, so it holds nobody back", name)
	}
	if err := w.checkpoint(); err != nil {
		return err
	}
	watermarks := w.platform.Results().Status.Watermarks
	if w.running && w.holds(f, watermarks) {
		return nil
	}
	var found report
	found.add(0, fmt.Sprintf("%q does not hold the watermark; the clock is at %s", name, w.showTime(w.clock)))
	for _, each := range slices.Sorted(maps.Keys(watermarks)) {
		found.add(1, fmt.Sprintf("%q, %s", each, w.showWatermark(watermarks[each])))
	}
	return found.err()
}

// holds reports whether f's watermark is below all others, or has fallen
// behind its line and is the least, of all or of those that some trigger waits for.
func (w *World) holds(f *feed, watermarks map[string]int64) bool {
	own, least := watermarks[f.Input.Name], engine.Forever
	for name, watermark := range watermarks {
		if name != f.Input.Name {
			least = min(least, watermark)
		}
	}
	if own >= w.line(f) {
		return own < least && least != engine.Forever
	}
	for _, program := range w.active {
		inputs, isLeast := program.WaitsFor(), true
		for _, in := range inputs {
			isLeast = isLeast && own <= watermarks[in.Name]
		}
		if isLeast && slices.ContainsFunc(inputs, f.is) {
			return true
		}
	}
	return own <= least
}
