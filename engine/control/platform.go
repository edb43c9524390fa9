package control

import "slices"

// A Change records a platform's shape, and moves positions in its inputs. It needs
// no verdict: of several that follow the same one, the first in the topic counts.
type Change struct {
	// Follows is how many changes its writer had seen.
	Follows int    `avro:"follows"`
	Shape   Shape  `avro:"shape"`
	Moves   []Move `avro:"moves"`
}

// AllPartitions is the Partition of a Move that is about a whole topic.
const AllPartitions = -1

// A Move is an operator's word on where to go on reading an input.
type Move struct {
	// Input is the stored name.
	Input     string `avro:"input"`
	Partition int    `avro:"partition"`
	// Offsets is by partition. One that it lacks is read from its start.
	Offsets []int64 `avro:"offsets"`
	// TopicID is that of the topic which the offsets are in.
	TopicID [16]byte `avro:"topicId"`
	// Empties drops the rows that a table has so far.
	Empties bool `avro:"empties"`
	// Serial is the offset of its Change in the control topic.
	Serial int64 `avro:"-"`
}

// Offset returns where a partition goes on.
func (m *Move) Offset(partition int) int64 {
	if partition < len(m.Offsets) {
		return m.Offsets[partition]
	}
	return 0
}

// A Platform is what the changes in the control topic add up to.
type Platform struct {
	// Shape is nil until a worker has recorded one.
	Shape *Shape
	// Revision counts the changes that have counted, and Revised is the offset of the last.
	Revision int
	Revised  int64
	Moves    []Move
	// earlier holds the shapes that it has had before.
	earlier []*Shape
}

// Differences compares the platform's shape with that of a weir.yaml. What has been
// removed on purpose is no mere addition, or an old worker that restarts would bring it back.
func (p *Platform) Differences(own Shape) []Difference {
	all := p.Shape.Differences(own)
	for i, d := range all {
		wasThere := func(s *Shape) bool { return s.Input(d.Input) != nil || s.Channel(d.Channel) != nil }
		if d.Aspect == Addition && slices.ContainsFunc(p.earlier, wasThere) {
			all[i].Aspect, all[i].Text = OtherSetting, d.Text+", and was removed before"
		}
	}
	return all
}

func (p *Platform) applyChange(offset int64, change Change) {
	if change.Follows != p.Revision {
		return
	}
	p.Revision++
	if p.Shape != nil {
		p.earlier = append(p.earlier, p.Shape)
	}
	p.Shape, p.Revised = &change.Shape, offset
	for _, move := range change.Moves {
		move.Serial = offset
		p.Moves = append(p.Moves, move)
	}
}

// LastMove returns the one that holds for a partition, or nil.
func (p *Platform) LastMove(input string, partition int) *Move {
	for i, move := range slices.Backward(p.Moves) {
		if move.Input == input && (move.Partition == partition || move.Partition == AllPartitions) {
			return &p.Moves[i]
		}
	}
	return nil
}

// TimesEmptied returns how often a table has lost its rows.
func (p *Platform) TimesEmptied(table string) (times int) {
	for _, move := range p.Moves {
		if move.Input == table && move.Empties {
			times++
		}
	}
	return times
}
