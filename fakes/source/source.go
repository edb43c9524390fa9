// Package source stands in for the systems that produce a platform's events. It
// takes them over HTTP or from files in a folder, and writes them to Kafka in
// each input's own format.
package source

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/generators"
)

const (
	// maxProblems is how many bad rows an error names.
	maxProblems = 20
	// maxRecordBytes is what a topic takes by default, less a batch's own bytes.
	maxRecordBytes = 1_000_000 - 1024
)

// The errors that are the caller's fault. Nothing has been written after either.
var (
	ErrNoInput = project.ErrNoInput
	ErrInvalid = errors.New("no event was taken")
)

// A Source writes to all of a project's inputs. It is safe to share.
type Source struct{ kafka *generators.Kafka }

// New returns a Source that writes through a connection.
func New(to *generators.Kafka) *Source { return &Source{to} }

// Push writes a JSON object, an array of them or JSON Lines to a source or
// table: all of them, or none if one is invalid.
func (s *Source) Push(ctx context.Context, name string, events []byte) ([]engine.Position, error) {
	in, err := s.kafka.Project.FindInput(name)
	if err != nil {
		return nil, err
	}
	w, text := s.newWriter(in), strings.TrimPrefix(string(events), "\ufeff")
	rows := eventfile.ReadJSON(text, diag.Place{File: name}, in.Schema, s.kafka.Project.Zone, eventfile.WithTimes(w.parseTime), eventfile.For(in.Name))
	if err := w.encodeAll(ctx, rows, w.queue); err != nil {
		return nil, err
	}
	return w.batch.Flush(ctx)
}

// A writer takes the rows of one request or file.
type writer struct {
	*generators.Producer
	batch *generators.Batch
	// now is what times such as "-5m" count from.
	now int64
}

func (s *Source) newWriter(in *project.Input) *writer {
	batch := &generators.Batch{Kafka: s.kafka}
	return &writer{generators.NewProducer(batch, in), batch, time.Now().UnixMilli()}
}

func (w *writer) queue(ctx context.Context, m generators.Message) error {
	_, err := w.Send(ctx, m)
	return err
}

// parseTime reads "now", "+5m" and "-2h", and whatever a time may otherwise be.
func (w *writer) parseTime(text string) (int64, error) {
	switch {
	case text == "now":
		return w.now, nil
	case strings.HasPrefix(text, "+"), strings.HasPrefix(text, "-"):
		ms, err := calendar.ParseDuration(text[1:])
		if text[0] == '-' {
			ms = -ms
		}
		return w.now + ms, err
	}
	at, err := schema.ParseText(text, &value.Type{Kind: value.Timestamp}, w.batch.Project.Zone)
	return at.Int(), err
}

// encodeAll gives take the valid rows, and reports the others together.
func (w *writer) encodeAll(ctx context.Context, rows iter.Seq2[eventfile.Row, error], take func(context.Context, generators.Message) error) error {
	if w.Input.Format == project.Avro {
		// After this, whatever keeps a row from being encoded is the row's fault.
		if _, err := w.batch.Register(ctx, w.Input, w.Input.Schema); err != nil {
			return err
		}
	}
	var problems diag.Problems
	isEmpty := true
	for row, err := range rows {
		var m generators.Message
		if isEmpty = false; err == nil {
			m, err = w.encode(ctx, row)
		}
		if problems.Include(row.Place, err); len(problems) >= maxProblems {
			break
		} else if len(problems) > 0 {
			continue
		}
		if err := take(ctx, m); err != nil {
			return err
		}
	}
	if isEmpty {
		return fmt.Errorf("%w: there is none", ErrInvalid)
	} else if len(problems) > 0 {
		return fmt.Errorf("%w:\n%w", ErrInvalid, problems.Err())
	}
	return nil
}

func (w *writer) encode(ctx context.Context, row eventfile.Row) (m generators.Message, err error) {
	in, arrival := w.Input, time.Now().UnixMilli()
	at := arrival
	if text := row.Extra["@time"]; text != "" {
		if at, err = w.parseTime(text); err != nil {
			return m, fmt.Errorf("@time: %w", err)
		}
	} else if len(in.Time) > 0 && row.Given[in.Time[0]] && !in.Time.Of(row.Values).IsNil() {
		at = in.Time.Of(row.Values).Int()
	}
	if !row.Given[in.Key[0]] && !in.Schema.Type.Fields[in.Key[0]].HasDefault || in.Key.Of(row.Values).IsNil() {
		return m, errors.Join(w.checkNames(row), fmt.Errorf("the key %q is missing", in.Schema.Type.Fields[in.Key[0]].Name))
	}
	if row.Extra["@delete"] == "true" {
		if !in.IsTable {
			return m, errors.New("only the rows of a table can be deleted")
		}
		return generators.Message{Key: value.AppendKey(nil, in.Key.Of(row.Values)), Time: at, Arrival: arrival}, nil
	}
	if err := w.checkNames(row); err != nil {
		return m, err
	}
	for i, field := range in.Schema.Type.Fields {
		if !row.Given[i] && schema.IsRequired(field) && (len(in.Time) == 0 || in.Time[0] != i) {
			return m, fmt.Errorf("the field %q is missing, and has no default", field.Name)
		}
	}
	if m, err = w.Encode(ctx, row.Values, at, arrival); len(m.Key)+len(m.Value) > maxRecordBytes {
		err = fmt.Errorf("the event has %d bytes, and a topic takes %d", len(m.Key)+len(m.Value), maxRecordBytes)
	}
	return m, err
}

// checkNames lets other members pass, as the engine does, but not a misspelt field.
func (w *writer) checkNames(row eventfile.Row) error {
	for _, name := range row.Unknown {
		names := w.Input.Schema.Type.FieldNames()
		if nearest, isNear := diag.Nearest(name, names); isNear && !row.Given[slices.Index(names, nearest)] {
			return fmt.Errorf("there is no field %s; did you mean %q?", diag.Quote(name), nearest)
		}
	}
	return nil
}
