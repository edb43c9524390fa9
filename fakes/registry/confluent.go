package registry

import (
	"fmt"
	"net/http"
	"slices"
)

type confluentSchema struct {
	Subject    string      `json:"subject,omitempty"`
	Version    int         `json:"version,omitempty"`
	ID         int         `json:"id"`
	GUID       string      `json:"guid"`
	Schema     string      `json:"schema"`
	References []reference `json:"references,omitempty"`
}

var (
	noSubject     = &problem{http.StatusNotFound, `{"error_code":40401,"message":"Subject not found"}`}
	noVersion     = &problem{http.StatusNotFound, `{"error_code":40402,"message":"Version not found"}`}
	noSchema      = &problem{http.StatusNotFound, `{"error_code":40403,"message":"Schema not found"}`}
	invalidSchema = &problem{http.StatusUnprocessableEntity, `{"error_code":42201,"message":"Invalid schema"}`}
)

func (schema *stored) guid() string { return fmt.Sprintf("00000000-0000-4000-8000-%012x", schema.id) }

// confluent describes a schema, as a version of sub unless that is nil.
func (schema *stored) confluent(sub *subject, ifNil *problem) (confluentSchema, *problem) {
	if schema == nil {
		return confluentSchema{}, ifNil
	}
	answer := confluentSchema{ID: schema.id, GUID: schema.guid(), Schema: schema.text, References: schema.references}
	if sub != nil {
		answer.Subject, answer.Version = sub.name, sub.numberOf(schema)
	}
	return answer, nil
}

func (s *Server) routeConfluent(mux *http.ServeMux) {
	route(s, mux, "GET /schemas/ids/{id}", func(r request) (confluentSchema, *problem) {
		return numbered(s.schemas, r.PathValue("id")).confluent(nil, noSchema)
	})
	route(s, mux, "GET /schemas/guids/{guid}", func(r request) (confluentSchema, *problem) {
		at := slices.IndexFunc(s.schemas, func(schema *stored) bool { return schema.guid() == r.PathValue("guid") })
		if at < 0 {
			return confluentSchema{}, noSchema
		}
		return s.schemas[at].confluent(nil, nil)
	})
	route(s, mux, "GET /subjects", func(request) ([]string, *problem) {
		names := []string{}
		for _, sub := range s.subjects {
			names = append(names, sub.name)
		}
		return names, nil
	})
	route(s, mux, "GET /subjects/{subject}/versions", inSubject(s, noSubject, func(_ request, sub *subject) ([]int, *problem) {
		numbers := []int{}
		for i := range sub.versions {
			numbers = append(numbers, i+1)
		}
		return numbers, nil
	}))
	route(s, mux, "GET /subjects/{subject}/versions/{version}", inSubject(s, noSubject, func(r request, sub *subject) (confluentSchema, *problem) {
		return sub.version(r).confluent(sub, noVersion)
	}))
	route(s, mux, "POST /subjects/{subject}", inSubject(s, noSubject, func(r request, sub *subject) (confluentSchema, *problem) {
		schema := s.find(r.Schema, r.References)
		if sub.numberOf(schema) == 0 {
			return confluentSchema{}, noSchema
		}
		return schema.confluent(sub, nil)
	}))
	route(s, mux, "POST /subjects/{subject}/versions", func(r request) (confluentSchema, *problem) {
		schema := s.find(r.Schema, r.References)
		if schema == nil {
			return confluentSchema{}, invalidSchema
		}
		sub := s.addSubject(r.PathValue("subject"))
		s.add(sub, schema)
		return schema.confluent(sub, nil)
	})
}

// inSubject serves the requests whose path names a subject that exists.
func inSubject[T reply](s *Server, ifAbsent *problem, serve func(request, *subject) (T, *problem)) func(request) (T, *problem) {
	return func(r request) (none T, _ *problem) {
		sub := s.subject(r.PathValue("subject"))
		if sub == nil {
			return none, ifAbsent
		}
		return serve(r, sub)
	}
}
