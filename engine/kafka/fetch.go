package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirlab/weir/engine"
)

const (
	readCommitted  = 1
	retryPause     = 20 * time.Millisecond
	fetchBytes     = 4 << 20
	partitionBytes = 1 << 20
)

// A Cursor is a place in a partition.
type Cursor struct {
	Topic     string
	Partition int
	Offset    int64
	// Lineage is of the record before Offset. A fetch fails if the log is no longer that one.
	Lineage engine.Lineage

	// checkedEpoch is that of the last leader that was found to have the record.
	checkedEpoch int32
	// refusedBy is the last leader that had no such offset.
	refusedBy *leader
}

// A Batch is what one fetch got from one partition: the committed records, up to Next.
type Batch struct {
	Cursor  *Cursor
	Records []engine.Record
	Next    int64
	// Stable is the end of what could be read. End also counts open transactions.
	Stable, End int64
	// Lost is how many offsets retention deleted before the cursor got there.
	Lost    int64
	Lineage engine.Lineage
}

// waitAfter returns how long the next fetch may wait, for a reader that knows that more will come.
func (b Batch) waitAfter() time.Duration {
	if b.Next < b.Stable {
		return 0
	}
	return time.Millisecond
}

// A Fetcher reads committed records from places that its caller chooses. Unlike
// a consumer it tells exactly where a partition ended when it was asked, which
// the rules of time need. It is for one goroutine.
type Fetcher struct {
	client    *kgo.Client
	topics    map[string]topicInfo
	refreshed time.Time
	// rooms is by broker.
	rooms map[int32]*recordRoom
	// Trouble is the last error that Fetch will try again after, or nil.
	Trouble error
}

// NewFetcher returns a Fetcher that uses a client's connections.
func NewFetcher(client *kgo.Client) *Fetcher {
	return &Fetcher{client: client, topics: map[string]topicInfo{}, rooms: map[int32]*recordRoom{}}
}

// Fetch reads once from each cursor whose broker answers, and moves those on.
// Brokers wait up to wait for a good amount, and take it from the first cursors
// that have any. The others are for the next call.
func (f *Fetcher) Fetch(ctx context.Context, cursors []*Cursor, wait time.Duration) ([]Batch, error) {
	if f.Trouble != nil || len(cursors) == 0 {
		if err := pause(ctx, wait+retryPause*time.Duration(min(len(cursors), 1))); err != nil {
			return nil, err
		}
	}
	if f.Trouble != nil || time.Since(f.refreshed) > metadataAge {
		if f.Trouble = f.refresh(ctx); f.Trouble != nil {
			return nil, f.unlessRetriable(ctx)
		}
	}
	byLeader := map[int32][]*Cursor{}
	for _, c := range cursors {
		l, err := f.leaderFor(c)
		if err != nil {
			f.Trouble = errors.Join(f.Trouble, err)
			continue
		}
		byLeader[l.broker] = append(byLeader[l.broker], c)
	}
	var all []Batch
	var mutex sync.Mutex
	var requests sync.WaitGroup
	for leader, cursors := range byLeader {
		room := cmp.Or(f.rooms[leader], &recordRoom{})
		f.rooms[leader] = room
		requests.Go(func() {
			batches, err := f.fetchFrom(ctx, leader, cursors, wait, room)
			mutex.Lock()
			defer mutex.Unlock()
			all, f.Trouble = append(all, batches...), errors.Join(f.Trouble, err)
		})
	}
	requests.Wait()
	for _, batch := range all {
		batch.Cursor.Offset, batch.Cursor.Lineage, batch.Cursor.refusedBy = batch.Next, batch.Lineage, nil
	}
	return all, f.unlessRetriable(ctx)
}

func (f *Fetcher) unlessRetriable(ctx context.Context) error {
	if isFatal(f.Trouble) {
		return f.Trouble
	}
	return context.Cause(ctx)
}

// ReadToEnd visits all that was committed behind a cursor when it was called. It
// waits for the transactions that are open then, if awaitsOpen is set.
func (f *Fetcher) ReadToEnd(ctx context.Context, cursor *Cursor, awaitsOpen bool, visit func(Batch) error) error {
	for end, wait := engine.Forever, time.Duration(0); cursor.Offset < end; {
		batches, err := f.Fetch(ctx, []*Cursor{cursor}, wait)
		if err != nil {
			return errors.Join(err, f.Trouble)
		}
		for _, batch := range batches {
			if end = min(end, batch.End); !awaitsOpen {
				end = min(end, batch.Stable)
			}
			wait = batch.waitAfter()
			if err := visit(batch); err != nil {
				return err
			}
		}
	}
	return nil
}

// readAtLeast is ReadToEnd for a partition that is known to reach an offset, whatever a broker says.
func (f *Fetcher) readAtLeast(ctx context.Context, cursor *Cursor, offset int64, visit func(Batch) error) error {
	for {
		if err := f.ReadToEnd(ctx, cursor, false, visit); err != nil || cursor.Offset >= offset {
			return err
		}
		if err := pause(ctx, retryPause); err != nil {
			return err
		}
	}
}

func (f *Fetcher) fetchFrom(ctx context.Context, leader int32, cursors []*Cursor, wait time.Duration, room *recordRoom) ([]Batch, error) {
	var trouble error
	cursors = slices.DeleteFunc(cursors, func(c *Cursor) bool {
		err := f.checkEpoch(ctx, c)
		trouble = errors.Join(trouble, c.explain(err))
		return err != nil
	})
	if len(cursors) == 0 {
		return nil, trouble
	}
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), partitionBytes, fetchBytes
	request.IsolationLevel, request.SessionEpoch = readCommitted, -1
	if wait == 0 {
		request.MinBytes = 0
	}
	asked := map[string][]*Cursor{}
	for _, c := range cursors {
		if asked[c.Topic] == nil {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: c.Topic, TopicID: f.topics[c.Topic].id})
		}
		asked[c.Topic] = append(asked[c.Topic], c)
	}
	for i := range request.Topics {
		for _, c := range asked[request.Topics[i].Topic] {
			partition := kmsg.NewFetchRequestTopicPartition()
			partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = int32(c.Partition), c.Offset, partitionBytes
			partition.CurrentLeaderEpoch = f.topics[c.Topic].leaders[c.Partition].epoch
			request.Topics[i].Partitions = append(request.Topics[i].Partitions, partition)
		}
	}
	response, err := request.RequestWith(ctx, f.client.Broker(int(leader)))
	if err != nil {
		return nil, errors.Join(trouble, fmt.Errorf("fetching from broker %d: %w", leader, err))
	}
	var batches []Batch
	trouble = errors.Join(trouble, kerr.ErrorForCode(response.ErrorCode))
	room.inflated = 0
	for _, topic := range response.Topics {
		for i, partition := range topic.Partitions {
			for _, c := range cursors {
				if c.Partition != int(partition.Partition) || c.Topic != topic.Topic && (topic.Topic != "" || f.topics[c.Topic].id != topic.TopicID) {
					continue
				}
				if batch, err := f.batchOf(ctx, c, &topic.Partitions[i], room); err != nil {
					trouble = errors.Join(trouble, c.explain(err))
				} else {
					batches = append(batches, batch)
				}
				break
			}
		}
	}
	return batches, trouble
}

func (c *Cursor) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("reading partition %d of %q at offset %d: %w", c.Partition, c.Topic, c.Offset, err)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// clone returns a Fetcher for another goroutine.
func (f *Fetcher) clone() *Fetcher {
	return &Fetcher{client: f.client, topics: maps.Clone(f.topics), refreshed: f.refreshed, rooms: map[int32]*recordRoom{}}
}
