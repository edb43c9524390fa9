package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/avro"

	"github.com/weirlab/weir/engine/value"
)

type pendingDefault struct {
	field   *nodeField
	written *avro.SchemaField
}

// readDefaults gives the fields their defaults. One that cannot be used is left
// out, and the first of those is reported.
func (b *nodeBuilder) readDefaults() (failure error) {
	for _, pending := range b.defaults {
		v, err := pending.read(b.zone)
		if err != nil {
			pending.field.hasDefault = false
			failure = cmp.Or(failure, InField(pending.written.Name, fmt.Errorf("its default cannot be used: %w", err)))
			continue
		}
		pending.field.defaultValue = v
	}
	return failure
}

func (d pendingDefault) read(zone *time.Location) (value.Value, error) {
	v, err := d.readAs(&d.written.Type, d.field.node, zone)
	// The library takes a union's first record even if that drops a member.
	for i, branch := range d.field.node.branches {
		if err != nil {
			v, err = d.readAs(&d.written.Type.Branches[i], branch, zone)
		}
	}
	return v, err
}

// readAs goes through the binary form, so that a default is converted by the
// same code as an event's values.
func (d pendingDefault) readAs(written *avro.SchemaNode, n *node, zone *time.Location) (value.Value, error) {
	library, err := written.Schema(avro.WithLaxNames(nil))
	if err != nil {
		return value.Value{}, err
	}
	encoded, err := library.Encode(d.written.Default)
	if err != nil {
		return value.Value{}, err
	}
	v, err := n.decode(encoded, zone)
	if err == nil && lacksMembers(v, d.untyped()) {
		return v, errors.New("it has a member that is no field")
	}
	return v, err
}

// untyped returns the default as it is written, or nil if JSON cannot hold it.
func (d pendingDefault) untyped() value.Value {
	text, _ := json.Marshal(d.written.Default)
	v, _ := ParseJSON(text, untyped, time.UTC)
	return v
}

// lacksMembers reports whether v has lost a member of written, at any depth.
func lacksMembers(v, written value.Value) bool {
	if v.Kind() != written.Kind() {
		return false
	}
	for i, item := range written.Items() {
		at := i
		if written.Kind() == value.Map {
			at = slices.Index(v.Names(), written.Names()[i])
		}
		if at < 0 || at >= len(v.Items()) || lacksMembers(v.Items()[at], item) {
			return true
		}
	}
	return false
}
