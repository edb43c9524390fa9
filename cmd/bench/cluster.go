//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	fakeregistry "github.com/weirlab/weir/fakes/registry"
)

// A cluster is a real broker and a fake registry that knows the workload's schema.
type cluster struct {
	script, dir, address string
	registry             *fakeregistry.Server
	client               *kgo.Client
	admin                *kadm.Client
	// events is the workload's source.
	events *project.Input
	// jobs counts them, and backlogs holds the topics that are loaded.
	jobs     int
	backlogs map[string]bool
}

// kafka starts the cluster when it is first needed.
func (b *bench) kafka(ctx context.Context) (*cluster, error) {
	if b.cluster != nil {
		return b.cluster, nil
	}
	c := &cluster{script: filepath.Join(b.root, ".ci/servers"), dir: filepath.Join(b.dir, "servers"), backlogs: map[string]bool{}}
	b.cluster = c
	export, err := c.servers("start")
	if err != nil {
		return nil, err
	}
	_, c.address, _ = strings.Cut(export, "=")
	c.client, err = kgo.NewClient(kgo.SeedBrokers(c.address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(10*time.Millisecond),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(2*time.Millisecond), kgo.MaxBufferedRecords(200_000), kgo.UnknownTopicRetries(-1))
	if err != nil {
		return nil, err
	}
	c.admin = kadm.NewClient(c.client)
	return c, c.startRegistry(ctx)
}

// servers is not cut short, so that it always knows which process to stop.
func (c *cluster) servers(action string) (string, error) {
	cmd := exec.Command(c.script, action, "kafka")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), "WEIR_SERVERS="+c.dir), &syscall.SysProcAttr{Setpgid: true}
	return outputOf(cmd)
}

func (c *cluster) startRegistry(ctx context.Context) error {
	p, err := standard(0).Project()
	if err != nil {
		return err
	}
	if c.registry, err = fakeregistry.Start(""); err != nil {
		return err
	}
	c.events, p.Registry.URL = p.Inputs[0], c.registry.URL
	client, err := registry.New(p.Registry)
	if err != nil {
		return err
	}
	defer client.Close()
	// As the first schema, it gets workload.SchemaID.
	_, err = client.Register(ctx, c.events.Topic, c.events.Schema)
	return err
}

func (c *cluster) close() error {
	if c == nil {
		return nil
	}
	if c.registry != nil {
		c.registry.Close()
	}
	if c.client != nil {
		c.client.Close()
	}
	_, err := c.servers("stop")
	return err
}

// createTopic turns retention off, as the events are dated in the past.
func (c *cluster) createTopic(ctx context.Context, name string, partitions int) error {
	_, err := c.admin.CreateTopic(ctx, int32(partitions), 1, map[string]*string{"retention.ms": new("-1")}, name)
	return err
}

// A job is one run of one engine. Its topics start with its name, but for a shared backlog.
type job struct {
	load
	cluster     *cluster
	name, input string
	isBacklog   bool
}

func (j job) output() string { return j.name + ".notifications" }

// newJob creates the input topic, which is empty unless it is a backlog.
func (b *bench) newJob(ctx context.Context, l load, isBacklog bool) (job, error) {
	c, err := b.kafka(ctx)
	if err != nil {
		return job{}, err
	}
	c.jobs++
	j := job{load: l, cluster: c, name: fmt.Sprintf("job%03d", c.jobs), isBacklog: isBacklog}
	if j.input = j.name + ".events"; isBacklog {
		j.input = fmt.Sprintf("backlog-%d-%d", l.Events, l.Keys)
	}
	if err := c.createTopic(ctx, j.output(), 4); err != nil || c.backlogs[j.input] {
		return j, err
	}
	if err := c.createTopic(ctx, j.input, l.Partitions); err != nil || !isBacklog {
		return j, err
	}
	c.backlogs[j.input] = true
	return j, j.preload(ctx)
}

// deleteTopics spares later runs the broker's work of compacting them.
func (j job) deleteTopics(ctx context.Context) error {
	topics, err := j.cluster.admin.ListTopics(ctx)
	if err != nil {
		return err
	}
	deleted, err := j.cluster.admin.DeleteTopics(ctx, slices.DeleteFunc(topics.Names(), func(name string) bool { return !strings.HasPrefix(name, j.name) })...)
	return errors.Join(err, deleted.Error())
}
