package monitor

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	influxdb "github.com/influxdata/influxdb-client-go/v2"
	influxhttp "github.com/influxdata/influxdb-client-go/v2/api/http"
	"github.com/influxdata/influxdb-client-go/v2/api/write"

	"github.com/weirlab/weir/engine/telemetry"
)

// An InfluxWriter stores metrics in InfluxDB 1.8 or later, in the background.
type InfluxWriter struct {
	client influxdb.Client
	outbox *outbox
}

// NewInfluxWriter returns a writer that reports its troubles to log.
func NewInfluxWriter(db InfluxDB, log *slog.Logger) *InfluxWriter {
	client := influxdb.NewClientWithOptions(db.URL, db.Token, influxdb.DefaultOptions().SetPrecision(time.Millisecond).SetUseGZip(true))
	// The client's own background writer can block its callers, and hides refusals.
	api := client.WriteAPIBlocking(db.Org, db.Bucket)
	send := func(ctx context.Context, lines []string) ([]string, error) {
		err := api.WriteRecord(ctx, lines...)
		if refusal, ok := errors.AsType[*influxhttp.Error](err); err == nil || ok && isBadContent(refusal.StatusCode) {
			return nil, err
		}
		// A point that is written twice replaces itself.
		return lines, err
	}
	return &InfluxWriter{client, newOutbox(send, log.With("server", "influxdb"))}
}

// Write queues a worker's metrics and returns at once.
func (w *InfluxWriter) Write(in telemetry.Increments) {
	for _, p := range in.Points {
		point := write.NewPointWithMeasurement(p.Metric.Measurement()).SetTime(time.UnixMilli(in.Time))
		values := [...]string{in.Project, in.Worker, p.Labels[0], p.Labels[1]}
		for i, label := range p.Metric.AllLabels() {
			point.AddTag(label, values[i])
		}
		point.AddField("value", p.Value)
		if p.Metric.Kind != telemetry.Gauge && in.Elapsed > 0 {
			point.AddField("rate", p.Value*1000/float64(in.Elapsed))
		}
		w.outbox.add(strings.TrimSuffix(write.PointToLineProtocol(point.SortTags(), time.Millisecond), "\n"))
	}
}

// Close sends what is queued, for as long as ctx allows.
func (w *InfluxWriter) Close(ctx context.Context) {
	w.outbox.close(ctx)
	w.client.Close()
}
