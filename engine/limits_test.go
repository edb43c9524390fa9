package engine_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/wire"
)

// limited returns a cluster with the trigger under test, and a bystander.
func limited(t *testing.T, step string, disks ...state.Disk) *cluster {
	c := newCluster(t)
	c.clock = onTheDay("23:00:00")
	mustSucceed(t, c.start(disks...))
	for id, step := range map[string]string{"tested": step, "bystander": "cooldown: {for: 1ms}"} {
		c.request(control.Request{Action: control.Submit, Text: fmt.Sprintf("id: %s\nsource: calls\nsteps:\n- %s\n- filter: cell == 'last'\nnotify: {channel: push}", id, step)})
	}
	return c
}

func (c *cluster) expectOneRefusal(reason string, sent map[string]int) {
	c.Helper()
	c.ping(onTheDay("22:00:00"))
	mustSucceed(c, c.settle())
	rejects := decodeEach[engine.Reject](c, c.topics[partitionName(engine.RejectsTopic, 0)])
	if len(rejects) != 1 || rejects[0].Trigger != "tested" || rejects[0].Key != "hot" || !strings.Contains(rejects[0].Reason, reason) {
		c.Fatalf("%d rejects, starting with %+v", len(rejects), rejects[:min(len(rejects), 1)])
	}
	got := map[string]int{}
	for _, n := range decodeEach[engine.Notification](c, c.topics[partitionName(engine.NotificationsTopic, 0)]) {
		got[n.Trigger+" "+n.To]++
	}
	if fmt.Sprint(got) != fmt.Sprint(sent) {
		c.Errorf("sent %v, want %v", got, sent)
	}
}

// overflow sends the hot key one event too many, another key one, and the hot key one more much later.
func (c *cluster) overflow() {
	c.send("calls", "hot", onTheDay("10:01:00"), `"seconds": 1, "cell": "last"`)
	c.send("calls", "cold", onTheDay("10:01:00"), `"seconds": 1, "cell": "last"`)
	c.send("calls", "hot", onTheDay("12:00:00"), `"seconds": 1, "cell": "last"`)
}

var afterOverflow = map[string]int{"tested cold": 1, "tested hot": 1, "bystander cold": 1, "bystander hot": 2}

func TestAFullPatternRefusesOnlyItsKeyAndRecovers(t *testing.T) {
	c := limited(t, "not_followed_by: {source: bills, within: 1h, where: next.at > at}", &state.MemoryDisk{})
	for n := range int64(10_000) {
		c.send("calls", "hot", onTheDay("10:00:00")+n, `"seconds": 1`)
	}
	c.overflow()
	c.expectOneRefusal("limit of 10000 events that wait", afterOverflow)
}

func TestAFullWindowRefusesOnlyItsKeyAndRecovers(t *testing.T) {
	for _, kind := range []string{"sliding", "tumbling", "session"} {
		c := limited(t, "window: {"+kind+": 1h, set: {cells: list(cell)}}", &state.MemoryDisk{})
		for n := range int64(8) {
			c.send("calls", "hot", onTheDay("10:00:00")+n, fmt.Sprintf(`"seconds": 1, "cell": %q`, strings.Repeat("x", 512<<10)))
		}
		c.overflow()
		c.expectOneRefusal("limit of 10000 events or 4 MiB", afterOverflow)
	}
}

func TestAFullDelayRefusesOnlyItsKeyAndRecovers(t *testing.T) {
	disks := []state.Disk{&state.MemoryDisk{}, &state.MemoryDisk{}}
	c := limited(t, "delay: 1h", disks...)
	c.send("calls", "hot", onTheDay("10:00:00"), `"seconds": 1`)
	c.ping(onTheDay("10:00:01"))
	mustSucceed(t, c.settle())
	// Stored counts, of the step's timers and of the key's, stand in for the events.
	entries, one := c.entries(disks...), wire.AppendInt(nil, 1)
	for i, entry := range entries {
		if start, isDelay := bytes.CutSuffix(entry.value, slices.Concat(one, one)); entry.key[0] == 'm' && isDelay {
			entries[i].value = slices.Concat(start, wire.AppendInt(nil, 1_000_000), one)
			entries = append(entries, storedEntry{entry.shard, fmt.Appendf(nil, "k%shot", entry.key[1:]), wire.AppendInt(nil, 10_000_000)})
		}
	}
	c, err := c.restartWith(t, entries)
	mustSucceed(t, err)
	c.overflow()
	c.expectOneRefusal("limit of 10000000 events that wait in a delay", afterOverflow)
}

func TestTheWorkOfExpressionsAddsUpForOneEventOnly(t *testing.T) {
	var sets []string
	for i := range 100 {
		sets = append(sets, fmt.Sprintf("copy%d: len(upper(cell))", i))
	}
	c := limited(t, "set: {"+strings.Join(sets, ", ")+"}", &state.MemoryDisk{})
	for _, size := range []int{150_000, 150_000, 300_000} {
		c.send("calls", "hot", onTheDay("10:00:00"), fmt.Sprintf(`"seconds": 1, "cell": %q`, strings.Repeat("x", size)))
	}
	c.send("calls", "hot", onTheDay("12:00:00"), `"seconds": 1, "cell": "last"`)
	c.expectOneRefusal("limit of 64 MiB", map[string]int{"tested hot": 1, "bystander hot": 1})
}
