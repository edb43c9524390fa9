package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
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

// document is any value that encodes as JSON.
type document any

// answer makes a handler of a function. An error that is no failure comes from
// the platform, and may pass.
func answer[T document](handle func(*http.Request) (T, error)) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeoutCause(r.Context(), patience, fmt.Errorf("no answer from the platform within %s", patience))
		defer cancel()
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		result, err := handle(r.WithContext(ctx))
		if err == nil {
			_ = json.NewEncoder(w).Encode(result) // the client has left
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
		_ = json.NewEncoder(w).Encode(f)
	}), maxRequest)
}

func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than the limit of %d MiB", maxRequest>>20))
	}
	return body, err
}

func readJSON[T document](r *http.Request) (request T, err error) {
	body, err := readBody(r)
	if err != nil {
		return request, err
	}
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(string(body), "\ufeff")))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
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

// orEmpty keeps a list from being encoded as null.
func orEmpty[T document](list []T) []T { return append([]T{}, list...) }

// newest drops all but the last n of a list.
func newest[T document](list []T, n int) []T { return list[max(len(list)-n, 0):] }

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
