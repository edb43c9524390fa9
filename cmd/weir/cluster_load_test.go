//go:build servers && unix

package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/cmd/bench/workload"
)

const wavePeriod = 100 * time.Millisecond

// A steadyLoad produces a wave of events each wavePeriod, for as long as a test's faults
// take. The events carry the real time, so windows and timers fire among the faults.
type steadyLoad struct {
	*cluster
	wave  workload.Spec
	waves atomic.Int64
	// stopping asks the producer to end, and stopped says that it has.
	stopping, stopped chan struct{}
	// packed holds all that was sent, as workload.Unpack reads it. It is the producer's until that stops.
	packed [][]byte
}

func (c *cluster) startLoad(wave workload.Spec) *steadyLoad {
	l := &steadyLoad{cluster: c, wave: wave, stopping: make(chan struct{}), stopped: make(chan struct{}), packed: make([][]byte, wave.Partitions)}
	go func() {
		defer close(l.stopped)
		for tick := time.Tick(wavePeriod); ; {
			select {
			case <-l.stopping:
				return
			case <-tick:
			}
			err := l.sendWave()
			if err != nil {
				c.abandon(fmt.Errorf("producing: %w", err))
				return
			}
		}
	}()
	return l
}

func (l *steadyLoad) sendWave() error {
	wave := l.wave
	wave.Seed = uint64(l.waves.Load())
	records, err := l.recordsOf(wave)
	if err != nil {
		return err
	}
	for _, record := range records {
		packed := binary.BigEndian.AppendUint64(l.packed[record.Partition], uint64(record.Timestamp.UnixMilli()))
		packed = binary.BigEndian.AppendUint16(packed, uint16(len(record.Value)))
		l.packed[record.Partition] = append(packed, record.Value...)
	}
	err = l.client.ProduceSync(l.ctx, records...).FirstErr()
	l.waves.Add(1)
	return err
}

// recordsOf returns events that arrive now, with the id that the registry gave their schema.
func (c *cluster) recordsOf(spec workload.Spec) (records []*kgo.Record, _ error) {
	in := c.topics.Project.Inputs[0]
	for e, err := range spec.Generate(in, time.Now().UnixMilli()) {
		if err != nil {
			return nil, err
		}
		value := slices.Concat(c.prefix, e.Value[len(c.prefix):])
		records = append(records, &kgo.Record{Topic: in.Topic, Partition: int32(e.Partition), Timestamp: time.UnixMilli(e.Arrival), Value: value})
	}
	return records, nil
}

func (l *steadyLoad) produced() int { return int(l.waves.Load()) * l.wave.Events }

// lasts returns a condition that holds once a further span's worth of events is in Kafka.
func (l *steadyLoad) lasts(span time.Duration) func() bool {
	goal := l.waves.Load() + int64(span/wavePeriod)
	return func() bool { return l.waves.Load() >= goal }
}

// awaitWorkers returns once the workers have committed events that are newer than this call.
func (l *steadyLoad) awaitWorkers() {
	l.Helper()
	goal := int64(l.produced() + l.wave.Events)
	l.until("the workers caught up", func() bool { return l.read() > goal })
}

// finish stops the load, and moves the watermark to the time that it returns.
func (l *steadyLoad) finish() (end int64) {
	close(l.stopping)
	<-l.stopped
	l.must(context.Cause(l.ctx))
	end = time.Now().UnixMilli()
	_, sample, _ := workload.Unpack(l.packed[0])
	l.pingAll(end, sample)
	l.checkSource(l.produced())
	return end
}
