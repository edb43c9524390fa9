package trigger_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
)

// checkProblem expects one problem, at the place that "§" marks.
func checkProblem(t *testing.T, p *project.Project, marked, want string) {
	t.Helper()
	before, after, _ := strings.Cut(marked, "§")
	place := diag.Place{File: "t.yaml", Line: strings.Count(before, "\n") + 1, Column: len(before) - strings.LastIndex(before, "\n")}
	_, err := trigger.Compile(p, before+after, diag.Place{File: "t.yaml"})
	problems, _ := errors.AsType[diag.Problems](err)
	if len(problems) != 1 || problems[0].Place != place || !strings.Contains(problems[0].Message, want) {
		t.Errorf("%s\ngot  %v\nwant %s: %s", marked, err, place, want)
	}
}

func TestProblemsOfSteps(t *testing.T) {
	p := parse(t, platform, "")
	for step, want := range map[string]string{
		"filter: 1 < §secnds":                                                `source "calls" has no field "secnds"; did you mean "seconds"?`,
		"filter: >\n      true and\n      §secnds > 1":                       `did you mean "seconds"?`,
		"filter: §seconds":                                                   "needs a bool",
		"filter: §[true]":                                                    "put it in quotes",
		"§windw: {set: {n: 1}}\n  - filter: n > 1":                           `unknown step "windw"; did you mean "window"?`,
		"§seconds > 1":                                                       "a step is a keyword",
		"filter: true\n    §delay: 1s":                                       "start a new step",
		"set: {x: §max(seconds, 1)}":                                         "commas",
		"set: §{}":                                                           "set is empty",
		"set: {§seconds: 1}":                                                 `would hide a field of "calls"`,
		"set: {x: 1}\n  - set: {§x: 2}":                                      "already defined",
		"set: {§a-b: 1}":                                                     "cannot be a name",
		"set: {§in: 1}":                                                      "cannot be a name",
		`set: {kind: "§vip"}`:                                                `'"vip"'`,
		"set: {x: §secnds}\n  - filter: x.y > 1":                             "secnds",
		"set: {x: §count()}":                                                 "aggregate",
		"previous: {set: {a: 1, b: §a}}":                                     `no field "a"`,
		"previous: {set: {a: 1}, within: §0s}":                               "at least 1ms",
		"delay: §0s":                                                         "remove the step",
		"lookup: {from: §plan, as: p}":                                       `did you mean "plans"?`,
		"lookup: {from: §topups}":                                            "is a source",
		"lookup: {from: plans, by: §[caller, at]}":                           "one key",
		"lookup: {from: plans, §ass: p}\n  - filter: p.quota > 1":            `did you mean "as"?`,
		"window: §{set: {n: count()}}":                                       "no length",
		"window: §{sliding: 1h}":                                             `"set" is missing`,
		"window: {sliding: 1h, session: §1h, set: {n: 1}}":                   "either sliding or session",
		"window: {sliding: 1h, emit: §close, set: {n: 1}}":                   "never closes",
		"window: {sliding: 1h, every: §1m, set: {n: 1}}":                     "only for a hopping",
		"window: {sliding: 1h, set: {n: count(), m: sum(§n)}}":               `no field "n"`,
		"window: {tumbling: §7m, emit: close}":                               "not a calendar period",
		"window: {tumbling: 1h, emit: §closed, set: {n: 1}}":                 `did you mean "close"?`,
		"window: {tumbling: 1d, starts: §5, emit: close}":                    "tumbling: 1mo",
		"window: §{hopping: 1h}":                                             `"every" is missing`,
		"window: {hopping: 1m, every: §1h}":                                  "leave events out",
		"window: {hopping: 1d, every: §1s}":                                  "more than 10080 windows",
		"window: {hopping: 90d, every: §1mo}":                                "months differ",
		"window: {hopping: 1h, every: 1m, emit: §each}":                      "always emits on close",
		"followed_by: §{source: topups}":                                     `"within" is missing`,
		"followed_by: {source: §plans, within: 1m}":                          "is a table",
		"followed_by: {source: §topup, within: 1m, match: x, where: next.y}": `did you mean "topups"?`,
		"followed_by: {source: topups, within: 1m, match: §callee}":          `source "topups" has no field "callee"`,
		"followed_by: §{source: topups, within: 1m, by: [caller, callee]}":   "2 and 1 parts",
		"followed_by: {source: topups, within: 1m}\n  - followed_by: §{source: topups, within: 1m}": `give another with "as"`,
		"not_followed_by: {source: topups, within: 1m}\n  - filter: §next.amount > 1":               `no field "next"`,
		"limit: {count: §0}":                       "at least 1",
		"limit: {count: §many}":                    "whole number",
		"limit: {count: 1, by: §[]}":               "the key is empty",
		"limit: {count: 1, per: 1mo, starts: §32}": "from 1 to 31",
		"limit: {count: 1, per: 1mo, starts: §at}": "day(t)",
		"cooldown: §1h":                            "key: value",
		"holdout: {percent: §100.5}":               "from 0 to 100",
		"holdout: {percent: §-1}":                  "from 0 to 100",
		"holdout: {percent: §some}":                "from 0 to 100",
		"holdout: {percent: §0.00001}":             "4 digits",
	} {
		checkProblem(t, p, withStep(step), want)
	}
}

func TestProblemsAroundTheSteps(t *testing.T) {
	p := parse(t, platform, "")
	const head, tail = "id: t\nsource: calls\n", "\nnotify: {channel: sms}"
	for text, want := range map[string]string{
		"§source: calls" + tail:                                                                   `"id" is missing`,
		"id: §a/b\nsource: calls" + tail:                                                          "cannot be an id",
		"id: t\nsource: §call\nsteps: [filter: x > 1]" + tail:                                     `unknown source "call"; did you mean "calls"?`,
		"id: t\nsource: §[]" + tail:                                                               "use one of calls, topups",
		"id: t\nsource: [calls, §calls]" + tail:                                                   "listed twice",
		head + "§shadw: true" + tail:                                                              `did you mean "shadow"?`,
		head + "active: {from: 2025-01-02, until: §2025-01-02}" + tail:                            "never be active",
		head + "notify: {channel: §sns}":                                                          `did you mean "sms"?`,
		head + "notify: {channel: sms, to: §nil}":                                                 "a recipient is one value",
		head + "notify: {channel: sms, fields: {§time: at}}":                                      `its own "time"`,
		head + `notify: {channel: sms, text: "Hi {{ §calee }}"}`:                                  `did you mean "callee"?`,
		head + "steps: [window: {session: 1m, emit: close, by: callee}]\nnotify: §{channel: sms}": "notify.to is required",
	} {
		checkProblem(t, p, text, want)
	}
}

func TestAllProblemsAreReportedInTheEnclosingFile(t *testing.T) {
	_, err := trigger.Compile(parse(t, platform, ""), "id: t\nsource: calls\nsteps:\n  - filter: a > b\n  - delay: x\nnotify: {channel: y}", diag.Place{File: "f", Line: 11, Column: 7})
	if got := regexp.MustCompile(`(?m)^\S+`).FindAllString(fmt.Sprint(err), -1); !slices.Equal(got, []string{"f:14:19:", "f:14:23:", "f:15:18:", "f:16:25:"}) {
		t.Errorf("got %v", err)
	}
}

func TestAPolicyCannotHoldANotificationForOthers(t *testing.T) {
	for step, want := range map[string]string{
		"not_followed_by: {source: topups, within: 1m}": "weir.yaml:13:30: a channel's steps cannot wait for a source",
		"window: {session: 1m, emit: close}":            "cannot have a window that closes",
		"filter: seconds > 1":                           `no field "seconds"`,
	} {
		if err := trigger.Check(parse(t, platform+"  mail:\n    steps: ["+step+"]", "")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", step, err, want)
		}
	}
}

func TestDamagedTriggersGivePlacedProblems(t *testing.T) {
	p, random := parse(t, platform, ""), rand.New(rand.NewPCG(1, 2))
	words := regexp.MustCompile(`\{[^{}]*\}|\w+|(?s).`).FindAllString(everyStep, -1)
	fine := regexp.MustCompile(`\w+|(?s).`).FindAllString(everyStep, -1)
	spare := append([]string{"", "~", "[]", "{}", "[[a]]", "{a: {b}}", "-1", "''", "\xff", "\x00", "*a", "!x"}, fine...)
	for i := range 3000 {
		damaged := slices.Clone([][]string{words, fine}[i%2])
		for range 1 + random.IntN(3) {
			damaged[random.IntN(len(damaged))] = spare[random.IntN(1+random.IntN(len(spare)))]
		}
		text := strings.Join(damaged, "")
		program, err := trigger.Compile(p, text, diag.Place{File: "t.yaml"})
		problems, _ := errors.AsType[diag.Problems](err)
		if (program == nil) == (len(problems) == 0) || slices.ContainsFunc(problems, func(p diag.Problem) bool { return p.Place.Line == 0 }) {
			t.Fatalf("%s\ngives %v, %v", text, program, err)
		}
	}
}
