package world

import (
	"context"
	"errors"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/deliver"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/generators"
)

// A Variation is how a run departs from its scenario. Any field may be nil.
type Variation struct {
	// Hash replaces the producers' partitioner.
	Hash func(in *project.Input, m generators.Message) uint32
	// Mishap decides each call of a webhook that is up.
	Mishap func() Mishap
	// Rewrite returns what to submit in place of a trigger.
	Rewrite func(written *script.Doc) *script.Doc
}

// A Mishap is what goes wrong in one call of a webhook.
type Mishap int

// The mishaps. Mishaps counts them.
const (
	NoMishap Mishap = iota
	LostRequest
	LostAnswer
	Mishaps
)

// Leeway names what the rules of time allow to change a scenario's results.
type Leeway struct {
	// Partitioning decides the watermarks once a row has gone without a ping
	// ahead of it, or idle_after has taken a generator's place.
	Partitioning bool
	// Timing decides which lookup fills a cache that several share, and that shows
	// once the service changes.
	Timing bool
	// Silence is set once a generator has stopped. Another producer's ping would end that.
	Silence bool
}

// A Submission is a trigger that the engine accepted.
type Submission struct {
	script.Doc
	Project *project.Project
	Program *trigger.Program
	// FirstTrace counts the traces from before it.
	FirstTrace int
}

// An Outcome is all that a scenario has brought about, checked or not.
type Outcome struct {
	// Delivered is what the webhooks themselves have taken.
	Sent, Withheld, Delivered []engine.Notification
	Rejects                   []engine.Reject
	Traces                    []engine.Trace
	Submissions               []Submission
	Leeway                    Leeway
}

// Outcome releases what the watermarks hold, and returns the results.
func (w *World) Outcome() (Outcome, error) {
	if w.running {
		if err := w.release(); err != nil {
			return Outcome{}, err
		}
	}
	r := w.platform.Results()
	return Outcome{
		Sent: r.Sent, Withheld: slices.Concat(r.Withheld, w.post.withheld), Delivered: w.post.sink.Received(),
		Rejects: r.Rejects, Traces: r.Traces, Submissions: w.submissions, Leeway: w.leeway,
	}, nil
}

// SkipObservation does to the platform what a check on metrics or alerts does.
func (w *World) SkipObservation() error {
	if err := w.BeginStep(true); err != nil {
		return err
	}
	return w.sample()
}

// TriggerFiles returns the triggers that a scenario in dir could submit from its project.
func (ps *Projects) TriggerFiles(dir string) (*project.Project, []trigger.File, error) {
	p, err := ps.For(dir, nil)
	if err != nil {
		return nil, nil, err
	}
	files, err := ps.triggers(p, dir)
	return p, files, err
}

func (w *World) sharesCache(s *project.Service) bool {
	lookups := 0
	for _, program := range w.active {
		for _, step := range program.Steps {
			if step.Service == s && s.Cache > 0 {
				lookups++
			}
		}
	}
	return lookups > 1
}

var errMishap = errors.New("the connection broke")

// A flakySender has mishaps, and notes whether it had one.
type flakySender struct {
	deliver.Sender
	mishap    func() Mishap
	hasFailed bool
}

func (s *flakySender) Send(ctx context.Context, n engine.Notification) error {
	mishap := s.mishap()
	if mishap != LostRequest {
		if err := s.Sender.Send(ctx, n); err != nil || mishap == NoMishap {
			return err
		}
	}
	s.hasFailed = true
	return errMishap
}

// flush tries all that is due. The retries after a mishap take no time, because
// a scenario's checks may rely on the moment of delivery.
func (w *World) flush(o *outlet) (all deliver.Result) {
	if o.down || w.setup.Variation.Mishap == nil {
		return o.Flush(w.ctx, w.clock, w.post.sink)
	}
	for {
		sender := flakySender{Sender: w.post.sink, mishap: w.setup.Variation.Mishap}
		result := o.Flush(w.ctx, w.clock, &sender)
		all.Delivered, all.Withheld = append(all.Delivered, result.Delivered...), append(all.Withheld, result.Withheld...)
		if all.Failed += result.Failed; !sender.hasFailed {
			return all
		}
		o.RetryNow()
	}
}
