package control

import (
	_ "embed"
	"slices"
	"sync"

	"github.com/twmb/avro"
	"go.yaml.in/yaml/v4"
)

// This file migrates the events of format 1.

//go:embed format1.avsc
var format1Text string

var format1Schema = sync.OnceValue(func() *avro.Schema { return avro.MustParse(format1Text) })

func decodeFormat1(body []byte) (e Event, rest []byte, err error) {
	rest, err = format1Schema().Decode(body, &e)
	if err == nil && e.Request != nil && e.Request.Action == Submit {
		e.Request.Text, e.Request.Resets = withoutReset(e.Request.Text)
	}
	if err == nil && e.Verdict != nil {
		// Its trigger has been notifying for all that it read.
		e.keepsHistory = true
	}
	return e, rest, err
}

// withoutReset takes the key `reset` out of a trigger, and returns its value.
// A text that it cannot read stays as it is, for the compiler to refuse.
func withoutReset(text string) (string, bool) {
	var document yaml.Node
	var keys struct{ Reset *bool }
	if yaml.Unmarshal([]byte(text), &document) != nil || document.Decode(&keys) != nil || keys.Reset == nil {
		return text, false
	}
	removeReset(document.Content[0])
	migrated, err := yaml.Marshal(&document)
	if err != nil {
		return text, false
	}
	return string(migrated), *keys.Reset
}

func removeReset(n *yaml.Node) {
	if n.Kind != yaml.MappingNode {
		for _, merged := range n.Content {
			removeReset(merged)
		}
		return
	}
	for i := len(n.Content) - 2; i >= 0; i -= 2 {
		switch n.Content[i].Value {
		case "reset":
			n.Content = slices.Delete(n.Content, i, i+2)
		case "<<":
			removeReset(n.Content[i+1])
		}
	}
}

// migrateHistories names the sources for which the triggers of format 1 notify from the
// start: those that the platform has as its shape is first recorded.
func (c *Catalog) migrateHistories(shape Shape) {
	for _, version := range c.latest {
		if len(version.History.Ends) > 0 || !version.History.isEmpty() {
			continue
		}
		for _, in := range shape.Inputs {
			version.History.Ends[in.Name] = Ends{version.Request, noHistory()}
		}
	}
}
