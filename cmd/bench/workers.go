//go:build linux

package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
)

// A contender runs jobs on Kafka, one at a time.
type contender interface {
	start(ctx context.Context, j job) ([]*process, error)
	// headStart is how long it may work before it writes a notification.
	headStart() time.Duration
	stop() error
	close()
}

func (b *bench) newContender(ctx context.Context, engine string, peerSettings ...string) (contender, error) {
	if engine == weir {
		return &workers{bench: b}, nil
	}
	return b.startJVM(ctx, engine, b.heap, peerSettings...)
}

// workers are processes of weir run.
type workers struct {
	bench     *bench
	job       job
	topics    kafka.Topics
	processes []*process
	addresses []string
}

func (w *workers) dir() string { return filepath.Join(w.bench.dir, w.job.name) }

func (w *workers) dataDir() string { return filepath.Join(w.dir(), "data") }

// start submits the triggers first, so that they see every event.
func (w *workers) start(ctx context.Context, j job) ([]*process, error) {
	w.job = j
	platform := strings.NewReplacer("name: bench", "name: "+j.name, "  events:\n", "  events:\n    topic: "+j.input+"\n").Replace(j.Platform())
	if err := os.Mkdir(w.dir(), 0o777); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(w.dir(), "weir.yaml"), []byte(platform), 0o666); err != nil {
		return nil, err
	}
	p, err := project.Load(w.dir())
	if err != nil {
		return nil, err
	}
	w.topics = kafka.Topics{Project: p}
	if err := kafka.EnsureTopics(ctx, j.cluster.client, w.topics.Specs(p.Shards), 0, slog.New(slog.DiscardHandler)); err != nil {
		return nil, err
	}
	for _, text := range j.triggers {
		if _, err := (kafka.Control{Client: j.cluster.client, Topics: w.topics}).Send(ctx, control.Request{Action: control.Submit, Text: text, CatchesUp: true}); err != nil {
			return nil, err
		}
	}
	return w.launch(ctx)
}

// launch starts the processes, on the data that earlier ones of this job have left.
func (w *workers) launch(ctx context.Context) ([]*process, error) {
	b, c := w.bench, w.job.cluster
	for number := range b.workers {
		address, err := freeAddress()
		if err != nil {
			return nil, err
		}
		args := []string{"run", w.dir(), "--brokers", c.address, "--registry", c.registry.URL, "--listen", address,
			"--memory", b.memory, "--checkpoint", b.checkpoint.String(), "--data", filepath.Join(w.dataDir(), fmt.Sprint(number))}
		p, err := startProcess(exec.CommandContext(ctx, b.binary, args...), w.dir())
		if err != nil {
			return nil, err
		}
		w.processes, w.addresses = append(w.processes, p), append(w.addresses, address)
	}
	return w.processes, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (w *workers) awaitReady(ctx context.Context) error {
	for _, address := range w.addresses {
		for !isReady(address) {
			if err := pause(ctx, 10*time.Millisecond); err != nil {
				return err
			}
		}
	}
	return nil
}

func isReady(address string) bool {
	response, err := (&http.Client{Timeout: time.Second}).Get("http://" + address + "/readyz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (w *workers) end(signal syscall.Signal) {
	for _, p := range w.processes {
		p.end(signal)
	}
	w.processes, w.addresses = nil, nil
}

func (w *workers) headStart() time.Duration { return w.bench.checkpoint }

func (w *workers) stop() error {
	w.end(syscall.SIGTERM)
	return os.RemoveAll(w.dir())
}

func (w *workers) close() { w.end(syscall.SIGKILL) }
