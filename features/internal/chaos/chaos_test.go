package chaos

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAScheduleReadsBackAsItIsWritten(t *testing.T) {
	const text = "workers=3,memory=1,short-fetch@12=4,crash@2"
	if s, err := Parse(text); err != nil || s.String() != text {
		t.Errorf("got %v, %v", s, err)
	}
	for text, want := range map[string]string{"crash@0": "not a fault", "": "not a fault", "zomby@1": `"zombie"`, "shards=900": "one of [1 2 3 5 7]"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestShrinkKeepsOnlyTheFaultsThatMatter(t *testing.T) {
	needed, _ := Parse("workers=3,crash@7,lost-disk@2")
	schedule, random := slices.Clone(needed), rand.New(rand.NewPCG(1, 1))
	for i := range 200 {
		noise := Fault{kind: kindOf(flakyHook) - random.IntN(9), chance: 100 + i, value: 1}
		schedule = slices.Insert(schedule, random.IntN(len(schedule)+1), noise)
	}
	got := shrink(&Failure{Schedule: schedule}, func(s Schedule) *Failure {
		if slices.ContainsFunc(needed, func(f Fault) bool { return !slices.Contains(s, f) }) {
			return nil
		}
		return &Failure{Schedule: s}
	})
	if !slices.Equal(got.Schedule, needed) {
		t.Errorf("got %v, want %v", got.Schedule, needed)
	}
}
