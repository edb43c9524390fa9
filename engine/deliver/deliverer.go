package deliver

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine/project"
)

// An Observer is told of each attempt. It must be safe to share.
type Observer interface {
	// Delivered has the time since the notification's own.
	Delivered(channel string, latencyMs int64)
	DeliveryFailed(channel string)
	// Withheld is told of a notification that has expired or was refused.
	Withheld(trigger, reason string)
	// Lost is told of records that retention deleted before a channel had read them.
	Lost(now, records int64)
}

// Config sets up a Deliverer.
type Config struct {
	Project *project.Project
	// Kafka says how to reach the brokers.
	Kafka []kgo.Opt
	// Senders is by channel. A channel that has none is not delivered.
	Senders map[string]Sender
	// From, if it is set, returns the offsets, by partition, before which a channel has nothing to deliver.
	From func(channel string) []int64
	// DeliversTests is for Senders that reach nobody. Others get nothing that a scenario has caused.
	DeliversTests bool
	// Observer and Log may be nil.
	Observer Observer
	Log      *slog.Logger
	// Now is the clock; nil is the wall's.
	Now func() int64
}

// A Deliverer is one worker's share in delivering the notifications topic. Each
// channel has a consumer group of its own, so a dead one holds up no other.
type Deliverer struct{ consumers []*consumer }

// Status is the state of one channel in this worker.
type Status struct {
	Channel string
	// Delivered and Failed count attempts.
	Delivered, Failed int64
	// Waiting counts what has been read and is neither delivered nor withheld.
	Waiting int
	// OldestAge is the age of the oldest of those in milliseconds, or 0.
	OldestAge int64
}

// New checks the Kafka options and returns a Deliverer that is ready to Run, once.
func New(c Config) (*Deliverer, error) {
	if err := kgo.ValidateOpts(c.Kafka...); err != nil {
		return nil, err
	}
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	if c.Now == nil {
		c.Now = func() int64 { return time.Now().UnixMilli() }
	}
	d := &Deliverer{}
	for _, channel := range c.Project.Channels {
		if c.Senders[channel.Name] != nil {
			d.consumers = append(d.consumers, newConsumer(c, channel))
		}
	}
	return d, nil
}

// Run delivers until ctx ends. It then lets the calls in flight finish, commits
// its progress and returns nil. It returns early only with an error.
func (d *Deliverer) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range d.consumers {
		group.Go(func() error { return c.run(ctx) })
	}
	<-ctx.Done()
	return group.Wait()
}

// Status returns the state of each channel that is delivered.
func (d *Deliverer) Status() []Status {
	statuses := make([]Status, len(d.consumers))
	for i, c := range d.consumers {
		statuses[i] = c.status()
	}
	return statuses
}
