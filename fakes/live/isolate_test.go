package live

import (
	"testing"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
)

func TestAnIsolatedTriggerIsTheSameBehindOneFilter(t *testing.T) {
	p, err := project.Load("../../features/telco")
	if err != nil {
		t.Fatal(err)
	}
	files, err := trigger.LoadDir(p)
	if err != nil {
		t.Fatal(err)
	}
	texts := []string{
		"{id: 7, source: calls, notify: {channel: sms}}",
		"id: bare\nsource: calls\nsteps:\nnotify: {channel: sms}",
		"id: salted\nsource: calls\nsteps: [{holdout: {percent: 5, salt: pepper}}]\nnotify: {channel: sms}",
	}
	for _, file := range files {
		texts = append(texts, file.Text)
	}
	compile := func(text string) *trigger.Program {
		program, err := trigger.Compile(p, text, diag.Place{})
		if err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		return program
	}
	for _, text := range texts {
		before := compile(text)
		isolated, err := isolate(text, before.ID, before.ID+".x")
		if err != nil {
			t.Fatal(err)
		}
		after := compile(isolated)
		if after.ID != before.ID+".x" || len(after.Steps) != len(before.Steps)+1 {
			t.Fatalf("got:\n%s", isolated)
		}
		for i, step := range before.Steps {
			if got := after.Steps[i+1]; got.Kind != step.Kind || got.Salt != step.Salt {
				t.Errorf("step %d of %s has changed:\n%s", i, before.ID, isolated)
			}
		}
	}
}
