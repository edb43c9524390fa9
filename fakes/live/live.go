// Package live runs scenarios on a platform that is already running, on the
// wall's clock: on Weir, or on any engine that reads and writes Kafka.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/generators"
)

// ErrNowhere reports a Target without URLs for a project without a foreign engine.
var ErrNowhere = errors.New(`--on live needs --url, as weir up prints it, or an "engine" section in weir.yaml`)

// DefaultWait is that of a Target.
const DefaultWait = time.Minute

const (
	// poll is the time between two looks at the engine.
	poll = 25 * time.Millisecond
	// answerTimeout is how long brokers and workers have for one request.
	answerTimeout = 10 * time.Second
)

// A Target says where the platform is. Without URLs, the engine is the foreign
// one that a scenario's weir.yaml describes.
type Target struct {
	// URLs holds that of `weir up`, or that of each worker. Token goes with them.
	URLs  []string
	Token string
	// Brokers and Registry take the place of those in weir.yaml.
	Brokers  []string
	Registry string
	// Wait bounds the time that may pass in one step, and how long a check waits
	// beyond the lateness.
	Wait time.Duration
}

// New joins the platform for one scenario. Scenarios must take turns, since each
// one's triggers would see the other's events.
func (t Target) New(ctx context.Context, p *project.Project, _ engine.Services) (fakes.Platform, error) {
	p = new(*p)
	if len(t.Brokers) > 0 {
		p.Kafka.Brokers = t.Brokers
	}
	p.Registry.URL, t.Wait = cmp.Or(t.Registry, p.Registry.URL), cmp.Or(t.Wait, DefaultWait)
	switch {
	case len(t.URLs) > 0:
		return t.joinWeir(ctx, p)
	case p.Engine != nil:
		return t.joinForeign(ctx, p)
	}
	return nil, ErrNowhere
}

// topics is what both kinds of platform do on Kafka.
type topics struct {
	*generators.Kafka
	// Faults only completes fakes.Platform: a scenario that injects one is skipped.
	fakes.Faults
	wait    time.Duration
	fetcher *kafka.Fetcher
	cursors []*kafka.Cursor
	// produced holds the scenario's own events.
	produced map[engine.Position]bool
	results  fakes.Results
}

// open starts at the present ends of some topics.
func (t *topics) open(ctx context.Context, p *project.Project, wait time.Duration, outputs ...string) (err error) {
	if t.Kafka, err = generators.Connect(ctx, p); err != nil {
		return err
	}
	t.wait, t.fetcher, t.produced = wait, kafka.NewFetcher(t.Client), map[engine.Position]bool{}
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("gave up after %s", answerTimeout))
	defer cancel()
	var ends kadm.ListedOffsets
	if err = t.fetcher.Await(ctx, outputs...); err == nil {
		ends, err = kadm.NewClient(t.Client).ListEndOffsets(ctx, outputs...)
	}
	ends.Each(func(end kadm.ListedOffset) {
		t.cursors = append(t.cursors, &kafka.Cursor{Topic: end.Topic, Partition: int(end.Partition), Offset: end.Offset})
	})
	if err = cmp.Or(err, ends.Error()); err != nil {
		t.Close()
	}
	return err
}

// read visits what has been committed since the last call.
func (t *topics) read(ctx context.Context, awaitsOpen bool, visit func(topic string, r engine.Record) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, t.wait+answerTimeout, errors.New("the brokers do not answer"))
	defer cancel()
	for _, cursor := range t.cursors {
		err := t.fetcher.ReadToEnd(ctx, cursor, awaitsOpen, func(batch kafka.Batch) (err error) {
			for _, record := range batch.Records {
				err = cmp.Or(err, visit(cursor.Topic, record))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Produce implements fakes.Platform.
func (t *topics) Produce(ctx context.Context, in *project.Input, partition int, r engine.Record) (int64, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errors.New("the brokers do not answer"))
	defer cancel()
	record, err := t.Client.ProduceSync(ctx, generators.RecordOf(in.Topic, partition, r)).First()
	t.produced[engine.Position{Input: in.Name, Partition: partition, Offset: record.Offset}] = true
	return record.Offset, err
}

// Results implements fakes.Platform.
func (t *topics) Results() *fakes.Results { return &t.results }

// Patience implements fakes.Live.
func (t *topics) Patience() time.Duration { return t.wait }

var errShared = errors.New("a live platform is shared, so a scenario cannot disturb it")

// The clock is the wall's, and the workers and their metrics are not the scenario's.
func (*topics) SetClock(int64)                         {}
func (*topics) SetDue(engine.Due)                      {}
func (*topics) Observe(*fakes.Telemetry)               {}
func (*topics) Crash(context.Context) error            { return errShared }
func (*topics) Scale(context.Context, int) error       { return errShared }
func (*topics) SetStopped(context.Context, bool) error { return errShared }
