package engine_test

import (
	"fmt"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
)

func numbering(sources, before string) control.Request {
	return control.Request{Action: control.Submit, DropsState: true, Text: fmt.Sprintf(
		"{id: t, source: %s, steps: [%s window: {sliding: 1h, set: {n: count()}}], notify: {channel: sms, text: '{{ who }} {{ seconds }} {{ n }}'}}", sources, before)}
}

func (c *cluster) pingCalls(watermark int64) {
	c.ping(watermark)
	bills := partitionName("bills", 0)
	c.topics[bills] = c.topics[bills][:len(c.topics[bills])-1]
}

func TestEventsThatWaitUnderAnEarlierVersionKeepTheirPlaceInTime(t *testing.T) {
	const regroup = "previous: {by: seconds, set: {p: who}},"
	for name, versions := range map[string][2]control.Request{
		"a source is dropped":           {numbering("[calls, bills]", ""), numbering("calls", "")},
		"a change of key is dropped":    {numbering("calls", regroup), numbering("calls", "")},
		"a change of key is added":      {numbering("calls", ""), numbering("calls", regroup)},
		"both are dropped":              {numbering("[calls, bills]", regroup), numbering("calls", "")},
		"a dropped cap is still needed": {numbering("calls", "limit: {count: 99, by: '1'},"), numbering("calls", "")},
	} {
		t.Run(name, func(t *testing.T) {
			c := &cluster{TB: t, topics: topics{}, clock: onTheDay("10:20:00")}
			c.upgradeTo(twoSources + plainChannel)
			// This one keeps the old lane in use, and waiting for bills.
			c.request(control.Request{Action: control.Submit, Text: "{id: other, source: [calls, bills], steps: [cooldown: {for: 1h}, filter: 'false'], notify: {channel: sms}}"})
			// The two versions' events take turns in time.
			for i, version := range versions {
				c.request(version)
				for _, who := range callers {
					for _, second := range []int{1 + i, 3 + i} {
						c.send("calls", who, onTheDay("10:00:00")+int64(second)*1000, fmt.Sprintf(`"seconds": %d`, second))
					}
				}
				mustSucceed(t, c.settle())
			}
			c.sweep()
			c.pingCalls(onTheDay("10:10:00"))
			var want []string
			for _, who := range callers {
				for n := 1; n <= 4; n++ {
					want = append(want, fmt.Sprint(who, " ", n, " ", n))
				}
			}
			c.expectSent(want...)
		})
	}
}

func TestADroppedStepKeepsItsStateForTheEventsThatStillWait(t *testing.T) {
	c := clusterOf(t, twoSources+plainChannel, "limit: {count: 1}", "old")
	c.everyoneCalls()
	c.send("calls", "ann", onTheDay("10:15:00"), `"seconds": 1`)
	mustSucceed(t, c.settle())
	c.request(control.Request{Action: control.Submit, DropsState: true, Text: "{id: t, source: calls, notify: {channel: sms}}"})
	kept := c.sweep()
	c.ping(onTheDay("10:16:00"))
	c.expectSent("old", "old", "old", "old", "old", "old")
	if len(c.topics[partitionName(engine.WithheldTopic, 0)]) > 0 {
		t.Error("something was withheld")
	}
	c.clock += dayMillis
	c.ping(c.clock)
	if left := c.sweep(); left >= kept {
		t.Errorf("the state has %d bytes, and had %d with the dropped step", left, kept)
	}
}
