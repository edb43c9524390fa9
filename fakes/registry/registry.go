// Package registry runs a schema registry inside the process, on loopback. It
// speaks Confluent's API and Hortonworks', over one set of schemas.
//
// It registers and looks up. It does not parse schemas, judge their
// compatibility or delete them.
package registry

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// A Server is a running registry.
type Server struct {
	// URL is the base of both APIs.
	URL  string
	http http.Server
	down atomic.Bool

	mu sync.Mutex
	// An id is a position in schemas or in subjects, counted from 1.
	schemas  []*stored
	subjects []*subject
	// file is empty unless the schemas are kept.
	file string
}

type stored struct {
	id         int
	text       string
	references []reference
}

type reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

type subject struct {
	id       int
	name     string
	versions []*stored
}

// Start listens on addr, or on a free port of loopback if that is empty.
func Start(addr string) (*Server, error) { return StartKeeping(addr, "") }

// StartKeeping is Start with a file that keeps the schemas and their ids from
// one start to the next.
func StartKeeping(addr, file string) (*Server, error) {
	s := &Server{file: file}
	if err := s.load(); err != nil {
		return nil, fmt.Errorf("reading the registry's schemas from %s: %w", file, err)
	}
	listener, err := net.Listen("tcp", cmp.Or(addr, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("starting the embedded schema registry: %w", err)
	}
	s.URL = "http://" + listener.Addr().String()
	mux := http.NewServeMux()
	s.routeConfluent(mux)
	s.routeHortonworks(mux)
	s.http.Handler, s.http.ReadHeaderTimeout = mux, 10*time.Second
	// Serve ends with an error when it is closed.
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// SetDown has every request answered with 503, or served again.
func (s *Server) SetDown(down bool) { s.down.Store(down) }

// Close stops the server.
func (s *Server) Close() { _ = s.http.Close() }

// A request holds the members that either API posts.
type request struct {
	*http.Request `json:"-"`

	Schema     string      `json:"schema"`
	References []reference `json:"references"`
	Name       string      `json:"name"`
	SchemaText string      `json:"schemaText"`
}

// A problem is an answer other than 200, with a JSON body.
type problem struct {
	status int
	body   string
}

type reply interface {
	int | []int | []string | confluentSchema | hortonVersion | hortonMetadata | hortonProviders
}

func route[T reply](s *Server, mux *http.ServeMux, pattern string, serve func(request) (T, *problem)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		posted := request{Request: r}
		if s.down.Load() {
			http.Error(w, "the registry is down", http.StatusServiceUnavailable)
			return
		} else if r.Method == http.MethodPost && json.NewDecoder(http.MaxBytesReader(w, r.Body, 4<<20)).Decode(&posted) != nil {
			http.Error(w, "the body is not a JSON object of at most 4 MiB", http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		answer, failure := serve(posted)
		if r.Method == http.MethodPost && s.save() != nil {
			failure = &problem{http.StatusInternalServerError, `{"error_code":50001,"message":"the schemas could not be saved"}`}
		}
		s.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		// A client that has gone cannot be told of an error.
		if failure != nil {
			w.WriteHeader(failure.status)
			_, _ = w.Write([]byte(failure.body))
		} else {
			_ = json.NewEncoder(w).Encode(answer)
		}
	})
}

// numbered returns the item with a number that counts from 1, or nil.
func numbered[T stored | subject](all []*T, number string) *T {
	if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(all) {
		return all[n-1]
	}
	return nil
}

func (s *Server) subject(name string) *subject {
	if at := slices.IndexFunc(s.subjects, func(sub *subject) bool { return sub.name == name }); at >= 0 {
		return s.subjects[at]
	}
	return nil
}

func (s *Server) addSubject(name string) *subject {
	if s.subject(name) == nil {
		s.subjects = append(s.subjects, &subject{id: len(s.subjects) + 1, name: name})
	}
	return s.subject(name)
}

// version returns the version that the request's path names, or nil.
func (sub *subject) version(r request) *stored {
	if r.PathValue("version") == "latest" {
		return numbered(sub.versions, strconv.Itoa(len(sub.versions)))
	}
	return numbered(sub.versions, r.PathValue("version"))
}

func (sub *subject) numberOf(schema *stored) int { return slices.Index(sub.versions, schema) + 1 }

// find returns the schema that differs from text in spacing at most. If there
// is none it returns a new one with no id, and nil if text is not JSON.
func (s *Server) find(text string, references []reference) *stored {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) != nil {
		return nil
	}
	for _, known := range s.schemas {
		if known.text == compact.String() && slices.Equal(known.references, references) {
			return known
		}
	}
	return &stored{text: compact.String(), references: references}
}

func (s *Server) add(sub *subject, schema *stored) {
	if schema.id == 0 {
		s.schemas = append(s.schemas, schema)
		schema.id = len(s.schemas)
	}
	if sub.numberOf(schema) == 0 {
		sub.versions = append(sub.versions, schema)
	}
}
