package traffic

import (
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
)

const maxRepeat = 1_000_000

// A journey is an event, and then more events of the same key.
type journey struct {
	share float64
	first rowMaker
	legs  []leg
}

// A leg is some events of one input, each a while after the event before it.
type leg struct {
	*model
	row               rowMaker
	repeat            int64
	shortest, longest int64
	// share is the part of the journeys that get this far and go on.
	share float64
}

func (r *reader) journeys(m *model, n *yamldoc.Node) (journeys []journey) {
	var total float64
	for _, item := range r.List(n) {
		if !r.Keys(item, "share", "fields", "then") {
			continue
		}
		j := journey{share: r.share(r.Require(item, "share")), first: r.row(m, nil, m.in.Traffic.Get("fields"), item.Get("fields"))}
		for _, step := range r.List(item.Get("then")) {
			if r.Keys(step, "source", "after", "repeat", "share", "fields") {
				j.legs = append(j.legs, r.leg(m, step))
			}
		}
		journeys, total = append(journeys, j), total+j.share
	}
	if total > 1+tolerance {
		r.Fail(n, "the shares of the journeys add up to more than 100%")
	}
	return journeys
}

func (r *reader) leg(origin *model, n *yamldoc.Node) leg {
	l := leg{model: origin, repeat: r.count(n.Get("repeat"), maxRepeat, 1), share: 1}
	if n.Get("share") != nil {
		l.share = r.share(n.Get("share"))
	}
	after := r.Require(n, "after")
	if bounds := r.List(after); len(bounds) == 1 || len(bounds) == 2 {
		l.shortest, l.longest = r.span(bounds[0]), r.span(bounds[len(bounds)-1])
	}
	if after != nil && (l.longest == 0 || l.shortest > l.longest) {
		r.Fail(after, "expected a duration, or the shortest and the longest, like [5s, 1m]")
	}
	if source := n.Get("source"); source != nil {
		in, err := r.Project.FindInput(r.Text(source))
		if err != nil {
			r.Fail(source, err.Error())
			return l
		}
		l.model = r.models[in.Index]
	}
	l.row = r.row(l.model, origin.in, l.in.Traffic.Get("fields"), n.Get("fields"))
	return l
}

// A traveller is a journey under way.
type traveller struct {
	from   *flow
	key    member
	origin []value.Value
	// legs holds the one that it is on, with left events to go, and those after it.
	legs []leg
	left int64
	// due is the time of its next event. serial breaks ties.
	due, serial int64
}

// plan sets the next event's time, and reports whether there is one.
func (t *traveller) plan() bool {
	random := t.from.random
	if t.left == 0 {
		if len(t.legs) == 0 || random.Float64() >= t.legs[0].share {
			return false
		}
		t.left = t.legs[0].repeat
	}
	t.due += t.legs[0].shortest + random.Int64N(t.legs[0].longest-t.legs[0].shortest+1)
	return true
}

// take returns the leg of the event that is due.
func (t *traveller) take() *leg {
	l := &t.legs[0]
	if t.left--; t.left == 0 {
		t.legs = t.legs[1:]
	}
	return l
}

func (t *traveller) isBefore(other *traveller) bool {
	return t.due < other.due || t.due == other.due && t.serial < other.serial
}
