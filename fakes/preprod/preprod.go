// Package preprod runs a whole platform on the wall's clock: Kafka, a schema
// registry, the engine, generated traffic, and fakes for all that is around
// them. It calls no real webhook or service, and needs no ${VARIABLES}.
package preprod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/daemon"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/fakes/broker"
	"github.com/weirlab/weir/fakes/preprod/containers"
	"github.com/weirlab/weir/fakes/service"
	"github.com/weirlab/weir/fakes/sink"
	"github.com/weirlab/weir/fakes/source"
	"github.com/weirlab/weir/generators"
	"github.com/weirlab/weir/generators/traffic"
)

const (
	keptNotifications = 10_000
	// filePoll is the time between two looks at the triggers and the watched folder.
	filePoll = 250 * time.Millisecond
)

// Options set up an Environment. Only Project is needed.
type Options struct {
	Project *project.Project
	// DataDir keeps topics, schemas and state from one start to the next. Without
	// it they are in a temporary folder, which Close removes.
	DataDir string
	// Inbox is the watched folder; by default "inbox" in the data folder.
	Inbox string
	// KafkaPort and RegistryPort are on loopback, and by default free ones.
	KafkaPort, RegistryPort int
	// Containers, unless it is nil, runs the real servers in Docker.
	Containers *containers.Options

	Seed uint64
	// NoTraffic leaves only the pings, until SetRate.
	NoTraffic bool
	// Retention is for how long the embedded broker keeps events that the engine has read.
	Retention time.Duration

	// Logs takes the engine's log, as JSON lines. Notices takes a line for each
	// trigger that is reloaded and each file that is sent.
	Logs, Notices io.Writer
}

// An Address says where a part of the environment is.
type Address struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// An Environment is a running platform. It is safe to share.
type Environment struct {
	// Project is that of the options, with this environment's brokers and registry.
	Project *project.Project
	// Connection holds the options that reach the brokers.
	Connection []kgo.Opt
	Control    kafka.Control
	Addresses  []Address
	// Servers holds the addresses and logins of the containers, if there are any.
	Servers containers.Servers
	// Inbox is the watched folder.
	Inbox string
	// Sink takes the notifications of every channel.
	Sink     *sink.Sink
	Services *service.Fake

	options Options
	dataDir string
	// embedded is nil if Kafka is in a container.
	embedded *broker.Broker
	source   *source.Source
	feeder   *traffic.Feeder
	worker   worker
	faults   faults

	// life ends with Close, or with the error of a part that cannot go on.
	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
	closers []func() error
}

var errClosed = errors.New("the environment is closed")

// Start returns once the engine is ready, with the project's triggers in force.
// ctx bounds only the start.
func Start(ctx context.Context, o Options) (*Environment, error) {
	o.Logs, o.Notices, o.Retention = cmp.Or(o.Logs, io.Discard), cmp.Or(o.Notices, io.Discard), cmp.Or(o.Retention, DefaultRetention)
	e := &Environment{Project: new(*o.Project), Sink: sink.NewKeeping(keptNotifications), options: o}
	e.life, e.end = context.WithCancelCause(context.WithoutCancel(ctx))
	starting, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(e.life, func() { cancel(context.Cause(e.life)) })()
	if err := e.start(starting); err != nil {
		return nil, errors.Join(cmp.Or(context.Cause(starting), err), e.Close())
	}
	return e, nil
}

func (e *Environment) start(ctx context.Context) error {
	if e.options.Retention < time.Second {
		return errors.New("the retention must be at least 1s")
	}
	plan, err := traffic.Read(e.Project)
	if err != nil {
		return err
	}
	if e.Services, err = service.Canned(e.Project); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{e.openFolder, e.startServers, e.connect, e.startEngine, e.followTriggers} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return e.startSources(ctx, plan)
}

func (e *Environment) openFolder(context.Context) (err error) {
	if e.dataDir = e.options.DataDir; e.dataDir == "" {
		if e.dataDir, err = os.MkdirTemp("", "weir-up-"); err != nil {
			return err
		}
		e.closers = append(e.closers, func() error { return os.RemoveAll(e.dataDir) })
	}
	folder, err := daemon.OpenFolder(e.dataDir)
	if err != nil {
		return err
	}
	e.Inbox, e.closers = cmp.Or(e.options.Inbox, filepath.Join(e.dataDir, "inbox")), append(e.closers, folder.Close)
	return claim(e.dataDir, e.Project.Name)
}

// claim marks a data folder as a project's. Sources' topics and schemas are not
// named after their project, so another one would read them as its own.
func claim(dir, name string) error {
	file := filepath.Join(dir, "project")
	switch owner, err := os.ReadFile(file); {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(owner) == 0:
		return os.WriteFile(file, []byte(name), 0o600)
	case err != nil:
		return fmt.Errorf("the data folder: %w", err)
	case string(owner) != name:
		return fmt.Errorf("the data folder %s is that of the project %q, and this is %q; give each project its own, or delete it to start empty", dir, owner, name)
	}
	return nil
}

func (e *Environment) startSources(ctx context.Context, plan *traffic.Plan) error {
	topics, err := generators.Connect(ctx, e.Project)
	if err != nil {
		return err
	}
	e.onClose(topics.Close)
	e.source = source.New(topics)
	inbox, err := e.source.Folder(e.Inbox)
	if err != nil {
		return err
	}
	stream := plan.Start(e.options.Seed, time.Now().UnixMilli()-1)
	for _, in := range e.Project.Inputs {
		if e.options.NoTraffic {
			stream.Silence(in)
		}
		// Other producers can then find the schema's id in the registry.
		if in.Format == project.Avro {
			if _, err := topics.Register(ctx, in, in.Schema); err != nil {
				return err
			}
		}
	}
	if e.feeder, err = traffic.NewFeeder(stream, topics, "weir-up"); err != nil {
		return err
	}
	e.faults.list(e)
	e.running.Go(func() { e.fail(e.feeder.Run(e.life)) })
	e.every(filePoll, func() {
		for _, file := range inbox.Scan(e.life) {
			if file.Err != nil {
				e.notice(fmt.Sprintf("%s: %v", file.Path, file.Err))
			} else {
				e.notice(fmt.Sprintf("%s: sent %d", file.Path, file.Events))
			}
		}
	})
	return nil
}

func (e *Environment) onClose(stop func()) {
	e.closers = append(e.closers, func() error {
		stop()
		return nil
	})
}

func (e *Environment) every(interval time.Duration, work func()) {
	e.running.Go(func() {
		for ticks := time.Tick(interval); ; work() {
			select {
			case <-ticks:
			case <-e.life.Done():
				return
			}
		}
	})
}

func (e *Environment) notice(line string) {
	if e.life.Err() == nil {
		fmt.Fprintln(e.options.Notices, line)
	}
}

func (e *Environment) fail(err error) {
	if err != nil {
		e.end(err)
	}
}

// Wait returns nil when ctx ends, or sooner the error of a part that cannot go on.
func (e *Environment) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-e.life.Done():
		return context.Cause(e.life)
	}
}

// Close stops everything, and removes all but a DataDir. Call it once.
func (e *Environment) Close() (err error) {
	e.end(errClosed)
	e.running.Wait()
	for _, closer := range slices.Backward(e.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// Push writes a JSON object, an array of them or JSON Lines to a source or table.
// An event without a time happens now.
func (e *Environment) Push(ctx context.Context, input string, events []byte) ([]engine.Position, error) {
	return e.source.Push(ctx, input, events)
}

// Mount adds the engine's /healthz, /readyz, /metrics and /live, and the fakes'
// /ingest, /sink and /services.
func (e *Environment) Mount(mux *http.ServeMux) {
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		mux.HandleFunc("GET "+path, e.serveEngine)
	}
	mux.Handle("GET /sink", e.Sink)
	mux.Handle("POST /sink", e.Sink)
	e.worker.feed.Mount(mux)
	e.source.Mount(mux)
	e.Services.Mount(mux, e.Project)
}
