package registry

import "net/http"

type hortonVersion struct {
	ID         int    `json:"id"`
	MetadataID int    `json:"schemaMetadataId"`
	Name       string `json:"name"`
	Version    int    `json:"version"`
	SchemaText string `json:"schemaText"`
}

type hortonMetadata struct {
	ID       int `json:"id"`
	Metadata struct {
		Name string `json:"name"`
	} `json:"schemaMetadata"`
}

type hortonProviders struct {
	Entities []map[string]string `json:"entities"`
}

var (
	noEntity      = &problem{http.StatusNotFound, `{"responseCode":1101,"responseMessage":"Entity not found"}`}
	invalidEntity = &problem{http.StatusBadRequest, `{"responseCode":40002,"responseMessage":"Invalid schema"}`}
)

func (sub *subject) hortonworks(schema *stored) (hortonVersion, *problem) {
	if sub.numberOf(schema) == 0 {
		return hortonVersion{}, noEntity
	}
	return hortonVersion{schema.id, sub.id, sub.name, sub.numberOf(schema), schema.text}, nil
}

func (s *Server) routeHortonworks(mux *http.ServeMux) {
	const base = " /api/v1/schemaregistry"
	route(s, mux, "GET"+base+"/schemas/versionsById/{id}", func(r request) (hortonVersion, *problem) {
		for _, sub := range s.subjects {
			if answer, failure := sub.hortonworks(numbered(s.schemas, r.PathValue("id"))); failure == nil {
				return answer, nil
			}
		}
		return hortonVersion{}, noEntity
	})
	route(s, mux, "GET"+base+"/schemasById/{id}", func(r request) (answer hortonMetadata, _ *problem) {
		sub := numbered(s.subjects, r.PathValue("id"))
		if sub == nil {
			return answer, noEntity
		}
		answer.ID, answer.Metadata.Name = sub.id, sub.name
		return answer, nil
	})
	route(s, mux, "GET"+base+"/schemas/{subject}/versions/{version}", inSubject(s, noEntity, func(r request, sub *subject) (hortonVersion, *problem) {
		return sub.hortonworks(sub.version(r))
	}))
	route(s, mux, "GET"+base+"/schemaproviders", func(request) (hortonProviders, *problem) {
		return hortonProviders{[]map[string]string{{"type": "avro"}}}, nil
	})
	route(s, mux, "POST"+base+"/schemas", func(r request) (int, *problem) {
		return s.addSubject(r.Name).id, nil
	})
	route(s, mux, "POST"+base+"/schemas/{subject}/versions", inSubject(s, noEntity, func(r request, sub *subject) (int, *problem) {
		schema := s.find(r.SchemaText, nil)
		if schema == nil {
			return 0, invalidEntity
		}
		s.add(sub, schema)
		return sub.numberOf(schema), nil
	}))
}
