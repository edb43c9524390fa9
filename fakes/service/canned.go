package service

import (
	"errors"
	"io"
	"net/http"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
)

// anyKey stands, under `answers`, for the keys that are not listed.
const anyKey = "*"

// Canned returns a Fake with the `answers` of weir.yaml. Errors are diag.Problems.
func Canned(p *project.Project) (*Fake, error) {
	f := &Fake{defaults: map[string][]byte{}}
	var r yamldoc.Reader
	for _, service := range p.Services {
		for _, entry := range r.Entries(service.Answers) {
			if answer := readAnswer(&r, p, service, entry.Value); entry.Key.Text == anyKey {
				f.defaults[service.Name] = answer
			} else {
				f.Answer(service.Name, entry.Key.Text, answer)
			}
		}
	}
	return f, r.Problems.Err()
}

// readAnswer returns nil, which is a miss, for a key with nothing after it.
func readAnswer(r *yamldoc.Reader, p *project.Project, service *project.Service, n *yamldoc.Node) []byte {
	record, before := service.Schema.Type, len(r.Problems)
	if n.Kind == yamldoc.Null || !r.Keys(n, record.FieldNames()...) {
		return nil
	}
	row := make([]value.Value, len(record.Fields))
	for i, field := range record.Fields {
		switch given := n.Get(field.Name); {
		case given == nil && schema.IsRequired(field):
			r.Require(n, field.Name)
		case given == nil:
			row[i] = schema.LeftOut(field)
		case given.Kind != yamldoc.Null:
			var err error
			row[i], err = schema.ParseText(r.Text(given), field.Type, p.Zone)
			r.Problems.Include(given.Place, err)
		}
	}
	answer, err := service.Schema.AppendJSON(nil, row)
	if len(r.Problems) == before {
		r.Problems.Include(n.Place, err)
	}
	return answer
}

// Mount serves a project's services at /services/{name}/{key}. GET looks a key
// up as a real service would, PUT sets its answer, and DELETE makes it a miss.
func (f *Fake) Mount(mux *http.ServeMux, p *project.Project) {
	route := func(method string, serve func(http.ResponseWriter, *http.Request, *project.Service, string)) {
		mux.HandleFunc(method+" /services/{name}/{key}", func(w http.ResponseWriter, r *http.Request) {
			if service := p.Service(r.PathValue("name")); service != nil {
				serve(w, r, service, r.PathValue("key"))
			} else {
				http.Error(w, "there is no service "+diag.Quote(r.PathValue("name")), http.StatusNotFound)
			}
		})
	}
	route(http.MethodGet, f.serveAnswer)
	route(http.MethodPut, func(w http.ResponseWriter, r *http.Request, service *project.Service, key string) {
		answer, err := io.ReadAll(http.MaxBytesReader(w, r.Body, httpcall.MaxAnswerBytes))
		row := make([]value.Value, len(service.Schema.Type.Fields))
		if err = errors.Join(err, service.Schema.JSONDecoder(nil, p.Zone).Decode(answer, row)); err != nil {
			http.Error(w, "the body is no answer of this service: "+err.Error(), http.StatusBadRequest)
			return
		}
		f.Answer(service.Name, key, answer)
		w.WriteHeader(http.StatusNoContent)
	})
	route(http.MethodDelete, func(w http.ResponseWriter, _ *http.Request, service *project.Service, key string) {
		f.Answer(service.Name, key, nil)
		w.WriteHeader(http.StatusNoContent)
	})
}

func (f *Fake) serveAnswer(w http.ResponseWriter, r *http.Request, service *project.Service, key string) {
	switch answer, err := f.Lookup(r.Context(), service, key); {
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	case answer == nil:
		http.Error(w, "this key has no answer", http.StatusNotFound)
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(answer) // A client that has gone cannot be told.
	}
}
