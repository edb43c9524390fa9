package control

import (
	"strings"
	"testing"
)

func (c *topic) addFormat1(event Event) {
	record, err := format1Schema().AppendEncode([]byte{1}, &event)
	if err == nil {
		_, err = c.Apply(c.offset, 0, record)
	}
	if c.offset++; err != nil {
		c.Fatal(err)
	}
}

func TestAStoredTriggerLosesItsResetAndStaysInForce(t *testing.T) {
	for _, stored := range []string{
		"reset: true\n" + text("a", "limit: {count: 1}"),
		"<<: {reset: True}\n" + text("a", "limit: {count: 1}"),
	} {
		c := &topic{T: t}
		c.addFormat1(Event{Request: &Request{Action: Submit, Text: stored}})
		verdict := c.Judge(Judge{Compile: compile})[0]
		c.addFormat1(Event{Verdict: &verdict})
		version := c.Latest("a")
		if version == nil || strings.Contains(version.Text, "reset") || !version.History.isEmpty() {
			t.Fatalf("%s gives %+v, after %+v", stored, version, verdict)
		}
		if again := c.submit("a", "limit: {count: 2}"); again.Life != version.Life {
			t.Errorf("the next version starts empty: %+v", again)
		}
	}
}
