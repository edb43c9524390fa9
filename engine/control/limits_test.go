package control

import (
	"fmt"
	"strings"
	"testing"
)

func TestOneTriggerPastTheLimitIsRejectedUntilAnotherGoes(t *testing.T) {
	c := &topic{T: t}
	c.submit("a", "")
	for i := range MaxTriggers - 2 {
		c.latest[fmt.Sprint(i)] = &Version{}
	}
	for _, id := range []string{"last", "extra", "a"} {
		c.request(id, "")
	}
	c.add(Event{Request: &Request{Action: Withdraw, Trigger: "0"}})
	c.request("successor", "")
	verdicts := c.Judge(Judge{Compile: compile})
	for _, verdict := range verdicts {
		if strings.Contains(verdict.Rejection, "10000 triggers are in force") != (verdict.Trigger == "extra") || len(verdicts) != 5 {
			t.Errorf("%+v, of %d", verdict, len(verdicts))
		}
	}
}

func TestEveryVerdictFitsARecord(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	for want, steps := range map[string]string{
		"limit of 512 KiB":    `{filter: &long 'k == "` + long + `"'}, {filter: *long}, {filter: *long}`,
		"more than 100 steps": strings.Repeat("{filter: n > 0}, ", 101),
		"...":                 `{filter: "[` + strings.Repeat("unknown, ", 3000) + `]"}`,
		"limit of 900 KiB":    `{cooldown: {for: 1h, by: 'k + "` + strings.Repeat("\u200b", 80_000) + `"'}}, {cooldown: {for: 1h, by: 'k + "` + strings.Repeat("\u200b", 80_000) + `"'}}`,
	} {
		verdict := (&topic{T: t}).submit("a", steps)
		if !strings.Contains(verdict.Rejection, want) || len(verdict.Rejection) > maxRejectionBytes+3 {
			t.Errorf("want %q in %.200q", want, verdict.Rejection)
		}
	}
}
