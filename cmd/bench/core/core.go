// Package core runs the engine on events that are already in memory, with one
// worker for each core. All is as on Kafka, but for the brokers: checkpoints go
// to a file and to Pebble, and the exchange through memory.
package core

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/cmd/bench/workload"
	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/recycle"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/state/pebbledisk"
	"github.com/weirlab/weir/engine/telemetry"
)

const fetchRecords = 4096

// A Job is some triggers over the first input of a project.
type Job struct {
	Project  *project.Project
	Triggers []string
	// Partitions holds what workload.Spec.Packed returns.
	Partitions [][]byte
	// End is the watermark that follows the last events.
	End int64
	// Dir takes the checkpoints.
	Dir string
	// Workers defaults to the number of cores, and MemoryBudget to that of `weir run`.
	Workers, MemoryBudget int
	// Interval is the time between checkpoints; the default is that of `weir run`.
	Interval time.Duration
	// IsUnobserved leaves the metrics out.
	IsUnobserved bool
	// Producer, if set, is named in each event for the audit. Watched are keys to trace.
	Producer string
	Watched  []string
	// Notified sees each notification. Workers call it at the same time. It may be nil.
	Notified func(notification []byte)
}

// A Result counts what a Job has committed.
type Result struct {
	Notifications, Rejects, CheckpointBytes atomic.Int64
}

type run struct {
	Job
	Result
	library *engine.Library
	control [][]byte
	disk    *pebbledisk.DB
	workers []*worker

	mutex   sync.Mutex
	changed *sync.Cond
	// idle counts the workers that wait for a message.
	idle     int
	hasEnded bool
}

type worker struct {
	*run
	*engine.Worker
	recorder *telemetry.Recorder
	log      *os.File
	// unread is by partition, and nil for those of others.
	unread  [][]byte
	records []engine.Record
	mail    []engine.Output
	blocks  []int64
}

// Run returns when all that the events cause is committed.
func Run(job Job) (*Result, error) {
	job.Workers, job.Interval = cmp.Or(job.Workers, runtime.GOMAXPROCS(0)), cmp.Or(job.Interval, kafka.DefaultInterval)
	job.MemoryBudget = cmp.Or(job.MemoryBudget, kafka.DefaultMemoryBudget)
	r := &run{Job: job}
	r.changed = sync.NewCond(&r.mutex)
	var err error
	if r.library, err = engine.NewLibrary(job.Project); err != nil {
		return nil, err
	}
	if r.disk, err = pebbledisk.Open(filepath.Join(job.Dir, "state"), 32<<20); err != nil {
		return nil, err
	}
	defer r.disk.Close()
	for number := range job.Workers {
		w, err := r.newWorker(number)
		if err != nil {
			return nil, err
		}
		defer w.log.Close()
		r.workers = append(r.workers, w)
	}
	var group errgroup.Group
	for _, w := range r.workers {
		group.Go(func() error {
			defer r.end()
			return w.work()
		})
	}
	return &r.Result, group.Wait()
}

func (r *run) newWorker(number int) (w *worker, err error) {
	p, in := r.Project, r.Project.Inputs[0]
	w = &worker{run: r, unread: make([][]byte, len(r.Partitions)), blocks: make([]int64, p.Shards)}
	w.Worker, err = engine.NewWorker(engine.Config{
		Library: r.library, Shards: p.Shards, MemoryBudget: r.MemoryBudget,
		Schemas: func([]byte) (registry.Writer, error) { return registry.Writer{Schema: in.Schema}, nil },
	})
	if err != nil {
		return nil, err
	}
	if !r.IsUnobserved {
		w.recorder = telemetry.NewRecorder(p, strconv.Itoa(number))
	}
	w.SetPartitions(in, len(r.Partitions))
	w.SetClock(r.End)
	for shard := number; shard < p.Shards; shard += r.Workers {
		store, err := state.Open(r.disk.Shard(shard))
		if err != nil {
			return nil, err
		}
		w.Own(shard, store)
	}
	for partition, packed := range r.Partitions {
		if _, reads := w.Offset(in, partition); reads {
			w.unread[partition] = packed
		}
	}
	if number == 0 {
		if r.control, err = control.Transcript(r.library.Compile, r.requests()...); err != nil {
			return nil, err
		}
	}
	for offset, record := range r.control {
		w.Control(engine.Record{Offset: int64(offset), Value: record})
	}
	w.log, err = os.Create(filepath.Join(r.Dir, "checkpoints-"+strconv.Itoa(number)))
	return w, err
}

func (j Job) requests() (requests []control.Request) {
	for _, text := range j.Triggers {
		requests = append(requests, control.Request{Action: control.Submit, Text: text})
	}
	for _, key := range j.Watched {
		requests = append(requests, control.Request{Action: control.Watch, Trigger: key})
	}
	return requests
}

func (w *worker) work() error {
	for last := time.Now(); ; {
		isBusy := w.read()
		for _, message := range w.takeMail(false) {
			w.Receive(message.Partition, w.ExchangeOffset(message.Partition), message.Value)
			recycle.Put(message.Value)
			isBusy = true
		}
		for w.Advance(1<<15) && time.Since(last) < w.Interval {
			isBusy = true
		}
		isDue := time.Since(last) >= w.Interval
		if isDue || !isBusy {
			last = time.Now()
			if err := w.commit(); err != nil {
				return err
			}
		}
		if !isBusy && !isDue && w.takeMail(true) == nil {
			return nil
		}
	}
}

// read takes a fetch from each partition that is not far ahead.
func (w *worker) read() (hasRead bool) {
	in := w.Project.Inputs[0]
	var headers []engine.Header
	if w.Producer != "" {
		headers = []engine.Header{{Key: audit.ProducerHeader, Value: []byte(w.Producer)}}
	}
	for partition, packed := range w.unread {
		if packed == nil {
			continue
		}
		if lead := w.Lead(in, partition).Farthest; lead > 4*workload.Lateness && lead < 1<<40 {
			continue
		}
		offset, _ := w.Offset(in, partition)
		records := w.records[:0]
		for len(records) < fetchRecords && len(packed) > 0 {
			record := engine.Record{Offset: offset + int64(len(records)), Headers: headers}
			record.Timestamp, record.Value, packed = workload.Unpack(packed)
			records = append(records, record)
		}
		if len(packed) == 0 {
			ping := engine.Record{Offset: offset + int64(len(records)), Timestamp: w.End}
			_, ping.Value, _ = workload.Unpack(w.Partitions[partition])
			ping.Headers = []engine.Header{{Key: engine.PingHeader, Value: strconv.AppendInt(nil, w.End, 10)}}
			records, packed = append(records, ping), nil
		}
		w.Read(in, partition, records)
		w.unread[partition], w.records, hasRead = packed, records, true
	}
	return hasRead
}

func (w *worker) commit() error {
	started := time.Now()
	checkpoint, err := w.Checkpoint()
	var notifications, bytes int64
	for i, output := range checkpoint.Outputs {
		switch output.Topic {
		case engine.NotificationsTopic:
			if notifications++; w.Notified != nil {
				w.Notified(output.Value)
			}
		case engine.RejectsTopic:
			w.Rejects.Add(1)
		case engine.ExchangeTopic:
			w.post(output)
			checkpoint.Outputs[i].Value = nil
		case engine.StateTopic:
			_, writeErr := w.log.Write(output.Value)
			err, bytes = errors.Join(err, writeErr), bytes+int64(len(output.Value))
			w.blocks[output.Partition]++
		}
	}
	checkpoint.Recycle()
	w.Notifications.Add(notifications)
	w.CheckpointBytes.Add(bytes)
	w.recorder.Committed(w.End, checkpoint.Counts, w.Status(), time.Since(started), bytes)
	return cmp.Or(err, checkpoint.Flush(func(shard int) int64 { return w.blocks[shard] }))
}

func (r *run) post(message engine.Output) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	receiver := r.workers[message.Partition%r.Workers]
	receiver.mail = append(receiver.mail, message)
	r.changed.Broadcast()
}

// takeMail empties the mailbox, or if it waits leaves it full. That returns nil
// once every worker waits.
func (w *worker) takeMail(waits bool) []engine.Output {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	mail := w.mail
	if !waits {
		w.mail = nil
		return mail
	}
	for w.idle++; w.mail == nil && !w.hasEnded; w.changed.Wait() {
		if w.idle == w.Workers && !slices.ContainsFunc(w.workers, func(other *worker) bool { return other.mail != nil }) {
			return nil
		}
	}
	if w.idle--; w.hasEnded {
		return nil
	}
	return w.mail
}

func (r *run) end() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.hasEnded = true
	r.changed.Broadcast()
}
