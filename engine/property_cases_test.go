package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/value"
)

// Events and durations lie on a coarse grid, so that many of them tie. The case
// starts five minutes before a local midnight that also ends a month.
const (
	tick          = 10_000
	leastLateness = 3 * tick
)

var caseStart = time.Date(2025, 3, 31, 23, 55, 0, 0, time.FixedZone("", 19_800)).UnixMilli()

const casePlatform = `timezone: Asia/Kolkata
sources:
  a: {key: k, time: at, lateness: 30s, fields: {k: string, at: timestamp, seq: int, g: "string?", n: int, x: "decimal?", f: float}}
  b: {key: k, time: at, lateness: 90s, format: json, fields: {n: int, seq: int, k: string, x: "decimal?", g: "string?", at: timestamp, f: float}}
  c: {key: k, lateness: 40s, fields: {seq: int, k: string, g: "string?", n: int, x: "decimal?", f: float}}
tables:
  t: {key: k, ttl: 1m, fields: {k: string, n: int}}
  u: {key: k, lateness: 2m, format: json, fields: {k: string, n: int}}
services:
  s: {url: "http://service.example/{key}", cache: 1m, fields: {n: int}}
channels:
  plain: {}
`

// serviceAnswer is what the service says of a key, at any time.
func serviceAnswer(key string) (value.Value, error) {
	switch key {
	case "k2":
		return value.Value{}, nil
	case "k3":
		return value.Value{}, errors.New("the service is down for k3")
	}
	return value.OfMap([]string{"n"}, []value.Value{value.OfInt(int64(key[len(key)-1] % 4))}), nil
}

type caseServices struct{}

func (caseServices) Lookup(_ context.Context, _ *project.Service, key string) ([]byte, error) {
	answer, err := serviceAnswer(key)
	if err != nil {
		return nil, errors.Join(err, engine.ErrWrongAnswer)
	}
	if answer.IsNil() {
		return nil, nil
	}
	return value.AppendJSON(nil, answer), nil
}

// A testCase is what the results may depend on.
type testCase struct {
	hours    string
	policy   []caseStep
	triggers []caseTrigger
	// events that tie in input, key and time arrive in this order.
	events []caseEvent
}

type caseTrigger struct {
	head, notify string
	steps        []caseStep
}

// A caseStep's names all go into the notification, so that they are compared.
type caseStep struct {
	text  string
	names []string
}

type caseEvent struct {
	input, key string
	time       int64
	// cells is nil for a deletion.
	cells map[string]string
	// luck decides how the event travels, and stays with it while a case shrinks.
	luck uint64
}

// The model has no clock, so its channel waits for every trigger.
func (c testCase) platform() string {
	return casePlatform + "  ruled:\n    wait: 30d\n" + c.hours + stepsText("    ", c.policy)
}

func stepsText(indent string, steps []caseStep) string {
	if len(steps) == 0 {
		return ""
	}
	text := indent + "steps:\n"
	for _, step := range steps {
		text += indent + "  - " + step.text + "\n"
	}
	return text
}

func (t caseTrigger) String() string {
	fields := []string{"seq: seq"}
	for _, step := range t.steps {
		for _, name := range step.names {
			fields = append(fields, name+": "+name)
		}
	}
	return fmt.Sprintf("%s%snotify: {%s, text: '{{ source() }} {{ k }} {{ seq }}', fields: {%s}}\n", t.head, stepsText("", t.steps), t.notify, strings.Join(fields, ", "))
}

// An author writes random cases.
type author struct {
	*rand.Rand
	// numbers are the numeric expressions in scope, and named counts the names given.
	numbers []string
	named   int
	// kinds and durations are those that this case draws from. With few of them,
	// rare meetings become common, such as two steps' timers in one millisecond.
	kinds     []int
	durations []string
}

func (a *author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a *author) sometimes(text string) string { return a.pick("", "", text) }

func (a *author) name() string {
	a.named++
	return fmt.Sprint("v", a.named)
}

func (a *author) duration() string { return a.pick(a.durations...) }

func (a *author) period() string {
	return a.pick("10s", "30s", "30s", "1m", "2m", "1d", "1mo", `1mo, starts: "n == 0 ? 31 : n"`)
}

func (a *author) by() string {
	return a.pick("", "", "", "", ", by: k", ", by: g", ", by: n", ", by: seq % 11", `, by: '"all"'`, `, by: '"all"'`, ", by: [k, g]", ", by: [n % 2, source()]")
}

func (a *author) number() string { return a.pick(a.numbers...) }

func (a *author) condition() string {
	return a.pick(a.number()+a.pick(" > 0", " >= 2", " != 1", " <= 2"), "not ("+a.number()+" > 2)", `k != "k1"`, `g == "k0"`, `k in ["k0", "k1", "k4"] and n > 0`, "6 / n > 1")
}

func (a *author) step() caseStep {
	name := a.name()
	switch a.kinds[a.IntN(len(a.kinds))] {
	case 0, 1:
		return caseStep{text: "filter: " + a.condition()}
	case 2:
		return a.numeric(name, "set: {%s: %s + n}", name, a.number())
	case 3:
		return a.numeric(name, "previous: {set: {%s: %s}%s%s}", name, a.pick("seq", a.number()), a.by(), a.sometimes(", within: "+a.duration()))
	case 4, 5:
		a.numbers = append(a.numbers, name+".n")
		return caseStep{fmt.Sprintf("lookup: {from: %s, as: %s%s}", a.pick("t", "t", "u", "u", "s"), name, a.sometimes(", by: g")), []string{name}}
	case 6, 7, 8, 9:
		return a.window()
	case 10, 11:
		return a.pattern(name)
	case 12:
		return caseStep{text: fmt.Sprintf("limit: {count: %d%s%s}", 1+a.IntN(4), a.pick("", ", per: "+a.period(), ", per: "+a.period()), a.by())}
	case 13:
		return caseStep{text: fmt.Sprintf("cooldown: {for: %s%s}", a.duration(), a.by())}
	case 14:
		return caseStep{text: "delay: " + a.duration()}
	}
	return caseStep{text: fmt.Sprintf("holdout: {percent: 30%s%s}", a.sometimes(", by: n"), a.sometimes(", salt: pepper"))}
}

func (a *author) numeric(name, format string, args ...any) caseStep {
	a.numbers = append(a.numbers, name)
	return caseStep{fmt.Sprintf(format, args...), []string{name}}
}

func (a *author) window() caseStep {
	emit := a.pick("", ", emit: close")
	size := a.pick("sliding: "+a.duration(), "tumbling: "+a.period()+emit, "session: "+a.duration()+emit,
		"hopping: "+a.pick("30s, every: 10s", "1m, every: 30s", "50s, every: 20s", "1m, every: 1m"))
	var names, sets, numbers []string
	for range 1 + a.IntN(3) {
		name := a.name()
		aggregate := a.pick("sum", "avg", "min", "max", "first", "last", "distinct", "median") + "(" + a.pick(a.number(), "x", "f") + ")"
		if a.IntN(2) == 0 {
			// Rounding hides the last bits of a float, which depend on the method.
			aggregate = a.pick("count()", "count(x > 1)", "list(seq)", "list(g)", "distinct(g)", "max(g)", "now() - min(now())", "round(stddev(x) * 1.01379, 3)")
		} else if !strings.HasPrefix(aggregate, "avg") {
			numbers = append(numbers, name)
		}
		names, sets = append(names, name), append(sets, fmt.Sprintf("%s: %q", name, aggregate))
	}
	a.numbers = append(a.numbers, numbers...)
	return caseStep{fmt.Sprintf("window: {%s, set: {%s}%s}", size, strings.Join(sets, ", "), a.by()), names}
}

func (a *author) pattern(name string) caseStep {
	keys := a.pick("", "", "", ", by: g", ", by: n, match: n", `, by: '"all"', match: '"all"'`, ", match: g", ", by: [k, n % 2], match: [k, "+name+".n % 2]")
	text := fmt.Sprintf("followed_by: {source: %s, within: %s, as: %s%s%s}", a.pick("a", "b", "c"), a.duration(), name, keys, a.sometimes(", where: "+name+".n >= "+a.number()))
	if a.IntN(2) == 0 {
		return caseStep{text: "not_" + text}
	}
	a.numbers = append(a.numbers, name+".x")
	return caseStep{text, []string{name}}
}

func (a *author) trigger(id int) caseTrigger {
	a.numbers = []string{"n", "x"}
	t := caseTrigger{
		head: fmt.Sprintf("id: t%d\nsource: %s\n%s", id, a.pick("a", "a", "b", "c", "[a, b]", "[c, b, a]"),
			a.pick("", "", "", "", "", "", "shadow: true\n", "active: {from: 2025-03-31 23:56, until: 2025-04-01 00:01}\n")),
		// Age is by the engine's clock. No journey delays a notification this long, but closed hours can.
		notify: "channel: " + a.pick("plain", "ruled") + a.pick("", ", expires: 12h"),
	}
	for range a.IntN(6) {
		t.steps = append(t.steps, a.step())
	}
	closes := func(s caseStep) bool { return strings.Contains(s.text, "close") || strings.Contains(s.text, "hopping") }
	if slices.ContainsFunc(t.steps, closes) || a.IntN(3) == 0 {
		t.notify += ", to: " + a.pick("k", `g ?? "nobody"`, `'"desk"'`)
	}
	return t
}

func (a *author) policyStep() caseStep {
	name, by := a.name(), a.pick("", "", ", by: trigger", `, by: '"all"'`)
	const next = "\n      - "
	return caseStep{text: a.pick(
		fmt.Sprintf("limit: {count: %d, per: 1m%s}", 1+a.IntN(3), by),
		fmt.Sprintf("cooldown: {for: %s%s}", a.duration(), by),
		a.pick("delay: "+a.duration(), "holdout: {percent: 30}", `filter: trigger != "t1"`),
		fmt.Sprintf("window: {sliding: %s, set: {%s: count()}%s}%sfilter: %[2]s < 3", a.duration(), name, by, next),
		fmt.Sprintf("previous: {set: {%s: text}%s}%sfilter: not (%[1]s > text)", name, by, next),
		fmt.Sprintf("lookup: {from: %s, as: %s}%sfilter: not (%[2]s.n > 1)", a.pick("t", "u"), name, next),
	)}
}

func (a *author) event(seq, keys, ticks int) caseEvent {
	key := func() string { return fmt.Sprint("k", a.IntN(keys)) }
	e := caseEvent{input: a.pick("a", "a", "a", "b", "b", "c", "t", "u"), key: key(), luck: a.Uint64()}
	e.time = caseStart + int64(a.IntN(ticks))*tick + []int64{0, 0, 0, 0, -1, 1}[a.IntN(6)]
	if isTable := e.input == "t" || e.input == "u"; !isTable || a.IntN(4) > 0 {
		e.cells = map[string]string{
			"k": e.key, "seq": fmt.Sprint(seq), "n": fmt.Sprint(a.IntN(4)), "g": a.pick("", key(), key(), key(), key()),
			"x": a.pick("", "0.10", "1", "1.5", "2.25", "-3", "7.125"), "f": a.pick("0", "0.25", "2.5", "-8"),
		}
	}
	return e
}

func randomCase(random *rand.Rand) testCase {
	a := &author{Rand: random, kinds: random.Perm(16), durations: []string{"1ms", "10s", "10s", "20s", "30s", "30s", "1m", "2m"}}
	switch a.IntN(4) {
	case 0:
		a.kinds = a.kinds[:3]
	case 1:
		// Windows, patterns and delays are the steps that have timers.
		a.kinds, a.durations = []int{6, 10, 14}, []string{"10s", "20s"}
	}
	c := testCase{hours: a.pick("", "    hours: 00:00-23:57\n", "    hours: 23:00-23:58\n", "    hours: 23:56-00:02\n")}
	for range a.IntN(3) {
		c.policy = append(c.policy, a.policyStep())
	}
	for id := range 1 + a.IntN(4) {
		c.triggers = append(c.triggers, a.trigger(id))
	}
	keys, ticks, events := 1+a.IntN(6), []int{3, 12, 50}[a.IntN(3)], 10+a.IntN(90)
	// Now and then a window grows too large to be stored in one piece.
	if a.IntN(50) == 0 {
		events = 600
	}
	for seq := range events {
		c.events = append(c.events, a.event(seq, keys, ticks))
		if a.IntN(20) == 0 {
			twin := c.events[len(c.events)-1]
			twin.luck = a.Uint64()
			c.events = append(c.events, twin)
		}
	}
	return c
}
