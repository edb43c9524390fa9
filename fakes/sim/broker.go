package sim

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
)

var errFenced = errors.New("the shard has another owner")

// A log is one partition of a topic.
type log struct {
	start   int64
	records []engine.Record
}

func (l *log) end() int64 { return l.start + int64(len(l.records)) }

func (l *log) append(r engine.Record) int64 {
	r.Offset = l.end()
	l.records = append(l.records, r)
	return r.Offset
}

func (l *log) from(offset int64) []engine.Record { return l.records[max(offset-l.start, 0):] }

// trim forgets the records before an offset, as retention would.
func (l *log) trim(offset int64) { l.records, l.start = l.from(offset), max(offset, l.start) }

// A broker holds the topics that the engine reads. Transactions are atomic, and
// a worker that has lost a shard can commit none.
type broker struct {
	inputs          [][]log
	control         log
	exchange, state []log
	// epochs counts the owners that each shard has had.
	epochs []int
	turns  int
}

func newBroker(p *project.Project, o Options) broker {
	b := broker{exchange: make([]log, o.Shards), state: make([]log, o.Shards), epochs: make([]int, o.Shards)}
	for _, in := range p.Inputs {
		b.inputs = append(b.inputs, make([]log, cmp.Or(in.Partitions, o.Partitions)))
	}
	return b
}

// ends returns those of each input's partitions, by its stored name.
func (b *broker) ends(p *project.Project) map[string][]int64 {
	ends := map[string][]int64{}
	for _, in := range p.Inputs {
		for _, l := range b.inputs[in.Index] {
			ends[in.StoredName] = append(ends[in.StoredName], l.end())
		}
	}
	return ends
}

// commit appends the outputs that the engine itself reads. epochs are the
// writer's, by shard.
func (b *broker) commit(outputs []engine.Output, epochs map[int]int) error {
	for shard, epoch := range epochs {
		if b.epochs[shard] != epoch {
			return errFenced
		}
	}
	for _, output := range outputs {
		if size := len(output.Key) + len(output.Value); size > engine.MaxOutputBytes {
			return fmt.Errorf("a record of %d bytes is too large for the %s topic", size, output.Topic)
		}
	}
	for _, output := range outputs {
		record := engine.Record{Key: output.Key, Value: output.Value}
		switch output.Topic {
		case engine.ControlTopic:
			b.control.append(record)
		case engine.ExchangeTopic:
			b.exchange[output.Partition].append(record)
		case engine.StateTopic:
			if state := &b.state[output.Partition]; record.Value != nil {
				state.append(record)
			} else if len(state.records) > 0 && string(state.records[0].Key) == string(record.Key) {
				// Blocks are deleted oldest first, so compaction needs no search.
				state.trim(state.start + 1)
			}
		}
	}
	return nil
}
