package registry

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
)

// saved is the content of a registry's file. Ids are positions, as in a Server.
type saved struct {
	Schemas  []savedSchema  `json:"schemas"`
	Subjects []savedSubject `json:"subjects"`
}

type savedSchema struct {
	Text       string      `json:"text"`
	References []reference `json:"references,omitempty"`
}

type savedSubject struct {
	Name     string `json:"name"`
	Versions []int  `json:"versions"`
}

func (s *Server) save() error {
	if s.file == "" {
		return nil
	}
	var all saved
	for _, schema := range s.schemas {
		all.Schemas = append(all.Schemas, savedSchema{schema.text, schema.references})
	}
	for _, sub := range s.subjects {
		ids := []int{}
		for _, schema := range sub.versions {
			ids = append(ids, schema.id)
		}
		all.Subjects = append(all.Subjects, savedSubject{sub.name, ids})
	}
	content, err := json.Marshal(all)
	if err != nil {
		return err
	}
	// A process that is killed while it writes must leave the old file whole.
	if err := os.WriteFile(s.file+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(s.file+".new", s.file)
}

func (s *Server) load() error {
	content, err := os.ReadFile(s.file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var all saved
	if err := json.Unmarshal(content, &all); err != nil {
		return err
	}
	for i, schema := range all.Schemas {
		s.schemas = append(s.schemas, &stored{i + 1, schema.Text, schema.References})
	}
	for _, kept := range all.Subjects {
		sub := s.addSubject(kept.Name)
		for _, id := range kept.Versions {
			if id < 1 || id > len(s.schemas) {
				return errors.New("a subject names a schema that is not there")
			}
			s.add(sub, s.schemas[id-1])
		}
	}
	return nil
}
