package control

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/wire"
)

func compile(text string, start diag.Place) (*trigger.Program, error) {
	p, err := project.Parse("sources: {calls: {key: k, fields: {k: string, n: int}}}\nchannels: {sms: {}}", diag.Place{}, ".")
	if err != nil {
		return nil, err
	}
	return trigger.Compile(p, text, start)
}

func text(id, steps string) string {
	return "id: " + id + "\nsource: calls\nsteps: [" + steps + "]\nnotify: {channel: sms}"
}

type topic struct {
	*testing.T
	Catalog
	offset int64
}

func (c *topic) add(event Event) *Verdict {
	record, err := event.Encode()
	if err != nil {
		c.Fatal(err)
	}
	verdict, err := c.Apply(c.offset, 0, record)
	if c.offset++; err != nil {
		c.Fatal(err)
	}
	return verdict
}

func (c *topic) request(id, steps string) {
	c.add(Event{Request: &Request{Action: Submit, Text: text(id, steps)}})
}

func (c *topic) submit(id, steps string) Verdict {
	c.request(id, steps)
	return *c.add(Event{Verdict: &c.Judge(Judge{Compile: compile})[0]})
}

func TestASecondRequestAboutATriggerWaitsForTheFirstVerdict(t *testing.T) {
	c := &topic{T: t}
	for i, id := range []string{"a", "b", "a"} {
		c.request(id, fmt.Sprint("filter: n > ", i))
	}
	verdicts := c.Judge(Judge{Compile: compile})
	if len(verdicts) != 2 || c.Judge(Judge{Compile: compile}) != nil {
		t.Fatalf("judged %+v", verdicts)
	}
	c.add(Event{Verdict: &verdicts[0]})
	c.add(Event{Verdict: &verdicts[1]})
	if third := c.Judge(Judge{Compile: compile}); len(third) != 1 || third[0].Version != 2 {
		t.Errorf("judged %+v", third)
	}
}

func TestTheFirstVerdictHolds(t *testing.T) {
	c := &topic{T: t}
	c.submit("a", "")
	if c.add(Event{Verdict: &Verdict{Request: 0, Trigger: "a", Version: 7}}) != nil || c.Latest("a").Version != 1 {
		t.Errorf("version %d", c.Latest("a").Version)
	}
}

func TestAnAggregateThatComesBackStartsEmpty(t *testing.T) {
	c := &topic{T: t}
	both := `{window: {sliding: 1h, set: {a: count(), b: sum(n)}}}`
	first := c.submit("a", both).Slots[0]
	c.submit("a", `{window: {sliding: 60m, set: {a: count()}}}`)
	third := c.submit("a", both).Slots[0]
	if third.Submission != first.Submission || third.Values[0] != first.Values[0] || third.Values[1].Number == first.Values[1].Number {
		t.Errorf("%+v became %+v", first, third)
	}
}

func TestStrayTextIsRejectedAndANewerFormatStopsTheReader(t *testing.T) {
	var c Catalog
	if _, err := c.Apply(0, 0, []byte(`{"id": "a"}`)); err != nil || c.Judge(Judge{Compile: compile})[0].Rejection == "" {
		t.Errorf("stray text: %v", err)
	}
	if _, err := c.Apply(1, 0, []byte{Format + 1, 0}); !errors.Is(err, wire.ErrNewer) {
		t.Errorf("a newer format: %v", err)
	}
}

func FuzzControlEvents(f *testing.F) {
	records, err := Transcript(compile, Request{Action: Submit, Text: text("a", "{cooldown: {for: 1h}}")})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(records[0], records[1])
	f.Fuzz(func(t *testing.T, request, verdict []byte) {
		var c Catalog
		_, _ = c.Apply(0, 0, request)
		for _, v := range c.Judge(Judge{Compile: compile}) {
			if v.Rejection == "" && v.Version > 0 && !strings.Contains(string(request), "notify") {
				t.Errorf("%q was accepted", request)
			}
		}
		if _, _ = c.Apply(1, 0, verdict); len(c.Triggers()) > 1 {
			t.Error("one request made two triggers")
		}
	})
}
