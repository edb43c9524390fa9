package monitor

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	outboxLines    = 100_000
	batchLines     = 5000
	batchBytes     = 4 << 20
	requestTimeout = 20 * time.Second
	firstPause     = 250 * time.Millisecond
	longestPause   = 15 * time.Second
)

// A sender stores lines in a server. If it fails it returns those worth trying again.
type sender func(ctx context.Context, lines []string) (again []string, err error)

// An outbox carries lines to a server that may be slow or dead. Adding never
// waits: when it is full, the oldest line makes room.
type outbox struct {
	send    sender
	log     *slog.Logger
	lines   chan string
	dropped atomic.Int64
	closing chan struct{}
	abort   context.CancelFunc
	done    chan struct{}
}

func newOutbox(send sender, log *slog.Logger) *outbox {
	ctx, abort := context.WithCancel(context.Background())
	o := &outbox{
		send: send, log: log, lines: make(chan string, outboxLines),
		closing: make(chan struct{}), abort: abort, done: make(chan struct{}),
	}
	go o.run(ctx)
	return o
}

func (o *outbox) add(line string) {
	for {
		select {
		case o.lines <- line:
			return
		default:
		}
		select {
		case <-o.lines:
			o.dropped.Add(1)
		default:
		}
	}
}

// close sends what is left, for as long as ctx allows.
func (o *outbox) close(ctx context.Context) {
	close(o.closing)
	defer context.AfterFunc(ctx, o.abort)()
	<-o.done
	o.abort()
}

func (o *outbox) run(ctx context.Context) {
	defer close(o.done)
	for ctx.Err() == nil {
		select {
		case line := <-o.lines:
			o.deliver(ctx, o.batch(line))
		case <-o.closing:
			if len(o.lines) == 0 {
				return
			}
		}
	}
	o.log.Warn("stopping with lines unsent", "lines", len(o.lines)+int(o.dropped.Load()))
}

func (o *outbox) batch(first string) []string {
	batch := []string{first}
	for size := len(first); len(batch) < batchLines && size < batchBytes; {
		select {
		case line := <-o.lines:
			batch, size = append(batch, line), size+len(line)
		default:
			return batch
		}
	}
	return batch
}

// deliver reports an outage when it begins and when it ends, not at each attempt.
func (o *outbox) deliver(ctx context.Context, lines []string) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		again, err := o.send(attempt, lines)
		cancel()
		if len(again) == 0 {
			if err != nil {
				o.log.Error("the server refused lines", "error", err)
			}
			if dropped := o.dropped.Swap(0); dropped > 0 || pause > firstPause {
				o.log.Warn("the server takes lines again", "dropped", dropped)
			}
			return
		}
		if pause == firstPause {
			o.log.Warn("cannot send lines; trying again", "error", err)
		}
		select {
		case <-time.After(pause):
			lines = again
		case <-ctx.Done():
			o.dropped.Add(int64(len(again)))
			return
		}
	}
}

// isBadContent reports whether a status blames the lines themselves. Anything
// else, a wrong token or a missing bucket too, can be put right while they wait.
func isBadContent(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity
}
