package script

import (
	"strings"
	"testing"
)

func TestAMistypedScenarioIsNotTakenForADescription(t *testing.T) {
	const steps, good = "\n  Given a\n  Then b\n", "Scenario: Good\n  Then c\n"
	for _, start := range []string{"Feature: F\n\nScenaro: S", "Feature: F\nRule: R\nScenario : S", "Feature: F\n\nscenario: S"} {
		_, err := Load([]string{write(t, start+steps+good)}, "")
		if err == nil || !strings.Contains(err.Error(), `:3: steps follow`) || !strings.Contains(err.Error(), `write "Scenario:"`) {
			t.Errorf("%q: %v", start, err)
		}
	}
	if found := load(t, write(t, "Feature: F\n  Why:\n  When a customer pays, we thank them.\n"+good), ""); len(found) != 1 {
		t.Errorf("%d scenarios behind a description", len(found))
	}
}
