package engine

import (
	"encoding/binary"
	"slices"

	"github.com/weirlab/weir/engine/project"
)

// A Lineage says which log an offset belongs to. An offset alone may come to mean
// another record, when a topic is made again or a leader loses the end of its log.
type Lineage struct {
	// TopicID is zero if it is not known.
	TopicID [16]byte
	// Epoch is the leader's epoch in which the last record was written, if HasEpoch.
	Epoch    int32
	HasEpoch bool
}

// Fetched is what one fetch got from a partition.
type Fetched struct {
	Records []Record
	// Next is the offset to fetch from next. Before it may be offsets that hold no record.
	Next int64
	// Deleted is how many offsets retention took before they could be fetched.
	Deleted int64
	// IsEnd says that the partition had no more, at the engine's clock.
	IsEnd   bool
	Lineage Lineage
}

// A queue is what has been fetched from a partition, up to the offset next, and not yet read.
type queue struct {
	Arrivals
	next int64
}

// Take is Read for a fetch from a log. It may keep the bytes of the last records until
// the next call. It returns how many records the platform has lost to retention.
func (w *Worker) Take(source *project.Input, number int, f Fetched) (lost int64) {
	in := w.inputs[source.Index]
	queue := &in.queues[number]
	if reader := w.shards[ReaderOf(source, number, len(w.shards))]; reader != nil && reader.isFollowing(in, number) {
		lost = f.Deleted
		w.checkpoint.Counts.Inputs[in.Index].Lost += lost
	}
	pass := func(records []Record, isDoubted bool) { w.read(in, number, records, isDoubted) }
	if in.HasWatermark {
		watermark := func() int64 { return w.watermarkOf(in, number) }
		queue.Judge(f.Records, Hearing{Clock: w.clock, IsEnd: f.IsEnd, Watermark: watermark, Pass: pass})
	} else {
		pass(f.Records, false)
	}
	queue.next = f.Next
	w.eachReading(source, number, func(p *partition) {
		// A table is read from where its slowest shard stands.
		if f.Next >= *p.offset {
			p.setLineage(f.Lineage)
		}
		if len(queue.held) == 0 {
			*p.offset = max(*p.offset, f.Next)
		}
		if f.IsEnd {
			p.forgiveDoubted(in.Lateness)
		}
	})
	return lost
}

// isFollowing reports whether the platform was meant to read a partition from where it
// stands. What retention had taken before the platform first came is no loss.
func (s *shard) isFollowing(in *input, number int) bool {
	p := s.partitionsOf(in)[number]
	return *p.offset > 0 || p.lineage().TopicID != [16]byte{} || int64(number) >= *s.topicOf(in).firstCount
}

// FetchFrom returns where to go on fetching a partition that the worker reads.
func (w *Worker) FetchFrom(source *project.Input, number int) (offset int64, lineage Lineage) {
	offset = Forever
	w.eachReading(source, number, func(p *partition) {
		if *p.offset < offset {
			offset, lineage = *p.offset, p.lineage()
		}
	})
	if queue := &w.inputs[source.Index].queues[number]; len(queue.held) > 0 {
		offset = queue.next
	}
	return offset, lineage
}

// forgetFetched is for when the shards change, and fetching starts again from their positions.
func (in *input) forgetFetched() {
	in.caughtUp = Never
	// A smaller step than this takes little from the lateness, whatever the clock behind it.
	step := min(max(in.Lateness/8, 10), clockTolerance)
	in.queues = slices.Repeat([]queue{{Arrivals: NewArrivals(step)}}, in.partitions)
}

func (p *partition) lineage() (l Lineage) {
	binary.BigEndian.PutUint64(l.TopicID[:8], uint64(p.topicID[0]))
	binary.BigEndian.PutUint64(l.TopicID[8:], uint64(p.topicID[1]))
	l.Epoch, l.HasEpoch = int32(max(*p.epoch, 0)), *p.epoch >= 0
	return l
}

func (p *partition) setLineage(l Lineage) {
	p.topicID[0] = int64(binary.BigEndian.Uint64(l.TopicID[:8]))
	p.topicID[1] = int64(binary.BigEndian.Uint64(l.TopicID[8:]))
	*p.epoch = noEpoch
	if l.HasEpoch {
		*p.epoch = int64(l.Epoch)
	}
}
