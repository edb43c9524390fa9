// Package deliver takes committed notifications to the channels' webhooks, at
// least once. A Queue decides what to try and when, from clock readings that it
// is given; a Deliverer drives queues from Kafka. Times are epoch milliseconds.
package deliver

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/btree"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
)

// A Sender makes one attempt to deliver. An *httpcall.StatusError tells how it
// was refused; any other error is an outage. It must be safe to share.
type Sender interface {
	Send(ctx context.Context, n engine.Notification) error
}

// A pending notification is neither delivered nor withheld yet.
type pending struct {
	engine.Notification
	// order is the place in which it was added.
	order uint64
	// due is when it may be tried, once it is first in its recipient's line.
	due      int64
	inFlight bool
	record   record
}

// A Queue holds one channel's undelivered notifications. Those of one recipient
// go one at a time, in order. It is not safe to share.
type Queue struct {
	hours *calendar.Hours
	// lines holds each recipient's notifications.
	lines map[string][]*pending
	// all is by time. ready has the first of each line, by due, and expiring
	// those that can expire, by when. The last two hold none that is in flight.
	all, ready, expiring *btree.BTreeG[*pending]
	added                uint64
	inFlight             int
	// now is the last clock reading.
	now    int64
	health health
}

// NewQueue returns an empty queue.
func NewQueue(channel *project.Channel) *Queue {
	by := func(key func(*pending) int64) *btree.BTreeG[*pending] {
		return btree.NewBTreeGOptions(func(a, b *pending) bool {
			return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(a.order, b.order)) < 0
		}, btree.Options{NoLocks: true})
	}
	return &Queue{
		hours:    channel.Hours,
		lines:    map[string][]*pending{},
		all:      by(func(p *pending) int64 { return p.Time.UnixMilli() }),
		ready:    by(func(p *pending) int64 { return p.due }),
		expiring: by(func(p *pending) int64 { return p.Expires.UnixMilli() }),
	}
}

// Add puts a notification at the end of its recipient's line.
func (q *Queue) Add(n engine.Notification) { q.add(n) }

func (q *Queue) add(n engine.Notification) *pending {
	q.added++
	p := &pending{Notification: n, order: q.added, due: q.now}
	q.lines[n.To] = append(q.lines[n.To], p)
	q.all.Set(p)
	q.schedule(p)
	return p
}

func (q *Queue) schedule(p *pending) {
	if q.lines[p.To][0] == p {
		q.ready.Set(p)
	}
	if !p.Expires.IsZero() {
		q.expiring.Set(p)
	}
}

func (q *Queue) unschedule(p *pending) {
	q.ready.Delete(p)
	q.expiring.Delete(p)
}

// remove takes out a notification that is not in flight.
func (q *Queue) remove(p *pending) {
	q.unschedule(p)
	q.all.Delete(p)
	line := q.lines[p.To]
	switch at := slices.Index(line, p); {
	case len(line) == 1:
		delete(q.lines, p.To)
	case at > 0:
		q.lines[p.To] = slices.Delete(line, at, at+1)
	default:
		line[0], line[1].due, q.lines[p.To] = nil, q.now, line[1:]
		q.ready.Set(line[1])
	}
}

// Len returns the number of undelivered notifications.
func (q *Queue) Len() int { return q.all.Len() }

// Oldest returns the time of the oldest undelivered notification.
func (q *Queue) Oldest() (int64, bool) {
	p, ok := q.all.Min()
	if !ok {
		return 0, false
	}
	return p.Time.UnixMilli(), true
}

// NextDue returns when there is next something to try or to expire, which may
// be in the past. It is false if the queue is empty.
func (q *Queue) NextDue() (int64, bool) {
	due := min(q.nextAttempt(), q.nextExpiry())
	return due, due != engine.Forever
}

func (q *Queue) nextExpiry() int64 {
	if p, ok := q.expiring.Min(); ok {
		return p.Expires.UnixMilli()
	}
	return engine.Forever
}

func (q *Queue) nextAttempt() int64 {
	p, ok := q.ready.Min()
	if !ok || q.health.isDown() && q.inFlight > 0 {
		return engine.Forever
	}
	due := max(p.due, q.health.pausedUntil, q.now)
	if q.hours != nil {
		return q.hours.Opening(due)
	}
	return due
}

// expire removes what is too old at now. It comes before start, so that nothing
// expired is tried.
func (q *Queue) expire(now int64) (expired []*pending) {
	for q.now = now; q.nextExpiry() <= now; {
		p, _ := q.expiring.Min()
		p.Reason = engine.WithheldExpired
		q.remove(p)
		expired = append(expired, p)
	}
	return expired
}

// start returns a notification to try now, or nil. finish must follow.
func (q *Queue) start() *pending {
	if q.nextAttempt() > q.now {
		return nil
	}
	p, _ := q.ready.Min()
	q.unschedule(p)
	p.inFlight = true
	q.inFlight++
	return p
}

// finish takes an attempt's outcome. It reports whether p has left the queue:
// delivered, or with a Reason for which it is withheld.
func (q *Queue) finish(p *pending, err error, now int64) bool {
	q.now, p.inFlight = now, false
	q.inFlight--
	if err == nil {
		q.health.succeeded()
	} else if retryAt, again := q.health.failed(&p.record, err, now); again {
		p.due = retryAt
		q.schedule(p)
		return false
	} else {
		p.Reason = WithheldRefused
	}
	q.remove(p)
	return true
}

// RetryNow ends every backoff, for a caller that knows the webhook to be back.
func (q *Queue) RetryNow() {
	q.health.resume()
	for _, p := range q.ready.Items() {
		q.ready.Delete(p)
		p.due = min(p.due, q.now)
		q.ready.Set(p)
	}
}

// A Result is what one Flush did.
type Result struct {
	// Each of Withheld has its Reason.
	Delivered, Withheld []engine.Notification
	// Failed counts the attempts that did not deliver.
	Failed int
}

// Flush tries all that is due at now, one at a time, so that runs repeat.
func (q *Queue) Flush(ctx context.Context, now int64, sender Sender) (r Result) {
	for _, p := range q.expire(now) {
		r.Withheld = append(r.Withheld, p.Notification)
	}
	for ctx.Err() == nil {
		p := q.start()
		if p == nil {
			break
		}
		err := sender.Send(ctx, p.Notification)
		if left := q.finish(p, err, now); err == nil {
			r.Delivered = append(r.Delivered, p.Notification)
		} else if r.Failed++; left {
			r.Withheld = append(r.Withheld, p.Notification)
		}
	}
	return r
}
