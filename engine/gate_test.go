package engine_test

import (
	"testing"

	"github.com/weirlab/weir/engine/control"
)

func TestAPolicyDoesNotPassOverALaneThatIsOnlyInABacklog(t *testing.T) {
	c := clusterOf(t, twoSources+"channels: {sms: {steps: [cooldown: {for: 2m}]}}", "", "")
	c.request(control.Request{Action: control.Submit, Text: "{id: billed, source: bills, notify: {channel: sms, text: bill}}"})
	caughtUp := func(source string, clock int64) {
		for _, w := range c.workers {
			w.CaughtUp(c.library.Project().Input(source), clock)
		}
		mustSucceed(t, c.settle())
	}
	start := c.clock
	c.ping(start)
	caughtUp("calls", start)
	caughtUp("bills", start)
	caughtUp("bills", start+1000)
	// After ten minutes of overload, calls is the first to be read to its end.
	c.clock += 600_000
	c.pingCalls(c.clock)
	caughtUp("calls", c.clock)
	c.send("bills", "ann", start+60_000, `"n": 1`)
	c.send("bills", "ann", start+300_000, `"n": 2`)
	c.ping(c.clock)
	caughtUp("bills", c.clock)
	c.expectSent("bill", "bill")
}
