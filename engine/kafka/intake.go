package kafka

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
)

// intake fetches in the order that the rules of time need: first the sources and
// the exchange, then the control topic and the tables to their ends. One
// goroutine at a time has it.
type intake struct {
	fetcher *Fetcher
	now     func() int64
	control *feed
	// feeds holds all that is read, data those to fetch first, and side the others.
	feeds      map[feedKey]*feed
	data, side []*feed

	// held is fetched, and waits until each side feed has reached its end.
	held      *delivery
	isDrained bool
}

type feedKey struct {
	// in is nil for the exchange.
	in        *project.Input
	partition int
}

// A feed is a partition as one source or table reads it. Several may share a topic.
type feed struct {
	feedKey
	cursor Cursor
	// end is for a side feed, and lead for a source.
	end, lead int64
}

type feedBatch struct {
	feedKey
	Batch
}

// A delivery is what the worker may take next. Until isWhole it has no data.
type delivery struct {
	control    Batch
	side, data []feedBatch
	isWhole    bool
	hasNews    bool
	// isDrained is set if the data reaches the end of every partition that was asked.
	isDrained   bool
	clockBefore int64
	// trouble may pass, and err ends the session.
	trouble, err error
}

func newIntake(ctx context.Context, s *session) (*intake, error) {
	i := &intake{fetcher: NewFetcher(s.client), now: s.config.Now, control: &feed{cursor: Cursor{Topic: s.topics.Own(engine.ControlTopic)}}}
	names := []string{i.control.cursor.Topic, s.topics.Own(engine.ExchangeTopic), s.topics.Own(engine.StateTopic)}
	for _, in := range s.topics.Project.Inputs {
		names = append(names, s.topics.Input(in))
	}
	return i, i.fetcher.Await(ctx, names...)
}

// fetch asks for each partition once, so feeds that share one take turns.
func (i *intake) fetch(ctx context.Context, feeds []*feed, wait time.Duration, visit func(*feed, Batch)) (hasNews bool, err error) {
	for first := true; first || len(feeds) > 0 && err == nil; first, wait = false, 0 {
		var cursors []*Cursor
		var later []*feed
		asked := map[Cursor]*feed{}
		for _, f := range feeds {
			if place := (Cursor{Topic: f.cursor.Topic, Partition: f.cursor.Partition}); asked[place] == nil {
				asked[place], cursors = f, append(cursors, &f.cursor)
			} else {
				later = append(later, f)
			}
		}
		var batches []Batch
		batches, err = i.fetcher.Fetch(ctx, cursors, wait)
		hasNews = hasNews || len(batches) < len(cursors)
		for _, batch := range batches {
			hasNews = hasNews || len(batch.Records) > 0 || batch.Next < batch.End
			visit(asked[Cursor{Topic: batch.Cursor.Topic, Partition: batch.Cursor.Partition}], batch)
		}
		feeds = later
	}
	return hasNews, err
}

func (i *intake) next(ctx context.Context, wait time.Duration) (d delivery) {
	if i.held == nil {
		held := &delivery{clockBefore: i.now()}
		if !i.isDrained {
			wait = 0
		}
		i.isDrained = true
		held.hasNews, d.err = i.fetch(ctx, i.data, wait, func(f *feed, batch Batch) {
			held.data = append(held.data, feedBatch{f.feedKey, batch})
			i.isDrained = i.isDrained && batch.Next >= batch.Stable
		})
		for _, f := range i.side {
			f.end = engine.Forever
		}
		if i.held, d.trouble = held, i.fetcher.Trouble; d.err != nil {
			return d
		}
	}
	d.hasNews, d.err = i.fetch(ctx, i.side, 0, func(f *feed, batch Batch) {
		if f.end = min(f.end, batch.Stable); f == i.control {
			d.control = batch
		} else {
			d.side = append(d.side, feedBatch{f.feedKey, batch})
		}
	})
	d.clockBefore, d.trouble = i.held.clockBefore, cmp.Or(d.trouble, i.fetcher.Trouble)
	for _, f := range i.side {
		if f.cursor.Offset < f.end {
			d.hasNews = true
			return d
		}
	}
	d.data, d.isWhole, d.hasNews, d.isDrained = i.held.data, true, d.hasNews || i.held.hasNews, i.isDrained
	i.held = nil
	return d
}

// rewind makes the feeds start where the worker's shards have got to.
func (s *session) rewind() error {
	i := s.intake
	i.feeds, i.held, s.isCurrent = nil, nil, false
	i.control.cursor.Offset = s.controlOffset
	return i.fetcher.ReadToEnd(s.ctx, &i.control.cursor, false, func(batch Batch) error {
		return s.takeControl(batch.Records, batch.Lost)
	})
}

// chooseCursors follows the shards and partitions, and pauses what is too far ahead.
func (s *session) chooseCursors() {
	i := s.intake
	if i.held != nil {
		return
	}
	if i.feeds == nil {
		i.feeds = map[feedKey]*feed{}
	}
	feedOf := func(key feedKey, topic string, offset int64) *feed {
		if i.feeds[key] == nil {
			i.feeds[key] = &feed{feedKey: key, cursor: Cursor{topic, key.partition, offset}}
		}
		return i.feeds[key]
	}
	i.data, i.side = i.data[:0], append(i.side[:0], i.control)
	// The exchange comes first, in the map's changing order.
	for shard := range s.stores {
		i.data = append(i.data, feedOf(feedKey{partition: shard}, s.topics.Own(engine.ExchangeTopic), s.worker.ExchangeOffset(shard)))
	}
	var sources []*feed
	for _, in := range s.topics.Project.Inputs {
		topic := s.topics.Input(in)
		s.worker.SetPartitions(in, i.fetcher.Partitions(topic))
		for number := range i.fetcher.Partitions(topic) {
			switch offset, reads := s.worker.Offset(in, number); {
			case !reads:
			case in.IsTable:
				i.side = append(i.side, feedOf(feedKey{in, number}, topic, offset))
			case s.isStarted:
				sources = append(sources, feedOf(feedKey{in, number}, topic, offset))
			}
		}
	}
	i.data = append(i.data, s.pace(sources)...)
}

func (s *session) takeControl(records []engine.Record, lost int64) error {
	if lost > 0 {
		return fatal(fmt.Errorf("records have been deleted from %q, which is all that tells what the state means", s.topics.Own(engine.ControlTopic)))
	}
	for _, record := range records {
		verdict := s.worker.Control(record.Offset, record.Value)
		if s.controlOffset = record.Offset + 1; verdict != nil && s.isStarted {
			s.config.Log.Info("control request judged", "trigger", verdict.Trigger, "version", verdict.Version, "rejection", verdict.Rejection)
		}
	}
	return fatal(s.worker.Err())
}

// take gives a delivery to the worker.
func (s *session) take(d delivery) error {
	if err := cmp.Or(d.err, s.takeControl(d.control.Records, d.control.Lost)); err != nil {
		return err
	}
	s.noteTrouble(d.trouble)
	s.isDrained = d.isDrained
	for _, batch := range append(d.side, d.data...) {
		if batch.in == nil {
			for _, record := range batch.Records {
				s.worker.Receive(batch.partition, record.Offset, record.Value)
			}
			continue
		}
		if batch.Lost > 0 && batch.Lost < batch.Next {
			s.config.Log.Error("retention deleted records before they were read", "source", batch.in.Name, "partition", batch.partition, "records", batch.Lost)
		}
		// A partition is known to be quiet only up to the time before it was asked.
		if len(batch.Records) == 0 && batch.Next >= batch.End {
			s.worker.SetClock(d.clockBefore)
			s.worker.AtEnd(batch.in, batch.partition)
		}
		s.worker.SetClock(s.config.Now())
		s.worker.Read(batch.in, batch.partition, batch.Records)
		s.worker.Skip(batch.in, batch.partition, batch.Next)
		s.checkpoints.noteRead(batch, d.clockBefore)
		batch.recycle()
	}
	s.worker.SetClock(s.config.Now())
	if d.isWhole {
		s.isCurrent = true
		s.isStarted = s.isStarted || !s.worker.HasPendingRequests()
	}
	return cmp.Or(context.Cause(s.ctx), fatal(s.worker.Err()))
}

func (s *session) noteTrouble(trouble error) {
	if trouble != nil && time.Since(s.warnedAt) > s.config.Timeout {
		s.warnedAt = time.Now()
		s.config.Log.Warn("some partitions cannot be read; trying again", "cause", trouble.Error())
	}
}
