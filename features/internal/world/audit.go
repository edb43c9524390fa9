package world

import (
	"errors"
	"fmt"

	"github.com/weirlab/weir/engine/audit"
)

// ExpectAudit checks how many events of an input, since the scenario began, were
// counted by its producer and never read.
func (w *World) ExpectAudit(name string, missing int64) error {
	f, err := w.feed(name)
	if err != nil {
		return err
	}
	if f.Sent == 0 {
		return fmt.Errorf("%q has had no event, so this check proves nothing", name)
	}
	// The first report has the counts. The second shows that no event came behind it.
	for range 2 {
		if err := errors.Join(w.pingAll(), w.report(true), w.checkpoint()); err != nil {
			return err
		}
	}
	minutes, summary := w.watch.telemetry.Minutes(name)
	var found report
	switch fault := w.engineFault(); {
	case fault != "":
		found.add(0, "the audit cannot finish: "+fault)
	case summary.Open > 0:
		found.add(0, fmt.Sprintf("the audit cannot finish: the generator for %q is stopped", name))
	case summary.Missing != missing || summary.Surplus > 0:
		found.add(0, fmt.Sprintf("%d sent, %d read: %d missing and %d surplus", summary.Sent, summary.Read(), summary.Missing, summary.Surplus))
	default:
		return nil
	}
	for _, m := range minutes {
		if m.State != audit.Complete {
			found.add(1, fmt.Sprintf("%s: %s", w.showTime(m.Start), m.Verdict()))
		}
	}
	return found.err()
}
