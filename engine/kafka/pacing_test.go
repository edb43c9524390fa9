package kafka

import (
	"slices"
	"testing"

	"github.com/weirlab/weir/engine"
)

func TestOnlyAPartitionThatAddsToTheWaitIsPaused(t *testing.T) {
	const far, old = maxLead + 1, backlogAge + 1
	ahead := engine.Lead{Nearest: far, Farthest: far, InSource: far}
	feedsStateless := engine.Lead{Farthest: far, InSource: far}
	for name, c := range map[string]struct {
		isCrowded, isDiskFull, isCatchingUp bool
		lead                                engine.Lead
		age                                 int64
		pauses                              bool
	}{
		"few events wait":              {isCatchingUp: true, lead: ahead, age: old},
		"ahead in every lane":          {isCrowded: true, lead: ahead, pauses: true},
		"the slowest of all":           {isCrowded: true, isDiskFull: true, isCatchingUp: true, age: old},
		"ahead in a backlog":           {isCrowded: true, isCatchingUp: true, lead: feedsStateless, age: old, pauses: true},
		"ahead of a stalled partition": {isCrowded: true, lead: feedsStateless, age: old},
		"ahead, and live":              {isCrowded: true, isCatchingUp: true, lead: feedsStateless},
		"ahead in one lane, disk full": {isDiskFull: true, lead: feedsStateless, pauses: true},
	} {
		p := pacing{isCrowded: c.isCrowded, isDiskFull: c.isDiskFull, isCatchingUp: []bool{c.isCatchingUp}}
		if got := p.pauses(0, c.lead, c.age); got != c.pauses {
			t.Errorf("%s: paused is %t", name, got)
		}
	}
}

func TestTheSlowestPartitionMostlyComesFirstAndNoneStarves(t *testing.T) {
	var p pacing
	feeds, firsts := []*feed{{lead: 9}, {lead: 0}, {lead: 5}}, map[int64]int{}
	for range fairTurn * len(feeds) {
		firsts[p.order(slices.Clone(feeds))[0].lead]++
	}
	if firsts[9] != 1 || firsts[5] != 1 {
		t.Errorf("times first, by lead: %v", firsts)
	}
	for range fairTurn {
		if got := p.order(nil); len(got) > 0 {
			t.Errorf("no feeds became %v", got)
		}
	}
}
