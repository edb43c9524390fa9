package engine

import (
	"cmp"
	"strconv"

	"github.com/weirlab/weir/engine/project"
)

// A partition is how far a shard has read one partition of an input. One shard
// reads each partition of a source. Every shard reads all of a table's, and
// keeps its own keys.
type partition struct {
	offset, watermark *int64
	// quietSince is the arrival of the last record, or when it was first found empty.
	quietSince *int64
	// topicID and epoch hold its Lineage.
	topicID []int64
	epoch   *int64
	// soundAt is the engine's clock at the last record that was not from a fast clock.
	soundAt *int64
	// doubted is where the watermark would be if every arrival were believed.
	doubted int64
}

const noEpoch = -1

// topicState is what a shard knows of an input's topic as a whole.
type topicState struct {
	// firstCount is how many partitions it had when the shard first read it.
	firstCount *int64
	// hasAliases is 1 once the shard has kept an alias for a table.
	hasAliases *int64
	// reached is the greatest watermark that a source has had, in any topic.
	reached *int64
}

// SetPartitions says how many partitions an input has. Call it before the first Read.
func (w *Worker) SetPartitions(source *project.Input, count int) {
	in := w.inputs[source.Index]
	// A promise that was made for fewer partitions says nothing about the new ones.
	in.partitions, in.promiseName = count, in.StoredName+"/"+strconv.Itoa(count)
	in.forgetFetched()
}

// partitionsOf has a nil for each partition that the shard does not read.
func (s *shard) partitionsOf(in *input) []*partition {
	known := &s.partitions[in.Index]
	for number := len(*known); number < in.partitions; number++ {
		var p *partition
		if in.IsTable || s.isReaderOf(in, number) {
			p = s.openPartition(in, number)
		}
		*known = append(*known, p)
		s.topicOf(in)
	}
	return *known
}

func (s *shard) openPartition(in *input, number int) *partition {
	s.hasPositions = true
	mark, name := in.positionCell(strconv.Itoa(number))
	place := s.cell(mark, name, 0, Never, Never)
	log := s.cell(mark, name+" log", 0, 0, noEpoch, Never, Never)
	p := &partition{
		offset: &place[0], watermark: &place[1], quietSince: &place[2],
		topicID: log[:2], epoch: &log[2], soundAt: &log[3], doubted: Never,
	}
	lastMove := &log[4]
	if move := s.catalog.LastMove(in.StoredName, number); move != nil && move.Serial > *lastMove {
		*p.offset, *lastMove = move.Offset(number), move.Serial
		p.setLineage(Lineage{TopicID: move.TopicID})
		// In another topic, too, what is from before the source's watermark must not notify again.
		*p.watermark = max(*p.watermark, *s.topicOf(in).reached)
	}
	return p
}

func (s *shard) topicOf(in *input) *topicState {
	if s.topics[in.Index] == nil {
		mark, name := in.positionCell("all")
		c := s.cell(mark, name, 0, 0)
		c[0] = cmp.Or(c[0], int64(in.partitions))
		reached := s.cell(cellMark, "reached "+in.StoredName, Never)
		s.topics[in.Index] = &topicState{firstCount: &c[0], hasAliases: &c[1], reached: &reached[0]}
	}
	return s.topics[in.Index]
}

func (s *shard) noteWatermarks() {
	for _, in := range s.inputs {
		if topic := s.topics[in.Index]; topic != nil && !in.IsTable {
			*topic.reached = max(*topic.reached, s.sourceWatermark(in))
		}
	}
}

func (w *Worker) watermarkOf(in *input, number int) int64 {
	watermark := Forever
	w.eachReading(in.Input, number, func(p *partition) { watermark = min(watermark, *p.watermark) })
	return watermark
}

// positionCell names where a partition's position is stored. An offset means
// nothing in another topic, nor in a table whose rows have been swept.
func (in *input) positionCell(partition string) (mark byte, name string) {
	name = "/" + partition
	if in.Topic != in.StoredName {
		name += "/" + in.Topic
	}
	if in.IsTable {
		return tablePositionMark, string(in.owner) + name
	}
	return cellMark, in.StoredName + name
}

func (s *shard) isReaderOf(in *input, partition int) bool {
	return ReaderOf(in.Input, partition, len(s.shards)) == s.number
}

// ownWatermark returns the least watermark of the partitions that the shard reads.
func (s *shard) ownWatermark(in *input) int64 {
	if in.partitions == 0 {
		return Never
	}
	least := Forever
	for _, p := range s.partitionsOf(in) {
		if p != nil {
			least = min(least, *p.watermark)
		}
	}
	return least
}

func (w *Worker) eachReading(in *project.Input, number int, visit func(*partition)) {
	for _, s := range w.owned {
		if p := s.partitionsOf(w.inputs[in.Index])[number]; p != nil {
			visit(p)
		}
	}
}

// Offset returns the next offset to Read in a partition, if this worker reads it.
func (w *Worker) Offset(in *project.Input, number int) (offset int64, reads bool) {
	offset = Forever
	w.eachReading(in, number, func(p *partition) { offset, reads = min(offset, *p.offset), true })
	return offset, reads
}

// AtEnd says that a partition has been read to its end, which lets idle_after act.
func (w *Worker) AtEnd(in *project.Input, number int) {
	if in.IdleAfter == 0 {
		return
	}
	w.eachReading(in, number, func(p *partition) {
		if *p.quietSince == Never || *p.quietSince > w.clock {
			*p.quietSince = w.clock
		}
		if w.clock-*p.quietSince >= in.IdleAfter {
			*p.watermark = max(*p.watermark, w.clock-in.Lateness)
		}
	})
}

// Watermark returns an input's least watermark over all workers, as far as this one knows.
func (w *Worker) Watermark(in *project.Input) int64 {
	if len(w.owned) == 0 {
		return Never
	}
	return w.owned[0].sourceWatermark(w.inputs[in.Index])
}

// A Lead is how far in event time a source's partition is ahead.
type Lead struct {
	// Nearest and Farthest are over the lanes that read it. While Nearest is large,
	// reading on only adds to what waits. A trigger without state is never behind.
	Nearest, Farthest int64
	// InSource is over the source's slowest partition.
	InSource int64
}

// Lead returns the lead of a partition that the worker reads.
func (w *Worker) Lead(source *project.Input, number int) Lead {
	in, s := w.inputs[source.Index], w.shards[ReaderOf(source, number, len(w.shards))]
	watermark := *s.partitionsOf(in)[number].watermark
	over := func(behind int64) int64 {
		if watermark <= behind {
			return 0
		}
		return watermark - max(behind, -maxTime)
	}
	lead := Lead{Nearest: Forever, InSource: over(s.sourceWatermark(in))}
	for _, l := range in.firstLevels {
		distance := over(s.stationAt(l).reach())
		lead.Nearest, lead.Farthest = min(lead.Nearest, distance), max(lead.Farthest, distance)
	}
	if lead.Nearest = min(lead.Nearest, lead.Farthest); in.startsStateless {
		lead.Nearest = 0
	}
	return lead
}
