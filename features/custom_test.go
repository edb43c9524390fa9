package features_test

import (
	"fmt"
	"testing"

	"github.com/weirlab/weir/features"
)

var ownSteps = []features.Step{
	{
		Pattern: `(\w+) orders for ([\d.]+)`,
		Example: "ann orders for 5",
		Run: func(c *features.Call) error {
			return c.Do(`"orders" receives:`, []string{"user", "amount"}, c.Args)
		},
	},
	{
		Pattern: `(\w+) is thanked at once`,
		Run: func(c *features.Call) error {
			before := c.Now()
			sent, err := c.Sent()
			if err == nil && (len(sent) != 1 || sent[0].To != c.Args[0] || !sent[0].Time.Equal(before)) {
				err = fmt.Errorf("got %d notifications", len(sent))
			}
			return err
		},
	},
	{
		Pattern: `these payments are made:`,
		Run: func(c *features.Call) error {
			if c.Table != nil {
				return c.Do(`"payments" receives:`, c.Table...)
			}
			return c.DoDoc(`"payments" receives:`, c.Doc)
		},
	},
	{Pattern: `the run goes on`, Run: func(c *features.Call) error { return c.Context().Err() }},
	{Pattern: `a step panics`, Run: func(*features.Call) error { panic("oh no") }},
}

func TestOwnStepsBuildOnWeirs(t *testing.T) {
	for _, steps := range []string{
		submit("thanks") + "* ann orders for 5\n* the run goes on\n* ann is thanked at once",
		submit("text") + "* these payments are made:\n| user |\n| ann |\n* these payments are made:\n\"\"\"\n{\"user\": \"bob\"}\n\"\"\"\n* 2 notifications are sent",
	} {
		if report, err := runSteps(t, steps, ownSteps...); err != nil {
			t.Errorf("%v\n%s", err, report)
		}
	}
}

func TestOwnStepsCanFail(t *testing.T) {
	mustFail(t, submit("thanks")+"* ann is thanked at once", "got 0 notifications", ownSteps...)
	mustFail(t, "* ann orders for 5", "checks nothing", ownSteps...)
	mustFail(t, "* ann orders for 1.2.3", "in the step `\"orders\" receives:`", ownSteps...)
	mustFail(t, "* ann ordres for 7", "did you mean this?\n    ann orders for 7", ownSteps...)
	mustFail(t, "* a step panics", "panic: oh no", ownSteps...)
}
