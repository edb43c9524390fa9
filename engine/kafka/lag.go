package kafka

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
)

const lagInterval = 2 * time.Second

// lagWatch holds what was last committed. Lag is measured apart from the worker,
// since it matters most when that is stuck.
type lagWatch struct {
	mutex      sync.Mutex
	partitions []engine.PartitionStatus
	readUpTo   map[feedKey]int64
}

func (l *lagWatch) committed(status engine.Status, readUpTo map[feedKey]int64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.partitions, l.readUpTo = status.Partitions, readUpTo
}

// watchEnds follows the ends of the inputs, which tell both the lag and which partitions are quiet.
func (r *Runtime) watchEnds(ctx context.Context, client *kgo.Client, looked func()) {
	started := r.Now()
	for {
		asking, cancel := context.WithTimeout(ctx, metadataTimeout)
		// The partitions that have answered are as good without the others.
		ends, _ := listOffsets(asking, client, AtStableEnd, r.topics.inputs()...)
		cancel()
		r.recordLag(ends, started)
		r.quiet.note(ends, time.Now())
		looked()
		if pause(ctx, lagInterval) != nil {
			return
		}
	}
}

func (r *Runtime) recordLag(ends map[string][]int64, started int64) {
	r.lag.mutex.Lock()
	defer r.lag.mutex.Unlock()
	for _, p := range r.lag.partitions {
		in := r.topics.Project.Input(p.Input)
		listed := ends[r.topics.Input(in)]
		if p.Partition >= len(listed) || listed[p.Partition] == control.UnknownOffset {
			continue
		}
		records, behind := max(listed[p.Partition]-p.Offset, 0), int64(0)
		readUpTo, isKnown := r.lag.readUpTo[feedKey{in, p.Partition}]
		if !isKnown {
			readUpTo = started
		}
		if records > 0 {
			behind = max(r.Now()-readUpTo, 0)
		}
		r.config.Recorder.Lag(in.Name, p.Partition, records, behind)
	}
}
