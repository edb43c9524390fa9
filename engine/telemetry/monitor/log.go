package monitor

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/weirlab/weir/engine"
)

// A Log writes JSON lines, and ships them if the settings name a server.
type Log struct {
	*slog.Logger
	// local does not ship: the shipper's own troubles must not queue behind themselves.
	local    *slog.Logger
	handlers []slog.Handler
	shipper  *shipper
}

// NewLog returns the log of one worker. The settings must be expanded.
func NewLog(s Settings, project, worker string, out io.Writer) *Log {
	handler := func(out io.Writer) slog.Handler {
		return slog.NewJSONHandler(out, &slog.HandlerOptions{Level: s.Level, ReplaceAttr: renameTime}).
			WithAttrs([]slog.Attr{slog.String("project", project), slog.String("worker", worker)})
	}
	l := &Log{local: slog.New(handler(out))}
	l.handlers = []slog.Handler{l.local.Handler()}
	if s.Search.URL != "" {
		l.shipper = newShipper(s.Search, l.local)
		l.handlers = append(l.handlers, handler(l.shipper))
	}
	l.Logger = slog.New(slog.NewMultiHandler(l.handlers...))
	return l
}

// renameTime uses the name that Kibana and Grafana look for.
func renameTime(groups []string, a slog.Attr) slog.Attr {
	if len(groups) == 0 && a.Key == slog.TimeKey {
		a.Key = "@timestamp"
	}
	return a
}

// Traces logs the steps of watched keys. Somebody asked for them, so they go
// straight to the handlers, past the level.
func (l *Log) Traces(traces []engine.Trace) {
	for _, t := range traces {
		record := slog.NewRecord(time.Now(), slog.LevelInfo, "trace", 0)
		record.Add("trace", t)
		for _, handler := range l.handlers {
			_ = handler.Handle(context.Background(), record) // as slog does: a log has nowhere to report to
		}
	}
}

// Close ships what is queued, for as long as ctx allows.
func (l *Log) Close(ctx context.Context) {
	if l.shipper != nil {
		l.shipper.outbox.close(ctx)
	}
}
