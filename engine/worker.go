// Package engine runs triggers in event time. Its Worker is a deterministic state
// machine: records and clock readings go in, and checkpoints come out. It has no
// goroutine, socket or clock of its own, so Kafka and a simulation drive the same code.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/keysort"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/trigger"
)

// Config describes a worker. All workers of a platform need the same Shards.
type Config struct {
	Library *Library
	Shards  int
	// Schemas finds the schema behind a registry's prefix. It may block while the
	// registry is down. Any error but registry.ErrUnknown ends the worker.
	Schemas func(prefix []byte) (registry.Writer, error)
	// MemoryBudget is how many bytes of state stay in memory.
	MemoryBudget int
	// Traces picks keys to trace beside the watched ones. It may be nil.
	Traces func(key string) bool
	// Warn says what will keep a trigger that is submitted from notifying. It may be nil.
	Warn func(*trigger.Program) string
}

// ErrStartOver marks a fault that a new Worker, restored from what is committed, may not meet.
var ErrStartOver = errors.New("the worker must start over")

// A Worker runs some of a platform's shards, for one goroutine. Each turn of its
// runtime must keep this order, on which the rules of time depend:
//
//  1. Fetch from the sources and the exchange.
//  2. Read the control topic and the tables to their ends: Control, Take.
//  3. Hand over what was fetched: Take, Receive, CaughtUp.
//  4. Advance, and Answer its Calls.
//  5. Now and then, commit a Checkpoint in one transaction, and Flush it.
//
// If a commit fails or its outcome is unknown, drop the Worker and its stores.
type Worker struct {
	config  Config
	project *project.Project
	clock   int64
	// err is the first fault that makes the worker's results unsafe to commit.
	err error

	due Due

	catalog control.Catalog
	// controlRead is the next offset of the control topic.
	controlRead int64
	// hasPositions is set once some shard has looked up where it stands in a partition.
	hasPositions bool
	plans
	inputs []*input
	// shards has a nil for each shard of another worker.
	shards, owned []*shard

	checkpoint   Checkpoint
	outputs      arena
	pendingBytes int
	tally        *audit.Tally
	calls        []Call

	// running is the station whose item is current.
	running *station

	// These are reused from one event to the next.
	sorter                                     keysort.Sorter
	current, resumed, notified                 event
	scratch, key, timer, composed, noticeBytes []byte
}

// NewWorker returns a worker that owns no shard yet.
func NewWorker(config Config) (*Worker, error) {
	w := &Worker{config: config, project: config.Library.project, shards: make([]*shard, config.Shards), tally: audit.NewTally()}
	for _, in := range w.project.Inputs {
		reading, err := newInput(in)
		if err != nil {
			return nil, err
		}
		w.inputs = append(w.inputs, reading)
	}
	w.checkpoint.Counts.Inputs = make([]InputCounts, len(w.inputs))
	return w, w.planChannels()
}

// Own gives the worker a shard, with its log replayed. Next read the control topic to its
// end, which is no earlier than ControlNeeded. Read the tables too before the next Advance.
func (w *Worker) Own(number int, store *state.Store) {
	// What is already on its way to the shard still goes through the topic.
	for _, s := range w.owned {
		if len(s.links[number].items) > 0 {
			s.send(number, nil)
		}
	}
	w.shards[number] = newShard(w, number, store)
	w.listOwned()
}

// Drop takes a shard away. Call it only while all is committed.
func (w *Worker) Drop(number int) {
	w.shards[number] = nil
	w.listOwned()
}

func (w *Worker) listOwned() {
	w.owned = slices.DeleteFunc(slices.Clone(w.shards), func(s *shard) bool { return s == nil })
	for _, in := range w.inputs {
		in.forgetFetched()
	}
}

// SetClock sets the engine's clock, in epoch milliseconds.
func (w *Worker) SetClock(now int64) { w.clock = now }

// Control reads a record of the control topic, and returns it if it is a verdict.
func (w *Worker) Control(record Record) *control.Verdict {
	moves := len(w.catalog.Moves)
	verdict, err := w.catalog.Apply(record.Offset, record.Timestamp, record.Value)
	w.fail(err)
	w.controlRead = record.Offset + 1
	if len(w.catalog.Moves) > moves {
		w.followMoves()
	}
	return verdict
}

func (w *Worker) followMoves() {
	if w.hasPositions {
		w.fail(fmt.Errorf("%w: it has been told where to go on reading", ErrStartOver))
		return
	}
	for _, in := range w.inputs {
		in.owner = ownerOf(in.StoredName, w.catalog.TimesEmptied(in.StoredName))
	}
	// Plans hold what follows from the moves.
	clear(w.versions)
	w.followed = 0
}

// ControlNeeded returns how far the control topic had been read when the state of the
// worker's shards was written. A broker whose copy ends before that is out of date.
func (w *Worker) ControlNeeded() (offset int64) {
	for _, s := range w.owned {
		offset = max(offset, *s.controlOffset)
	}
	return offset
}

// Platform returns what the control topic says of the platform's shape.
func (w *Worker) Platform() *control.Platform { return &w.catalog.Platform }

// HasPendingRequests reports whether a request still waits for its verdict.
func (w *Worker) HasPendingRequests() bool { return w.catalog.HasPending() }

// Judge puts verdicts on pending requests in the next checkpoint, if that falls
// to this worker, and reports whether it did.
func (w *Worker) Judge() bool {
	if w.shards[0] == nil {
		return false
	}
	verdicts := w.catalog.Judge(control.Judge{Compile: w.config.Library.Compile, Clock: w.clock, Warn: w.config.Warn})
	for _, verdict := range verdicts {
		encoded, err := control.Event{Verdict: &verdict}.Encode()
		w.fail(err)
		w.emit(Output{Topic: ControlTopic, Value: encoded})
	}
	return len(verdicts) > 0
}

// Advance processes up to budget events and timers that the watermarks allow,
// and reports whether it did anything. If it did, there may be more.
func (w *Worker) Advance(budget int) bool {
	w.followCatalog()
	worked := false
	for moved := true; moved && budget > 0 && w.err == nil; worked = worked || moved {
		moved = false
		// Equal shares keep one busy shard from holding back the others' promises.
		share := budget/max(len(w.owned), 1) + 1
		for _, s := range w.owned {
			done := s.advance(share)
			budget -= done
			moved = s.promise() || done > 0 || moved
		}
	}
	return worked
}

// Err returns the fault that has ended the worker, if any.
func (w *Worker) Err() error { return w.err }

func (w *Worker) fail(err error) {
	if err != nil {
		w.err = cmp.Or(w.err, err)
	}
}

// shardOf returns the shard of a key. Stored state depends on it.
func (w *Worker) shardOf(key string) int {
	return int(uint32(xxh3.HashString(key)) % uint32(len(w.shards)))
}

// ReaderOf returns the shard that reads a partition of a source, and that counts
// and rejects the rows in a partition of a table.
func ReaderOf(in *project.Input, partition, shards int) int {
	return int((xxh3.HashString(in.StoredName)>>32 + uint64(partition)) % uint64(shards))
}
