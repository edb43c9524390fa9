package console

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/fakes/preprod"
)

const (
	maxRequest = 1 << 20
	// patience is how long a request waits for the brokers or for a verdict.
	patience = 10 * time.Second
	// maxText is how much is kept of a text that an event has supplied.
	maxText = 2000
)

// A failure is the body of an answer that is not 200.
type failure struct {
	status   int
	Message  string    `json:"error"`
	Problems []problem `json:"problems,omitempty"`
}

func (f failure) Error() string { return f.Message }

func refuse(status int, message string) error { return failure{status: status, Message: message} }

// A reply is the body of an answer that is 200.
type reply interface {
	projectView | statusView | dashboard | []alertView |
		[]triggerSummary | triggerDetail | checkedDraft | accepted |
		[]row[notification] | []row[reject] | story | []string |
		[]engine.Position | []preprod.Rate | []preprod.Fault
}

// encoding writes a nil list or map as an empty one, and what events hold as it comes.
var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// answer makes a handler of a function. An error that is no failure comes from
// the platform, and may pass.
func answer[T reply](handle func(*http.Request) (T, error)) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeoutCause(r.Context(), patience, fmt.Errorf("no answer from the platform within %s", patience))
		defer cancel()
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		result, err := handle(r.WithContext(ctx))
		if err == nil {
			_ = json.MarshalWrite(w, result, encoding) // the client has left
			return
		}
		f, ok := errors.AsType[failure](err)
		if !ok {
			if cause := context.Cause(ctx); cause != nil && !errors.Is(err, cause) {
				err = fmt.Errorf("%w: %w", cause, err)
			}
			f = failure{status: http.StatusServiceUnavailable, Message: err.Error()}
		}
		w.WriteHeader(f.status)
		_ = json.MarshalWrite(w, f, encoding)
	}), maxRequest)
}

func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than the limit of %d MiB", maxRequest>>20))
	}
	return body, err
}

func readJSON[T draft | submission | rateChange | preprod.Fault](r *http.Request) (request T, err error) {
	body, err := readBody(r)
	if err != nil {
		return request, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &request, json.RejectUnknownMembers(true)); err != nil {
		return request, refuse(http.StatusBadRequest, "the body is not the JSON that this request takes: "+err.Error())
	}
	return request, nil
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}

// A turn is a lock that a request stops waiting for when its time is up.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t turn) release() { <-t }
