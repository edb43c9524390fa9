// Package editor describes weir.yaml and triggers as JSON Schemas, with which
// editors complete keys and mark mistakes. `weir check` remains the judge of meaning.
package editor

import "encoding/json"

// A Schema is the part of JSON Schema, draft 7, that these files need.
type Schema struct {
	Dialect     string   `json:"$schema,omitempty"`
	Ref         string   `json:"$ref,omitempty"`
	Description string   `json:"description,omitempty"`
	Type        []string `json:"type,omitempty"`
	Enum        []string `json:"enum,omitempty"`
	Examples    []string `json:"examples,omitempty"`
	Required    []string `json:"required,omitempty"`
	Properties  keys     `json:"properties,omitempty"`
	// Others describes the values of the keys that Properties does not list.
	Others      *Schema `json:"additionalProperties,omitempty"`
	Items       *Schema `json:"items,omitempty"`
	Definitions keys    `json:"definitions,omitempty"`
}

type keys map[string]*Schema

// forbidden is the schema that nothing fits.
var forbidden = &Schema{}

// MarshalJSON writes forbidden as false, for which editors have the best message.
func (s *Schema) MarshalJSON() ([]byte, error) {
	type plain Schema
	if s == forbidden {
		return []byte("false"), nil
	}
	return json.Marshal((*plain)(s))
}

// Kinds holds the schemas by the name of what they describe.
var Kinds = map[string]func() *Schema{"project": projectSchema, "trigger": triggerSchema}

// File returns the schema as the content of a file.
func (s *Schema) File() ([]byte, error) {
	root := *s
	root.Dialect = "http://json-schema.org/draft-07/schema#"
	encoded, err := json.MarshalIndent(&root, "", "  ")
	return append(encoded, '\n'), err
}

// scalar is text to Weir, also where YAML would see a number or a bool.
func scalar(description string, examples ...string) *Schema {
	return &Schema{Description: description, Type: []string{"string", "number", "boolean"}, Examples: examples}
}

func integer(description string) *Schema {
	return &Schema{Description: description, Type: []string{"integer"}}
}

func boolean(description string) *Schema {
	return &Schema{Description: description, Type: []string{"boolean"}}
}

func duration(description string) *Schema { return scalar(description, "30s", "5m", "1h", "10d") }

func choice(description string, choices ...string) *Schema {
	return &Schema{Description: description, Enum: choices}
}

// object takes a key with nothing after it as empty, as Weir does.
func object(description string, properties keys, required ...string) *Schema {
	return &Schema{Description: description, Type: []string{"object", "null"}, Properties: properties, Others: forbidden, Required: required}
}

// named is a map whose keys the user chooses.
func named(description string, each *Schema) *Schema {
	return &Schema{Description: description, Type: []string{"object", "null"}, Others: each}
}

func list(description string, each *Schema) *Schema {
	return &Schema{Description: description, Type: []string{"array", "null"}, Items: each}
}

// scalars is one scalar or a list of them.
func scalars(description string) *Schema { return scalar(description).or("array") }

func (s *Schema) or(types ...string) *Schema {
	s.Type = append(s.Type, types...)
	return s
}

func definition(name string) *Schema { return &Schema{Ref: "#/definitions/" + name} }
