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
	metadataAge    = 2 * time.Second
	retryPause     = 20 * time.Millisecond
	fetchBytes     = 4 << 20
	partitionBytes = 1 << 20
)

// A Cursor is a place in a partition.
type Cursor struct {
	Topic     string
	Partition int
	Offset    int64
}

// A Batch is what one fetch got from one partition: the committed records, up to Next.
type Batch struct {
	Cursor  *Cursor
	Records []engine.Record
	Next    int64
	// Stable is the end of what could be read. End also counts open transactions.
	Stable, End int64
	// Lost is how many offsets retention deleted before the cursor got there.
	Lost int64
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

type topicInfo struct {
	id      [16]byte
	leaders []int32
}

// NewFetcher returns a Fetcher that uses a client's connections.
func NewFetcher(client *kgo.Client) *Fetcher {
	return &Fetcher{client: client, topics: map[string]topicInfo{}, rooms: map[int32]*recordRoom{}}
}

// describe leaves out the topics that do not exist.
func describe(ctx context.Context, client *kgo.Client, names []string) (map[string]topicInfo, error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: new(name)})
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	topics := map[string]topicInfo{}
	for _, topic := range response.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil && !kerr.IsRetriable(err) {
			return nil, fatal(fmt.Errorf("the topic %q: %w", *topic.Topic, err))
		}
		info := topicInfo{id: topic.TopicID, leaders: make([]int32, len(topic.Partitions))}
		for _, partition := range topic.Partitions {
			info.leaders[partition.Partition] = partition.Leader
		}
		if len(info.leaders) > 0 {
			topics[*topic.Topic] = info
		}
	}
	return topics, nil
}

// Await makes topics known to the Fetcher, waiting for any that are being created.
func (f *Fetcher) Await(ctx context.Context, names ...string) error {
	for _, name := range names {
		if f.Partitions(name) == 0 {
			f.topics[name] = topicInfo{}
		}
	}
	for {
		if err := f.refresh(ctx); err != nil {
			return err
		}
		missing := slices.IndexFunc(names, func(name string) bool { return f.Partitions(name) == 0 })
		if missing < 0 {
			return nil
		}
		if err := pause(ctx, retryPause); err != nil {
			return fmt.Errorf("waiting for the topic %q: %w", names[missing], err)
		}
	}
}

// Partitions returns how many partitions a topic had a moment ago.
func (f *Fetcher) Partitions(topic string) int { return len(f.topics[topic].leaders) }

func (f *Fetcher) refresh(ctx context.Context) error {
	topics, err := describe(ctx, f.client, slices.Collect(maps.Keys(f.topics)))
	for name, topic := range topics {
		if known := f.topics[name]; known.id != [16]byte{} && known.id != topic.id {
			return fatal(fmt.Errorf("the topic %q was deleted and made again, so the offsets in it mean nothing", name))
		} else if len(topic.leaders) >= len(known.leaders) {
			f.topics[name] = topic
		}
	}
	if err == nil {
		f.refreshed = time.Now()
	}
	return err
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
		leader := f.topics[c.Topic].leaders[c.Partition]
		byLeader[leader] = append(byLeader[leader], c)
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
		batch.Cursor.Offset = batch.Next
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
			if wait = 0; batch.Next == batch.Stable {
				wait = time.Millisecond
			}
			if err := visit(batch); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Fetcher) fetchFrom(ctx context.Context, leader int32, cursors []*Cursor, wait time.Duration, room *recordRoom) ([]Batch, error) {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), partitionBytes, fetchBytes
	request.IsolationLevel, request.SessionEpoch = 1, -1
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
			request.Topics[i].Partitions = append(request.Topics[i].Partitions, partition)
		}
	}
	response, err := request.RequestWith(ctx, f.client.Broker(int(leader)))
	if err != nil {
		return nil, fmt.Errorf("fetching from broker %d: %w", leader, err)
	}
	var batches []Batch
	trouble := kerr.ErrorForCode(response.ErrorCode)
	for _, topic := range response.Topics {
		for i, partition := range topic.Partitions {
			for _, c := range cursors {
				if c.Partition != int(partition.Partition) || c.Topic != topic.Topic && (topic.Topic != "" || f.topics[c.Topic].id != topic.TopicID) {
					continue
				}
				if batch, err := f.batchOf(ctx, c, &topic.Partitions[i], room); err != nil {
					trouble = errors.Join(trouble, fmt.Errorf("reading partition %d of %q at offset %d: %w", c.Partition, c.Topic, c.Offset, err))
				} else {
					batches = append(batches, batch)
				}
				break
			}
		}
	}
	return batches, trouble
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
