// Package containers runs the real servers of a platform in Docker, with
// testcontainers. Every port is published on loopback only.
package containers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	dockernetwork "github.com/testcontainers/testcontainers-go/network"
	"golang.org/x/sync/errgroup"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry/monitor"
)

// A Part is one of the servers. Its name is also its host name among the containers.
type Part string

// The parts.
const (
	Kafka      Part = "kafka"
	InfluxDB   Part = "influxdb"
	Grafana    Part = "grafana"
	OpenSearch Part = "opensearch"
	Dashboards Part = "opensearch-dashboards"
)

var images = map[Part]string{
	Kafka:      "apache/kafka:4.1.0",
	InfluxDB:   "influxdb:2.7.12",
	Grafana:    "grafana/grafana:12.2.0",
	OpenSearch: "opensearchproject/opensearch:3.2.0",
	Dashboards: "opensearchproject/opensearch-dashboards:3.2.0",
}

// needs holds the part without which another is of no use.
var needs = map[Part]Part{Grafana: InfluxDB, Dashboards: OpenSearch}

const (
	// pullTimeout bounds a start with its download, and readyTimeout the server's share of it.
	pullTimeout  = 20 * time.Minute
	readyTimeout = 3 * time.Minute
	stopTimeout  = time.Minute
	// reminderInterval is the time between two lines about a part that is slow.
	reminderInterval = 15 * time.Second
)

// Options choose the containers. The zero value is all of them.
type Options struct {
	// Images replace the pinned ones.
	Images map[Part]string
	// Without leaves parts out, and those that need them.
	Without []Part
	// Progress takes a line at each stage.
	Progress io.Writer
	// Project is needed for Grafana's dashboards and alerts, and the log's index.
	Project *project.Project
	// KafkaPort is by default a free one.
	KafkaPort int
}

// Has reports whether a part is started.
func (o Options) Has(part Part) bool {
	return !slices.Contains(o.Without, part) && !slices.Contains(o.Without, needs[part])
}

func (o Options) check() (err error) {
	var names []string
	for _, part := range slices.Sorted(maps.Keys(images)) {
		names = append(names, string(part))
	}
	for _, part := range slices.Concat(o.Without, slices.Sorted(maps.Keys(o.Images))) {
		if images[part] == "" {
			err = errors.Join(err, fmt.Errorf("there is no container %s%s", diag.Quote(string(part)), diag.Suggest(string(part), names)))
		}
	}
	return err
}

// Servers say how to reach the parts. Those that were left out are empty.
type Servers struct {
	Kafka, Grafana, Dashboards string
	InfluxDB                   monitor.InfluxDB
	Search                     monitor.Search
	// Password is that of the user "admin" in Grafana and InfluxDB, made for this start.
	Password string
}

// A Set is some running containers on a network of their own.
type Set struct {
	Servers
	options Options
	network *testcontainers.DockerNetwork

	mu      sync.Mutex
	started []testcontainers.Container
}

// Start returns once every part is ready. After an error nothing is left running.
func Start(ctx context.Context, o Options) (_ *Set, err error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if err := findDocker(ctx); err != nil {
		return nil, err
	}
	o.Progress = cmp.Or(o.Progress, io.Discard)
	s := &Set{options: o}
	s.Password = strings.ToLower(rand.Text()[:16])
	if s.network, err = dockernetwork.New(ctx); err != nil {
		return nil, fmt.Errorf("making the containers' network: %w", err)
	}
	parts, starting := errgroup.WithContext(ctx)
	parts.Go(func() error { return s.startKafka(starting) })
	parts.Go(func() error { return s.startMetrics(starting) })
	parts.Go(func() error { return s.startLogs(starting) })
	if err := parts.Wait(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// run starts a part, and returns the host:port of its port. hostPort is empty for a free one.
func (s *Set) run(ctx context.Context, part Part, port, hostPort string, options ...testcontainers.ContainerCustomizer) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	image, began := cmp.Or(s.options.Images[part], images[part]), time.Now()
	s.tell(part, "starting "+image+", which is downloaded first if Docker lacks it")
	go func() {
		for ticks := time.Tick(reminderInterval); ; {
			select {
			case <-ticks:
				s.tell(part, "not ready after "+time.Since(began).Round(time.Second).String())
			case <-ctx.Done():
				return
			}
		}
	}()
	c, err := testcontainers.Run(ctx, image, append(options,
		testcontainers.WithExposedPorts(port), dockernetwork.WithNetwork([]string{string(part)}, s.network),
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) {
			host.PortBindings = network.PortMap{network.MustParsePort(port): {{HostIP: netip.MustParseAddr("127.0.0.1"), HostPort: hostPort}}}
		}))...)
	if c != nil {
		s.mu.Lock()
		s.started = append(s.started, c)
		s.mu.Unlock()
	}
	if err != nil {
		return "", fmt.Errorf("%s did not start from the image %s: %w%s", part, image, err, lastLines(c))
	}
	mapped, err := c.MappedPort(ctx, port)
	s.tell(part, "ready after "+time.Since(began).Round(100*time.Millisecond).String())
	return "127.0.0.1:" + mapped.Port(), err
}

func (s *Set) tell(part Part, stage string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(s.options.Progress, "%s: %s\n", part, stage)
}

// lastLines returns the end of a container's output, which says why it failed.
func lastLines(c *testcontainers.DockerContainer) string {
	const count = 15
	if c == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), dockerTimeout)
	defer cancel()
	logs, err := c.Logs(ctx)
	if err != nil {
		return ""
	}
	defer logs.Close()
	output, _ := io.ReadAll(logs) // What could be read is still of use.
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return "\n  " + strings.Join(lines[max(len(lines)-count, 0):], "\n  ")
}

// Close removes the containers, their volumes and their network.
func (s *Set) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	var stopping errgroup.Group
	for _, c := range s.started {
		stopping.Go(func() error { return c.Terminate(ctx, testcontainers.StopTimeout(0)) })
	}
	return errors.Join(stopping.Wait(), s.network.Remove(ctx))
}
