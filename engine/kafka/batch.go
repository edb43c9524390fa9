package kafka

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirlab/weir/engine"
)

var decompressor = kgo.DefaultDecompressor()

// A recordRoom lends the client its large records, which are copied into ours at once.
type recordRoom struct{ records []kgo.Record }

func (r *recordRoom) GetRecords(n int) []kgo.Record {
	start := len(r.records)
	r.records = slices.Grow(r.records, n)[:start+n]
	return r.records[start : start+n : start+n]
}

func (*recordRoom) PutRecords([]kgo.Record) {}

// empty also lets go of the response that the records point into.
func (r *recordRoom) empty() {
	clear(r.records)
	r.records = r.records[:0]
}

// pooledRecords is the length from which a list of records is worth using again.
const pooledRecords = 256

var spareRecords sync.Pool

func newRecords(count int) []engine.Record {
	if count >= pooledRecords {
		if spare, ok := spareRecords.Get().(*[]engine.Record); ok {
			return slices.Grow(*spare, count)[:count]
		}
	}
	return make([]engine.Record, count)
}

// recycle gives up the list of records, and leaves their bytes alone.
func (b Batch) recycle() {
	if len(b.Records) >= pooledRecords {
		clear(b.Records)
		spareRecords.Put(new(b.Records[:0]))
	}
}

func (f *Fetcher) batchOf(ctx context.Context, c *Cursor, response *kmsg.FetchResponseTopicPartition, room *recordRoom) (Batch, error) {
	defer room.empty()
	options := kgo.ProcessFetchPartitionOpts{Offset: c.Offset, IsolationLevel: kgo.ReadCommitted(), Pools: []kgo.Pool{room}}
	fetched, next := kgo.ProcessFetchPartition(options, response, decompressor, nil)
	switch {
	case errors.Is(fetched.Err, kerr.OffsetOutOfRange):
		return f.skipDeleted(ctx, c)
	case kerr.IsRetriable(fetched.Err):
		return Batch{}, fetched.Err
	case fetched.Err != nil:
		return Batch{}, fatal(fetched.Err)
	}
	batch := Batch{Cursor: c, Records: newRecords(len(fetched.Records)), Next: next, Stable: fetched.LastStableOffset, End: fetched.HighWatermark}
	for i, r := range fetched.Records {
		record := &batch.Records[i]
		record.Offset, record.Timestamp, record.Key, record.Value = r.Offset, r.Timestamp.UnixMilli(), r.Key, r.Value
		for _, header := range r.Headers {
			record.Headers = append(record.Headers, engine.Header(header))
		}
	}
	return batch, nil
}

// skipDeleted answers for a cursor that is outside its partition.
func (f *Fetcher) skipDeleted(ctx context.Context, c *Cursor) (Batch, error) {
	offsets, err := kadm.NewClient(f.client).ListStartOffsets(ctx, c.Topic)
	start, isListed := offsets.Lookup(c.Topic, int32(c.Partition))
	switch {
	case err != nil || !isListed || start.Err != nil:
		return Batch{}, errors.Join(kerr.OffsetOutOfRange, err, start.Err)
	case start.Offset <= c.Offset:
		return Batch{}, fatal(errors.New("the partition ends before that, so it has lost records or was made again"))
	}
	return Batch{Cursor: c, Next: start.Offset, Stable: engine.Forever, End: engine.Forever, Lost: start.Offset - c.Offset}, nil
}
