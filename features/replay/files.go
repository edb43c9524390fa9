package replay

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

// The columns that are not fields.
const timeColumn, arrivalColumn = "@time", "@arrival"

// maxBadRows is how many rows of a file are reported before it is given up.
const maxBadRows = 10

// A File holds rows of one source or table, in any order.
type File struct {
	Input *project.Input
	Path  string
	// IsShared leaves out the rows whose "@source" is another input.
	IsShared bool
}

// ReadFiles records files. A row that is no event is an error, unless skipsBadRows.
func ReadFiles(ctx context.Context, o Options, files []File, skipsBadRows bool) (*Recording, error) {
	return recordRows(o, func(r *Recording) error {
		var problems diag.Problems
		// Sources go first: a table's row with no time holds from their first event.
		for _, isTable := range []bool{false, true} {
			for _, file := range files {
				if file.Input.IsTable != isTable {
					continue
				}
				if err := r.newIntake(file.Input).readFile(ctx, file, skipsBadRows, &problems); err != nil {
					return err
				}
			}
		}
		for _, in := range o.neededInputs() {
			if !slices.ContainsFunc(files, func(f File) bool { return f.Input == in }) {
				r.Notes = append(r.Notes, fmt.Sprintf("no file is given for %q, so it is empty", in.Name))
			}
		}
		return problems.Err()
	})
}

// recordRows is record, for rows that come without pings.
func recordRows(o Options, fill func(*Recording) error) (*Recording, error) {
	return record(o, func(r *Recording) error {
		r.delays = make([]delays, len(o.Project.Inputs))
		return fill(r)
	})
}

// An intake turns one file's rows into the records that their producer would
// have written, since a notification's id depends on the event's bytes.
type intake struct {
	*Recording
	in *project.Input
	// needed says, by field, why a row must give it, or is empty.
	needed []string
	// filled marks the fields that some row has left to a filler.
	filled []bool
	newest int64

	// writer is that of the latest row. An Avro container's also has a decoder.
	writer               *schema.Schema
	prefix               []byte
	decoder, jsonDecoder schema.Decoder
	values               []value.Value

	entry
	headers [1]engine.Header
	buffer  []byte
}

func (r *Recording) newIntake(in *project.Input) *intake {
	fields, programs := in.Schema.Type.Fields, r.programs()
	t := &intake{Recording: r, in: in, newest: engine.Never, needed: make([]string, len(fields)), filled: make([]bool, len(fields))}
	t.values, t.jsonDecoder = make([]value.Value, len(fields)), in.Schema.JSONDecoder(nil, r.Project.Zone)
	for slot, field := range fields {
		switch reader := slices.IndexFunc(programs, func(p *trigger.Program) bool { return p.Reads[field] }); {
		case slot == in.Key[0]:
			t.needed[slot] = "it is the key"
		case reader >= 0 && schema.IsRequired(field):
			t.needed[slot] = fmt.Sprintf("%q reads it", programs[reader].ID)
		}
	}
	return t
}

// readFile adds the faults of the file to problems. It returns any other error.
func (t *intake) readFile(ctx context.Context, file File, skipsBadRows bool, problems *diag.Problems) error {
	path, ownRows := file.Path, eventfile.For(t.in.Name)
	if file.IsShared {
		ownRows = eventfile.Where(func(source string) bool { return source == t.in.Name })
	}
	var firstBad error
	var unknown []string
	good, bad := 0, 0
	for row, err := range readAhead(eventfile.Read(path, t.in.Schema, t.Project.Zone, eventfile.WithBodies(), ownRows)) {
		if err != nil && row.Place.File == "" {
			problems.Include(diag.Place{File: path}, err)
			return nil
		}
		var time, arrival int64
		if err == nil {
			if time, arrival, err = t.encodeRow(row, good == 0); err != nil {
				err = diag.Problem{Place: row.Place, Message: err.Error()}
			}
		}
		if err == nil {
			if good++; good == 1 {
				unknown = row.Unknown
			}
			if err := t.addEncoded(ctx, time, arrival); err != nil {
				return err
			}
			continue
		}
		if bad++; bad == 1 {
			firstBad = err
		}
		if !skipsBadRows {
			if problems.Include(row.Place, err); bad == maxBadRows {
				break
			}
		}
	}
	switch {
	case bad > 0 && !skipsBadRows && good > 0:
		problems.Add(diag.Place{File: path}, "some rows are no events; mend them, or leave them out with --skip-bad-rows")
	case bad+good == 0:
		t.Notes = append(t.Notes, path+" holds no row")
	case bad > 0 && skipsBadRows:
		t.Notes = append(t.Notes, fmt.Sprintf("left out %s; the first: %v", counted(int64(bad), "bad row"), firstBad))
	}
	t.noteColumns(path, unknown)
	return nil
}

func (t *intake) noteColumns(path string, unknown []string) {
	for i, name := range unknown {
		unknown[i] = diag.Quote(name)
	}
	if len(unknown) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: ignored, as no field of %q: %s", path, t.in.Name, strings.Join(unknown, ", ")))
	}
	for slot, field := range t.in.Schema.Type.Fields {
		if t.filled[slot] {
			t.Notes = append(t.Notes, fmt.Sprintf("%s: %q is missing and no trigger reads it; it got a filler, so ids differ from Kafka's", path, field.Name))
		}
	}
}

// addEncoded records the entry, if it is in the range.
func (t *intake) addEncoded(ctx context.Context, time, arrival int64) error {
	t.input, t.Timestamp, t.Headers = t.in.Index, time, nil
	isStated, delay := arrival != engine.Never, arrival-time
	if t.newest = max(t.newest, time); !isStated {
		arrival, delay = time, t.newest-time
	}
	if arrival >= t.until || arrival < t.from && !t.in.IsTable {
		return nil
	}
	t.delays[t.input].observe(delay, isStated)
	if arrival != time {
		t.headers[0] = engine.Header{Key: engine.ArrivalHeader, Value: strconv.AppendInt(t.headers[0].Value[:0], arrival, 10)}
		t.Headers = t.headers[:]
	}
	return t.add(ctx, arrival, &t.entry, false)
}
