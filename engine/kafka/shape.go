package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
)

var errOvertaken = errors.New("the platform has been changed meanwhile; look again, and repeat the command")

func (r *Runtime) shape() control.Shape { return control.ShapeOf(r.topics.Project, r.config.Webhooks) }

// forgetLostStarts drops the starts of delivery that are past the end of the notifications
// topic, which has then been made again.
func (c Control) forgetLostStarts(ctx context.Context, shape *control.Shape) error {
	if len(shape.Channels) == 0 {
		return nil
	}
	ends, err := awaitOffsets(ctx, c.Client, AtEnd, c.Topics.Own(engine.NotificationsTopic))
	if err != nil {
		return err
	}
	for i, channel := range shape.Channels {
		for partition, start := range channel.DeliversFrom {
			if partition >= len(ends) || start > ends[partition] {
				shape.Channels[i].DeliversFrom = nil
			}
		}
	}
	return nil
}

// DeliversFrom returns, after Prepare, where a channel's delivery starts at the earliest
// in each partition of the notifications topic.
func (r *Runtime) DeliversFrom(channel string) []int64 {
	if shape := r.agreed.Shape.Channel(channel); shape != nil {
		return shape.DeliversFrom
	}
	return nil
}

// agree returns the platform once it has a shape, which is own or is made so by additions.
func (c Control) agree(ctx context.Context, own control.Shape) (control.Platform, error) {
	catalog, err := c.Catalog(ctx)
	for err == nil {
		if catalog.Shape != nil {
			differences := catalog.Differences(own)
			if len(differences) == 0 {
				return catalog.Platform, c.forgetLostStarts(ctx, catalog.Shape)
			}
			if err := c.Topics.disagreement(without(differences, control.Addition)); err != nil {
				return control.Platform{}, err
			}
		}
		catalog, err = c.change(ctx, catalog, own, nil)
		// Another worker may have recorded the same shape.
		if errors.Is(err, errOvertaken) {
			err = nil
		}
	}
	return control.Platform{}, err
}

// checkShape stops a worker that a later change has left behind. What others have added
// is no reason, or a rolling restart would stop them all.
func (r *Runtime) checkShape(platform *control.Platform) error {
	if r.agreed.Shape == nil || platform.Revision <= r.agreed.Revision {
		return nil
	}
	return r.topics.disagreement(without(platform.Differences(r.shape()), control.Removal))
}

// CheckProject refuses a project that only shares its name with the platform.
func (c Control) CheckProject(ctx context.Context) error {
	catalog, err := c.Catalog(ctx)
	if err != nil || catalog.Shape == nil {
		return err
	}
	own := control.ShapeOf(c.Topics.Project, nil)
	differences := catalog.Differences(own)
	sharesInput := slices.ContainsFunc(own.Inputs, func(in control.InputShape) bool { return catalog.Shape.Input(in.Name) != nil })
	return c.Topics.disagreement(slices.DeleteFunc(differences, func(d control.Difference) bool {
		return d.Input == "" || sharesInput && d.Aspect != control.OtherTopic
	}))
}

func without(differences []control.Difference, aspect control.Aspect) []control.Difference {
	return slices.DeleteFunc(differences, func(d control.Difference) bool { return d.Aspect == aspect })
}

func (t Topics) disagreement(differences []control.Difference) error {
	if len(differences) == 0 {
		return nil
	}
	var list strings.Builder
	for _, d := range differences {
		list.WriteString("\n  " + d.Text)
	}
	return fatal(fmt.Errorf("this weir.yaml disagrees with the platform %q on these brokers:%s\n"+
		"if it is another project, give it another `name`; if the change is meant, run `weir accept`", t.Project.Name, &list))
}

// change writes the one that follows a catalog, with some requests behind it. It returns
// the catalog after that, with errOvertaken if another writer has been quicker.
func (c Control) change(ctx context.Context, before *control.Catalog, shape control.Shape, moves []control.Move, requests ...control.Request) (after *control.Catalog, err error) {
	shape.Channels = slices.Clone(shape.Channels)
	for i, channel := range shape.Channels {
		shape.Channels[i].DeliversFrom, err = c.deliversFrom(ctx, before.Shape, channel.Name)
		if err != nil {
			return nil, err
		}
	}
	change := control.Event{Change: &control.Change{Follows: before.Revision, Shape: shape, Moves: moves}}
	offsets, err := c.write(ctx, append([]control.Event{change}, c.eventsOf(ctx, requests...)...)...)
	if err != nil {
		return nil, err
	}
	after, err = c.catalogUpTo(ctx, offsets[0]+1)
	if err == nil && after.Revised != offsets[0] {
		err = errOvertaken
	}
	return after, err
}

// deliversFrom keeps a channel's first webhook from getting what was sent before it.
func (c Control) deliversFrom(ctx context.Context, recorded *control.Shape, channel string) ([]int64, error) {
	if recorded != nil && recorded.Channel(channel) != nil {
		return recorded.Channel(channel).DeliversFrom, nil
	}
	// On a platform of format 1, only the group tells whether the channel has had a webhook.
	if recorded == nil {
		offsets, err := kadm.NewClient(c.Client).FetchOffsets(ctx, c.Topics.Prefix+c.Topics.Project.DeliveryGroup(channel))
		if errors.Is(err, kerr.GroupIDNotFound) {
			err = nil
		}
		if err = cmp.Or(err, offsets.Error()); err != nil || len(offsets) > 0 {
			return nil, err
		}
	}
	return awaitOffsets(ctx, c.Client, AtEnd, c.Topics.Own(engine.NotificationsTopic))
}
