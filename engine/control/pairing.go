package control

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/weirlab/weir/engine/trigger"
)

// A candidate is a slot, with what tells its step from others of the same signature.
type candidate struct {
	Slot
	duration, count int64
	// condition is that of the last filter before it.
	condition string
}

// candidates describes the slots of a program, which may be nil.
func candidates(slots []Slot, program *trigger.Program) []candidate {
	all := make([]candidate, len(slots))
	for i, slot := range slots {
		all[i].Slot = slot
	}
	if program == nil {
		return all
	}
	next, condition := 0, ""
	for _, step := range program.Steps {
		if step.Kind == trigger.Filter {
			condition = step.Condition.Canonical()
		}
		if HasSlot(step) && next < len(all) {
			all[next].duration, all[next].count, all[next].condition = step.Duration, step.Count, condition
			next++
		}
	}
	return all
}

// pair gives each stateful step an old slot that fits, or else a new one. It
// returns the old slots that no step took.
func pair(program *trigger.Program, submission int64, old []candidate) (slots []Slot, unpaired []candidate, err error) {
	for i, step := range program.Steps {
		if HasSlot(step) {
			slots = append(slots, Slot{Submission: submission, Step: i, Signature: signature(step)})
		}
	}
	fresh := candidates(slots, program)
	partners, unpaired := align(fresh, old)
	for i, own := range fresh {
		step := program.Steps[own.Step]
		if partner := partners[i]; partner != nil {
			if slices.ContainsFunc(unpaired, func(rival candidate) bool { return own.cannotChoose(*partner, rival) }) {
				return nil, nil, fmt.Errorf("the step %q on line %d could take over the state of two steps of the version in force; "+
					"drop one of those first, and change the other in a later version", own.Signature, step.Line)
			}
			slots[i] = partner.Slot
			slots[i].Signature = own.Signature
		}
		slots[i].numberValues(step)
	}
	return slots, unpaired, nil
}

var slidingLength = regexp.MustCompile(`^sliding \S+`)

// fit rates a pair. Each of its weights is more than the lesser ones can add up to in a trigger.
func (c candidate) fit(other candidate) (weight int) {
	const pairs, sameSettings, sameCondition = 1 << 20, 1 << 10, 1
	if slidingLength.ReplaceAllString(c.Signature, "sliding") != slidingLength.ReplaceAllString(other.Signature, "sliding") {
		return 0
	}
	weight = pairs
	if c.hasSettingsOf(other) {
		weight += sameSettings
	}
	if c.condition == other.condition {
		weight += sameCondition
	}
	return weight
}

func (c candidate) hasSettingsOf(other candidate) bool {
	return c.duration == other.duration && c.count == other.count
}

func (c candidate) cannotChoose(a, b candidate) bool {
	return c.fit(a) == c.fit(b) && !a.hasSettingsOf(b)
}

// align pairs as many slots as it can in order, and the earliest where nothing else
// decides. partners follows fresh.
func align(fresh, old []candidate) (partners []*candidate, unpaired []candidate) {
	// best[i][j] is the greatest fit that fresh[i:] and old[j:] can have.
	best := make([][]int, len(fresh)+1)
	for i := range slices.Backward(best) {
		best[i] = make([]int, len(old)+1)
		for j := len(old) - 1; j >= 0 && i < len(fresh); j-- {
			best[i][j] = max(fresh[i].fit(old[j])+best[i+1][j+1], best[i+1][j], best[i][j+1])
		}
	}
	partners = make([]*candidate, len(fresh))
	for i, j := 0, 0; j < len(old); {
		switch {
		case i < len(fresh) && fresh[i].fit(old[j]) > 0 && best[i][j] == fresh[i].fit(old[j])+best[i+1][j+1]:
			partners[i] = &old[j]
			i, j = i+1, j+1
		case i < len(fresh) && best[i][j] == best[i+1][j]:
			i++
		default:
			unpaired = append(unpaired, old[j])
			j++
		}
	}
	return partners, unpaired
}
