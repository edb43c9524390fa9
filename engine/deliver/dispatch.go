package deliver

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// warnEvery keeps a dead webhook from flooding the log.
const warnEvery = 10 * time.Second

// decide starts the calls that are due, and withholds what has expired.
func (c *consumer) decide(ctx context.Context) {
	for ctx.Err() == nil {
		c.mu.Lock()
		now := c.Now()
		expired := c.queue.expire(now)
		origins := make([]origin, len(expired))
		for i, p := range expired {
			origins[i] = c.forget(p)
			origins[i].partition.busy.Add(1)
		}
		next := c.startCalls(ctx)
		c.mu.Unlock()

		for i, p := range expired {
			c.withhold(ctx, p, origins[i])
		}
		select {
		case <-time.After(time.Duration(min(next, now+tick.Milliseconds())-now) * time.Millisecond):
		case <-c.wake:
		case <-ctx.Done():
		}
	}
}

// startCalls returns when there is more to do, unless a call ends before that.
func (c *consumer) startCalls(ctx context.Context) int64 {
	for c.queue.inFlight < c.channel.Concurrency {
		p := c.queue.start()
		if p == nil {
			return min(c.queue.nextAttempt(), c.queue.nextExpiry())
		}
		part := c.origins[p].partition
		part.busy.Go(func() { c.call(ctx, p, part) })
	}
	return c.queue.nextExpiry()
}

func (c *consumer) call(ctx context.Context, p *pending, part *partition) {
	defer signal(c.wake)
	err := c.Senders[c.channel.Name].Send(part.calls, p.Notification)
	c.mu.Lock()
	now := c.Now()
	c.report(p, err, now)
	left := c.queue.finish(p, err, now)
	var from origin
	switch {
	case err == nil:
		c.settle(c.forget(p))
	case left:
		from = c.forget(p)
		part.busy.Add(1)
	case part.isLeaving:
		c.queue.remove(p)
		c.forget(p)
	}
	c.mu.Unlock()
	if err != nil && left {
		c.Log.Warn("the webhook refuses a notification, which is withheld", "id", p.ID, "trigger", p.Trigger, "error", err)
		c.withhold(ctx, p, from)
	}
}

func (c *consumer) report(p *pending, err error, now int64) {
	if err == nil {
		if c.counts.Delivered++; c.Observer != nil {
			c.Observer.Delivered(c.channel.Name, max(now-p.Time.UnixMilli(), 0))
		}
		return
	}
	if c.counts.Failed++; c.Observer != nil {
		c.Observer.DeliveryFailed(c.channel.Name)
	}
	if time.Since(c.warnedAt) >= warnEvery {
		c.warnedAt = time.Now()
		c.Log.Warn("the webhook did not take a notification", "error", err, "waiting", c.queue.Len())
	}
}

// withhold writes p to the withheld topic, and only then settles it. The caller
// has counted it as busy, and holds no lock, since a full buffer blocks.
func (c *consumer) withhold(ctx context.Context, p *pending, from origin) {
	// It was read from JSON, so it can be written as JSON.
	body, _ := json.Marshal(p.Notification)
	r := &kgo.Record{Topic: c.Project.Topic("withheld"), Key: []byte(p.To), Value: body}
	c.client.Produce(ctx, r, func(_ *kgo.Record, err error) {
		defer from.partition.busy.Done()
		if err != nil {
			c.fail(fmt.Errorf("writing to %s: %w", r.Topic, err))
			return
		}
		if c.Observer != nil {
			c.Observer.Withheld(p.Trigger, p.Reason)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.settle(from)
	})
}
