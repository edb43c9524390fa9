// Package daemon is a whole worker process: the engine on Kafka, with its schema
// registry, services, webhook delivery, telemetry and health checks.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/pprof"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/deliver"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/lookup"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/telemetry/monitor"
)

// Config describes a worker. What is left out is as weir.yaml says.
type Config struct {
	Project *project.Project
	// Worker holds the name, data folder, budgets, times and hooks. New fills in
	// what is nil of Client, Schemas and Services, and the telemetry.
	Worker   kafka.Config
	Senders  map[string]deliver.Sender
	Settings *monitor.Settings
	// Logs takes the log, as JSON lines.
	Logs io.Writer
}

// A Daemon is ready to Run, once.
type Daemon struct {
	Monitor *monitor.Monitor
	// Connection holds the options that reach the brokers.
	Connection []kgo.Opt

	runtime   *kafka.Runtime
	deliverer *deliver.Deliverer
	closers   []func()
}

// New checks all that can be checked without a connection.
func New(c Config) (d *Daemon, err error) {
	d = &Daemon{}
	if err := d.assemble(c); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (d *Daemon) assemble(c Config) (err error) {
	p, worker := c.Project, c.Worker
	if worker.Library, err = engine.NewLibrary(p); err != nil {
		return err
	}
	areSendersOwn := c.Senders != nil
	if err := d.connect(&c, &worker); err != nil {
		return err
	}
	if c.Settings != nil {
		d.Monitor, err = monitor.StartWith(*c.Settings, p, worker.Worker, worker.Client, c.Logs)
	} else {
		d.Monitor, err = monitor.Start(p, worker.Worker, worker.Client, c.Logs)
	}
	if err != nil {
		return err
	}
	d.closers = append(d.closers, d.Monitor.Close)
	worker.Recorder, worker.Log = d.Monitor.Recorder, d.Monitor.Log.Logger
	worker.Committed = func(checkpoint engine.Checkpoint, status engine.Status) {
		if d.Monitor.Log.Traces(checkpoint.Traces); c.Worker.Committed != nil {
			c.Worker.Committed(checkpoint, status)
		}
	}
	d.runtime, d.Connection = kafka.New(worker), worker.Client
	d.deliverer, err = deliver.New(deliver.Config{
		Project: p, Kafka: worker.Client, Senders: c.Senders, From: d.runtime.DeliversFrom, DeliversTests: areSendersOwn,
		Observer: worker.Recorder, Log: worker.Log, Now: d.runtime.Now,
	})
	return err
}

// connect reports every missing address and ${VARIABLE} at once.
func (d *Daemon) connect(c *Config, worker *kafka.Config) error {
	p := c.Project
	var brokersErr, registryErr, servicesErr, webhooksErr error
	if worker.Client == nil {
		worker.Client, brokersErr = kafka.ClientOptions(p.Kafka)
	}
	if worker.Schemas == nil && slices.ContainsFunc(p.Inputs, func(in *project.Input) bool { return in.Format == project.Avro }) {
		var schemas *registry.Client
		if schemas, registryErr = registry.New(p.Registry); registryErr == nil {
			worker.Schemas, d.closers = schemas.Lookup, append(d.closers, schemas.Close)
		}
	}
	if worker.Services == nil {
		var services *lookup.Services
		if services, servicesErr = lookup.New(p); servicesErr == nil {
			worker.Services, d.closers = services, append(d.closers, services.Close)
		}
	}
	if c.Senders == nil {
		c.Senders, webhooksErr = deliver.Webhooks(p)
		if webhooksErr == nil {
			worker.Webhooks, webhooksErr = deliver.Fingerprints(p)
		}
	} else {
		worker.Webhooks = map[string]string{}
		for channel := range c.Senders {
			worker.Webhooks[channel] = "no address"
		}
	}
	return errors.Join(brokersErr, registryErr, servicesErr, webhooksErr)
}

// Run works until ctx ends, and then shuts down cleanly.
func (d *Daemon) Run(ctx context.Context) error {
	defer d.close()
	if err := d.runtime.Prepare(ctx); errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	parts, running := errgroup.WithContext(ctx)
	parts.Go(func() error { return d.runtime.Run(running) })
	parts.Go(func() error { return d.deliver(running) })
	parts.Go(func() error { d.recordBacklog(running); return nil })
	return parts.Wait()
}

// deliver starts once the clock is known, since hours and expiry go by it.
func (d *Daemon) deliver(ctx context.Context) error {
	if !d.runtime.AwaitClock(ctx) {
		return nil
	}
	return d.deliverer.Run(ctx)
}

// Holds says which quiet partitions hold triggers back, and what to do about it.
func (d *Daemon) Holds() []string { return d.runtime.Holds() }

func (d *Daemon) recordBacklog(ctx context.Context) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		for _, channel := range d.deliverer.Status() {
			d.Monitor.Recorder.Undelivered(channel.Channel, channel.Waiting, channel.OldestAge)
		}
	}
}

func (d *Daemon) close() {
	for _, closer := range slices.Backward(d.closers) {
		closer()
	}
}

// IsReady reports whether the worker has restored its shards and is committing.
func (d *Daemon) IsReady() bool { return d.runtime.IsReady() }

// AwaitReady returns once the worker is ready, or ctx has ended.
func (d *Daemon) AwaitReady(ctx context.Context) error {
	for tick := time.Tick(5 * time.Millisecond); !d.IsReady(); {
		select {
		case <-tick:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// Mount adds /healthz, /readyz, /metrics and two profiles. A worker that cannot reach its
// brokers is healthy and not ready, since restarting it would not help.
func (d *Daemon) Mount(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !d.IsReady() {
			http.Error(w, "not ready: restoring, or unable to commit", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	mux.Handle("GET /metrics", d.Monitor.Handler())
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.Handle("GET /debug/pprof/heap", pprof.Handler("heap"))
}
