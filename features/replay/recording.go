// Package replay runs triggers over recorded traffic, on the engine's own worker,
// and notifies nobody. Times are in epoch milliseconds.
package replay

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/wire"
)

// progressStep is how many records go by between two reports of progress.
const progressStep = 1 << 14

// Options say what to record.
type Options struct {
	Project *project.Project
	// Triggers are all that will be played, in any version.
	Triggers []trigger.File
	// From and Until bound the records' arrivals: From <= t < Until. Nil is no
	// bound. Tables are taken from their start, and time passes up to Until.
	From, Until *int64
	// Progress, if set, is told often how many records a stage has done, and of
	// how many if that is known.
	Progress func(stage string, done, total int64)
}

// A Recording holds records in the order of their arrival, in a temporary
// folder, to be played any number of times.
type Recording struct {
	Options
	// Notes tell what was ignored or made up.
	Notes []string

	from, until int64
	dir         string
	records     *sorter
	sorters     []*sorter
	count       int64
	// first and end span the sources' records. end is not before any ping, and is
	// after every event.
	first, end int64
	// partitions and delays are by input. delays is nil for topics, which the
	// engine measures.
	partitions []int
	delays     []delays

	// writers are the schemas of this recording's own prefixes, and registry
	// knows the others.
	writers  []*schema.Schema
	registry func(prefix []byte) (registry.Writer, error)
	scratch  []byte
}

// An entry is a record with its place. Its arrival is its key in the sorter.
type entry struct {
	input, partition int
	engine.Record
}

func newRecording(o Options) (*Recording, error) {
	dir, err := os.MkdirTemp("", "weir-replay-")
	if err != nil {
		return nil, err
	}
	r := &Recording{
		Options: o, dir: dir, from: engine.Never, until: engine.Forever, first: engine.Forever, end: engine.Never,
		partitions: slices.Repeat([]int{1}, len(o.Project.Inputs)),
	}
	if o.From != nil {
		r.from = *o.From
	}
	if o.Until != nil {
		r.until, r.end = *o.Until, *o.Until
	}
	if r.records = r.newSorter(); r.Progress == nil {
		r.Progress = func(string, int64, int64) {}
	}
	return r, nil
}

// record returns a recording that fill has made.
func record(o Options, fill func(*Recording) error) (*Recording, error) {
	r, err := newRecording(o)
	if err != nil {
		return nil, err
	}
	if err = fill(r); err == nil {
		err = r.records.finish()
	}
	if err == nil && r.first == engine.Forever {
		err = fmt.Errorf("the recording holds no event of a source%s, so there is nothing to replay", r.rangeText())
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Recording) rangeText() (text string) {
	if r.From != nil {
		text += " from " + showTime(r.from, r.Project)
	}
	if r.Until != nil {
		text += " until " + showTime(r.until, r.Project)
	}
	return text
}

func (r *Recording) newSorter() *sorter {
	r.sorters = append(r.sorters, &sorter{dir: r.dir, budget: sortBytes})
	return r.sorters[len(r.sorters)-1]
}

// Close removes the recording, and the results of playing it.
func (r *Recording) Close() {
	for _, s := range r.sorters {
		s.close()
	}
	os.RemoveAll(r.dir)
}

// hasPings reports whether the recording moves its own watermarks, as topics do.
func (r *Recording) hasPings() bool { return r.delays == nil }

func (r *Recording) add(ctx context.Context, arrival int64, e *entry, isPing bool) error {
	if isPing {
		r.end = max(r.end, arrival)
	} else if r.end = max(r.end, arrival+1); !r.Project.Inputs[e.input].IsTable {
		r.first = min(r.first, arrival)
	}
	b := wire.AppendInt(wire.AppendCount(wire.AppendCount(r.scratch[:0], e.input), e.partition), e.Timestamp-arrival)
	b = wire.AppendCount(wire.AppendBytes(b, e.Key), len(e.Headers))
	for _, h := range e.Headers {
		b = wire.AppendBytes(wire.AppendBytes(b, h.Key), h.Value)
	}
	if e.Value != nil {
		b = append(append(b, 1), e.Value...)
	}
	if r.scratch, r.count = b, r.count+1; r.count%progressStep == 0 {
		if r.Progress("reading", r.count, 0); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return r.records.add(arrival, b)
}

// each visits the entries in order. One lasts until the next.
func (r *Recording) each(ctx context.Context, stage string, visit func(arrival int64, e *entry) error) error {
	var e entry
	m := r.records.merge()
	for done := int64(1); m.next(); done++ {
		in := wire.NewReader(m.data)
		e.input, e.partition, e.Timestamp, e.Key = in.Count(), in.Count(), m.key+in.Int(), in.Bytes()
		e.Headers, e.Value = e.Headers[:0], nil
		for range in.Count() {
			e.Headers = append(e.Headers, engine.Header{Key: in.Text(), Value: in.Bytes()})
		}
		if in.More() {
			e.Value = in.Rest()[1:]
		}
		if err := visit(m.key, &e); err != nil {
			return err
		}
		if done%progressStep == 0 {
			if r.Progress(stage, done, r.count); ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return m.err
}

// prefixOf counts down from the greatest id, far from a real registry's.
func (r *Recording) prefixOf(writer *schema.Schema) []byte {
	if !slices.Contains(r.writers, writer) {
		r.writers = append(r.writers, writer)
	}
	return registry.Prefix(math.MaxInt32 - int32(slices.Index(r.writers, writer)))
}

func (r *Recording) writerOf(prefix []byte) (registry.Writer, error) {
	for _, writer := range r.writers {
		if slices.Equal(prefix, r.prefixOf(writer)) {
			return registry.Writer{Schema: writer}, nil
		}
	}
	return r.registry(prefix)
}

// programs returns the triggers, and the policies of their channels.
func (o Options) programs() (programs []*trigger.Program) {
	for _, file := range o.Triggers {
		// A project's policies are checked when it is loaded, and again when it is played.
		if policy, err := trigger.CompilePolicy(o.Project, file.Program.Notify.Channel); err == nil {
			programs = append(programs, policy)
		}
		programs = append(programs, file.Program)
	}
	return programs
}

func reads(program *trigger.Program, in *project.Input) bool {
	return slices.Contains(program.Sources, in) || slices.ContainsFunc(program.Steps, func(s *trigger.Step) bool { return s.Input == in })
}

// neededInputs returns those that a trigger or its channel reads, sources first.
func (o Options) neededInputs() []*project.Input {
	programs := o.programs()
	var sources, tables []*project.Input
	for _, in := range o.Project.Inputs {
		switch {
		case !slices.ContainsFunc(programs, func(p *trigger.Program) bool { return reads(p, in) }):
		case in.IsTable:
			tables = append(tables, in)
		default:
			sources = append(sources, in)
		}
	}
	return append(sources, tables...)
}
