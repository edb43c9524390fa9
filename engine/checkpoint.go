package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/recycle"
	"github.com/weirlab/weir/engine/state"
)

// Topic names one of Weir's own topics, behind the project's name.
type Topic string

// The topics that a checkpoint writes to.
const (
	NotificationsTopic Topic = "notifications"
	WithheldTopic      Topic = "withheld"
	RejectsTopic       Topic = "rejects"
	ControlTopic       Topic = "control"
	AuditTopic         Topic = "audit"
	// These two have a partition for each shard.
	ExchangeTopic Topic = "exchange"
	StateTopic    Topic = "state"
)

// MaxOutputBytes bounds an Output: it holds the largest event with all that its steps may add.
const MaxOutputBytes = 23 << 20

var errUnknownVersion = fmt.Errorf("%w: a waiting event belongs to a submission that it has not read in the control topic", ErrStartOver)

// An Output is a record to commit. Partition counts only in the exchange and state topics.
type Output struct {
	Topic      Topic
	Partition  int
	Key, Value []byte
}

// A Checkpoint is all that a worker has done since the last one.
type Checkpoint struct {
	// Outputs must be committed in one transaction, and in order within a partition.
	// The state among them includes how far each input has been read.
	Outputs []Output
	Traces  []Trace
	Counts  Counts
	// MustWait says that memory is short, so the worker should take nothing more
	// until Flush has returned. Otherwise it may go on during the commit and the Flush.
	MustWait bool

	flushes []shardFlush
}

type shardFlush struct {
	shard int
	*state.Flush
}

// Recycle frees the state and exchange records for later checkpoints. It is optional.
func (c *Checkpoint) Recycle() {
	for i, output := range c.Outputs {
		if output.Topic == StateTopic || output.Topic == ExchangeTopic {
			recycle.Put(output.Value)
			c.Outputs[i].Value = nil
		}
	}
}

// HasFlush reports whether Flush has anything to do.
func (c *Checkpoint) HasFlush() bool { return len(c.flushes) > 0 }

// Flush writes to the disks that are due, on any goroutine, once the checkpoint is
// committed. stateEnd returns the offset after a shard's last block, as of then.
func (c *Checkpoint) Flush(stateEnd func(shard int) int64) error {
	for _, f := range c.flushes {
		if err := f.Write(stateEnd(f.shard)); err != nil {
			return fmt.Errorf("shard %d: %w", f.shard, err)
		}
	}
	return nil
}

// An arena hands out bytes that outlive the worker's buffers, in few allocations.
type arena struct{ chunk []byte }

func (a *arena) keep(b []byte) []byte {
	if len(a.chunk)+len(b) > cap(a.chunk) {
		a.chunk = make([]byte, 0, max(len(b), min(2*cap(a.chunk)+512, 64<<10)))
	}
	start := len(a.chunk)
	a.chunk = append(a.chunk, b...)
	return a.chunk[start:len(a.chunk):len(a.chunk)]
}

func (w *Worker) emit(output Output) {
	w.checkpoint.Outputs = append(w.checkpoint.Outputs, output)
	w.pendingBytes += len(output.Value)
}

// PendingBytes estimates the size of the next checkpoint. Memory is reclaimed
// only at checkpoints, so take one early when this grows large.
func (w *Worker) PendingBytes() int {
	total := w.pendingBytes
	for _, s := range w.owned {
		total += s.store.ChangedBytes()
	}
	return total
}

// Checkpoint returns what to commit, after the one before it.
func (w *Worker) Checkpoint() (Checkpoint, error) {
	w.followCatalog()
	for _, s := range w.owned {
		s.followPlans()
		s.sendAll()
	}
	inMemory := 0
	for _, s := range w.owned {
		s.save()
		budget := w.config.MemoryBudget / len(w.owned)
		blocks, err := s.store.Delta(s.sweep, budget)
		w.fail(err)
		// Shards fall due together. One at a time keeps the pauses short.
		if s.store.NeedsFlush(budget) && (len(w.checkpoint.flushes) == 0 || s.store.Bytes() > budget) {
			w.checkpoint.flushes = append(w.checkpoint.flushes, shardFlush{s.number, s.store.Flush()})
		}
		inMemory += s.store.Bytes()
		for _, block := range blocks {
			w.emit(Output{StateTopic, s.number, block.Key, block.Value})
		}
	}
	w.checkpoint.MustWait = inMemory-w.config.MemoryBudget > w.config.MemoryBudget/8
	for _, record := range w.tally.Flush() {
		w.emit(Output{Topic: AuditTopic, Value: record})
	}
	w.countSteps()
	w.checkpoint.Counts.Triggers = w.takeFunnels()
	checkpoint := w.checkpoint
	w.checkpoint = Checkpoint{Outputs: make([]Output, 0, len(checkpoint.Outputs)), Counts: Counts{Inputs: make([]InputCounts, len(w.inputs))}}
	w.pendingBytes = 0
	return checkpoint, w.err
}

func (w *Worker) funnelOf(id string) *TriggerCounts {
	funnel := w.funnels[id]
	if funnel == nil {
		funnel = &TriggerCounts{ID: strings.Clone(id)}
		w.funnels[funnel.ID] = funnel
	}
	return funnel
}

// countSteps moves the counts of the versions in force into their funnels. An
// event that a step passes reaches the next, if only after an exchange.
func (w *Worker) countSteps() {
	for _, in := range w.inputs {
		for _, p := range in.started {
			p.offered += in.offered
		}
		in.offered = 0
	}
	for _, p := range w.inForce {
		if p.version == nil {
			continue
		}
		funnel, reached := w.funnelOf(p.ID), p.offered
		funnel.Channel, p.offered = p.Notify.Channel.Name, 0
		earlier := funnel.Steps
		funnel.Steps = make([]StepCounts, len(p.steps))
		for i, st := range p.steps {
			funnel.Steps[i] = StepCounts{string(st.Kind), reached, st.passed}
			if i < len(earlier) && earlier[i].Kind == string(st.Kind) {
				funnel.Steps[i].In += earlier[i].In
				funnel.Steps[i].Out += earlier[i].Out
			}
			reached, st.passed = st.passed, 0
		}
	}
}

func (w *Worker) takeFunnels() []TriggerCounts {
	funnels := make([]TriggerCounts, 0, len(w.funnels))
	for _, funnel := range w.funnels {
		funnels = append(funnels, *funnel)
	}
	clear(w.funnels)
	slices.SortFunc(funnels, func(a, b TriggerCounts) int { return cmp.Compare(a.ID, b.ID) })
	return funnels
}
