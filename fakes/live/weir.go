package live

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/fakes"
)

// A weir is one scenario's view of a running Weir. Its triggers run there under
// ids of their own, beside those that are in force.
type weir struct {
	topics
	control kafka.Control
	web     client
	workers []*worker
	// suffix ends the ids of the scenario's triggers. The two sets hold them without it.
	suffix            string
	submitted, active map[string]bool
	// status is of all workers. held is what has come but is after the scenario's clock.
	status engine.Status
	held   []engine.Notification
}

type worker struct {
	url string
	// traced is how many traces it had at the last look.
	traced int
}

func (t Target) joinWeir(ctx context.Context, p *project.Project) (_ fakes.Platform, err error) {
	w := &weir{suffix: ".test-" + strings.ToLower(rand.Text()[:6]), submitted: map[string]bool{}, active: map[string]bool{}}
	if w.web, err = t.dial(); err != nil {
		return nil, err
	}
	for _, url := range t.URLs {
		b, err := w.web.ask(ctx, url, "")
		if err != nil {
			return nil, err
		} else if b.Project != p.Name {
			return nil, fmt.Errorf("the platform at --url runs the project %s, and the scenario is of %q", diag.Quote(b.Project), p.Name)
		}
		if w.workers = append(w.workers, &worker{url, b.Traced}); len(b.Brokers) > 0 {
			p.Kafka, p.Registry = project.Kafka{Brokers: b.Brokers}, project.Registry{URL: b.Registry, Kind: p.Registry.Kind}
		}
	}
	names := kafka.Topics{Project: p}
	if err := w.open(ctx, p, t.Wait, names.Own(engine.NotificationsTopic), names.Own(engine.WithheldTopic), names.Own(engine.RejectsTopic)); err != nil {
		return nil, err
	}
	w.control = kafka.Control{Client: w.Client, Topics: names}
	return w, nil
}

// IsForeign implements fakes.Live.
func (*weir) IsForeign() bool { return false }

// Control implements fakes.Platform. A trigger that does not compile here is not
// sent, since only one that does can be given another id.
func (w *weir) Control(ctx context.Context, request control.Request) (verdict control.Verdict, err error) {
	id := request.Trigger
	if request.Action == control.Submit {
		program, err := trigger.Compile(w.Project, request.Text, diag.Place{File: request.File, Line: request.Line, Column: request.Column})
		if err != nil {
			return control.Verdict{Rejection: err.Error()}, nil
		}
		id = program.ID
		if request.Text, err = isolate(request.Text, id, id+w.suffix); err != nil {
			return verdict, err
		}
		// A request that times out may still be accepted, so it is withdrawn in any case.
		w.submitted[id], request.IsTest = true, true
	}
	request.Trigger = id + w.suffix
	ctx, cancel := context.WithTimeoutCause(ctx, w.wait, fmt.Errorf("gave up after %s", w.wait))
	defer cancel()
	verdicts, err := w.control.Request(ctx, request)
	if err != nil {
		return verdict, err
	}
	verdict = verdicts[0]
	if verdict.Trigger, verdict.Rejection = id, strings.ReplaceAll(verdict.Rejection, w.suffix, ""); verdict.Rejection == "" {
		w.active[id] = request.Action == control.Submit
	}
	return verdict, nil
}

// Produce implements fakes.Platform.
func (w *weir) Produce(ctx context.Context, in *project.Input, partition int, r engine.Record) (int64, error) {
	r.Headers = append(slices.Clip(r.Headers), engine.Header{Key: engine.TestHeader})
	return w.topics.Produce(ctx, in, partition, r)
}

// Sync implements fakes.Platform.
func (w *weir) Sync(ctx context.Context) error { return w.await(ctx, engine.Never, engine.Forever) }

// Settle implements fakes.Live. It proves that nothing more will come.
func (w *weir) Settle(ctx context.Context, until, _ int64) (unproved string, err error) {
	return "", w.await(ctx, until, until)
}

// await waits until the triggers have got to one time, and shows what they made before another.
func (w *weir) await(ctx context.Context, reached, shown int64) error {
	patience := w.wait
	for _, in := range w.Project.Inputs {
		patience = max(patience, w.wait+time.Duration(in.Lateness)*time.Millisecond)
	}
	for deadline, ticks := time.Now().Add(patience), time.Tick(poll); ; <-ticks {
		if err := w.look(ctx); err != nil {
			return err
		}
		if cause := w.holdUp(reached); cause == "" {
			break
		} else if time.Now().After(deadline) {
			return fmt.Errorf("the check cannot settle: after %s, %s", patience, cause)
		}
	}
	// A commit is reported a moment before its markers are in every partition.
	if err := w.read(ctx, true, w.take); err != nil {
		return err
	}
	w.held = slices.DeleteFunc(w.held, func(n engine.Notification) bool {
		list, isShown := &w.results.Sent, n.Time.UnixMilli() < shown
		if n.Reason != "" {
			list = &w.results.Withheld
		}
		if isShown {
			*list = append(*list, n)
		}
		return isShown
	})
	return nil
}

func (w *weir) look(ctx context.Context) error {
	w.status = engine.Status{}
	for _, worker := range w.workers {
		b, err := w.web.ask(ctx, worker.url, fmt.Sprint("?after=", worker.traced))
		if err != nil {
			return err
		}
		worker.traced = b.Traced
		w.status.Merge(b.Status)
		for _, trace := range b.Traces {
			var isOwn bool
			if trace.Trigger, isOwn = strings.CutSuffix(trace.Trigger, w.suffix); isOwn && trace.Index >= isolatingTraces {
				w.results.Traces = append(w.results.Traces, trace)
			}
		}
	}
	w.results.Status = engine.Status{Watermarks: w.status.Watermarks}
	for _, waiting := range w.status.Waiting {
		if id, isOwn := strings.CutSuffix(waiting.Trigger, w.suffix); isOwn {
			waiting.Trigger, waiting.What = id, strings.ReplaceAll(waiting.What, w.suffix, "")
			w.results.Status.Waiting = append(w.results.Status.Waiting, waiting)
		}
	}
	return nil
}

// holdUp says what the engine has yet to do, or nothing.
func (w *weir) holdUp(until int64) string {
	if w.status.Shards < w.Project.Shards {
		return fmt.Sprintf("the workers at --url have %d of the %d shards; give --url for each worker", w.status.Shards, w.Project.Shards)
	}
	for event := range w.produced {
		if !slices.ContainsFunc(w.status.Partitions, func(p engine.PartitionStatus) bool {
			return p.Input == event.Input && p.Partition == event.Partition && p.Offset > event.Offset
		}) {
			return fmt.Sprintf("the engine has not read the scenario's events in %q", event.Input)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(w.active)) {
		if w.active[id] && w.status.ProgressOf(id+w.suffix) < until {
			return fmt.Sprintf("the trigger %q has not caught up%s", id, w.behind(until))
		}
	}
	return ""
}

func (w *weir) behind(until int64) string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(w.status.Watermarks)) {
		if w.status.Watermarks[name] < until {
			names = append(names, diag.Quote(name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; the watermark is held by " + strings.Join(names, " and ") + ", and a live check never moves it, so each partition needs events or pings"
}

func (w *weir) take(topic string, record engine.Record) error {
	var read fakes.Results
	role := engine.Topic(strings.TrimPrefix(topic, w.Project.Topic("")))
	if err := read.Add(role, record.Value); err != nil {
		return fmt.Errorf("offset %d of %q: %w", record.Offset, topic, err)
	}
	for _, n := range slices.Concat(read.Sent, read.Withheld) {
		var isOwn bool
		if n.Trigger, isOwn = strings.CutSuffix(n.Trigger, w.suffix); isOwn {
			w.held = append(w.held, n)
		}
	}
	for _, reject := range read.Rejects {
		id, isOwn := strings.CutSuffix(reject.Trigger, w.suffix)
		if reject.Trigger = id; w.produced[reject.Position] && (isOwn || id == "") {
			w.results.Rejects = append(w.results.Rejects, reject)
		}
	}
	return nil
}

// Close withdraws the scenario's triggers.
func (w *weir) Close(ctx context.Context) error {
	defer w.web.Close()
	defer w.Kafka.Close()
	var requests []control.Request
	for id := range w.submitted {
		requests = append(requests, control.Request{Action: control.Withdraw, Trigger: id + w.suffix})
	}
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("gave up after %s", answerTimeout))
	defer cancel()
	// One that is not in force is refused, which is as good.
	if _, err := w.control.Request(ctx, requests...); err != nil {
		return fmt.Errorf("withdrawing the triggers *%s: %w", w.suffix, err)
	}
	return nil
}
