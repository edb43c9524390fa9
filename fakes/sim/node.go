package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/telemetry"
)

const sliceBudget = 1 << 16

// A node is a machine: it has a disk, and a worker unless that has died.
type node struct {
	platform *Platform
	assigned []int
	disks    map[int]*state.MemoryDisk

	worker *engine.Worker
	stores map[int]*state.Store
	// epochs holds the shards that the worker has restored.
	epochs        map[int]int
	controlOffset int64
	// flushes are due to the disks, and die with the worker.
	flushes []func() error
	// hasWork is set while the worker may have something to do or to commit.
	hasWork  bool
	lastTurn int
	// owed are the calls whose service was down. They are repeated once in each Sync.
	owed         []engine.Call
	repeatsCalls bool

	// recorder is nil unless the platform is observed. It outlives an aborted
	// checkpoint, as a process does. positions are those of the last commit.
	recorder  *telemetry.Recorder
	positions []engine.PartitionStatus
}

func (n *node) kill() { n.worker, n.flushes, n.owed, n.hasWork = nil, nil, nil, true }

func (n *node) dropUnassigned() {
	for shard := range n.epochs {
		if n.worker != nil && !slices.Contains(n.assigned, shard) {
			n.worker.Drop(shard)
			delete(n.epochs, shard)
		}
	}
}

// start brings up the worker and the shards that it lacks.
func (n *node) start() (err error) {
	s := n.platform
	if n.worker == nil {
		n.worker, err = engine.NewWorker(engine.Config{
			Library: s.library, Shards: s.options.Shards, Schemas: s.lookUpSchema,
			MemoryBudget: s.options.MemoryBudget, Traces: s.options.Traces,
		})
		if err != nil {
			return err
		}
		for _, in := range s.library.Project().Inputs {
			n.worker.SetPartitions(in, s.Partitions(in))
		}
		if n.disks == nil || s.happens(LostDisk) {
			n.disks = map[int]*state.MemoryDisk{}
		}
		n.epochs, n.stores, n.controlOffset = map[int]int{}, map[int]*state.Store{}, 0
	}
	for _, shard := range n.assigned {
		if _, isOwned := n.epochs[shard]; !isOwned {
			if err := n.restore(shard); err != nil {
				return fmt.Errorf("restoring shard %d: %w", shard, err)
			}
		}
	}
	return nil
}

func (n *node) restore(shard int) error {
	s := n.platform
	s.broker.epochs[shard]++
	n.epochs[shard] = s.broker.epochs[shard]
	// The shard may have been here before.
	if err := n.flush(); err != nil {
		return err
	}
	if n.disks[shard] == nil {
		n.disks[shard] = &state.MemoryDisk{}
	}
	// The simulator knows where the log ends, so its claim needs no record.
	l := &s.broker.state[shard]
	store, err := state.Restore(n.disks[shard], l.end(), n.readerOf(l), s.options.MemoryBudget/len(n.assigned))
	if err != nil {
		return err
	}
	n.stores[shard] = store
	n.worker.Own(shard, store)
	return nil
}

// readerOf reads a state log through the claim, unless a leader from the past answers.
func (n *node) readerOf(l *log) state.LogReader {
	return func(from int64, visit func(int64, []byte) error) (int64, error) {
		records := l.from(from)
		unknown := n.platform.choose(StaleLeader, len(records)+1)
		for _, record := range records[:len(records)-unknown] {
			if err := visit(record.Offset, record.Value); err != nil {
				return 0, err
			}
		}
		if unknown > 0 {
			return l.end() - int64(unknown), nil
		}
		return l.end() + 1, nil
	}
}

// eachPartition visits the partitions of inputs that the worker reads.
func (n *node) eachPartition(visit func(in *project.Input, number int, l *log, offset int64)) {
	for _, in := range n.platform.library.Project().Inputs {
		logs := n.platform.broker.inputs[in.Index]
		for number := range logs {
			if offset, reads := n.worker.Offset(in, number); reads {
				visit(in, number, &logs[number], offset)
			}
		}
	}
}

func (n *node) hasUnreadInput() (hasUnread bool) {
	if n.worker == nil || len(n.epochs) < len(n.assigned) {
		return slices.ContainsFunc(n.platform.broker.inputs, func(logs []log) bool {
			return slices.ContainsFunc(logs, func(l log) bool { return len(l.records) > 0 })
		})
	}
	n.eachPartition(func(_ *project.Input, _ int, l *log, offset int64) { hasUnread = hasUnread || offset < l.end() })
	return hasUnread
}

func (n *node) hasUnread() bool {
	b := &n.platform.broker
	return n.controlOffset < b.control.end() || n.hasUnreadInput() ||
		slices.ContainsFunc(n.assigned, func(shard int) bool { return n.worker.ExchangeOffset(shard) < b.exchange[shard].end() })
}

// fetch returns the records from an offset on, or with a short fetch some of them.
func (n *node) fetch(l *log, offset int64) []engine.Record {
	records := l.from(offset)
	return records[:len(records)-n.platform.choose(ShortFetch, len(records)+1)]
}

// work reads and advances, in the order that engine.Worker demands.
func (n *node) work(ctx context.Context) error {
	if err := n.start(); err != nil {
		return err
	}
	s, w := n.platform, n.worker
	w.SetClock(s.clock)
	w.SetDue(s.due)
	for _, record := range s.broker.control.from(n.controlOffset) {
		w.Control(record)
	}
	n.controlOffset = s.broker.control.end()
	w.Judge()
	n.readInputs()
	for _, shard := range n.assigned {
		for _, record := range n.fetch(&s.broker.exchange[shard], w.ExchangeOffset(shard)) {
			w.Receive(shard, record.Offset, record.Value)
		}
	}
	if n.repeatsCalls {
		owed := slices.DeleteFunc(n.owed, func(call engine.Call) bool { return !call.IsNeeded() })
		n.owed, n.repeatsCalls = nil, false
		n.call(ctx, owed)
	}
	short := s.choose(ShortSlice, 8)
	for n.hasWork = true; n.hasWork; {
		n.hasWork = w.Advance(cmp.Or(short, sliceBudget))
		n.call(ctx, w.Calls())
		if short > 0 {
			break
		}
	}
	return cmp.Or(w.Err(), ctx.Err())
}

func (n *node) readInputs() {
	s, w := n.platform, n.worker
	hasMore := map[*project.Input]bool{}
	n.eachPartition(func(in *project.Input, number int, l *log, _ int64) {
		offset, _ := w.FetchFrom(in, number)
		records := l.from(offset)
		if !in.IsTable {
			records = n.fetch(l, offset)
		}
		next := offset + int64(len(records))
		w.Take(in, number, engine.Fetched{Records: records, Next: next, IsEnd: next == l.end()})
		if next == l.end() {
			w.AtEnd(in, number)
		} else {
			hasMore[in] = true
		}
	})
	for _, in := range s.library.Project().Inputs {
		if !hasMore[in] {
			w.CaughtUp(in, s.clock)
		}
	}
}

func (n *node) call(ctx context.Context, calls []engine.Call) {
	s := n.platform
	for _, call := range calls {
		answer, err := s.options.Services.Lookup(ctx, call.Service, call.Key)
		if !call.Answer(answer, err) {
			n.owed = append(n.owed, call)
		}
		n.recorder.ServiceCalled(s.clock, call.Service.Name, 0, err)
		n.hasWork = true
	}
}

// turn works and commits, unless the schedule has other plans.
func (n *node) turn(ctx context.Context) error {
	s := n.platform
	s.broker.turns++
	n.lastTurn = s.broker.turns
	if err := n.work(ctx); err != nil {
		return err
	}
	if other := s.nodes[(slices.Index(s.nodes, n)+1)%len(s.nodes)]; other != n && len(other.assigned) > 0 && s.happens(Takeover) {
		other.kill()
		n.assigned, other.assigned = append(n.assigned, other.assigned[0]), other.assigned[1:]
		if err := n.work(ctx); err != nil {
			return err
		}
	}
	if s.happens(LateCheckpoint) {
		n.hasWork = true
		return nil
	}
	checkpoint, err := n.worker.Checkpoint()
	if err != nil {
		return err
	}
	switch {
	case s.happens(CrashBeforeCommit):
		n.kill()
		return nil
	case len(n.assigned) > 0 && s.happens(Zombie):
		return n.commitAsZombie(ctx, checkpoint)
	}
	if err := s.commit(checkpoint, n.epochs); err != nil {
		return err
	}
	n.record(checkpoint)
	if s.happens(CrashAfterCommit) {
		n.kill()
		return nil
	}
	return n.committed(checkpoint)
}

func (n *node) commitAsZombie(ctx context.Context, checkpoint engine.Checkpoint) error {
	epochs := maps.Clone(n.epochs)
	n.kill()
	if err := n.turn(ctx); err != nil {
		return err
	}
	if err := n.platform.commit(checkpoint, epochs); !errors.Is(err, errFenced) {
		return err
	}
	return nil
}

func (n *node) committed(checkpoint engine.Checkpoint) error {
	s := n.platform
	n.eachPartition(func(in *project.Input, _ int, l *log, offset int64) {
		if !in.IsTable {
			l.trim(offset)
		}
	})
	for _, shard := range n.assigned {
		if s.broker.exchange[shard].trim(n.worker.ExchangeOffset(shard)); s.happens(Snapshot) {
			n.stores[shard].SweepSoon()
		}
	}
	if checkpoint.HasFlush() {
		ends := map[int]int64{}
		for _, shard := range n.assigned {
			ends[shard] = s.broker.state[shard].end()
		}
		n.flushes = append(n.flushes, func() error { return checkpoint.Flush(func(shard int) int64 { return ends[shard] }) })
	}
	if len(n.flushes) > 0 && s.happens(SlowDisk) {
		return nil
	}
	return n.flush()
}

func (n *node) flush() (err error) {
	for _, write := range n.flushes {
		err = errors.Join(err, write())
	}
	n.flushes = nil
	return err
}

func (s *Platform) commit(checkpoint engine.Checkpoint, epochs map[int]int) error {
	if err := s.broker.commit(checkpoint.Outputs, epochs); err != nil {
		return err
	}
	s.results.Count(s.library.Project(), checkpoint)
	for _, output := range checkpoint.Outputs {
		if s.hidesIntruder(output) {
			continue
		}
		if err := s.results.Add(output.Topic, output.Value); err != nil {
			return err
		}
	}
	return nil
}
