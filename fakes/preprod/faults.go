package preprod

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/generators/traffic"
)

// FaultKind is a way in which a platform goes wrong.
type FaultKind string

// The kinds of fault. Their targets are a source, nothing, a channel and a service.
const (
	GeneratorStops  FaultKind = "generator-stops"
	LateEvents      FaultKind = "late-events"
	MalformedEvents FaultKind = "malformed-events"

	CheckpointsFail FaultKind = "checkpoints-fail"
	EnginePaused    FaultKind = "engine-paused"
	EngineStopped   FaultKind = "engine-stopped"

	ChannelDown FaultKind = "channel-down"
	ChannelSlow FaultKind = "channel-slow"

	ServiceDown FaultKind = "service-down"
	ServiceSlow FaultKind = "service-slow"
)

// The units of a fault's amount.
const (
	Share   = "share"
	Seconds = "seconds"
)

const (
	defaultShare = 0.1
	maxSeconds   = 3600
)

// A Fault is one that can be injected.
type Fault struct {
	Kind        FaultKind `json:"kind"`
	Target      string    `json:"target"`
	Description string    `json:"description"`
	// Alert names the alert that the fault fires in time, with the default amount.
	Alert    string `json:"alert"`
	IsActive bool   `json:"active"`
	// Amount is the default while the fault is not active. Unit is empty if it has none.
	Amount float64 `json:"amount"`
	Unit   string  `json:"unit"`
}

type fault struct {
	Fault
	// injected is the amount, or 1 for a fault without any, or 0.
	injected float64
	apply    func(injected float64) error
}

type faults struct {
	mu  sync.Mutex
	all []*fault
}

func (f *faults) add(description Fault, apply func(injected float64)) {
	f.all = append(f.all, &fault{Fault: description, apply: func(injected float64) error {
		apply(injected)
		return nil
	}})
}

func (f *faults) list(e *Environment) {
	f.add(Fault{Kind: CheckpointsFail, Description: "The engine cannot commit its work", Alert: "CheckpointsFailing"},
		func(on float64) { e.worker.commitsFail.Store(on > 0) })
	f.add(Fault{Kind: EnginePaused, Description: "The engine runs but reads nothing", Alert: "ConsumerLag"},
		func(on float64) { e.worker.isPaused.Store(on > 0) })
	f.all = append(f.all, &fault{Fault: Fault{Kind: EngineStopped, Description: "The engine is not running", Alert: "EngineDown"}, apply: func(on float64) error {
		if e.worker.stop(); on > 0 {
			return nil
		}
		return e.launch()
	}})
	for _, in := range e.Project.Inputs {
		if in.HasWatermark {
			f.listSource(e.feeder, in)
		}
	}
	seconds := func(amount float64) time.Duration { return time.Duration(amount * float64(time.Second)) }
	// A call takes a second longer than its time-out by default.
	tooSlow := func(timeoutMs int64) float64 { return min(float64(timeoutMs)/1000+1, maxSeconds) }
	for _, c := range e.Project.Channels {
		f.add(Fault{Kind: ChannelDown, Target: c.Name, Description: "The campaign system refuses its notifications", Alert: "DeliveryFailing"},
			func(on float64) { e.Sink.SetDown(c.Name, on > 0) })
		f.add(Fault{Kind: ChannelSlow, Target: c.Name, Description: "The campaign system takes this long for each notification", Amount: 3, Unit: Seconds},
			func(amount float64) { e.Sink.SetChannelDelay(c.Name, seconds(amount)) })
	}
	for _, s := range e.Project.Services {
		f.add(Fault{Kind: ServiceDown, Target: s.Name, Description: "No lookup is answered", Alert: "ServiceFailing"},
			func(on float64) { e.Services.SetDown(s.Name, on > 0) })
		f.add(Fault{Kind: ServiceSlow, Target: s.Name, Description: "Each lookup takes this long", Alert: "ServiceFailing", Amount: tooSlow(s.Timeout), Unit: Seconds},
			func(amount float64) { e.Services.SetDelay(s.Name, seconds(amount)) })
	}
}

func (f *faults) listSource(feeder *traffic.Feeder, in *project.Input) {
	f.add(Fault{Kind: GeneratorStops, Target: in.Name, Description: "Neither events nor pings arrive", Alert: "PingsMissing"},
		func(on float64) { feeder.SetStopped(in, on > 0) })
	var usual traffic.Shares
	feeder.Adjust(func(s *traffic.Stream) { usual = *s.Shares(in) })
	f.add(Fault{Kind: LateEvents, Target: in.Name, Description: "This share of its events comes too late", Alert: "LateEvents", Amount: defaultShare, Unit: Share},
		func(share float64) {
			feeder.Adjust(func(s *traffic.Stream) { s.Shares(in).Late = cmp.Or(share, usual.Late) })
		})
	f.add(Fault{Kind: MalformedEvents, Target: in.Name, Description: "This share of its events cannot be read", Alert: "FailedEvents", Amount: defaultShare, Unit: Share},
		func(share float64) {
			feeder.Adjust(func(s *traffic.Stream) { s.Shares(in).Malformed = cmp.Or(share, usual.Malformed) })
		})
}

// Faults returns all that can be injected.
func (e *Environment) Faults() []Fault {
	e.faults.mu.Lock()
	defer e.faults.mu.Unlock()
	all := make([]Fault, len(e.faults.all))
	for i, f := range e.faults.all {
		if all[i] = f.Fault; f.Unit != "" {
			all[i].Amount = cmp.Or(f.injected, f.Amount)
		}
		all[i].IsActive = f.injected > 0
	}
	return all
}

// Inject starts a fault, or changes its amount. 0 is the default amount.
func (e *Environment) Inject(kind FaultKind, target string, amount float64) error {
	f, err := e.faults.find(kind, target)
	switch {
	case err != nil:
		return err
	case f.Unit == "":
		return e.set(f, 1)
	case f.Unit == Share && (amount >= 0 && amount <= 1), f.Unit == Seconds && (amount >= 0 && amount <= maxSeconds):
		return e.set(f, cmp.Or(amount, f.Amount))
	}
	return fmt.Errorf("the amount %v is out of range: a share is from 0 to 1, and a delay from 0 to %d seconds", amount, maxSeconds)
}

// Heal ends a fault, if it is active.
func (e *Environment) Heal(kind FaultKind, target string) error {
	f, err := e.faults.find(kind, target)
	if err != nil {
		return err
	}
	return e.set(f, 0)
}

func (e *Environment) set(f *fault, injected float64) (err error) {
	e.faults.mu.Lock()
	defer e.faults.mu.Unlock()
	if err = context.Cause(e.life); err != nil || f.injected == injected {
		return err
	}
	if err = f.apply(injected); err == nil {
		f.injected = injected
	}
	return err
}

func (f *faults) find(kind FaultKind, target string) (*fault, error) {
	var kinds, targets []string
	for _, known := range f.all {
		if known.Kind == kind && known.Target == target {
			return known, nil
		} else if known.Kind == kind {
			targets = append(targets, known.Target)
		} else if !slices.Contains(kinds, string(known.Kind)) {
			kinds = append(kinds, string(known.Kind))
		}
	}
	switch {
	case len(targets) == 0:
		return nil, fmt.Errorf("this project has no fault %s%s", diag.Quote(string(kind)), diag.Suggest(string(kind), kinds))
	case targets[0] == "":
		return nil, fmt.Errorf("the fault %q takes no target", kind)
	}
	return nil, fmt.Errorf("the fault %q has no target %s%s", kind, diag.Quote(target), diag.Suggest(target, targets))
}
