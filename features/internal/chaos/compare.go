package chaos

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/features/internal/world"
)

const maxListed = 6

// results counts a run's notifications and rejects, each written out in full.
type results map[string]int

// resultsOf leaves out a reject's position and watermark, which are the partition's.
func resultsOf(o world.Outcome) results {
	r := results{}
	for fate, all := range map[string][]engine.Notification{"sent": o.Sent, "withheld": o.Withheld, "delivered": o.Delivered} {
		for _, n := range all {
			text, _ := json.Marshal(n) // It was decoded from JSON.
			r[fate+" "+string(text)]++
		}
	}
	for _, reject := range o.Rejects {
		r[fmt.Sprintf("set aside from %q, key %q: %s %s %x", reject.Input, reject.Key, reject.Cause, reject.Trigger, reject.Value)]++
	}
	return r
}

// differences lists how r departs from the plain run's results.
func (r results) differences(plain results) (lines []string) {
	if maps.Equal(r, plain) {
		return nil
	}
	list := func(label string, from, without results) {
		for _, result := range slices.Sorted(maps.Keys(from)) {
			lines = append(lines, slices.Repeat([]string{label + result}, max(from[result]-without[result], 0))...)
		}
	}
	list("missing: ", plain, r)
	list("surplus: ", r, plain)
	if len(lines) > maxListed {
		return append(lines[:maxListed], fmt.Sprintf("and %d more", len(lines)-maxListed))
	}
	return lines
}
