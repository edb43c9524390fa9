package trigger_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

const platform = `timezone: Asia/Tokyo
sources:
  calls: {key: caller, time: at, fields: {caller: string, callee: string, at: timestamp, seconds: int}}
  topups: {key: msisdn, fields: {msisdn: string, amount: decimal, day: int}}
tables:
  plans: {key: msisdn, fields: {msisdn: string, name: string, quota: int}}
  rates: {key: name, lateness: 1m, fields: {name: string, price: decimal}}
services:
  crm: {url: "http://crm.example/{key}", fields: {segment: string}}
channels:
  sms: {}
`

const everyStep = `id: all
description: Uses every step.
source: [topups, calls]
shadow: true

active: {from: 1970-01-01 09:00:01}
steps:
  - filter: seconds > 0
  - set: {a: seconds * 2, b: a + 1}
  - previous: {set: {before: amount}, within: 1h}
  - lookup: {from: plans, as: plan}
  - lookup: {from: crm, by: callee}
  - window: {sliding: 1m, by: [callee, day], set: {n: count(), mean: sum(b) / n + count()}}
  - window: {tumbling: 1mo, starts: day, emit: close}
  - window: {hopping: 1h, every: 15m}
  - window: {session: 5m, set: {top: max(seconds)}}
  - not_followed_by: {source: topups, within: 1s, where: next.amount > amount}
  - followed_by: {source: calls, within: 2s, by: callee, match: next.callee}
  - limit: {count: 3, per: 1d}
  - cooldown: {for: 1w, by: key()}
  - delay: 250ms
  - holdout: {percent: 12.5}
notify: {channel: sms, text: "{{ crm.segment }}", fields: {z: next.seconds, y: plan.name}, expires: 1s}
`

func parse(t *testing.T, text, dir string) *project.Project {
	t.Helper()
	p, err := project.Parse(text, diag.Place{File: "weir.yaml"}, dir)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func compile(t *testing.T, p *project.Project, text string) *trigger.Program {
	t.Helper()
	program, err := trigger.Compile(p, text, diag.Place{})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// withStep returns a trigger on calls with one step, which is on line 4.
func withStep(step string) string {
	return "id: t\nsource: calls\nsteps:\n  - " + step + "\nnotify: {channel: sms, to: '\"desk\"'}\n"
}

func summary(s *trigger.Step) string {
	text := fmt.Sprintf("%d %s known=%d", s.Line, s.Kind, s.Known)
	note := func(name string, present bool, v any) {
		if present {
			text += fmt.Sprintf(" %s=%v", name, v)
		}
	}
	note("if", s.Condition != nil, s.Condition)
	note("sets", s.Sets != nil, s.Sets)
	note("aggregates", s.Aggregates != nil, s.Aggregates)
	note("by", s.By != nil, s.By)
	note("match", s.Match != nil, s.Match)
	note("ms", s.Duration != 0, s.Duration)
	note("period", s.Period != nil, s.Period)
	note("starts", s.Starts != nil, s.Starts)
	note("close", s.EmitOnClose, true)
	note("count", s.Count != 0, s.Count)
	note("as", s.As != 0, s.As)
	note("share", s.Share != 0, fmt.Sprint(s.Share, " ", s.Salt))
	return text
}

func TestEveryStep(t *testing.T) {
	p := parse(t, platform, "")
	program := compile(t, p, everyStep)
	want := []string{
		"8 filter known=0 if=seconds > 0",
		"9 set known=0 sets=[{a 0 seconds * 2} {b 1 a + 1}]",
		"10 previous known=2 sets=[{before 2 amount}] ms=3600000",
		"11 lookup known=3 as=3",
		"12 lookup known=4 by=[callee] as=4",
		"13 sliding known=5 sets=[{n 6 count()} {mean 8 sum(b) / n + count()}] aggregates=[{count <nil> 5} {sum b 7}] by=[callee day] ms=60000",
		"14 tumbling known=9 period=1mo starts=day close=true",
		"15 hopping known=9 ms=3600000 period=15m close=true",
		"16 session known=9 sets=[{top 10 max(seconds)}] aggregates=[{max seconds 9}] ms=300000",
		"17 not_followed_by known=11 if=next.amount > amount ms=1000 as=11",
		"18 followed_by known=12 by=[callee] match=[next.callee] ms=2000 as=12",
		"19 limit known=13 period=1d count=3",
		"20 cooldown known=13 ms=604800000",
		"21 delay known=13 ms=250",
		"22 holdout known=13 share=125000 all",
	}
	for i := range want {
		if got := summary(program.Steps[i]); got != want[i] {
			t.Errorf("got  %s\nwant %s", got, want[i])
		}
	}
	if got := strings.Join(program.Vars, ","); got != "a,b,before,plan,crm,,n,,mean,,top,,next" {
		t.Errorf("the variables are %s", got)
	}
	if !slices.Equal(program.Sources, []*project.Input{p.Input("calls"), p.Input("topups")}) || program.Steps[3].Input != p.Input("plans") || program.Steps[4].Service != p.Service("crm") {
		t.Error("an input is wrong")
	}
	if !program.Shadow || program.From != 1000 || program.Until != math.MaxInt64 || program.Description != "Uses every step." {
		t.Errorf("got %+v", program)
	}
	if n := program.Notify; n.Channel != p.Channel("sms") || n.To != nil || n.Expires != 1000 || fmt.Sprint(n.Fields) != "[{z 0 next.seconds} {y 0 plan.name}]" {
		t.Errorf("got %+v", n)
	}
}

func TestAFileFromWindowsCompilesAlike(t *testing.T) {
	program := compile(t, parse(t, platform, ""), "\uFEFF"+strings.ReplaceAll(everyStep, "\n", " \r\n"))
	if got := summary(program.Steps[0]); got != "8 filter known=0 if=seconds > 0" || program.ID != "all" {
		t.Errorf("got %q, %q", got, program.ID)
	}
}

func TestNamingTheKeyIsTheDefault(t *testing.T) {
	p := parse(t, platform, "")
	for _, keys := range []string{"by: caller, match: msisdn", "by: [caller], match: next.msisdn", "by: key(), match: key()"} {
		if step := compile(t, p, withStep("followed_by: {source: topups, within: 1m, "+keys+"}")).Steps[0]; step.By != nil || step.Match != nil {
			t.Errorf("%s: %s", keys, summary(step))
		}
	}
	several := strings.Replace(withStep("limit: {count: 1, by: caller}"), "calls", "[calls, topups]", 1)
	if compile(t, p, several).Steps[0].By == nil {
		t.Error("caller was taken for the key of topups")
	}
}

func TestReadsAndWaits(t *testing.T) {
	p := parse(t, platform, "")
	for step, want := range map[string]string{
		"filter: seconds > 1":                                     "calls.seconds;",
		"set: {k: key()}":                                         "calls.caller;",
		"holdout: {percent: 1, by: callee}":                       "calls.callee;",
		"delay: 1m":                                               "; calls",
		"limit: {count: 1}":                                       "calls.caller; calls",
		"lookup: {from: plans, by: callee}":                       "calls.callee; calls",
		"lookup: {from: plans}\n  - filter: plans != nil":         "calls.caller; calls",
		"lookup: {from: rates}\n  - filter: rates.price > 1":      "calls.caller rates.price; calls rates",
		"lookup: {from: rates}\n  - set: {copy: rates}":           "calls.caller rates.name rates.price; calls rates",
		"followed_by: {source: topups, within: 1m}":               "calls.caller topups.msisdn; calls topups",
		"followed_by: {source: calls, within: 1m, match: callee}": "calls.caller calls.callee; calls",
	} {
		program := compile(t, p, withStep(step))
		var reads []string
		for _, in := range p.Inputs {
			for _, f := range in.Schema.Type.Fields {
				if program.Reads[f] {
					reads = append(reads, in.Name+"."+f.Name)
				}
			}
		}
		got := strings.Join(reads, " ") + ";"
		for _, in := range program.WaitsFor() {
			got += " " + in.Name
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", step, got, want)
		}
	}
	if key, _ := p.Input("calls").Schema.Type.Field("caller"); !compile(t, p, "{id: t, source: calls, notify: {channel: sms}}").Reads[key] {
		t.Error("the default recipient does not read the key")
	}
}

func TestPolicy(t *testing.T) {
	p := parse(t, platform+"  mail:\n    steps:\n      - filter: trigger != \"spam\"\n      - limit: {count: 2, by: to}\n", "")
	program, err := trigger.CompilePolicy(p, p.Channel("mail"))
	if err != nil || program.ID != "mail" || program.Notify != nil || program.Steps[1].By != nil || trigger.Check(p) != nil {
		t.Fatalf("got %+v, %v", program, err)
	}
	row := make([]value.Value, len(trigger.NotificationSchema().Type.Fields))
	err = trigger.NotificationSchema().JSONDecoder(nil, p.Zone).Decode([]byte(
		`{"id":"1","trigger":"promo","version":1,"channel":"mail","to":"c-1","time":"2025-01-06T00:00:00Z","text":"","fields":{"a":1}}`), row)
	if err != nil || !program.Steps[0].Condition.Test(&expr.Env{Fields: row}) {
		t.Errorf("a notification does not pass: %v", err)
	}
	if empty, err := trigger.CompilePolicy(p, p.Channel("sms")); err != nil || len(empty.Steps) > 0 {
		t.Errorf("got %+v, %v", empty, err)
	}
}

func TestLoadDir(t *testing.T) {
	p := parse(t, platform, t.TempDir())
	if files, err := trigger.LoadDir(p); files != nil || err != nil {
		t.Fatalf("without the folder: %v, %v", files, err)
	}
	write := func(name, text string) {
		path := filepath.Join(p.Dir, "triggers", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	write("a.yml", everyStep)
	write("b.YAML", "description:\n"+withStep("delay: 1s"))
	write("._b.yaml", "\x00")
	write("notes.txt", "no trigger")
	if files, err := trigger.LoadDir(p); err != nil || len(files) != 2 || files[0].Text != everyStep || files[1].Program.ID != "t" {
		t.Fatalf("got %v, %v", files, err)
	}
	write("c.yaml", everyStep)
	write("d.yaml", withStep("delay: soon"))
	_, err := trigger.LoadDir(p)
	for _, want := range []string{`c.yaml:1:1: the id "all" is also that of`, "d.yaml:4:12:"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
