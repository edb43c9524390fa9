package engine

import (
	"errors"
	"fmt"

	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

// An input is a source or table as one worker decodes and routes it.
type input struct {
	*project.Input
	routes
	partitions int
	entity     schema.Path
	// owner starts the stored keys of a table.
	owner []byte
	// promiseName and stampName name the promises about a source.
	promiseName, stampName string
	// caughtUp is the second as of which the worker has read all that it can of it.
	caughtUp int64
	// queues is by partition.
	queues []queue

	// wanted marks the fields that some version of some trigger reads.
	wanted []bool
	row    []value.Value
	// decoders is by registry prefix; latest is nearly always the one needed.
	decoders map[string]*decoders
	latest   *decoders
}

type decoders struct {
	prefix       string
	wanted, full schema.Decoder
}

func newInput(in *project.Input) (*input, error) {
	entity, err := audit.Entity(in)
	fields := len(in.Schema.Type.Fields)
	reading := &input{
		Input: in, entity: entity, owner: ownerOf(in.StoredName, 0), stampName: "@" + in.StoredName, caughtUp: Never,
		decoders: map[string]*decoders{},
		wanted:   make([]bool, fields), row: make([]value.Value, fields),
	}
	for _, path := range []schema.Path{in.Key, in.Time, entity} {
		if len(path) > 0 {
			reading.wanted[path[0]] = true
		}
	}
	return reading, err
}

// want goes by name, because an event that waits may go on in a version that
// no longer lists its source.
func (in *input) want(program *trigger.Program, p *project.Project) {
	if in.IsTable {
		return
	}
	for i, own := range in.Schema.Type.Fields {
		for _, other := range p.Inputs {
			if field, _ := other.Schema.Type.Field(own.Name); !in.wanted[i] && program.Reads[field] {
				in.wanted[i], in.latest = true, nil
				clear(in.decoders)
			}
		}
	}
}

func (w *Worker) inputStoredAs(name string) *input {
	for _, in := range w.inputs {
		if in.StoredName == name {
			return in
		}
	}
	return nil
}

// decode fills the input's own row with the fields that triggers read.
func (w *Worker) decode(in *input, prefix, body []byte) error {
	d, err := w.decodersFor(in, prefix)
	if err != nil {
		return err
	}
	return d.wanted.Decode(body, in.row)
}

// decodeAll fills row with every field, for a record that gets a name. A later
// version of the trigger may read any of it.
func (w *Worker) decodeAll(in *input, prefix, body []byte, row []value.Value) error {
	d, err := w.decodersFor(in, prefix)
	if err != nil {
		return err
	}
	return d.full.Decode(body, row)
}

func (w *Worker) decodersFor(in *input, prefix []byte) (*decoders, error) {
	if in.latest != nil && in.latest.prefix == string(prefix) {
		return in.latest, nil
	}
	d := in.decoders[string(prefix)]
	if d == nil {
		var err error
		if d, err = w.newDecoders(in, prefix); err != nil {
			return nil, err
		}
		in.decoders[d.prefix] = d
	}
	in.latest = d
	return d, nil
}

func (w *Worker) newDecoders(in *input, prefix []byte) (*decoders, error) {
	writer := registry.Writer{JSON: true}
	var err error
	if len(prefix) > 0 && w.config.Schemas == nil {
		return nil, errors.New("it names a schema in a registry, and this worker has none")
	} else if len(prefix) > 0 {
		if writer, err = w.config.Schemas(prefix); err != nil {
			if !errors.Is(err, registry.ErrUnknown) {
				w.fail(fmt.Errorf("looking up a schema of %q: %w", in.Name, err))
			}
			return nil, err
		}
	}
	d := &decoders{prefix: string(prefix)}
	if writer.JSON {
		d.wanted, d.full = in.Schema.JSONDecoder(in.wanted, w.project.Zone), in.Schema.JSONDecoder(nil, w.project.Zone)
		return d, nil
	}
	if d.wanted, err = in.Schema.AvroDecoder(writer.Schema, in.wanted); err == nil {
		d.full, err = in.Schema.AvroDecoder(writer.Schema, nil)
	}
	return d, err
}
