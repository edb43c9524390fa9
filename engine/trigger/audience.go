package trigger

import (
	"slices"

	"github.com/weirlab/weir/engine/expr"
)

// This file finds the steps that decide who gets a message, and not what it says.

// markCaps fills in IsCap, LeastWait and MostWait.
func (c *compiler) markCaps() {
	least, most := int64(0), int64(0)
	for _, step := range slices.Backward(c.program.Steps) {
		switch step.Kind {
		case Previous, Sliding, Tumbling, Hopping, Session:
			return
		case Delay, NotFollowedBy:
			least, most = least+step.Duration, most+step.Duration
		case FollowedBy:
			most += step.Duration - 1
		case Limit, Cooldown:
			step.IsCap, step.LeastWait, step.MostWait = true, least, most
		}
	}
}

// markHoldouts fills in Holdouts.
func (c *compiler) markHoldouts() {
	for i, window := range c.program.Steps {
		if !window.EmitOnClose {
			continue
		}
		for _, earlier := range c.program.Steps[:i] {
			if earlier.Kind == Holdout && c.settles(window.By, earlier.By) {
				window.Holdouts = append(window.Holdouts, earlier)
			}
		}
	}
}

// settles reports whether events that agree in one key also agree in another.
func (c *compiler) settles(key, other []*expr.Expr) bool {
	parts := c.partsOf(key)
	return !slices.ContainsFunc(c.partsOf(other), func(part string) bool { return !slices.Contains(parts, part) })
}

// partsOf spells a key's parts so that those that mean the same are equal.
func (c *compiler) partsOf(key []*expr.Expr) []string {
	const ownKey = "key()"
	if len(key) == 0 {
		return []string{ownKey}
	}
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = part.Canonical()
		if c.scope.IsKey(part, "") {
			parts[i] = ownKey
		}
	}
	return parts
}
