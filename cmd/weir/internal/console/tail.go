package console

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
)

// tailLength is how many of a topic's newest records the console knows.
const tailLength = 2000

// A tail is the end of a topic. It reads only when asked, and skips ahead, so it
// costs the same however much the platform writes.
type tail[T outcome] struct {
	topic  string
	decode func([]byte) (T, error)

	turn    turn
	admin   *kadm.Client
	fetcher *kafka.Fetcher
	next    map[int]int64
	kept    []stamped[T]
}

type stamped[T outcome] struct {
	written int64
	value   T
}

func byWritten[T outcome](a, b stamped[T]) int { return cmp.Compare(a.written, b.written) }

func (t *tail[T]) open(platform kafka.Control, topic engine.Topic, decode func([]byte) (T, error)) {
	*t = tail[T]{
		topic: platform.Topics.Own(topic), decode: decode, turn: newTurn(), next: map[int]int64{},
		admin: kadm.NewClient(platform.Client), fetcher: kafka.NewFetcher(platform.Client),
	}
}

// read returns the records that match, oldest first.
func (t *tail[T]) read(ctx context.Context, matches func(T) bool) ([]stamped[T], error) {
	if err := t.turn.take(ctx); err != nil {
		return nil, err
	}
	defer t.turn.release()
	if err := t.fetcher.Await(ctx, t.topic); err != nil {
		return nil, err
	}
	ends, err := t.admin.ListCommittedOffsets(ctx, t.topic)
	if err = cmp.Or(err, ends.Error()); err != nil {
		return nil, err
	}
	for partition := range t.fetcher.Partitions(t.topic) {
		if err := t.catchUp(ctx, partition, ends[t.topic][int32(partition)].Offset); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(t.kept), func(s stamped[T]) bool { return !matches(s.value) }), nil
}

func (t *tail[T]) catchUp(ctx context.Context, partition int, end int64) error {
	// Each record may have a transaction's marker behind it.
	cursor := kafka.Cursor{Topic: t.topic, Partition: partition, Offset: max(t.next[partition], end-2*tailLength)}
	if cursor.Offset >= end {
		return nil
	}
	return t.fetcher.ReadToEnd(ctx, &cursor, false, func(batch kafka.Batch) error {
		for _, record := range batch.Records {
			// Whatever else somebody has written there is not the engine's.
			if value, err := t.decode(record.Value); err == nil {
				t.kept = append(t.kept, stamped[T]{record.Timestamp, value})
			}
		}
		slices.SortStableFunc(t.kept, byWritten)
		t.kept, t.next[partition] = t.kept[max(len(t.kept)-tailLength, 0):], batch.Next
		return nil
	})
}
