package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/btree"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
)

const (
	// A channel stops reading at maxWaiting or maxWaitingBytes; the rest of a
	// backlog stays in Kafka.
	maxWaiting      = 50_000
	maxWaitingBytes = 32 << 20
	pollRecords     = 1000
	// tick bounds each wait, so that a clock that is set is noticed.
	tick = time.Second
	// grace bounds the wait for calls in flight, and again for the commit, when
	// partitions are handed over.
	grace = 5 * time.Second
)

// A consumer delivers one channel. It reads in one goroutine, decides in
// another, and makes each call in a goroutine of its own.
type consumer struct {
	Config
	channel *project.Channel
	client  *kgo.Client
	fail    context.CancelCauseFunc
	// wake tells the deciding goroutine that something changed, and room the reading one.
	wake, room chan struct{}

	mu         sync.Mutex
	queue      *Queue
	origins    map[*pending]origin
	partitions map[int32]*partition
	// starts holds where reading began in each partition, if that is known.
	starts   map[int32]int64
	bytes    int
	counts   Status
	warnedAt time.Time
}

// An origin is the record that a notification was read from.
type origin struct {
	partition *partition
	offset    int64
	size      int
}

// A partition's offset is committed up to the first notification that is open.
type partition struct {
	number int32
	// next is the offset after the last record read.
	next kgo.EpochOffset
	// open holds, by offset, where to read from to get each open notification again.
	open btree.Map[int64, kgo.EpochOffset]
	// busy counts the calls in flight and the withheld records being written.
	busy sync.WaitGroup
	// calls ends when the partition is no longer this worker's.
	calls     context.Context
	stopCalls context.CancelFunc
	isLeaving bool
}

func newConsumer(c Config, channel *project.Channel) *consumer {
	c.Log = c.Log.With("channel", channel.Name)
	return &consumer{
		Config: c, channel: channel, queue: NewQueue(channel),
		wake: make(chan struct{}, 1), room: make(chan struct{}, 1),
		origins: map[*pending]origin{}, partitions: map[int32]*partition{}, starts: map[int32]int64{},
	}
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (c *consumer) run(parent context.Context) (err error) {
	ctx, fail := context.WithCancelCause(parent)
	defer fail(nil)
	c.fail = fail
	// Ending life cuts short what the client would otherwise retry for ever.
	life, endLife := context.WithCancel(context.WithoutCancel(ctx))
	defer endLife()
	topic := c.Project.Topic("notifications")
	c.client, err = kgo.NewClient(slices.Concat(c.Kafka, []kgo.Opt{
		kgo.WithContext(life),
		kgo.ConsumerGroup(c.Project.DeliveryGroup(c.channel.Name)),
		kgo.ConsumeTopics(topic),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxBytes(4 << 20),
		// Transaction markers take offsets, and lag would never reach 0 without them.
		kgo.KeepControlRecords(),
		kgo.AdjustFetchOffsetsFn(c.chooseStarts),
		kgo.AutoCommitMarks(),
		kgo.AutoCommitInterval(time.Second),
		kgo.SessionTimeout(10 * time.Second),
		kgo.HeartbeatInterval(time.Second),
		kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
			c.handOver(ctx, client, revoked[topic])
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) { c.release(lost[topic], 0) }),
	})...)
	if err != nil {
		return err
	}
	var reading sync.WaitGroup
	reading.Go(func() { c.read(ctx) })
	c.decide(ctx)
	reading.Wait()
	// Closing revokes the partitions, which commits.
	defer time.AfterFunc(2*grace, endLife).Stop()
	c.client.CloseAllowingRebalance()
	if parent.Err() != nil {
		return nil
	}
	return fmt.Errorf("delivering the channel %q: %w", c.channel.Name, context.Cause(ctx))
}

func (c *consumer) read(ctx context.Context) {
	for ctx.Err() == nil {
		c.mu.Lock()
		isFull := len(c.origins) >= maxWaiting || c.bytes >= maxWaitingBytes
		c.mu.Unlock()
		if isFull {
			select {
			case <-c.room:
			case <-ctx.Done():
			}
			continue
		}
		fetches := c.client.PollRecords(ctx, pollRecords)
		fetches.EachError(func(_ string, _ int32, err error) {
			if errors.Is(err, kerr.GroupAuthorizationFailed) || errors.Is(err, kerr.TopicAuthorizationFailed) {
				c.fail(err)
			} else if ctx.Err() == nil {
				c.Log.Warn("reading notifications failed", "error", err)
			}
		})
		c.mu.Lock()
		fetches.EachPartition(c.noteLoss)
		fetches.EachRecord(c.admit)
		for _, part := range c.partitions {
			c.mark(part)
		}
		c.mu.Unlock()
		c.client.AllowRebalance()
		signal(c.wake)
	}
}

func (c *consumer) admit(r *kgo.Record) {
	part := c.partitions[r.Partition]
	if part == nil {
		part = &partition{number: r.Partition}
		part.calls, part.stopCalls = context.WithCancel(context.Background())
		c.partitions[r.Partition] = part
	}
	part.next = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}
	if r.Attrs.IsControl() {
		return
	}
	var n engine.Notification
	if err := json.Unmarshal(r.Value, &n); err != nil {
		c.Log.Error("a record in the notifications topic is no notification", "partition", r.Partition, "offset", r.Offset, "error", err)
	} else if n.Channel == c.channel.Name && (!n.IsTest || c.DeliversTests) {
		part.open.Set(r.Offset, kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset})
		c.origins[c.queue.add(n)] = origin{part, r.Offset, len(r.Value)}
		c.bytes += len(r.Value)
	}
}

// mark has the partition's progress committed with the next automatic commit.
func (c *consumer) mark(part *partition) {
	if c.partitions[part.number] != part {
		return
	}
	progress := part.next
	if _, first, ok := part.open.Min(); ok {
		progress = first
	}
	c.client.MarkCommitOffsets(map[string]map[int32]kgo.EpochOffset{c.Project.Topic("notifications"): {part.number: progress}})
}

// forget drops a notification that has left the queue. Its offset stays open.
func (c *consumer) forget(p *pending) origin {
	from := c.origins[p]
	delete(c.origins, p)
	c.bytes -= from.size
	signal(c.room)
	return from
}

// settle lets a notification's offset be committed.
func (c *consumer) settle(from origin) {
	first, _, _ := from.partition.open.Min()
	if from.partition.open.Delete(from.offset); first == from.offset {
		c.mark(from.partition)
	}
}

func (c *consumer) handOver(ctx context.Context, client *kgo.Client, numbers []int32) {
	if len(numbers) == 0 {
		return
	}
	c.release(numbers, grace)
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	if err := client.CommitMarkedOffsets(ctx); err != nil {
		c.Log.Warn("the progress of delivery was not committed, so some notifications will be delivered again", "error", err)
	}
}

// release gives up partitions, after at most wait for their calls in flight.
// The next owner reads again what was still queued.
func (c *consumer) release(numbers []int32, wait time.Duration) {
	var leaving []*partition
	c.mu.Lock()
	for _, number := range numbers {
		if part := c.partitions[number]; part != nil {
			part.isLeaving, leaving = true, append(leaving, part)
		}
	}
	for p, from := range c.origins {
		if from.partition.isLeaving && !p.inFlight {
			c.queue.remove(p)
			c.forget(p)
		}
	}
	c.mu.Unlock()

	deadline, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	go func() {
		for _, part := range leaving {
			part.busy.Wait()
		}
		cancel()
	}()
	<-deadline.Done()

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, part := range leaving {
		part.stopCalls()
		delete(c.partitions, part.number)
	}
}

func (c *consumer) status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.counts
	s.Channel, s.Waiting = c.channel.Name, c.queue.Len()
	if oldest, ok := c.queue.Oldest(); ok {
		s.OldestAge = max(c.Now()-oldest, 0)
	}
	return s
}
