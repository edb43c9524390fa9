package chaos

import (
	"context"
	"errors"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/fakes/sim"
	"github.com/weirlab/weir/features/internal/world"
	"github.com/weirlab/weir/generators"
)

var errEndless = errors.New("the engine never comes to rest")

// A trial is one run of a scenario. It records its choices.
type trial struct {
	source source
	// chances counts the choices that it has faced, by kind.
	chances  []int
	taken    Schedule
	trickles bool
	leeway   world.Leeway
	// patience is how many more choices it may face before it counts as endless.
	patience int
	giveUp   context.CancelCauseFunc

	outcome world.Outcome
	err     error
}

func (t *trial) choose(choice sim.Choice, n int) int {
	if t.patience--; t.patience == 0 {
		t.giveUp(errEndless)
	}
	if choice == sim.FastClock && t.leeway.Silence {
		return 0
	}
	kind := kindOf(choice)
	t.chances[kind]++
	value := t.source(kind, t.chances[kind], n)
	if value != 0 {
		t.taken = append(t.taken, Fault{kind, t.chances[kind], value})
	}
	// A share, not a number, so that a large backlog takes few turns too.
	if unread := n - 1; choice == sim.ShortFetch && t.trickles {
		return max(value, unread-max(unread/8, 1))
	}
	return value
}

func (t *trial) setting(choice sim.Choice) int { return t.choose(choice, math.MaxInt) }

func (t *trial) run(ctx context.Context, play Play, leeway world.Leeway) {
	ctx, t.giveUp = context.WithCancelCause(ctx)
	defer t.giveUp(nil)
	t.chances, t.leeway = make([]int, len(kinds)), leeway
	options := sim.Options{Shards: t.setting(shards), Workers: t.setting(workers), MemoryBudget: t.setting(memory), Schedule: t.choose}
	t.trickles = t.setting(trickle) > 0
	traces := t.setting(tracing) > 0
	options.Traces = func(key string) bool { return traces && !generators.IsStranger(key) }
	variation := world.Variation{Mishap: func() world.Mishap { return world.Mishap(t.choose(flakyHook, int(world.Mishaps))) }}
	if !leeway.Partitioning {
		options.Partitions, variation.Hash = t.setting(partitions), hashNumbered(t.setting(partitioner))
	}
	t.outcome, t.err = play(ctx, func(_ context.Context, p *project.Project, services engine.Services) (fakes.Platform, error) {
		options.Services = services
		return sim.New(p, options)
	}, variation)
	if errors.Is(context.Cause(ctx), errEndless) {
		t.err = errEndless
	}
}

// hashNumbered returns nil for the plain partitioner. The even ones scatter a
// key's events, except those that only their offsets put in order: the same key,
// time and arrival. A table's rows stay with their key, as compaction demands.
func hashNumbered(number int) func(*project.Input, generators.Message) uint32 {
	if number == 0 {
		return nil
	}
	return func(in *project.Input, m generators.Message) uint32 {
		seed := uint64(number)
		if number%2 == 0 && !in.IsTable && m.Key != nil {
			seed += 31*uint64(m.Time) + 1009*uint64(m.Arrival)
		}
		return uint32(xxh3.HashSeed(m.Key, seed))
	}
}
