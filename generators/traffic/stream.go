package traffic

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tidwall/btree"
	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/value"
)

const (
	// A late event is this much further behind than the lateness allows.
	leastLate, mostLate = 5 * calendar.Second, calendar.Minute
	// maxTravellers bounds the memory of long journeys at high rates. Beyond it,
	// a journey is only its first event.
	maxTravellers = 1 << 20
)

// An Event is valid until the next one is made.
type Event struct {
	Input *project.Input
	Row   []value.Value
	// Time is before Arrival if the event is out of order or late.
	Time, Arrival int64
	// IsMalformed asks for bytes that are no event, in place of Row.
	IsMalformed bool
}

// A Stream makes the events of all inputs, in the order of their arrival. It is
// for one goroutine.
type Stream struct {
	plan  *Plan
	start int64
	// Clock is the time up to which all events have been made.
	Clock      int64
	flows      []*flow
	travellers *btree.BTreeG[*traveller]
	// nextTraveller is the earliest time at which one is due.
	nextTraveller int64

	event       Event
	isDuplicate bool
	draw        draw
}

// A flow is one input's part of a stream. Each has its own random numbers, so
// changing one input leaves the events of the others alone.
type flow struct {
	*model
	random *rand.Rand
	rate   float64
	shares Shares
	values []value.Value
	serial int64
	// unfilled counts the keys for which a table still lacks its first row.
	unfilled  int64
	isLeftOut bool

	// The next event comes when the rate has added up to owed, from the time at.
	// Each whole unit holds one event, at a random place, so counts are exact.
	at, owed, place float64
	// perMs is the rate until the time until.
	perMs float64
	until int64
	// due is the time of the next event, or else until.
	due     int64
	isEvent bool
}

// Start returns a stream whose first events happen at start.
func (p *Plan) Start(seed uint64, start int64) *Stream {
	s := &Stream{
		plan: p, start: start, Clock: start, nextTraveller: engine.Forever,
		travellers: btree.NewBTreeGOptions((*traveller).isBefore, btree.Options{NoLocks: true}),
	}
	for _, m := range p.models {
		f := &flow{model: m, rate: m.rate, shares: m.shares, values: make([]value.Value, len(m.row))}
		f.random = rand.New(rand.NewPCG(seed, xxh3.HashString(m.in.Name)))
		if m.in.IsTable && m.in.Traffic != nil {
			f.unfilled = m.keys.size
		}
		f.place = f.random.Float64()
		f.owed = f.place
		s.flows = append(s.flows, f)
		s.resume(f, start)
	}
	return s
}

// Rate returns an input's events per second, before its rhythm and journeys.
func (s *Stream) Rate(in *project.Input) float64 { return s.flows[in.Index].rate }

// SetRate changes that from the stream's Clock on.
func (s *Stream) SetRate(in *project.Input, perSecond float64) {
	f := s.flows[in.Index]
	f.rate = perSecond
	s.resume(f, s.Clock)
}

// Silence leaves an input with no events of its own, not even a table's first rows.
func (s *Stream) Silence(in *project.Input) {
	s.flows[in.Index].unfilled = 0
	s.SetRate(in, 0)
}

// Keep drops the events and pings of all other inputs. Their journeys still reach
// these, whose events are thus the same as without this.
func (s *Stream) Keep(inputs ...*project.Input) {
	leadsHere := func(j journey) bool {
		return slices.ContainsFunc(j.legs, func(l leg) bool { return slices.Contains(inputs, l.in) })
	}
	for _, f := range s.flows {
		if f.isLeftOut = !slices.Contains(inputs, f.in); f.isLeftOut && !slices.ContainsFunc(f.journeys, leadsHere) {
			s.Silence(f.in)
		}
	}
}

// Inputs returns those that are not left out.
func (s *Stream) Inputs() (inputs []*project.Input) {
	for _, f := range s.flows {
		if !f.isLeftOut {
			inputs = append(inputs, f.in)
		}
	}
	return inputs
}

// Shares returns the shares of an input, which the caller may change.
func (s *Stream) Shares(in *project.Input) *Shares { return &s.flows[in.Index].shares }

// resume goes on at a time from which the flow's rate is another.
func (s *Stream) resume(f *flow, now int64) {
	if passed := float64(now-s.start) - f.at; passed > 0 {
		f.at, f.owed = f.at+passed, max(f.owed-passed*f.perMs, 0)
	}
	var factor float64
	if factor, f.until = f.rhythm.at(now, s.start, s.plan.Project.Zone); f.rate == 0 {
		f.until = engine.Forever
	}
	f.perMs = min(f.rate*factor, MaxRate) / float64(calendar.Second)
	s.schedule(f)
}

func (s *Stream) schedule(f *flow) {
	next := float64(s.start) + math.Floor(f.at+f.owed/f.perMs)
	if f.due, f.isEvent = f.until, next < float64(f.until); f.isEvent {
		f.due = int64(next)
	}
}

// IsIdle reports whether no input has traffic.
func (s *Stream) IsIdle() bool {
	return !slices.ContainsFunc(s.flows, func(f *flow) bool { return f.unfilled > 0 || f.rate > 0 })
}

// Next returns the next event that arrives before end, or nil.
func (s *Stream) Next(end int64) *Event {
	for {
		if event := s.next(end); event == nil || !s.flows[event.Input.Index].isLeftOut {
			return event
		}
	}
}

func (s *Stream) next(end int64) *Event {
	if s.isDuplicate {
		s.isDuplicate = false
		return &s.event
	}
	for {
		first := s.flows[0]
		for _, f := range s.flows {
			if f.unfilled > 0 && s.Clock < end {
				f.unfilled--
				return s.make(f, f, f.row, member{f.population(), f.keys.size - f.unfilled - 1}, nil)
			} else if f.due < first.due {
				first = f
			}
		}
		switch s.Clock = max(s.Clock, min(first.due, s.nextTraveller, end)); {
		case s.Clock >= end:
			return nil
		case s.nextTraveller <= first.due:
			return s.travel()
		case first.isEvent:
			return s.begin(first)
		}
		s.resume(first, first.until)
	}
}

// begin makes a flow's own next event, which may start a journey.
func (s *Stream) begin(f *flow) *Event {
	place := f.random.Float64()
	f.at, f.owed, f.place = f.at+f.owed/f.perMs, 1-f.place+place, place
	s.schedule(f)
	key, chance := f.keys.draw(f.random), f.random.Float64()
	for _, j := range f.journeys {
		if chance -= j.share; chance < 0 {
			event := s.make(f, f, j.first, key, nil)
			if s.travellers.Len() < maxTravellers {
				s.sendOn(&traveller{from: f, key: key, origin: slices.Clone(event.Row), legs: j.legs, due: s.Clock, serial: s.draw.serial})
			}
			return event
		}
	}
	return s.make(f, f, f.row, key, nil)
}

func (s *Stream) travel() *Event {
	t, _ := s.travellers.PopMin()
	l := t.take()
	event := s.make(t.from, s.flows[l.in.Index], l.row, t.key, t.origin)
	s.sendOn(t)
	return event
}

func (s *Stream) sendOn(t *traveller) {
	if t.plan() {
		s.travellers.Set(t)
	}
	s.nextTraveller = engine.Forever
	if next, isAny := s.travellers.Min(); isAny {
		s.nextTraveller = next.due
	}
}

// make makes an event of to's input, now, with the random numbers of from.
func (s *Stream) make(from, to *flow, row rowMaker, key member, origin []value.Value) *Event {
	random, lateness := from.random, to.in.Lateness
	s.event = Event{Input: to.in, Row: to.values, Time: s.Clock, Arrival: s.Clock}
	switch chance, shares := random.Float64(), to.shares; {
	case chance < shares.Malformed:
		s.event.IsMalformed = true
	case chance < shares.Malformed+shares.Late:
		s.event.Time -= lateness + leastLate + random.Int64N(mostLate-leastLate)
	case chance < shares.Malformed+shares.Late+shares.OutOfOrder:
		// The rest of the lateness is for the event's way to the broker.
		s.event.Time -= random.Int64N(max(lateness-grace, lateness/2) + 1)
	}
	s.isDuplicate = random.Float64() < to.shares.Duplicate
	// The serials of two inputs never meet, and neither depends on the other's rate.
	s.draw = draw{random, key, s.event.Time, from.serial*int64(len(s.flows)) + int64(from.in.Index), origin}
	from.serial++
	row.fill(to.values, &s.draw)
	return &s.event
}
