// Package console is the web console of `weir run` and `weir up`: its pages and
// the JSON API that they use. It leaves access control to the guard package.
package console

import (
	"context"
	"embed"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/daemon"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
	"github.com/weirlab/weir/fakes/preprod"
)

//go:embed static
var files embed.FS

// A Console shows one worker, and what the platform's topics say of all workers.
type Console struct {
	project *project.Project
	worker  string
	// daemon returns nil while the engine is stopped.
	daemon func() *daemon.Daemon
	// preprod is nil in production.
	preprod *preprod.Environment

	control        kafka.Control
	catalog        catalog
	sent, withheld tail[notification]
	rejects        tail[reject]
	traces         traces
	metrics        *metrics
	workers        atomic.Int64

	stop     context.CancelFunc
	sampling sync.WaitGroup
}

// ForWorker returns the console of a worker. Give it the worker's checkpoints
// through Committed.
func ForWorker(p *project.Project, worker string, d *daemon.Daemon) (*Console, error) {
	c := &Console{project: p, worker: worker, daemon: func() *daemon.Daemon { return d }}
	return c, c.start(d.Connection)
}

// ForPreprod returns the console of a preproduction environment, which can also
// push events, change rates and inject faults.
func ForPreprod(env *preprod.Environment) (*Console, error) {
	c := &Console{project: env.Project, preprod: env, daemon: env.Daemon}
	env.OnCommit(c.Committed)
	return c, c.start(env.Connection)
}

// recorder returns nil while the engine is stopped.
func (c *Console) recorder() *telemetry.Recorder {
	if d := c.daemon(); d != nil {
		return d.Monitor.Recorder
	}
	return nil
}

func (c *Console) start(connection []kgo.Opt) (err error) {
	if c.metrics, err = newMetrics(c.project); err != nil {
		return err
	}
	client, err := kgo.NewClient(append(slices.Clone(connection), kgo.ProducerLinger(0))...)
	if err != nil {
		return err
	}
	c.control = kafka.Control{Client: client, Topics: kafka.Topics{Project: c.project}}
	c.catalog.open(c.control)
	c.sent.open(c.control, engine.NotificationsTopic, readNotification)
	c.withheld.open(c.control, engine.WithheldTopic, readNotification)
	c.rejects.open(c.control, engine.RejectsTopic, readReject)
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	c.sampling.Go(func() { c.metrics.follow(ctx, c.recorder) })
	return nil
}

// Committed keeps a checkpoint's traces.
func (c *Console) Committed(checkpoint engine.Checkpoint, _ engine.Status) {
	c.traces.add(checkpoint.Traces)
}

// Mount adds the pages and the API.
func (c *Console) Mount(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "static/index.html") })
	mux.Handle("GET /static/", http.FileServerFS(files))

	mux.Handle("GET /api/project", answer(c.describeProject))
	mux.Handle("GET /api/status", answer(c.status))
	mux.Handle("GET /api/triggers", answer(c.listTriggers))
	mux.Handle("POST /api/triggers", answer(c.submitTrigger))
	mux.Handle("GET /api/triggers/{id}", answer(c.showTrigger))
	mux.Handle("DELETE /api/triggers/{id}", answer(c.withdrawTrigger))
	mux.Handle("POST /api/check", answer(c.checkTrigger))
	mux.Handle("GET /api/notifications", answer(c.listNotifications))
	mux.Handle("GET /api/rejects", answer(c.listRejects))
	mux.Handle("GET /api/why", answer(c.why))
	mux.Handle("GET /api/watched", answer(c.listWatched))
	mux.Handle("PUT /api/watched", answer(c.watch))
	mux.Handle("DELETE /api/watched", answer(c.watch))
	mux.Handle("GET /api/dashboards/{name}", answer(c.showDashboard))
	mux.Handle("GET /api/alerts", answer(c.listAlerts))
	if c.preprod != nil {
		mux.Handle("POST /api/events/{name}", answer(c.push))
		mux.Handle("GET /api/rates", answer(c.listRates))
		mux.Handle("PUT /api/rates/{source}", answer(c.setRate))
		mux.Handle("GET /api/faults", answer(c.listFaults))
		mux.Handle("PUT /api/faults", answer(c.setFault))
	}
}

// Close stops sampling and disconnects.
func (c *Console) Close() {
	c.stop()
	c.sampling.Wait()
	c.control.Client.Close()
}
