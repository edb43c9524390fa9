package kafka_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/telemetry"
)

type sharedLog struct {
	sync.Mutex
	bytes.Buffer
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.Buffer.Write(p)
}

func (l *sharedLog) has(text string) bool {
	l.Lock()
	defer l.Unlock()
	return strings.Contains(l.String(), text)
}

// run starts a worker that runs by itself until the test ends.
func (r *rig) run(name string) (*kafka.Runtime, *sharedLog) {
	log, config := &sharedLog{}, r.config
	config.Worker, config.Log = name, slog.New(slog.NewJSONHandler(log, nil))
	w := kafka.New(config)
	r.must(w.Prepare(r.ctx))
	ctx, stop := context.WithCancel(r.ctx)
	ended := make(chan error)
	go func() { ended <- w.Run(ctx) }()
	r.Cleanup(func() {
		stop()
		r.must(<-ended)
	})
	return w, log
}

func TestAWorkerWithAWrongClockWaitsAndSpoilsNothing(t *testing.T) {
	for name, wrong := range map[string]time.Duration{"behind": -2 * time.Hour, "ahead": 30 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, strings.Replace(platform, "lateness: 1s", "lateness: 1m, idle_after: 1ms", 1))
			var skew atomic.Int64
			r.config.Now = func() int64 { return time.Now().UnixMilli() + skew.Load() }
			r.config.Recorder = telemetry.NewRecorder(r.topics.Project, "w")
			w, log := r.run("w")
			r.request("", "{{ n }}")
			r.until("the worker is ready", w.IsReady)

			skew.Store(wrong.Milliseconds())
			r.produce(r.fresh("calls", 0, "ann", 1))
			r.until("the worker has stopped", func() bool { return log.has("clock differs") && !w.IsReady() })
			for _, p := range r.config.Recorder.Sample(0).Points {
				if p.Metric == telemetry.ClockSkew && p.Value < wrong.Abs().Seconds()-60 {
					t.Errorf("the skew is given as %v s", p.Value)
				}
			}
			r.produce(r.fresh("calls", 0, "ann", 2))

			skew.Store(0)
			r.until("both events are through", func() bool {
				results := r.results()
				return len(results.Sent)+len(results.Rejects) == 2
			})
			r.expect(0, "1", "2")
		})
	}
}

func TestAQuietPartitionIsNamedWithBothRemedies(t *testing.T) {
	r := newRig(t, platform)
	r.worker("first")
	r.produce(r.fresh("calls", 0, "ann", 1))
	w, log := r.run("w")
	verdicts, err := r.control().Request(r.ctx,
		control.Request{Action: control.Submit, Text: "{id: t, source: calls, steps: [delay: 1s], notify: {channel: sms}}"},
		control.Request{Action: control.Submit, Text: "{id: stateless, source: calls, notify: {channel: sms}}"})
	r.must(err)
	const remedies = `send pings to every partition, or set idle_after on "calls"`
	if got := verdicts[0].Warning; !strings.Contains(got, `1 of "calls"`) || !strings.Contains(got, remedies) || verdicts[1].Warning != "" {
		t.Errorf("the warnings are %q and %q", got, verdicts[1].Warning)
	}
	r.until("the log names them", func() bool {
		return log.has(`of \"calls\" are quiet, and hold back \"t\";`) || log.has(`is quiet, and holds back \"t\";`)
	})
	if holds := w.Holds(); len(holds) != 1 || !strings.Contains(holds[0], remedies) {
		t.Errorf("the worker says %q", holds)
	}
}
