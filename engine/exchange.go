package engine

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/weirlab/weir/engine/agenda"
	"github.com/weirlab/weir/engine/recycle"
	"github.com/weirlab/weir/engine/wire"
)

const (
	// messageBytes is the size at which a message to another worker is cut.
	messageBytes = 500 << 10
	// maxCarriedBytes bounds the values that steps have added to an event.
	maxCarriedBytes = 4 << 20
)

var errCarriesTooMuch = fmt.Errorf("the values that its steps have added exceed the limit of %d bytes", maxCarriedBytes)

// An item is an event at a level: its time and order, the event, and one target
// for each plan that it goes on in. A target is a version, a step and a role.
type role int

const (
	// continuing events go on at the step.
	continuing role = iota
	// awaited events may release those that wait in the step.
	awaited
	// entering notifications have yet to start their policy.
	entering
	// returning notifications have a place in a policy that has changed. No item says so.
	returning
)

type destination struct {
	level   *level
	shard   int
	targets []byte
}

// address adds a target to the event's next dispatch. known is how many of the
// plan's variables go with it.
func (e *event) address(l *level, shard int, p *plan, step int, r role, known int) {
	var d *destination
	for i := range e.outgoing {
		if o := &e.outgoing[i]; o.level == l && o.shard == shard && len(o.targets) < messageBytes {
			d = o
		}
	}
	if d == nil {
		if len(e.outgoing) == cap(e.outgoing) {
			e.outgoing = append(e.outgoing, destination{})[:len(e.outgoing)]
		}
		e.outgoing = e.outgoing[:len(e.outgoing)+1]
		d = &e.outgoing[len(e.outgoing)-1]
		d.level, d.shard, d.targets = l, shard, d.targets[:0]
	}
	version := p.shape
	if p.version != nil {
		version = p.version.Index
	}
	targets := e.appendProgress(wire.AppendCount(wire.AppendCount(d.targets, version), step<<2|int(r)), p, known)
	if len(targets)-len(d.targets) > maxCarriedBytes {
		e.env.Err = errCarriesTooMuch
		return
	}
	d.targets = targets
}

// dispatch sends the event wherever it has been addressed.
func (s *shard) dispatch(e *event) {
	for i := range e.outgoing {
		d := &e.outgoing[i]
		item := agenda.AppendHead(s.scratch[:0], e.env.Now, e.order)
		item = append(e.appendTo(item, e.env.Now, e.order), d.targets...)
		s.pendingBytes += len(item)
		// Both shards are in one checkpoint, and items may overtake promises safely.
		if s.scratch = item; s.shards[d.shard] != nil {
			s.shards[d.shard].stationAt(d.level).inbox.Add(e.env.Now, item)
		} else {
			s.post(d.shard, d.level, item)
		}
	}
	e.outgoing = e.outgoing[:0]
}

// A link is a shard's side of its traffic with another.
type link struct {
	// sent and received number the messages that went through the exchange topic.
	sent, received *int64
	// items waits for the next checkpoint: each with its level's name, or none
	// if that is the one before.
	items []byte
	level *level
	// promised is what the other shard was last told.
	promised []byte
}

func (s *shard) post(receiver int, l *level, item []byte) {
	to := &s.links[receiver]
	name := l.name
	if l == to.level {
		name = ""
	}
	to.items, to.level = wire.AppendBytes(wire.AppendBytes(to.items, name), item), l
	if len(to.items) >= messageBytes {
		s.send(receiver, nil)
	}
}

// send puts a link's items in the checkpoint, with promises that hold after them.
func (s *shard) send(receiver int, promises []byte) {
	to := &s.links[receiver]
	*to.sent++
	message := append(recycle.Get(len(to.items)+len(promises)+32), wire.Format)
	message = wire.AppendBytes(wire.AppendInt(wire.AppendCount(message, s.number), *to.sent), promises)
	s.emit(Output{Topic: ExchangeTopic, Partition: receiver, Value: append(message, to.items...)})
	to.items, to.level = to.items[:0], nil
}

// promise tells the worker's shards below which times this one will send nothing
// more: for each source, and for each level that others feed. It reports news.
func (s *shard) promise() (isNews bool) {
	b := s.promises[:0]
	for _, in := range s.inputs {
		if !in.IsTable {
			b = appendPromise(b, in.promiseName, s.ownWatermark(in))
		}
		if in.feedsPolicy {
			b = appendPromise(b, in.stampName, in.caughtUp)
		}
	}
	for _, l := range s.ordered {
		if len(l.upstream) > 0 {
			b = appendPromise(b, l.name, s.promiseTo(l))
		}
		if l.feedsPolicy {
			b = appendPromise(b, l.stampName, s.stationAt(l).stamp)
			b = appendPromise(b, l.progressName, s.stationAt(l).stamped)
		}
	}
	s.promises = b
	for _, receiver := range s.owned {
		// A promise must not overtake items that are still in the topic from the
		// time when the two shards had different workers.
		to := &s.links[receiver.number]
		if !bytes.Equal(to.promised, b) && *to.sent == *receiver.links[s.number].received {
			to.promised, isNews = append(to.promised[:0], b...), true
			receiver.takePromises(s.number, b)
		}
	}
	return isNews
}

func appendPromise(dst []byte, name string, time int64) []byte {
	return wire.AppendInt(wire.AppendBytes(dst, name), time)
}

func (s *shard) promiseTo(l *level) int64 {
	least := Forever
	for _, upstream := range l.upstream {
		least = min(least, *s.stationAt(upstream).progress)
	}
	if l.channel != nil && l.depth == 0 {
		return s.promiseToPolicy(l, least)
	}
	return least
}

// sendAll empties the links to other workers' shards.
func (s *shard) sendAll() {
	s.promise()
	for receiver := range s.links {
		if to := &s.links[receiver]; s.shards[receiver] == nil && (len(to.items) > 0 || !bytes.Equal(to.promised, s.promises)) {
			to.promised = append(to.promised[:0], s.promises...)
			s.send(receiver, s.promises)
		}
	}
}

func (s *shard) takePromises(sender int, promises []byte) {
	r := wire.NewReader(promises)
	for r.More() {
		s.promisesAbout(r.Text())[sender] = r.Int()
	}
	s.store.Check(&r)
}

// promisesAbout returns each shard's latest promise about a source or a level.
func (s *shard) promisesAbout(name string) []int64 {
	promises := s.promised[name]
	if promises == nil {
		none := make([]int64, len(s.shards))
		for i := range none {
			none[i] = Never
		}
		promises = s.cell(cellMark, "promises "+name, none...)
		s.promised[strings.Clone(name)] = promises
	}
	return promises
}

// ExchangeOffset returns the next offset to Receive for one of the worker's shards.
func (w *Worker) ExchangeOffset(shard int) int64 { return *w.shards[shard].exchangeOffset }

// Receive takes the next record of a shard's partition of the exchange topic.
func (w *Worker) Receive(shard int, offset int64, message []byte) {
	s := w.shards[shard]
	if offset < *s.exchangeOffset {
		return
	}
	if err := s.receive(message); err != nil {
		w.fail(fmt.Errorf("exchange partition %d, offset %d: %w", shard, offset, err))
	}
	*s.exchangeOffset = offset + 1
}

func (s *shard) receive(message []byte) error {
	r := wire.NewReader(message)
	if err := r.Format(); err != nil {
		return err
	}
	sender, number, promises := r.Count(), r.Int(), r.Bytes()
	if sender >= len(s.links) {
		return wire.ErrCorrupt
	}
	from := &s.links[sender]
	if *from.received++; number != *from.received {
		return fmt.Errorf("message %d from shard %d is missing, and %d came in its place", *from.received, sender, number)
	}
	var box *agenda.Agenda
	for r.More() {
		if name := r.Text(); name != "" {
			box = s.stationAt(s.levelNamed(name)).inbox
		}
		item := r.Bytes()
		time, order, _ := agenda.Split(item)
		if box == nil || order == nil {
			return wire.ErrCorrupt
		}
		box.Add(time, item)
		s.pendingBytes += len(item)
	}
	s.takePromises(sender, promises)
	return r.Err()
}
