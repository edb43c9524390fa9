package engine

import (
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/agenda"
	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/wire"
)

// The first byte of a stored key says what it is. Package window has its own.
const (
	cellMark   = 'c'
	levelsMark = 'l'
	runMark    = 'r'
	delaysMark = 'y'
	// These go on with the name of a table or a service.
	// A sweep meets a table's positions before its rows.
	tablePositionMark, rowMark, olderRowMark, aliasMark, answerMark = 'p', 't', 'v', 'u', 's'
	// notifiedMark goes on with a trigger's life.
	notifiedMark = 'n'
	// These go on with a step's slot.
	slotCellMark, keyedMark, shadowMark, parkedMark, timerMark = 'm', 'k', 'h', 'e', 'a'
)

// A shard is the unit of work and of state: some keys, and some partitions to read.
type shard struct {
	*Worker
	number int
	store  *state.Store
	cells  []cell

	// partitions is by input, links by shard, stations by level and slotStates by slot.
	partitions [][]*partition
	links      []link
	stations   []*station
	slotStates []*slotState
	agendas    []*agenda.Agenda

	// topics is by input.
	topics []*topicState

	exchangeOffset *int64
	// controlOffset is how far the control topic had been read when the state was written.
	controlOffset *int64
	promised      map[string][]int64
	promises      []byte
	// followedPlans is Worker.followed when the shard last adjusted to the plans.
	followedPlans int
	// tableFloors holds, by input, the earliest time at which a row can still be looked up.
	tableFloors []int64
	// lostDelays have left their policies, and may still hold notices.
	lostDelays []*step
	// latestNotified is the greatest time of a notification since the shard came here.
	latestNotified int64
}

// A cell is a few numbers that change often. They are stored at each checkpoint.
type cell struct {
	key           []byte
	values, saved []int64
}

func newShard(w *Worker, number int, store *state.Store) *shard {
	count := len(w.shards)
	s := &shard{
		Worker: w, number: number, store: store, latestNotified: -maxTime, promised: map[string][]int64{},
		partitions: make([][]*partition, len(w.inputs)), topics: make([]*topicState, len(w.inputs)), links: make([]link, count),
		tableFloors: slices.Repeat([]int64{Never}, len(w.inputs)),
	}
	exchange := s.cell(cellMark, "exchange", make([]int64, 1+2*count)...)
	s.exchangeOffset = &exchange[0]
	s.controlOffset = &s.cell(cellMark, "control", 0)[0]
	for i := range s.links {
		s.links[i] = link{sent: &exchange[1+2*i], received: &exchange[2+2*i]}
	}
	// No trigger in force may lead to a level that still holds events.
	for r := wire.NewReader(store.Get([]byte{levelsMark})); r.More(); {
		s.stationAt(w.levelNamed(r.Text()))
	}
	s.findLostDelays()
	return s
}

// cell returns the stored numbers of a name, or initial. Ask once for each name.
func (s *shard) cell(mark byte, name string, initial ...int64) []int64 {
	c := cell{key: append(append(make([]byte, 0, 1+len(name)), mark), name...), values: initial}
	if stored := s.store.Get(c.key); stored != nil {
		r := wire.NewReader(stored)
		for i := range c.values {
			c.values[i] = r.Int()
		}
		s.store.Check(&r)
	}
	c.saved = slices.Clone(c.values)
	s.cells = append(s.cells, c)
	return c.values
}

func (s *shard) openAgenda(name []byte, cells []int64) *agenda.Agenda {
	s.agendas = append(s.agendas, agenda.Open(s.store, name, cells, &s.sorter))
	return s.agendas[len(s.agendas)-1]
}

// save puts in the store what the shard holds beside it.
func (s *shard) save() {
	*s.controlOffset = max(*s.controlOffset, s.controlRead)
	s.noteWatermarks()
	s.dropCancelledTimers()
	for _, a := range s.agendas {
		a.Save()
	}
	for _, t := range s.stations {
		if t != nil && !t.isRemembered && t.inbox.IsUsed() {
			t.isRemembered = true
			s.rememberLevel(t.level.name)
		}
	}
	for _, c := range s.cells {
		if slices.Equal(c.values, c.saved) {
			continue
		}
		copy(c.saved, c.values)
		s.scratch = s.scratch[:0]
		for _, n := range c.values {
			s.scratch = wire.AppendInt(s.scratch, n)
		}
		s.store.Put(c.key, s.scratch)
	}
}

func (s *shard) rememberLevel(name string) {
	key := []byte{levelsMark}
	s.store.Put(key, wire.AppendBytes(slices.Clone(s.store.Get(key)), name))
}

// keyFor builds a key in the worker's buffer, where it lasts until the next one.
func (s *shard) keyFor(mark byte, owner []byte, key string) []byte {
	s.key = append(append(append(s.key[:0], mark), owner...), key...)
	return s.key
}

// partKey is keyFor, for one of several numbered entries of a key.
func (s *shard) partKey(mark byte, owner []byte, key string, number int64) []byte {
	s.key = wire.AppendRank(wire.AppendBytes(s.keyFor(mark, owner, ""), key), number)
	return s.key
}

// advance runs up to budget items and timers, and returns how many it ran.
func (s *shard) advance(budget int) (done int) {
	s.followPlans()
	if done = s.emptyLostDelays(budget); len(s.lostDelays) > 0 {
		return done
	}
	for _, l := range s.ordered {
		if !l.isLive && (l.index >= len(s.stations) || s.stations[l.index] == nil) {
			continue
		}
		t := s.stationAt(l)
		// Levels that hold nothing back come first. What is left in one is covered by
		// no promise, so the others must not move on without it.
		if done += t.advance(budget - done); !l.isLive && *t.progress != Forever {
			return done
		}
	}
	s.raiseTableFloors()
	return done
}

func (s *shard) followPlans() {
	if s.followedPlans == s.followed {
		return
	}
	s.followedPlans = s.followed
	for _, l := range s.ordered {
		// A level that has drained and is in use again has not run everything.
		if l.isLive && *s.stationAt(l).progress == Forever {
			*s.stationAt(l).progress = Never
		}
	}
	for _, t := range s.stations {
		if t != nil {
			t.timerDue = Never
		}
	}
	for _, p := range s.inForce {
		for _, st := range p.steps {
			if st.Kind != trigger.Previous && st.Kind != trigger.Cooldown && st.Kind != trigger.Sliding {
				continue
			}
			t := s.stationAt(st.level)
			progress := *t.progress
			// A level that has just been named has no progress of its own yet.
			if progress == Never && p.channel == nil {
				progress = t.inputWatermark()
			}
			s.slotOf(st).changeDuration(st.Duration, progress)
		}
	}
}

// sourceWatermark returns the least watermark of an input, as this shard knows it.
func (s *shard) sourceWatermark(in *input) int64 {
	if in.IsTable {
		return s.ownWatermark(in)
	}
	return slices.Min(s.promisesAbout(in.promiseName))
}

// nameOf reads the name with which the key of a table or service goes on.
func nameOf(key []byte) (name, rest string) {
	name, rest, _ = strings.Cut(wire.View(key[1:]), "\x00")
	return name, rest
}
