package world

import (
	"fmt"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/deliver"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/sink"
)

// A post takes what was sent to the channels' webhooks: production's queues, on
// the scenario's clock, in front of a fake.
type post struct {
	sink    *sink.Sink
	outlets []*outlet
	// queued counts the sent notifications that it has taken in.
	queued int
	// withheld are those that were sent, and then expired before their delivery.
	delivered, withheld         []engine.Notification
	seenDelivered, seenWithheld int
	// checked is set once the scenario has asked what was delivered.
	checked bool
}

// An outlet is a channel that has a webhook.
type outlet struct {
	*deliver.Queue
	channel *project.Channel
	down    bool
}

func newPost(p *project.Project) *post {
	result := &post{sink: sink.New()}
	for _, channel := range p.Channels {
		if channel.Webhook != "" {
			result.outlets = append(result.outlets, &outlet{Queue: deliver.NewQueue(channel), channel: channel})
		}
	}
	return result
}

func (p *post) outlet(channel string) *outlet {
	if i := slices.IndexFunc(p.outlets, func(o *outlet) bool { return o.channel.Name == channel }); i >= 0 {
		return p.outlets[i]
	}
	return nil
}

// deliver tries all that is due. It is the workers that deliver, so nothing
// goes out while the engine is stopped.
func (w *World) deliver() {
	if w.stopped || w.live != nil {
		return
	}
	p := w.post
	for _, n := range take(w.platform.Results().Sent, &p.queued) {
		if o := p.outlet(n.Channel); o != nil {
			o.Add(n)
		}
	}
	for _, o := range p.outlets {
		result := w.flush(o)
		w.recordDelivery(o, result)
		p.delivered = append(p.delivered, result.Delivered...)
		p.withheld = append(p.withheld, result.Withheld...)
	}
}

// SetChannelDown makes a channel's webhook refuse everything, or take it again.
func (w *World) SetChannelDown(name string, down bool) error {
	if w.project.Channel(name) == nil {
		return unknown("channel", name, names(w.project.Channels, func(c *project.Channel) string { return c.Name }))
	}
	o := w.post.outlet(name)
	if o == nil {
		return fmt.Errorf("the channel %q has no webhook, so there is nothing that could go down; give it one in the platform", name)
	}
	return w.alter(func() error {
		o.down = down
		w.post.sink.SetDown(name, down)
		if !down {
			o.RetryNow()
		}
		return nil
	})
}

// TakeDelivered is TakeSent for the notifications that a webhook has taken.
func (w *World) TakeDelivered() ([]engine.Notification, error) {
	if w.live != nil {
		return nil, w.skip("it cannot see what the platform's webhooks take")
	}
	if err := w.settle(); err != nil {
		return nil, err
	}
	w.post.checked = true
	return take(w.post.delivered, &w.post.seenDelivered), nil
}

// explainDelivery says what became of a sent notification, if it is not simply
// delivered or on a channel that nobody expects to deliver.
func (w *World) explainDelivery(id string) string {
	has := func(n engine.Notification) bool { return n.ID == id }
	sent := w.platform.Results().Sent
	i := slices.IndexFunc(sent, has)
	if i < 0 || w.live != nil || slices.ContainsFunc(w.post.delivered, has) {
		return ""
	}
	switch o := w.post.outlet(sent[i].Channel); {
	case o == nil && w.post.checked:
		return "never: the channel has no webhook"
	case o == nil:
		return ""
	case slices.ContainsFunc(w.post.withheld, has):
		return "withheld: it expired before the webhook took it"
	case o.down:
		return "waits: the channel is down"
	default:
		due, _ := o.NextDue()
		return "waits until " + w.showTime(due)
	}
}
