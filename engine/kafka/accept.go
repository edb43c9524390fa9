package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
)

// This file holds an operator's deliberate changes to a platform.

// A Decision settles what a change of shape leaves open.
type Decision struct {
	// From is where to start in a source's new topic, or nil.
	From *Point
	// Resets empties the triggers of a source that has another key. KeepsState says
	// instead that the new key has the old one's values.
	Resets, KeepsState bool
}

// An acceptance is what accepting a shape takes.
type acceptance struct {
	changes []string
	moves   []control.Move
	// rekeyed holds the sources whose triggers start empty.
	rekeyed []*project.Input
}

// Accept makes a shape the platform's, and returns what has changed, in words. Workers
// that have the old one stop.
func (c Control) Accept(ctx context.Context, shape control.Shape, decision Decision) ([]string, error) {
	catalog, err := c.Catalog(ctx)
	if err != nil || catalog.Shape == nil {
		return nil, err
	}
	var a acceptance
	var problems []error
	for _, difference := range catalog.Differences(shape) {
		problems = append(problems, c.weigh(ctx, &a, difference, decision))
	}
	if len(a.changes) == 0 {
		return nil, nil
	}
	resets, err := c.resetsFor(catalog, &a)
	if err := errors.Join(append(problems, err)...); err != nil {
		return nil, err
	}
	_, err = c.change(ctx, catalog, shape, a.moves, resets...)
	return a.changes, err
}

func (c Control) weigh(ctx context.Context, a *acceptance, d control.Difference, decision Decision) error {
	a.changes = append(a.changes, d.Text)
	if d.Aspect != control.OtherTopic && d.Aspect != control.OtherKey {
		return nil
	}
	switch in := c.Topics.Project.InputOnceNamed(d.Input); {
	case in.IsTable:
		a.changes = append(a.changes, fmt.Sprintf("%q is emptied, and read again from its start", in.Name))
		return c.addMove(ctx, a, in, AtStart)
	case d.Aspect == control.OtherTopic && decision.From == nil:
		return fmt.Errorf("%s; say where to start in it with --from: end, if it is a copy that has caught up, start, or a time", d.Text)
	case d.Aspect == control.OtherTopic:
		return c.addMove(ctx, a, in, *decision.From)
	case decision.Resets:
		a.rekeyed = append(a.rekeyed, in)
	case !decision.KeepsState:
		return fmt.Errorf("%s; add --keep-state if both have the same values, or else --reset, with which its triggers start empty and their caps count from 0", d.Text)
	}
	return nil
}

func (c Control) addMove(ctx context.Context, a *acceptance, in *project.Input, from Point) error {
	move, err := c.moveTo(ctx, in, control.AllPartitions, from)
	move.Empties = in.IsTable
	a.moves = append(a.moves, move)
	return err
}

func (c Control) moveTo(ctx context.Context, in *project.Input, partition int, from Point) (control.Move, error) {
	move := control.Move{Input: in.StoredName, Partition: partition}
	topics, err := describe(ctx, c.Client, []string{c.Topics.Input(in)})
	if err != nil {
		return move, err
	}
	move.TopicID = topics[c.Topics.Input(in)].id
	move.Offsets, err = awaitOffsets(ctx, c.Client, from, c.Topics.Input(in))
	switch {
	case err != nil:
		return move, err
	case partition >= len(move.Offsets):
		return move, fmt.Errorf("%q has no partition %d; they go from 0 to %d", in.Name, partition, len(move.Offsets)-1)
	case from.offset == nil:
		return move, nil
	}
	starts, err := awaitOffsets(ctx, c.Client, AtStart, c.Topics.Input(in))
	if err != nil {
		return move, err
	}
	if start, end := starts[partition], move.Offsets[partition]; *from.offset < start || *from.offset > end {
		return move, fmt.Errorf("partition %d of %q has no offset %d; they go from %d to %d", partition, in.Name, *from.offset, start, end)
	}
	move.Offsets[partition] = *from.offset
	return move, nil
}

// resetsFor also refuses a weir.yaml with which no worker would start.
func (c Control) resetsFor(catalog *control.Catalog, a *acceptance) (resets []control.Request, err error) {
	for _, version := range catalog.Triggers() {
		program, misfit := trigger.Compile(c.Topics.Project, version.Text, diag.Place{File: version.Trigger})
		if misfit != nil {
			err = errors.Join(err, fmt.Errorf("the trigger %q does not fit this weir.yaml; replace or withdraw it first: %w", version.Trigger, misfit))
			continue
		}
		if slices.ContainsFunc(program.WaitsFor(), func(in *project.Input) bool { return slices.Contains(a.rekeyed, in) }) {
			a.changes = append(a.changes, fmt.Sprintf("the trigger %q starts empty", version.Trigger))
			resets = append(resets, control.Request{
				Action: control.Submit, Text: version.Text, File: version.File, Replaces: &version.Version, Resets: true, IsTest: version.IsTest,
			})
		}
	}
	return resets, err
}

// Resume has the workers go on from a point in one of an input's partitions, or in
// control.AllPartitions. It returns the offsets of all partitions at that point.
func (c Control) Resume(ctx context.Context, in *project.Input, partition int, from Point) ([]int64, error) {
	move, err := c.moveTo(ctx, in, partition, from)
	if err != nil {
		return nil, err
	}
	// Rows that retention has taken from the topic could not be read again.
	move.Empties = in.IsTable && partition == control.AllPartitions && from == AtStart && slices.Max(move.Offsets) == 0
	return move.Offsets, c.move(ctx, move)
}

func (c Control) move(ctx context.Context, move control.Move) error {
	catalog, err := c.Catalog(ctx)
	if err != nil {
		return err
	}
	if catalog.Shape == nil {
		return errors.New("no worker of this version has run on the platform yet; start one first")
	}
	_, err = c.change(ctx, catalog, *catalog.Shape, []control.Move{move})
	return err
}
