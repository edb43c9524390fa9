package replay

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/trigger"
)

// maxExamples is how many failed events a result keeps.
const maxExamples = 5

// A Result is what playing a recording gave. It lasts until that is closed.
type Result struct {
	// Late counts the late events, and LatestBy is the grace that would keep them all.
	Late, LatestBy int64

	recording *Recording
	triggers  []*tally
	// inputs is in the order of the project's.
	inputs   []inputTally
	failures []engine.Reject
	// failedEvents counts once an event that fails in several triggers. It is
	// complete for a story, and no larger than one.
	failedEvents map[engine.Position]bool
	waiting      []engine.Waiting
	// notifications holds the sent and the withheld ones, by time.
	notifications *sorter
	hours         *calendar.Period
}

type inputTally struct {
	events, late, failed int64
	disorder             delays
}

// A tally is one trigger's.
type tally struct {
	*trigger.Program
	steps    []engine.StepCounts
	sent     int64
	withheld map[string]int64
	// These count the notifications that reach someone.
	byHour     map[int64]int64
	recipients map[uint64]struct{}
}

// A heading is the part of a notification that is counted.
type heading struct {
	Trigger string    `json:"trigger"`
	To      string    `json:"to"`
	Time    time.Time `json:"time"`
	Reason  string    `json:"reason"`
}

// reaches reports whether a notification reaches someone, or would but for `shadow`.
func reaches(reason string) bool { return reason == "" || reason == engine.WithheldShadow }

func newResult(r *Recording, triggers []trigger.File) (*Result, error) {
	hours, err := calendar.ParsePeriod("1h", r.Project.Zone)
	result := &Result{recording: r, inputs: make([]inputTally, len(r.Project.Inputs)), notifications: r.newSorter(), hours: hours}
	result.failedEvents = map[engine.Position]bool{}
	for _, file := range triggers {
		result.triggers = append(result.triggers, &tally{
			Program: file.Program, steps: make([]engine.StepCounts, len(file.Program.Steps)),
			withheld: map[string]int64{}, byHour: map[int64]int64{}, recipients: map[uint64]struct{}{},
		})
	}
	return result, err
}

func (r *Result) tallyOf(id string) *tally {
	return r.triggers[slices.IndexFunc(r.triggers, func(t *tally) bool { return t.ID == id })]
}

func (r *Result) count(counts engine.Counts) {
	for i, in := range counts.Inputs {
		own := &r.inputs[i]
		own.events, own.late = own.events+in.Events, own.late+in.Late
		for _, failed := range in.Failed {
			own.failed += failed
		}
		own.disorder.merge(in.Disorder)
	}
	for _, funnel := range counts.Triggers {
		t := r.tallyOf(funnel.ID)
		for i, step := range funnel.Steps {
			t.steps[i].In += step.In
			t.steps[i].Out += step.Out
		}
	}
}

func (r *Result) take(output engine.Output) error {
	switch output.Topic {
	case engine.NotificationsTopic, engine.WithheldTopic:
		return r.takeNotification(output.Value)
	case engine.RejectsTopic:
		return r.takeReject(output.Value)
	}
	return nil
}

func (r *Result) takeNotification(encoded []byte) error {
	var h heading
	if err := json.Unmarshal(encoded, &h); err != nil {
		return fmt.Errorf("reading a notification: %w", err)
	}
	t := r.tallyOf(h.Trigger)
	if h.Reason == "" {
		t.sent++
	} else {
		t.withheld[h.Reason]++
	}
	if reaches(h.Reason) {
		hour, _ := r.hours.Bounds(h.Time.UnixMilli(), 1)
		t.byHour[hour]++
		t.recipients[xxh3.HashString(h.To)] = struct{}{}
	}
	return r.notifications.add(h.Time.UnixMilli(), encoded)
}

func (r *Result) takeReject(encoded []byte) error {
	var reject engine.Reject
	if err := json.Unmarshal(encoded, &reject); err != nil {
		return fmt.Errorf("reading a reject: %w", err)
	}
	if reject.Cause == engine.Late {
		r.Late, r.LatestBy = r.Late+1, max(r.LatestBy, *reject.Watermark-*reject.Time)
		return nil
	}
	if len(r.failures) < maxExamples {
		r.failures = append(r.failures, reject)
	}
	if len(r.failedEvents) < maxStoryEvents {
		r.failedEvents[reject.Position] = true
	}
	return nil
}

// Each visits the sent and the withheld notifications, in the order of their times.
func (r *Result) Each(visit func(engine.Notification) error) error {
	m := r.notifications.merge()
	for m.next() {
		var n engine.Notification
		if err := json.Unmarshal(m.data, &n); err != nil {
			return err
		}
		if err := visit(n); err != nil {
			return err
		}
	}
	return m.err
}
