package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/state"
)

const (
	twoSources = `
sources:
  calls: {key: who, time: at, format: json, fields: {who: string, at: timestamp, seconds: int}}
  bills: {key: who, time: at, format: json, fields: {who: string, at: timestamp}}
`
	plansTable   = "tables: {plans: {key: who, time: at, format: json, fields: {who: string, at: timestamp, name: string}}}\n"
	plainChannel = "channels: {sms: {}}\n"
	dayMillis    = 24 * 60 * 60 * 1000
)

var callers = []string{"ann", "bob", "eve", "joe", "kim", "max"}

func clusterOf(t *testing.T, platform, steps, text string) *cluster {
	c := &cluster{TB: t, topics: topics{}, clock: onTheDay("10:20:00")}
	c.upgradeTo(platform)
	c.submit(steps, text)
	return c
}

func (c *cluster) upgradeTo(platform string) {
	p, err := project.Parse(platform, diag.Place{File: "weir.yaml"}, ".")
	mustSucceed(c, err)
	c.library, err = engine.NewLibrary(p)
	mustSucceed(c, err)
	mustSucceed(c, c.start(&state.MemoryDisk{}, &state.MemoryDisk{}))
}

func (c *cluster) submit(steps, text string) {
	c.request(control.Request{Action: control.Submit, Text: "{id: t, source: calls, steps: [" + steps + "], notify: {channel: sms, text: '" + text + "'}}"})
}

func (c *cluster) everyoneCalls() {
	for _, who := range callers {
		c.send("calls", who, onTheDay("10:00:00"), `"seconds": 1`)
	}
	c.ping(onTheDay("10:10:00"))
}

// sweep takes every shard through a snapshot, and returns the size of their state.
func (c *cluster) sweep() (bytes int) {
	mustSucceed(c, c.settle())
	for _, store := range c.stores {
		store.SweepSoon()
	}
	c.flush()
	mustSucceed(c, c.settle())
	for shard := range c.stores {
		disk := &state.MemoryDisk{}
		store, err := state.Open(disk)
		mustSucceed(c, err)
		for _, block := range c.topics[partitionName(engine.StateTopic, shard)] {
			mustSucceed(c, store.Replay(block.Offset, block.Value, ampleMemory))
		}
		mustSucceed(c, store.Flush().Write(0))
		mustSucceed(c, disk.Scan(nil, func(key, value []byte) bool {
			bytes += len(key) + len(value)
			return true
		}))
	}
	return bytes
}

func (c *cluster) expectSent(texts ...string) {
	c.Helper()
	mustSucceed(c, c.settle())
	var got []string
	for _, n := range decodeEach[engine.Notification](c, c.topics[partitionName(engine.NotificationsTopic, 0)]) {
		if got = append(got, n.Text); n.Time.UnixMilli() > c.clock {
			c.Errorf("%q is sent before its time, %s", n.Text, n.Time)
		}
	}
	if slices.Sort(got); !slices.Equal(got, texts) {
		c.Errorf("sent %q, want %q", got, texts)
	}
}

func TestWaitingNotificationsGoThroughAChangedPolicy(t *testing.T) {
	for name, old := range map[string]string{
		"in a delay":        "steps: [delay: 1h]",
		"for the opening":   "hours: 18:00-21:00",
		"between two steps": "steps: [filter: to != 'x', filter: to != 'y', limit: {count: 9, by: trigger}]",
	} {
		t.Run(name, func(t *testing.T) {
			// Each number of turns leaves them at another place on their way.
			for turns := range 8 {
				c := clusterOf(t, twoSources+"channels: {sms: {"+old+"}}", "", "{{ who }}")
				c.everyoneCalls()
				for turn := range turns {
					mustSucceed(t, c.turn(turn%2))
				}
				c.upgradeTo(twoSources + plainChannel)
				c.expectSent(callers...)
			}
		})
	}
}

func TestASourceThatMovesToAnotherTopicReadsItFromTheStart(t *testing.T) {
	c := clusterOf(t, twoSources+plainChannel, "", "{{ who }}")
	c.send("calls", "ann", onTheDay("10:00:00"), `"seconds": 1`)
	c.expectSent("ann")
	c.upgradeTo(strings.Replace(twoSources, "calls: {", "calls: {topic: voice, ", 1) + plainChannel)
	delete(c.topics, partitionName("calls", 0))
	c.send("calls", "bob", onTheDay("10:00:01"), `"seconds": 1`)
	c.expectSent("ann", "bob")
}

func TestATableThatComesBackIsReadAgain(t *testing.T) {
	c := clusterOf(t, twoSources+plansTable+plainChannel, "", "")
	c.send("plans", "ann", onTheDay("09:00:00"), `"name": "gold"`)
	mustSucceed(t, c.settle())
	c.upgradeTo(twoSources + plainChannel)
	c.sweep()
	c.upgradeTo(twoSources + plansTable + plainChannel)
	c.submit("lookup: {from: plans}", "{{ plans.name }}")
	c.send("calls", "ann", onTheDay("10:00:00"), `"seconds": 1`)
	c.ping(onTheDay("10:10:00"))
	c.expectSent("gold")
}

// expectSteadyState fails if the second month leaves more state than the first.
func (c *cluster) expectSteadyState(eachDay func()) {
	var sizes [2]int
	for month := range sizes {
		for range 30 {
			c.clock += dayMillis
			eachDay()
		}
		sizes[month] = c.sweep()
	}
	if sizes[1] > sizes[0]+50 {
		c.Errorf("the state grows from %d to %d bytes", sizes[0], sizes[1])
	}
}

func TestATriggerWithoutStateKeepsLittleWhileAPartitionIsEmpty(t *testing.T) {
	c := clusterOf(t, twoSources+plainChannel, "", "")
	for _, w := range c.workers {
		w.SetPartitions(c.library.Project().Input("calls"), 2)
	}
	c.expectSteadyState(func() { c.send("calls", "ann", c.clock, `"seconds": 1`) })
}

func TestASourceThatHasGoneQuietKeepsNoTablesHistory(t *testing.T) {
	c := clusterOf(t, twoSources+plansTable+plainChannel, "lookup: {from: plans}", "")
	c.ping(c.clock)
	c.expectSteadyState(func() {
		c.send("plans", "ann", c.clock, `"name": "gold"`)
		c.send("calls", "ann", c.clock, `"seconds": 1`)
	})
}

func TestACapThatHasCountedANotificationDoesNotCountItAgainUnderAnotherPolicy(t *testing.T) {
	c := clusterOf(t, twoSources+"channels: {sms: {steps: [limit: {count: 1}, delay: 1h]}}", "", "{{ who }}")
	c.everyoneCalls()
	c.expectSent()
	c.upgradeTo(twoSources + "channels: {sms: {steps: [limit: {count: 1}]}}")
	c.ping(c.clock)
	mustSucceed(t, c.settle())
	c.clock += 1000
	c.ping(c.clock)
	c.expectSent(callers...)
}
