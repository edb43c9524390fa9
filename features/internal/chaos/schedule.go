package chaos

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/fakes/sim"
)

// The choices that are made outside the simulator. All but the last are made once.
const (
	partitions  sim.Choice = "another number of partitions"
	partitioner sim.Choice = "another partitioner"
	shards      sim.Choice = "another number of shards"
	workers     sim.Choice = "another number of workers"
	memory      sim.Choice = "a memory budget, in bytes"
	trickle     sim.Choice = "every fetch a small one"
	tracing     sim.Choice = "every key traced"
	flakyHook   sim.Choice = "a webhook that loses the request or the answer"
)

// A kind is a choice, with its name in a schedule.
type kind struct {
	name   string
	choice sim.Choice
	// values are those of a choice that is made once, before the run.
	values []int
	// most is about how often a random run may take any other choice.
	most int
}

var kinds = []kind{
	{name: "partitions", choice: partitions, values: []int{1, 2, 4, 5, 8}},
	{name: "partitioner", choice: partitioner, values: []int{1, 2, 3, 4, 5, 6, 7, 8}},
	{name: "shards", choice: shards, values: []int{1, 2, 3, 5, 7}},
	{name: "workers", choice: workers, values: []int{1, 3, 4, 5}},
	{name: "memory", choice: memory, values: []int{1, 4096, 65536}},
	{name: "trickle", choice: trickle, values: []int{1}},
	{name: "traces", choice: tracing, values: []int{1}},
	{name: "reorder", choice: sim.Interleaving, most: 64},
	{name: "short-fetch", choice: sim.ShortFetch, most: 64},
	{name: "short-slice", choice: sim.ShortSlice, most: 32},
	{name: "late-checkpoint", choice: sim.LateCheckpoint, most: 32},
	{name: "crash", choice: sim.CrashBeforeCommit, most: 16},
	{name: "crash-in-commit", choice: sim.CrashAfterCommit, most: 8},
	{name: "zombie", choice: sim.Zombie, most: 8},
	{name: "takeover", choice: sim.Takeover, most: 8},
	{name: "lost-disk", choice: sim.LostDisk, most: 8},
	{name: "slow-disk", choice: sim.SlowDisk, most: 32},
	{name: "snapshot", choice: sim.Snapshot, most: 32},
	{name: "stale-leader", choice: sim.StaleLeader, most: 16},
	{name: "fast-clock", choice: sim.FastClock, most: 16},
	{name: "poison", choice: sim.Poison, most: 4},
	{name: "flaky-webhook", choice: flakyHook, most: 8},
}

func kindOf(choice sim.Choice) int {
	return slices.IndexFunc(kinds, func(k kind) bool { return k.choice == choice })
}

// A Fault is one choice that is not the plain one.
type Fault struct {
	kind int
	// chance counts, from 1, the times that the run has faced this kind of choice.
	chance int
	value  int
}

func (f Fault) String() string {
	switch k := kinds[f.kind]; {
	case k.values != nil:
		return fmt.Sprintf("%s=%d", k.name, f.value)
	case f.value == 1:
		return fmt.Sprintf("%s@%d", k.name, f.chance)
	default:
		return fmt.Sprintf("%s@%d=%d", k.name, f.chance, f.value)
	}
}

// A Schedule is all that sets a run apart from the plain one.
type Schedule []Fault

func (s Schedule) String() string {
	words := make([]string, len(s))
	for i, fault := range s {
		words[i] = fault.String()
	}
	return strings.Join(words, ",")
}

var faultForm = regexp.MustCompile(`^([a-z-]+)(?:@([1-9]\d{0,8}))?(?:=([1-9]\d{0,8}))?$`)

// Parse reads what Schedule.String writes.
func Parse(text string) (Schedule, error) {
	var names []string
	for _, k := range kinds {
		names = append(names, k.name)
	}
	var s Schedule
	for word := range strings.SplitSeq(text, ",") {
		match := faultForm.FindStringSubmatch(strings.TrimSpace(word))
		if match == nil {
			return nil, fmt.Errorf("%s is not a fault; write a schedule as a failure prints it, like workers=3,crash@5", diag.Quote(word))
		}
		chance, _ := strconv.Atoi(match[2])
		value, _ := strconv.Atoi(match[3])
		f := Fault{kind: slices.Index(names, match[1]), chance: max(chance, 1), value: max(value, 1)}
		if f.kind < 0 {
			return nil, fmt.Errorf("there is no fault %s%s", diag.Quote(match[1]), diag.Suggest(match[1], names))
		}
		if values := kinds[f.kind].values; values != nil && (f.chance > 1 || !slices.Contains(values, f.value)) {
			return nil, fmt.Errorf("%s is not a fault; write %s= and one of %v", diag.Quote(word), match[1], values)
		}
		s = append(s, f)
	}
	return s, nil
}

// A source returns the value, from 0, of one choice among n.
type source func(kind, chance, n int) int

func (s Schedule) source() source {
	values := make(map[[2]int]int, len(s))
	for _, f := range s {
		values[[2]int{f.kind, f.chance}] = f.value
	}
	return func(kind, chance, n int) int { return min(values[[2]int{kind, chance}], n-1) }
}

// randomSource leaves some kinds out altogether, since faults also hide each
// other. It spreads the rest over as many chances as the plain run had.
func randomSource(random *rand.Rand, plainChances []int) source {
	rates, left := make([]float64, len(kinds)), make([]int, len(kinds))
	for i, k := range kinds {
		if k.most > 0 && random.IntN(3) > 0 {
			expected := k.most >> random.IntN(4)
			rates[i], left[i] = min(float64(expected)/float64(plainChances[i]+1), 0.4), 2*expected
		}
	}
	return func(kind, _, n int) int {
		if k := kinds[kind]; k.values != nil && random.IntN(2) == 0 {
			return k.values[random.IntN(len(k.values))]
		}
		if left[kind] == 0 || random.Float64() >= rates[kind] {
			return 0
		}
		left[kind]--
		return 1 + random.IntN(n-1)
	}
}
