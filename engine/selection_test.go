package engine_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/state"
)

// A watched key goes through every filter, and any other through the indexes.
func TestIndexesFindTheTriggersThatTheFiltersWould(t *testing.T) {
	c := newCluster(t)
	mustSucceed(t, c.start(&state.MemoryDisk{}))
	many := "[" + strings.Repeat("7, ", 300) + "1]"
	filters := map[string]int{
		`cell == "a"`: 2, `cell == ""`: 2, `cell in ["a", "a", "nil", "null"]`: 2,
		`cell == "a" and seconds == 1`: 1, `seconds in [1, 2] and cell in ["a", ""]`: 4,
		`cell == "a" and seconds > 1`: 1, `cell == "a" and seconds == 1 and cell == ""`: 0,
		`cell == "a" and seconds in ` + many: 1, `cell == "a" or seconds == 1`: 4,
	}
	want := map[string]int{}
	for filter, count := range filters {
		text := fmt.Sprintf("id: t%d\nsource: calls\nsteps:\n- filter: %s\nnotify: {channel: push, text: '%[2]s'}", len(want), filter)
		c.request(control.Request{Action: control.Submit, Text: text})
		want[filter] = count
	}
	maps.DeleteFunc(want, func(_ string, count int) bool { return count == 0 })
	c.request(control.Request{Action: control.Watch, Trigger: "watched"})
	got := map[string]map[string]int{"watched": {}, "other": {}}
	for who := range got {
		for _, cell := range []string{`"a"`, `""`, "null"} {
			for _, seconds := range []int{1, 2} {
				c.send("calls", who, c.clock, fmt.Sprintf(`"cell": %s, "seconds": %d`, cell, seconds))
			}
		}
	}
	mustSucceed(t, c.settle())
	for _, n := range decodeEach[engine.Notification](t, c.topics[partitionName(engine.NotificationsTopic, 0)]) {
		got[n.To][n.Text]++
	}
	for who, counts := range got {
		if !maps.Equal(counts, want) {
			t.Errorf("%s: got %v, want %v", who, counts, want)
		}
	}
}
