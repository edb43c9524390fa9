// Package world holds one running scenario: its clock, its platform, what it
// has sent and what it has checked. Each step of the language is a method here.
// Times are in epoch milliseconds.
package world

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/fakes/live"
	"github.com/weirlab/weir/fakes/service"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/generators"
)

// A Target makes the empty platform on which one scenario runs.
type Target func(ctx context.Context, p *project.Project, services engine.Services) (fakes.Platform, error)

// A Setup is what a scenario starts from.
type Setup struct {
	Target   Target
	Projects *Projects
	// Feature is the path of the scenario's file.
	Feature string
	// Inline is the scenario's first `the platform:`, if it has one. It is known
	// ahead because a step before it may need the time zone.
	Inline *script.Doc
	// Attention is known ahead too: what was not watched cannot be checked later.
	Attention Attention
	Variation Variation
}

// A World is one scenario. It is not safe for concurrent use.
type World struct {
	ctx   context.Context
	setup Setup

	project  *project.Project
	platform fakes.Platform
	// live is nil unless the platform is.
	live     *visit
	services service.Fake
	post     *post
	// watch is nil if the scenario is Unwatched.
	watch *watch
	// feeds is in the order of project.Inputs.
	feeds []*feed

	clock int64
	// stepStart is the clock at the start of the running step.
	stepStart int64
	// running is set by the first row or traffic. Until then nothing is pinged,
	// so that the clock can still be set back.
	running bool
	// settledAt is the clock at the last settling. No watermark is below it.
	settledAt int64
	// nextRow is the earliest time for a row that has none of its own.
	nextRow     int64
	lastArrival int64
	// stale is set while the engine has not seen the latest input, clock or repair.
	stale bool

	stopped, paused, checkpointsFailing bool

	// active holds the submitted triggers by id, and versions all that ever were.
	active   map[string]*trigger.Program
	versions map[version]*trigger.Program
	// events and fillers are kept to explain and to refuse.
	events  []event
	fillers []filler
	// submissions and leeway are kept for the Outcome.
	submissions []Submission
	leeway      Leeway

	checked bool
	// These count the results that checks have already covered.
	seenSent, seenWithheld int
	late, failed           rejectCursor
}

// A feed is an input with its generator.
type feed struct {
	*generators.Producer
	traffic generators.Steady
	// stopped means no pings and no traffic. Rows still go through.
	stopped bool
	// quietSince is when a stopped feed last carried a record.
	quietSince int64
}

// New returns a world that loads its project when a step first needs it.
func New(ctx context.Context, setup Setup) *World {
	return &World{
		ctx: ctx, setup: setup,
		settledAt: engine.Never, nextRow: engine.Never, lastArrival: engine.Never,
		active: map[string]*trigger.Program{}, versions: map[version]*trigger.Program{},
	}
}

// Context returns the context of the run.
func (w *World) Context() context.Context { return w.ctx }

// UsePlatform makes the scenario use a project written in it, instead of weir.yaml.
func (w *World) UsePlatform(doc *script.Doc) error {
	if doc == w.setup.Inline {
		return nil
	}
	if len(w.versions) > 0 || w.running {
		return errors.New("the platform cannot change once it has a trigger or an event; put this step before them")
	}
	if err := w.Close(); err != nil {
		return err
	}
	previous := w.project
	clock, moved := w.clock, previous != nil && w.clock != startOfTime(previous)
	w.setup.Inline, w.project, w.platform, w.feeds = doc, nil, nil, nil
	if err := w.open(); err != nil || !moved {
		return err
	}
	w.setClock(clock)
	return w.startWatch()
}

// BeginStep readies the world for a step, and notes whether that is a check.
func (w *World) BeginStep(isCheck bool) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	w.checked = w.checked || isCheck
	err := w.open()
	w.followWall()
	w.stepStart = w.clock
	return err
}

func (w *World) open() error {
	if w.platform != nil {
		return nil
	}
	p, err := w.setup.Projects.For(filepath.Dir(w.setup.Feature), w.setup.Inline)
	if err != nil {
		return err
	}
	platform, err := w.setup.Target(w.ctx, p, &w.services)
	if errors.Is(err, live.ErrNowhere) {
		return ProjectError{err}
	} else if err != nil {
		return fmt.Errorf("starting the platform: %w", err)
	}
	w.project, w.platform, w.post = p, platform, newPost(p)
	for _, in := range p.Inputs {
		w.feeds = append(w.feeds, &feed{Producer: generators.NewProducer(platform, in)})
		w.feeds[in.Index].Hash = w.setup.Variation.Hash
	}
	if running, isLive := platform.(fakes.Live); isLive {
		w.live = &visit{Live: running, expected: -1}
	}
	w.setClock(startOfTime(p))
	return w.startWatch()
}

// Finish fails a scenario whose steps all passed, if that proves nothing or
// hides a loss.
func (w *World) Finish() error {
	if !w.checked {
		return errors.New(`the scenario checks nothing; end it with a step such as "no notification is sent"`)
	}
	if !w.running || w.isForeign() {
		return nil
	}
	// An event can still fail in a trigger that it has not reached yet.
	if err := w.release(); err != nil {
		return err
	}
	return w.unexpectedRejects()
}

// Close stops the platform.
func (w *World) Close() error {
	if w.platform == nil {
		return nil
	}
	return w.platform.Close(context.WithoutCancel(w.ctx))
}

func (w *World) feed(name string) (*feed, error) {
	if in := w.project.Input(name); in != nil {
		return w.feeds[in.Index], nil
	}
	return nil, unknown("source or table", name, w.inputNames())
}

func (w *World) inputNames() []string {
	return names(w.project.Inputs, func(in *project.Input) string { return in.Name })
}

func names[T project.Input | project.Service | project.Channel](all []*T, nameOf func(*T) string) []string {
	list := make([]string, len(all))
	for i, each := range all {
		list[i] = nameOf(each)
	}
	return list
}

func unknown(what, name string, known []string) error {
	return fmt.Errorf("there is no %s %s%s", what, diag.Quote(name), diag.Suggest(name, known))
}

// at gives an error a place, unless it has one.
func at(place diag.Place, err error) error {
	var problems diag.Problems
	problems.Include(place, err)
	return problems.Err()
}
