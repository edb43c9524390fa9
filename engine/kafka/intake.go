package kafka

import (
	"cmp"
	"context"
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
	hasSources bool

	// held is fetched, and waits until each side feed has reached its end.
	held      *delivery
	isDrained bool
}

type feedKey struct {
	// in is nil for the exchange.
	in        *project.Input
	partition int
}

// A feed is a partition that the worker reads.
type feed struct {
	feedKey
	cursor Cursor
	// end is for a side feed, and lead for a source.
	end, lead int64
}

type feedBatch struct {
	feedKey
	Batch
	// clock is the engine's, when it came.
	clock int64
}

// A delivery is what the worker may take next. Until isWhole it has no data.
type delivery struct {
	control    Batch
	side, data []feedBatch
	isWhole    bool
	hasNews    bool
	// isDrained is set if the data reaches the end of every partition that was asked.
	isDrained bool
	// hasSources is set if they were asked, as far as they are not paused.
	hasSources  bool
	clockBefore int64
	// trouble may pass, and err ends the session.
	trouble, err error
}

func newIntake(ctx context.Context, s *session) (*intake, error) {
	i := &intake{fetcher: NewFetcher(s.client), now: s.Now, control: &feed{cursor: Cursor{Topic: s.topics.Own(engine.ControlTopic)}}}
	names := []string{i.control.cursor.Topic, s.topics.Own(engine.ExchangeTopic), s.topics.Own(engine.StateTopic)}
	return i, i.fetcher.Await(ctx, append(names, s.topics.inputs()...)...)
}

// fetch asks for each partition once.
func (i *intake) fetch(ctx context.Context, feeds []*feed, wait time.Duration, visit func(*feed, Batch)) (hasNews bool, err error) {
	cursors := make([]*Cursor, len(feeds))
	owners := make(map[*Cursor]*feed, len(feeds))
	for n, f := range feeds {
		cursors[n], owners[&f.cursor] = &f.cursor, f
	}
	batches, err := i.fetcher.Fetch(ctx, cursors, wait)
	hasNews = len(batches) < len(cursors)
	for _, batch := range batches {
		hasNews = hasNews || len(batch.Records) > 0 || batch.Next < batch.End
		visit(owners[batch.Cursor], batch)
	}
	return hasNews, err
}

func (i *intake) next(ctx context.Context, wait time.Duration) (d delivery) {
	if i.held == nil {
		held := &delivery{clockBefore: i.now(), hasSources: i.hasSources}
		if !i.isDrained {
			wait = 0
		}
		i.isDrained = true
		held.hasNews, d.err = i.fetch(ctx, i.data, wait, func(f *feed, batch Batch) {
			held.data = append(held.data, feedBatch{f.feedKey, batch, i.now()})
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
			d.side = append(d.side, feedBatch{f.feedKey, batch, i.now()})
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
	d.hasSources, i.held = i.held.hasSources, nil
	return d
}

// rewind makes the feeds start where the worker's shards have got to.
func (s *session) rewind() error {
	i := s.intake
	i.feeds, i.held, s.isCurrent = nil, nil, false
	i.control.cursor = Cursor{Topic: i.control.cursor.Topic, Offset: s.controlOffset}
	return i.fetcher.readAtLeast(s.ctx, &i.control.cursor, s.worker.ControlNeeded(), func(batch Batch) error {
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
	if err := s.checkCounts(i.fetcher.Partitions); err != nil {
		s.cancel(err)
	}
	i.data, i.side, i.hasSources = i.data[:0], append(i.side[:0], i.control), s.isStarted
	// The exchange comes first, in the map's changing order.
	for shard := range s.stores {
		i.data = append(i.data, s.feedOf(feedKey{partition: shard}))
	}
	var sources []*feed
	for _, in := range s.topics.Project.Inputs {
		for number := range s.partitions[in.Index] {
			switch _, reads := s.worker.Offset(in, number); {
			case !reads:
			case in.IsTable:
				i.side = append(i.side, s.feedOf(feedKey{in, number}))
			case s.isStarted:
				sources = append(sources, s.feedOf(feedKey{in, number}))
			}
		}
	}
	i.data = append(i.data, s.pace(sources)...)
}

func (s *session) feedOf(key feedKey) *feed {
	f := s.intake.feeds[key]
	if f != nil {
		return f
	}
	f = &feed{feedKey: key, cursor: Cursor{Partition: key.partition}}
	if key.in == nil {
		f.cursor.Topic, f.cursor.Offset = s.topics.Own(engine.ExchangeTopic), s.worker.ExchangeOffset(key.partition)
	} else {
		f.cursor.Topic = s.topics.Input(key.in)
		f.cursor.Offset, f.cursor.Lineage = s.worker.FetchFrom(key.in, key.partition)
	}
	s.intake.feeds[key] = f
	return f
}
