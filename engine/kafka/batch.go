package kafka

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirlab/weir/engine"
)

var decompressor = kgo.DefaultDecompressor()

// A recordRoom lends the client its large records, which are copied into ours at once.
type recordRoom struct {
	records []kgo.Record
	// inflated is how many bytes the present response has been decompressed to.
	inflated int
}

// maxInflatedBytes is where the rest of a response is left for the next fetch. A
// megabyte of it can hold many gigabytes.
const maxInflatedBytes = 64 << 20

var errInflatedEnough = errors.New("the response has given enough")

// Decompress implements kgo.Decompressor.
func (r *recordRoom) Decompress(src []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if r.inflated > maxInflatedBytes {
		return nil, errInflatedEnough
	}
	inflated, err := decompressor.Decompress(src, codec)
	r.inflated += len(inflated)
	return inflated, err
}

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
	fetched, next := kgo.ProcessFetchPartition(options, response, room, nil)
	tooLarge, isTooLarge := errors.AsType[*kgo.ErrDecompressTooLarge](fetched.Err)
	switch {
	case fetched.Err == nil || errors.Is(fetched.Err, errInflatedEnough):
	case isTooLarge:
		// No Kafka client can read a batch of over 2 GiB, so it counts as lost.
		return f.skipTo(c, tooLarge.NextOffset), nil
	case errors.Is(fetched.Err, kerr.OffsetOutOfRange):
		return f.outOfRange(ctx, c)
	case kerr.IsRetriable(fetched.Err):
		return Batch{}, fetched.Err
	default:
		return Batch{}, fatal(fetched.Err)
	}
	batch := Batch{Cursor: c, Records: newRecords(len(fetched.Records)), Next: next, Stable: fetched.LastStableOffset, End: fetched.HighWatermark}
	batch.Lineage = c.Lineage
	batch.Lineage.TopicID = f.topics[c.Topic].id
	if next > c.Offset {
		batch.Lineage.Epoch, batch.Lineage.HasEpoch = lastEpoch(response.RecordBatches, next)
	}
	for i, r := range fetched.Records {
		record := &batch.Records[i]
		record.Offset, record.Timestamp, record.Key, record.Value = r.Offset, r.Timestamp.UnixMilli(), r.Key, r.Value
		for _, header := range r.Headers {
			record.Headers = append(record.Headers, engine.Header(header))
		}
	}
	return batch, nil
}

// skipTo returns the batch that takes a cursor past records that cannot be had.
func (f *Fetcher) skipTo(c *Cursor, next int64) Batch {
	return Batch{
		Cursor: c, Next: next, Stable: engine.Forever, End: engine.Forever,
		Lost: next - c.Offset, Lineage: engine.Lineage{TopicID: f.topics[c.Topic].id},
	}
}
