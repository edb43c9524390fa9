package console

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/telemetry"
	"github.com/weirlab/weir/engine/trigger"
)

type triggerSummary struct {
	ID          string    `json:"id"`
	Version     int       `json:"version"`
	Submitted   time.Time `json:"submitted"`
	Description string    `json:"description"`
	Sources     []string  `json:"sources"`
	Channel     string    `json:"channel"`
	IsShadow    bool      `json:"shadow"`
	// Problem says why the trigger does not compile with this worker's weir.yaml.
	Problem string `json:"problem,omitempty"`
	Funnel  funnel `json:"funnel"`
}

// A funnel counts from the start of this worker.
type funnel struct {
	Steps    []stage          `json:"steps"`
	Waiting  int64            `json:"waiting"`
	Sent     int64            `json:"sent"`
	Withheld map[string]int64 `json:"withheld"`
}

type stage struct {
	Kind string `json:"kind"`
	In   int64  `json:"in"`
	Out  int64  `json:"out"`
}

type triggerDetail struct {
	triggerSummary
	IsWithdrawn bool `json:"withdrawn"`
	// Tree is the newest version, which comes first in Versions.
	Tree     node      `json:"tree"`
	Versions []version `json:"versions"`
}

type version struct {
	Version   int       `json:"version"`
	Submitted time.Time `json:"submitted"`
	YAML      string    `json:"yaml"`
}

func (c *Console) listTriggers(r *http.Request) (summaries []triggerSummary, err error) {
	counts := c.triggerCounts()
	err = c.catalog.read(r.Context(), func() {
		for _, v := range c.catalog.Triggers() {
			summaries = append(summaries, c.summarize(v, counts[v.Trigger]))
		}
	})
	return summaries, err
}

func (c *Console) showTrigger(r *http.Request) (detail triggerDetail, err error) {
	id := r.PathValue("id")
	counts := c.triggerCounts()[id]
	if err := c.catalog.read(r.Context(), func() {
		detail.IsWithdrawn = c.catalog.Latest(id) == nil
		for _, v := range slices.Backward(c.catalog.Versions) {
			if v.Trigger != id {
				continue
			}
			if detail.Versions == nil {
				detail.triggerSummary = c.summarize(v, counts)
			}
			detail.Versions = append(detail.Versions, version{v.Version, time.UnixMilli(v.Submitted).UTC(), v.Text})
		}
	}); err != nil {
		return detail, err
	}
	if len(detail.Versions) == 0 {
		return detail, refuse(http.StatusNotFound, "no trigger "+diag.Quote(id)+" has been submitted")
	}
	detail.Tree, err = parseTree(detail.Versions[0].YAML)
	return detail, err
}

func (c *Console) triggerCounts() map[string][]telemetry.Point {
	byTrigger := map[string][]telemetry.Point{}
	for _, p := range c.recorder().Sample(time.Now().UnixMilli()).Points {
		if isOfTrigger(p) {
			byTrigger[p.Labels[0]] = append(byTrigger[p.Labels[0]], p)
		}
	}
	return byTrigger
}

func isOfTrigger(p telemetry.Point) bool {
	return slices.Contains(p.Metric.Labels, telemetry.TriggerLabel)
}

// summarize runs inside catalog.read. It compiles each version once, as the pages ask every few seconds.
func (c *Console) summarize(v *control.Version, counts []telemetry.Point) triggerSummary {
	s := c.catalog.summaries[v.Trigger]
	if s.Version != v.Version {
		s = c.compileSummary(v)
		c.catalog.summaries[v.Trigger] = s
	}
	s.Funnel = funnelOf(counts)
	return s
}

func (c *Console) compileSummary(v *control.Version) triggerSummary {
	s := triggerSummary{ID: v.Trigger, Version: v.Version, Submitted: time.UnixMilli(v.Submitted).UTC()}
	program, err := trigger.Compile(c.project, v.Text, diag.Place{})
	if err != nil {
		s.Problem = err.Error()
		return s
	}
	s.Description, s.Channel, s.IsShadow = program.Description, program.Notify.Channel.Name, program.Shadow
	for _, in := range program.Sources {
		s.Sources = append(s.Sources, in.Name)
	}
	return s
}

// funnelOf relies on a sample's having a trigger's steps in order, each in before out.
func funnelOf(counts []telemetry.Point) funnel {
	f := funnel{Withheld: map[string]int64{}}
	for _, p := range counts {
		switch n := int64(p.Value); p.Metric {
		case telemetry.StepIn:
			_, kind, _ := strings.Cut(p.Labels[1], "_")
			f.Steps = append(f.Steps, stage{Kind: kind, In: n})
		case telemetry.StepOut:
			f.Steps[len(f.Steps)-1].Out = n
		case telemetry.WaitingEvents:
			f.Waiting = n
		case telemetry.Notifications:
			f.Sent = n
		case telemetry.Withheld:
			if n > 0 {
				f.Withheld[p.Labels[1]] = n
			}
		}
	}
	return f
}

type submission struct {
	draft
	// Replaces is the version that the sender believes to be in force; 0 for none.
	Replaces *int `json:"replaces"`
	// These are the flags of `weir trigger submit`.
	DropsState bool `json:"drop_state"`
	Resets     bool `json:"reset"`
	CatchesUp  bool `json:"catch_up"`
}

func (c *Console) submitTrigger(r *http.Request) (accepted, error) {
	s, err := readJSON[submission](r)
	if err != nil {
		return accepted{}, err
	}
	checked, err := s.check(c.project)
	if err != nil {
		return accepted{}, err
	}
	if len(checked.Problems) > 0 {
		return accepted{}, failure{http.StatusUnprocessableEntity, "the trigger has mistakes", checked.Problems}
	}
	return c.request(r.Context(), control.Request{
		Action: control.Submit, Text: checked.YAML, Replaces: s.Replaces, DropsState: s.DropsState, Resets: s.Resets, CatchesUp: s.CatchesUp,
	})
}

func (c *Console) withdrawTrigger(r *http.Request) (accepted, error) {
	return c.request(r.Context(), control.Request{Action: control.Withdraw, Trigger: r.PathValue("id")})
}

func (c *Console) checkTrigger(r *http.Request) (checkedDraft, error) {
	d, err := readJSON[draft](r)
	if err != nil {
		return checkedDraft{}, err
	}
	return d.check(c.project)
}
