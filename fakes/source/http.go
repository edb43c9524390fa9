package source

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
)

// MaxBodyBytes bounds one request.
const MaxBodyBytes = 16 << 20

// Mount adds POST /ingest/{name}, which is Push. It answers once Kafka has the events.
func (s *Source) Mount(mux *http.ServeMux) {
	mux.HandleFunc("POST /ingest/{name}", s.ingest)
}

func (s *Source) ingest(w http.ResponseWriter, r *http.Request) {
	var body bytes.Buffer
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, MaxBodyBytes)); err != nil {
		if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
			http.Error(w, fmt.Sprintf("a request can have %d MiB; send smaller batches", MaxBodyBytes>>20), http.StatusRequestEntityTooLarge)
		} else {
			http.Error(w, "the body broke off", http.StatusBadRequest)
		}
		return
	}
	switch positions, err := s.Push(r.Context(), r.PathValue("name"), body.Bytes()); {
	case errors.Is(err, ErrNoInput):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, ErrInvalid):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "{\"accepted\":%d}\n", len(positions))
	}
}
