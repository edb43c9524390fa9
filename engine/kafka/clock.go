package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
)

// The engine's clock bounds arrivals, moves idle watermarks and expires notifications,
// so a wrong one does lasting harm. A worker writes to a topic in which the brokers
// stamp each record, and compares.

const (
	clockTopic engine.Topic = "clock"
	// clockPartitions lets a worker hear several brokers, as one of them may be the one that is wrong.
	clockPartitions = 3
	clockInterval   = time.Second
	// maxSkew is how far, in milliseconds, a worker's clock may be from every broker's.
	maxSkew = 30_000
)

func (t Topics) clockSpec() TopicSpec {
	return TopicSpec{Name: t.Own(clockTopic), Partitions: clockPartitions, needs: stamped, Configs: map[string]string{
		"message.timestamp.type": "LogAppendTime", "cleanup.policy": "delete", "retention.ms": "3600000", "segment.ms": "3600000",
	}}
}

// A clockReading is a broker's time at some moment between two of the monotonic clock,
// which goes on evenly when the wall's is set.
type clockReading struct {
	stamp           int64
	asked, answered time.Time
}

// bounds returns the least and the most that the broker's clock can show now.
func (c clockReading) bounds() (least, most int64) {
	return c.stamp + time.Since(c.answered).Milliseconds(), c.stamp + time.Since(c.asked).Milliseconds() + 2
}

type clockWatch struct {
	mutex sync.Mutex
	// readings is by partition.
	readings map[int]clockReading
	isRight  atomic.Bool
}

// compare returns how far a time is ahead of the broker that is nearest to it, and the
// most that this broker's clock can show. With no reading, it agrees.
func (c *clockWatch) compare(wall int64) (skew, most int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	skew, most = engine.Forever, wall
	for _, reading := range c.readings {
		from, to := reading.bounds()
		if own := wall - min(max(wall, from), to); magnitude(own) < magnitude(skew) {
			skew, most = own, to
		}
	}
	if len(c.readings) == 0 {
		return 0, wall
	}
	return skew, most
}

func magnitude(n int64) int64 { return max(n, -n) }

// Now returns the engine's clock. Even before a wrong one is noticed, it is never ahead of
// the brokers' or far behind.
func (r *Runtime) Now() int64 {
	wall := r.config.Now()
	if skew, most := r.clock.compare(wall); skew > 0 || skew < -maxSkew {
		return most
	}
	return wall
}

// AwaitClock returns once Run has found the worker's clock right, or false once ctx has ended.
func (r *Runtime) AwaitClock(ctx context.Context) bool {
	for !r.clock.isRight.Load() {
		if pause(ctx, retryPause/4) != nil {
			return false
		}
	}
	return true
}

// watchClock runs until ctx ends, or the brokers refuse it.
func (r *Runtime) watchClock(ctx context.Context) error {
	// A record that is written twice does no harm, and this way a write can be given up.
	options := []kgo.Opt{kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.DisableIdempotentWrite()}
	client, err := kgo.NewClient(slices.Concat(r.config.Client, options)...)
	if err != nil {
		return err
	}
	defer client.Close()
	var warnedAt time.Time
	for turn := 0; ; turn++ {
		partition := turn % clockPartitions
		reading, err := r.readClock(ctx, client, partition)
		if isFatal(err) {
			return fatal(err)
		}
		wait := clockInterval
		if err != nil {
			wait = 5 * retryPause
		} else {
			err = r.noteClock(partition, reading)
		}
		if err != nil && !r.clock.isRight.Load() && ctx.Err() == nil && time.Since(warnedAt) > time.Minute {
			warnedAt = time.Now()
			r.config.Log.Error("the worker takes no work until its clock agrees with the brokers'", "cause", err.Error())
		}
		if pause(ctx, wait) != nil {
			return nil
		}
	}
}

// noteClock returns an error if the clock is wrong.
func (r *Runtime) noteClock(partition int, reading clockReading) error {
	c := &r.clock
	c.mutex.Lock()
	c.readings[partition] = reading
	c.mutex.Unlock()
	skew, _ := c.compare(r.config.Now())
	c.isRight.Store(magnitude(skew) <= maxSkew)
	r.config.Recorder.ClockSkew(magnitude(skew))
	if magnitude(skew) > maxSkew {
		return fmt.Errorf("this worker's clock differs from theirs by %s", (time.Duration(skew) * time.Millisecond).Round(time.Second))
	}
	return nil
}

func (r *Runtime) readClock(ctx context.Context, client *kgo.Client, partition int) (clockReading, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*clockInterval)
	defer cancel()
	f, topic := NewFetcher(client), r.topics.Own(clockTopic)
	if err := f.Await(ctx, topic); err != nil {
		return clockReading{}, err
	}
	partition %= f.Partitions(topic)
	reading := clockReading{asked: time.Now()}
	record, err := client.ProduceSync(ctx, &kgo.Record{Topic: topic, Partition: int32(partition)}).First()
	if err != nil {
		return reading, err
	}
	reading.answered = time.Now()
	cursor := &Cursor{Topic: topic, Partition: partition, Offset: record.Offset}
	err = f.readAtLeast(ctx, cursor, record.Offset+1, func(batch Batch) error {
		if len(batch.Records) > 0 && batch.Records[0].Offset == record.Offset {
			reading.stamp = batch.Records[0].Timestamp
		}
		return nil
	})
	if err == nil && reading.stamp == 0 {
		err = errors.New("the record is gone")
	}
	return reading, err
}
