package engine_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/fakes/sim"
)

// A journey is how the events travel, on which the results must not depend.
type journey struct {
	Seed                        uint64
	Partitions, Shards, Workers int
	// Shuffled lets events arrive out of order, within the lateness.
	Shuffled bool
	// These are the chances, in percent, of each thing after each event.
	Syncs, Crashes, Rescales, Outages, Resubmissions int
	// Faults is the chance, in percent, of each fault that the platform can inject.
	Faults int
	// MemoryBudget may be small enough to put nearly all state on disk.
	MemoryBudget int
	// Untraced events take the engine's short cuts.
	Untraced bool
}

var calmJourney = journey{Partitions: 1, Shards: 1, Workers: 1}

func randomJourney(random *rand.Rand) journey {
	chance := func(choices ...int) int { return choices[random.IntN(len(choices))] }
	return journey{
		Seed: random.Uint64(), Partitions: 1 + random.IntN(4), Shards: 1 + random.IntN(6), Workers: 1 + random.IntN(3), Shuffled: true,
		Syncs: chance(5, 30, 100), Crashes: chance(0, 3, 10), Rescales: chance(0, 3), Outages: chance(0, 3), Resubmissions: chance(0, 0, 3),
		Faults: chance(0, 3, 12), MemoryBudget: chance(0, 0, 2000), Untraced: random.IntN(3) > 0,
	}
}

func (j journey) options() sim.Options {
	dice := rand.New(rand.NewPCG(j.Seed, 0))
	return sim.Options{
		Partitions: j.Partitions, Shards: j.Shards, Workers: j.Workers, MemoryBudget: j.MemoryBudget, Services: caseServices{},
		Traces: func(string) bool { return !j.Untraced },
		Schedule: func(_ sim.Choice, n int) int {
			if dice.IntN(100) >= j.Faults {
				return 0
			}
			return 1 + dice.IntN(n-1)
		},
	}
}

// A parcel is a fact on one journey.
type parcel struct {
	*fact
	arrival int64
	dice    *rand.Rand
}

func (j journey) parcels(c testCase, facts []*fact) []parcel {
	type tie struct {
		input, key string
		time       int64
	}
	parcels, following := make([]parcel, len(facts)), map[tie]int64{}
	for i, e := range slices.Backward(c.events) {
		p := parcel{fact: facts[i], arrival: e.time, dice: rand.New(rand.NewPCG(j.Seed, e.luck))}
		// A table with no lateness holds nobody back, so its rows must be in time
		// for the promptest source. A tick below zero is a clock that is ahead.
		if j.Shuffled {
			p.arrival += (p.dice.Int64N(cmp.Or(p.input.Lateness, leastLateness)/tick+2) - 1) * tick
		}
		if next, ok := following[tie{e.input, e.key, e.time}]; ok {
			p.arrival = min(p.arrival, next-1)
		}
		parcels[i], following[tie{e.input, e.key, e.time}] = p, p.arrival
	}
	slices.SortStableFunc(parcels, func(a, b parcel) int { return cmp.Compare(a.arrival, b.arrival) })
	return parcels
}

// A courier takes a case through a platform, and keeps every error.
type courier struct {
	submissions int
	fakes.Platform
	ctx     context.Context
	project *project.Project
	now     int64
	// repair ends the current outage, or is nil.
	repair func()
	err    error
}

func (c *courier) note(err error) { c.err = errors.Join(c.err, err) }

func (c *courier) setClock(now int64) {
	c.now = now
	c.SetClock(now)
}

func (c *courier) produce(f *fact, partition int, headers ...engine.Header) {
	record := engine.Record{Timestamp: f.time, Key: []byte(f.key), Headers: append(headers, header(engine.ArrivalHeader, c.now))}
	var err error
	switch {
	case f.row == nil:
	case f.input.Format == project.JSON:
		record.Value, err = f.input.Schema.AppendJSON(nil, f.row)
	default:
		prefix, refused := c.Register(c.ctx, f.input, f.input.Schema)
		c.note(refused)
		record.Value, err = f.input.Schema.AppendAvro(slices.Clone(prefix), f.row)
	}
	c.note(err)
	_, err = c.Produce(c.ctx, f.input, partition, record)
	c.note(err)
}

func header(name string, ms int64) engine.Header {
	return engine.Header{Key: name, Value: strconv.AppendInt(nil, ms, 10)}
}

// ping moves the watermark of each partition that is chosen.
func (c *courier) ping(chosen func() bool) {
	for _, in := range c.project.Inputs {
		f := &fact{input: in, time: c.now}
		for _, field := range in.Schema.Type.Fields {
			f.row = append(f.row, schema.Filler(field.Type))
		}
		if len(in.Time) > 0 {
			f.row[in.Time[0]] = value.OfTime(c.now)
		}
		for partition := range c.Partitions(in) {
			if in.HasWatermark && chosen() {
				c.produce(f, partition, header(engine.PingHeader, c.now-in.Lateness))
			}
		}
	}
}

func (c *courier) submit(t caseTrigger) {
	// The comment makes it a new version.
	c.submissions++
	verdict, err := c.Control(c.ctx, control.Request{Action: control.Submit, Text: fmt.Sprintf("# %d\n%s", c.submissions, t)})
	if c.note(err); verdict.Rejection != "" {
		c.note(errors.New(verdict.Rejection))
	}
}

func (c *courier) heal() {
	if c.repair != nil {
		c.repair()
		c.repair = nil
	}
}

// disturb does whatever the dice say after one event.
func (c *courier) disturb(j journey, triggers []caseTrigger, dice *rand.Rand) {
	happens := func(percent int) bool { return dice.IntN(100) < percent }
	c.ping(func() bool { return happens(j.Syncs / 2) })
	if happens(j.Syncs) {
		c.note(c.Sync(c.ctx))
	}
	if c.repair != nil && !happens(20) {
		return
	}
	c.heal()
	if happens(j.Crashes) {
		c.note(c.Crash(c.ctx))
	}
	if happens(j.Rescales) {
		c.note(c.Scale(c.ctx, 1+dice.IntN(4)))
	}
	if happens(j.Resubmissions) {
		c.submit(triggers[dice.IntN(len(triggers))])
	}
	if happens(j.Outages) {
		set := []func(bool){c.SetPaused, c.SetCheckpointsFailing, func(on bool) { c.note(c.SetStopped(c.ctx, on)) }}[dice.IntN(3)]
		set(true)
		c.repair = func() { set(false) }
	}
}

// drain moves the clock to an hour past the next thing that is due, until nothing waits.
func (c *courier) drain() {
	c.heal()
	for due := c.now; due < caseStart+365*calendar.Day && c.err == nil; {
		c.setClock(max(due, c.now) + calendar.Hour)
		c.ping(func() bool { return true })
		c.note(c.Sync(c.ctx))
		waiting := c.Results().Status.Waiting
		if len(waiting) == 0 {
			return
		}
		if due = slices.MinFunc(waiting, func(a, b engine.Waiting) int { return cmp.Compare(a.Due, b.Due) }).Due; due < c.now-calendar.Hour {
			break
		}
	}
	c.note(fmt.Errorf("at %v, something still waits: %+v", sinceStart(c.now), c.Results().Status.Waiting))
}

// travel returns all that the engine commits once every window has closed.
func (j journey) travel(ctx context.Context, p *project.Project, c testCase, facts []*fact) (results fakes.Results, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	platform, err := sim.New(p, j.options())
	if err != nil {
		return results, err
	}
	carrier := &courier{Platform: platform, ctx: ctx, project: p}
	carrier.setClock(caseStart - 2*tick)
	for _, t := range c.triggers {
		carrier.submit(t)
	}
	for _, each := range j.parcels(c, facts) {
		carrier.setClock(each.arrival)
		// A source's producer may put a key anywhere. A table's must not, or compaction would fail.
		partition := each.dice.IntN(64)
		if each.input.IsTable {
			partition = int(each.key[1])
		}
		carrier.produce(each.fact, partition%platform.Partitions(each.input))
		carrier.disturb(j, c.triggers, each.dice)
	}
	carrier.drain()
	results = *platform.Results()
	return results, errors.Join(carrier.err, platform.Close(ctx))
}
