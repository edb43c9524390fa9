package replay

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

var timestampType = &value.Type{Kind: value.Timestamp}

// encodeRow sets the entry's Value, and returns the row's times. With isFirst, it
// also finds the row's Unknown members.
func (t *intake) encodeRow(row *eventfile.Row, isFirst bool) (time, arrival int64, err error) {
	if row.Writer != nil {
		return t.keepAvro(row)
	}
	body := row.Body
	if body != nil {
		if err := t.decodeJSON(row, isFirst); err != nil {
			return 0, 0, err
		}
	}
	isVerbatim := body != nil && row.Extra == nil && t.in.Format == project.JSON
	for slot, isGiven := range row.Given {
		switch field := t.in.Schema.Type.Fields[slot]; {
		case isGiven:
		case t.needed[slot] != "":
			return 0, 0, fmt.Errorf("the field %q is missing, and %s", field.Name, t.needed[slot])
		case len(t.in.Time) > 0 && slot == t.in.Time[0]:
			row.Values[slot] = value.Value{}
		case schema.IsRequired(field):
			t.filled[slot], isVerbatim = true, false
		}
	}
	if time, arrival, err = t.timesOf(row.Values, row.Extra); err != nil {
		return 0, 0, err
	}
	if isVerbatim {
		t.Value = body
		return time, arrival, nil
	}
	return time, arrival, t.encode(row.Values)
}

// decodeJSON fills in a row from its Body. Most are events just as the engine
// reads them, which is much the quicker way.
func (t *intake) decodeJSON(row *eventfile.Row, isFirst bool) error {
	if !isFirst && !bytes.Contains(row.Body, []byte(`"@`)) && t.jsonDecoder.Decode(row.Body, t.values) == nil {
		row.Values = t.values
		return nil
	}
	for whole, err := range eventfile.ReadJSON(string(row.Body), row.Place, t.in.Schema, t.Project.Zone, eventfile.For(t.in.Name)) {
		if problem, ok := errors.AsType[diag.Problem](err); ok {
			return errors.New(problem.Message)
		}
		*row = whole
	}
	if row.Values == nil {
		return errors.New("an event must be a JSON object")
	}
	return nil
}

// keepAvro leaves an event's bytes as they are, unless its topic holds JSON.
func (t *intake) keepAvro(row *eventfile.Row) (time, arrival int64, err error) {
	if t.decoder == nil {
		var wanted []bool
		if t.in.Format == project.Avro && len(t.in.Time) > 0 {
			wanted = make([]bool, len(t.needed))
			wanted[t.in.Time[0]] = true
		}
		if t.decoder, err = t.in.Schema.AvroDecoder(row.Writer, wanted); err != nil {
			return 0, 0, err
		}
	}
	if err := t.decoder.Decode(row.Body, t.values); err != nil {
		return 0, 0, err
	}
	if time, arrival, err = t.timesOf(t.values, nil); err == nil && t.in.Format == project.JSON {
		return time, arrival, t.encode(t.values)
	}
	t.buffer = append(t.start(row.Writer), row.Body...)
	t.Value = t.buffer
	return time, arrival, err
}

// start returns the buffer, holding only the prefix of a schema.
func (t *intake) start(writer *schema.Schema) []byte {
	if writer != t.writer {
		t.writer, t.prefix = writer, t.prefixOf(writer)
	}
	return append(t.buffer[:0], t.prefix...)
}

func (t *intake) encode(values []value.Value) (err error) {
	if t.in.Format == project.JSON {
		t.buffer, err = t.in.Schema.AppendJSON(t.buffer[:0], values)
	} else {
		t.buffer, err = t.in.Schema.AppendAvro(t.start(t.in.Schema), values)
	}
	t.Value = t.buffer
	return err
}

// timesOf gives engine.Never for an arrival that is not stated.
func (t *intake) timesOf(values []value.Value, extra map[string]string) (time, arrival int64, err error) {
	own := t.in.Time.Of(values)
	if extra == nil && !own.IsNil() {
		return own.Int(), engine.Never, nil
	}
	stated := func(column string, otherwise int64) int64 {
		v, wrong := schema.ParseText(extra[column], timestampType, t.Project.Zone)
		if wrong != nil {
			err = fmt.Errorf("column %q: %w", column, wrong)
		}
		if v.IsNil() {
			return otherwise
		}
		return v.Int()
	}
	time, arrival = own.Int(), stated(arrivalColumn, engine.Never)
	switch {
	case len(t.in.Time) > 0 && own.IsNil():
		return 0, 0, fmt.Errorf("the field %q is missing or empty, and it holds the event's time", t.in.Schema.Type.Fields[t.in.Time[0]].Name)
	case len(t.in.Time) > 0:
	case t.in.IsTable && arrival == engine.Never:
		time = stated(timeColumn, min(t.first, t.until-1))
	default:
		if time = stated(timeColumn, arrival); time == engine.Never && err == nil {
			err = errors.New(`it has no time; give a column "@time", or name the source's "time" field in weir.yaml`)
		}
	}
	return time, arrival, err
}
