// Package registry finds the schemas that Avro events were written with, in a
// Confluent or a Hortonworks schema registry.
package registry

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
)

// Kind decides what the bytes ahead of an event mean, for the two registries
// give the same first byte different meanings.
type Kind project.RegistryKind

// The kinds of registry.
const (
	Confluent   = Kind(project.Confluent)
	Hortonworks = Kind(project.Hortonworks)
)

// ErrUnknown says that the registry has no such schema, or none that can be
// used, so the event fails. Any other error means that the registry may be down.
var ErrUnknown = errors.New("unknown schema")

// A Writer is the schema that an event was written with.
type Writer struct {
	Schema *schema.Schema
	// JSON is true if the event's body is JSON rather than Avro binary.
	JSON bool
}

// The first byte of a prefix.
const (
	byID           = 0 // both kinds: int32 id
	confluentGUID  = 1 // 16-byte GUID
	hortonByNumber = 1 // int64 metadata id, int32 version number
	hortonLongID   = 2 // int64 version id
	hortonID       = 3 // int32 version id
	hortonJSON     = 4 // int32 version id, and the body is JSON
)

var prefixSizes = [...][]int{
	Confluent:   {byID: 5, confluentGUID: 17},
	Hortonworks: {byID: 5, hortonByNumber: 13, hortonLongID: 9, hortonID: 5, hortonJSON: 5},
}

func (k Kind) String() string {
	return [...]string{Confluent: "Confluent", Hortonworks: "Hortonworks"}[k]
}

// Header reports whether key names the Kafka header that carries the prefix
// when the value is bare. Of several, the last one counts.
func (k Kind) Header(key string) bool {
	return key == [...]string{Confluent: "__value_schema_id", Hortonworks: "value.schema.version.id"}[k]
}

// Split parts a record's value into the registry's prefix and the event.
func (k Kind) Split(value []byte) (prefix, body []byte, err error) {
	if len(value) == 0 {
		return nil, nil, errors.New("the value is empty")
	}
	sizes := prefixSizes[k]
	if int(value[0]) >= len(sizes) {
		return nil, nil, fmt.Errorf("the value starts with the byte 0x%02x, which is no %v Avro prefix; check the source's format and the registry's kind", value[0], k)
	}
	size := sizes[value[0]]
	if len(value) < size {
		return nil, nil, fmt.Errorf("the value ends inside its %v Avro prefix", k)
	}
	return value[:size:size], value[size:], nil
}

func (k Kind) isPrefix(data []byte) bool {
	_, body, err := k.Split(data)
	return err == nil && len(body) == 0
}

// Prefix returns the prefix of a schema id, in the form that both kinds read.
func Prefix(id int32) []byte {
	return binary.BigEndian.AppendUint32([]byte{byID}, uint32(id))
}
