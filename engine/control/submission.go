package control

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/trigger"
)

func (c *Catalog) judgeSubmission(request Request, judge Judge, verdict *Verdict) error {
	start := diag.Place{File: request.File, Line: max(request.Line, 1), Column: max(request.Column, 1)}
	program, err := judge.Compile(request.Text, start)
	if err != nil {
		return err
	}
	verdict.Trigger = program.ID
	old := c.latest[program.ID]
	if err := conflict(request.Replaces, program.ID, old); err != nil {
		verdict.IsConflict = true
		return err
	}
	if judge.Warn != nil {
		verdict.Warning = judge.Warn(program)
	}
	if changesNothing(request, old) {
		verdict.Version, verdict.IsUnchanged = old.Version, true
		return nil
	}
	life := verdict.Request
	var kept []candidate
	if old != nil && !request.Resets {
		// A version that no longer compiles has its slots all the same.
		before, _ := judge.Compile(old.Text, diag.Place{})
		life, kept = old.Life, candidates(old.Slots, before)
		compareLanes(before, program, verdict)
	}
	slots, unpaired, err := pair(program, verdict.Request, kept)
	if err != nil {
		return diag.Problem{Place: start, Message: err.Error()}
	}
	if len(unpaired) > 0 && !request.DropsState {
		return diag.Problem{Place: start, Message: fmt.Sprintf(
			"trigger %q would lose the state of its step %q: no step of this version pairs with it by kind, `by` and "+
				"window or period, in order; keep that step, or submit with --drop-state to drop its state and keep the rest",
			program.ID, unpaired[0].Signature)}
	}
	verdict.Version, verdict.Life, verdict.Slots = c.counts[program.ID]+1, life, slots
	return nil
}

func compareLanes(before, after *trigger.Program, verdict *Verdict) {
	if before == nil {
		return
	}
	verdict.ChangesLane = !slices.Equal(Lane(before), Lane(after))
	for _, service := range before.Services() {
		if !slices.Contains(after.Services(), service) {
			warning := fmt.Sprintf("events that have arrived so far still ask %q, and fail if it is down", service.Name)
			verdict.Warning = strings.TrimSpace(verdict.Warning + "\n" + warning)
		}
	}
}

// Lane names what can hold a trigger up: its inputs, and then its services.
func Lane(program *trigger.Program) []string {
	var inputs, services []string
	for _, in := range program.LaneInputs() {
		inputs = append(inputs, in.StoredName)
	}
	for _, service := range program.Services() {
		services = append(services, service.Name)
	}
	slices.Sort(inputs)
	slices.Sort(services)
	return append(inputs, services...)
}

func conflict(replaces *int, id string, inForce *Version) error {
	switch {
	case replaces == nil, inForce == nil && *replaces == 0:
		return nil
	case inForce == nil:
		return fmt.Errorf("%q has been withdrawn meanwhile; open it again", id)
	case inForce.Version != *replaces:
		return fmt.Errorf("version %d of %q is in force, and this does not start from it; edit that version, or choose another id", inForce.Version, id)
	}
	return nil
}

func changesNothing(request Request, old *Version) bool {
	if old == nil || request.Resets || request.CatchesUp && !old.History.isEmpty() || request.IsTest != old.IsTest {
		return false
	}
	var before, after yaml.Node
	if yaml.Unmarshal([]byte(old.Text), &before) != nil || yaml.Unmarshal([]byte(request.Text), &after) != nil {
		return old.Text == request.Text
	}
	return saysTheSame(&before, &after)
}

// saysTheSame compares YAML apart from its layout, which editors change by themselves.
func saysTheSame(a, b *yaml.Node) bool {
	hasSameComments := a.HeadComment == b.HeadComment && a.LineComment == b.LineComment && a.FootComment == b.FootComment
	return a.Kind == b.Kind && a.Value == b.Value && a.Anchor == b.Anchor && a.Tag == b.Tag &&
		hasSameComments && slices.EqualFunc(a.Content, b.Content, saysTheSame)
}
