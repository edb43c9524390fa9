package steps

import "testing"

func TestEachExampleMeansItsOwnStep(t *testing.T) {
	l, err := NewLanguage(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range l.steps {
		if len(step.Examples) == 0 || step.Summary == "" || (step.Takes > Nothing) != (step.Below != "") {
			t.Errorf("%s is not fully documented", step.Pattern)
		}
		for _, example := range step.Examples {
			if m := l.find(example); m.err != nil || m.step.Pattern != step.Pattern {
				t.Errorf("%s does not mean %s: %v", example, step.Pattern, m.err)
			}
		}
	}
}

func TestNearestKeepsTheWritersValues(t *testing.T) {
	l, err := NewLanguage(nil)
	if err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{
		`"calls" reseives:`:                     `"calls" receives:`,
		`7 notifications were sent`:             `7 notifications are sent`,
		`I submit trigger 'promo'`:              `I submit the trigger "promo"`,
		`the generator for “calls” stop`:        `the generator for "calls" stops`,
		`the metric "lag" of "calls-2" is 12`:   `the metric "lag" for "calls-2" is 12`,
		`The engine crashes.`:                   `the engine crashes`,
		`the following notifications are sent:`: `these notifications are sent:`,
	} {
		if got := l.nearest(typed); got != want {
			t.Errorf("for %s got %s, want %s", typed, got, want)
		}
	}
}
