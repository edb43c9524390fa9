package window

import (
	"fmt"

	"github.com/weirlab/weir/engine/value"
)

// A capacity is what one key's window may hold. A window that does not slide
// holds events only for distinct, list and median.
type capacity struct {
	events, bytes int
	holder        string
}

// list and median go through the whole window each time that they are computed.
var (
	plainCapacity      = capacity{10_000_000, 512 << 20, "a window"}
	closingCapacity    = capacity{1_000_000, 32 << 20, "a window with list or median"}
	recomputedCapacity = capacity{10_000, 4 << 20, "a window that computes list or median for each event"}
)

// maxValuesBytes is shared equally by a window's aggregates, each of which may
// keep a value of a different event in one stored entry.
const maxValuesBytes = 4 << 20

// Admit says why the window has no room for an event's values, if it has none.
// emitsEach is set if the results are computed for every event.
func (w *Window) Admit(values []value.Value, emitsEach bool) error {
	c := &plainCapacity
	for i, tag := range w.tags {
		if tag.function() >= list {
			if c = &closingCapacity; emitsEach {
				c = &recomputedCapacity
			}
		}
		if kind := values[i].Kind(); kind == value.String || kind >= value.List {
			if most := maxValuesBytes / len(w.tags); values[i].Weight(most) > most {
				return fmt.Errorf("a value for %s is larger than the limit of %d bytes", functionNames[tag.function()], most)
			}
		}
	}
	if w.events >= c.events || w.pagedBytes+len(w.open) >= c.bytes {
		return fmt.Errorf("this key has reached the limit of %d events or %d MiB in %s; shorten the window, or choose a finer `by`", c.events, c.bytes>>20, c.holder)
	}
	return nil
}
