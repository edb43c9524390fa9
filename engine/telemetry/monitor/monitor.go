// Package monitor connects a running worker's telemetry to the outside: InfluxDB,
// Prometheus, the log and its server, and the audit and rates topics. None of
// them can slow the worker down.
package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
)

// The roles of the topics that a Monitor uses. Each has one partition.
const (
	AuditTopic = string(engine.AuditTopic)
	RatesTopic = "rates"
)

// flushTimeout is how long Close waits for servers that do not answer.
const flushTimeout = 5 * time.Second

// A Monitor observes one worker on the wall's clock.
type Monitor struct {
	Recorder *telemetry.Recorder
	Log      *Log

	project *project.Project
	kafka   *kgo.Client
	influx  *InfluxWriter
	feed    *telemetry.Feed
	stop    context.CancelFunc
	running sync.WaitGroup
}

// A backslash or a line break in a tag corrupts InfluxDB's line protocol.
var workerForm = regexp.MustCompile(`^[A-Za-z0-9_.:-]{1,253}$`)

// Start begins to observe a worker, with the settings in weir.yaml. connection
// holds only the options that reach the brokers; the log goes to out.
func Start(p *project.Project, worker string, connection []kgo.Opt, out io.Writer) (*Monitor, error) {
	settings, err := ReadSettings(p)
	if err == nil {
		err = settings.Expand()
	}
	if err != nil {
		return nil, err
	}
	return StartWith(settings, p, worker, connection, out)
}

// StartWith is Start with other settings, which must be expanded.
func StartWith(s Settings, p *project.Project, worker string, connection []kgo.Opt, out io.Writer) (*Monitor, error) {
	if !workerForm.MatchString(worker) {
		return nil, fmt.Errorf(`%s cannot be a worker's id; use letters, digits, "_", "-", "." and ":"`, diag.Quote(worker))
	}
	client, err := kgo.NewClient(slices.Concat(connection, []kgo.Opt{
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{
			p.Topic(AuditTopic): {0: ago(telemetry.AuditReplay)},
			p.Topic(RatesTopic): {0: ago(telemetry.RatesReplay)},
		}),
	})...)
	if err != nil {
		return nil, err
	}
	m := &Monitor{Recorder: telemetry.NewRecorder(p, worker), project: p, kafka: client}
	m.Log = NewLog(s, p.Name, worker, out)
	if s.InfluxDB.URL != "" {
		m.influx, m.feed = NewInfluxWriter(s.InfluxDB, m.Log.Logger), telemetry.NewFeed(m.Recorder)
	}
	ctx, stop := context.WithCancel(context.Background())
	m.stop = stop
	m.running.Go(func() { m.follow(ctx) })
	m.running.Go(func() { m.tick(ctx, s.Interval) })
	return m, nil
}

func ago(ms int64) kgo.Offset { return kgo.NewOffset().AfterMilli(time.Now().UnixMilli() - ms) }

// Handler serves /metrics.
func (m *Monitor) Handler() http.Handler {
	return Handler(func() telemetry.Sample { return m.Recorder.Sample(time.Now().UnixMilli()) })
}

// follow gives the Recorder what all workers have written to the two topics.
func (m *Monitor) follow(ctx context.Context) {
	for ctx.Err() == nil {
		fetches := m.kafka.PollFetches(ctx)
		err := fetches.Err()
		for record := range fetches.RecordsAll() {
			err = cmp.Or(m.add(record), err)
		}
		if err != nil && !errors.Is(err, context.Canceled) {
			m.Log.Warn("cannot read the audit or rates topic", "error", err)
		}
	}
}

func (m *Monitor) add(record *kgo.Record) error {
	if record.Topic == m.project.Topic(RatesTopic) {
		return m.Recorder.AddRates(record.Value)
	}
	decoded, err := audit.Decode(record.Timestamp.UnixMilli(), record.Value)
	if err == nil {
		m.Recorder.AddAudit(decoded)
	}
	return err
}

func (m *Monitor) tick(ctx context.Context, interval time.Duration) {
	for ticks := time.Tick(interval); ; {
		m.export(time.Now().UnixMilli())
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func (m *Monitor) export(now int64) {
	if m.influx != nil {
		m.influx.Write(m.feed.Next(now))
	}
	m.publishRates(now)
}

func (m *Monitor) publishRates(now int64) {
	for _, value := range m.Recorder.Rates(now) {
		m.kafka.TryProduce(context.Background(), &kgo.Record{Topic: m.project.Topic(RatesTopic), Value: value}, func(_ *kgo.Record, err error) {
			if err != nil {
				m.Log.Warn("cannot write the rates topic", "error", err)
			}
		})
	}
}

// Close sends the last metrics and log lines. Call it after the worker's last checkpoint.
func (m *Monitor) Close() {
	m.stop()
	m.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	// A point of the same millisecond would replace the previous increments.
	now := time.Now().UnixMilli() + 1
	m.export(now)
	m.publishRates(now + time.Minute.Milliseconds())
	var closing sync.WaitGroup
	if m.influx != nil {
		closing.Go(func() { m.influx.Close(ctx) })
	}
	closing.Go(func() { m.Log.Close(ctx) })
	_ = m.kafka.Flush(ctx) // each record that fails is logged
	m.kafka.Close()
	closing.Wait()
}
