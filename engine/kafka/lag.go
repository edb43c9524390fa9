package kafka

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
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

func (r *Runtime) watchLag(ctx context.Context, client *kgo.Client) {
	var topics []string
	for _, in := range r.topics.Project.Inputs {
		topics = append(topics, r.topics.Input(in))
	}
	started := r.config.Now()
	for r.config.Recorder != nil && pause(ctx, lagInterval) == nil {
		ends, err := kadm.NewClient(client).ListCommittedOffsets(ctx, topics...)
		if err != nil {
			continue
		}
		r.lag.mutex.Lock()
		for _, p := range r.lag.partitions {
			in := r.topics.Project.Input(p.Input)
			if end, isListed := ends.Lookup(r.topics.Input(in), int32(p.Partition)); isListed && end.Err == nil {
				records, behind := max(end.Offset-p.Offset, 0), int64(0)
				readUpTo, isKnown := r.lag.readUpTo[feedKey{in, p.Partition}]
				if !isKnown {
					readUpTo = started
				}
				if records > 0 {
					behind = max(r.config.Now()-readUpTo, 0)
				}
				r.config.Recorder.Lag(in.Name, p.Partition, records, behind)
			}
		}
		r.lag.mutex.Unlock()
	}
}
