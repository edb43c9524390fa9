package traffic

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/value"
)

const bufferBytes = 1 << 18

// A Writer puts events in a file that scenarios and the watched folder can read.
type Writer interface {
	Write(*Event) error
	Flush() error
}

type jsonWriter struct {
	*bufio.Writer
	namesSource bool
}

// NewJSONWriter writes JSON Lines. Beside its fields an event has "@time" if its
// source has no time field, "@arrival" if it arrives later than that, and
// "@source" if namesSource is set.
func NewJSONWriter(out io.Writer, namesSource bool) Writer {
	return jsonWriter{bufio.NewWriterSize(out, bufferBytes), namesSource}
}

func (w jsonWriter) Write(event *Event) error {
	line, err := event.Input.Schema.AppendJSON(w.AvailableBuffer(), event.Row)
	if err != nil {
		return fmt.Errorf("generating an event of %q: %w", event.Input.Name, err)
	}
	// A malformed event is still JSON, so that a reader can go on behind it.
	if line = line[:len(line)-1]; event.IsMalformed {
		line = append(line[:0], `{"malformed":true`...)
	}
	if w.namesSource {
		line = value.AppendJSONString(append(line, `,"@source":`...), event.Input.Name)
	}
	if len(event.Input.Time) == 0 {
		line = value.AppendJSON(append(line, `,"@time":`...), value.OfTime(event.Time))
	}
	if event.Arrival != event.Time {
		line = value.AppendJSON(append(line, `,"@arrival":`...), value.OfTime(event.Arrival))
	}
	_, err = w.Writer.Write(append(line, "}\n"...))
	return err
}

type csvWriter struct {
	out   *csv.Writer
	cells []string
}

// NewCSVWriter writes the events of one input under a header, with the columns
// "@time" and "@arrival" last. Lists, maps and records are JSON.
func NewCSVWriter(out io.Writer, in *project.Input) (Writer, error) {
	w := &csvWriter{out: csv.NewWriter(bufio.NewWriterSize(out, bufferBytes)), cells: in.Schema.Type.FieldNames()}
	if len(in.Time) == 0 {
		w.cells = append(w.cells, "@time")
	}
	return w, w.out.Write(append(w.cells, "@arrival"))
}

func (w *csvWriter) Write(event *Event) error {
	if event.IsMalformed {
		return w.out.Write(slices.Repeat([]string{malformed}, len(event.Row)+3))
	}
	w.cells = w.cells[:0]
	for _, v := range event.Row {
		w.cells = append(w.cells, cellOf(v))
	}
	if len(event.Input.Time) == 0 {
		w.cells = append(w.cells, cellOf(value.OfTime(event.Time)))
	}
	w.cells = append(w.cells, cellOf(value.OfTime(event.Arrival)))
	return w.out.Write(w.cells)
}

func cellOf(v value.Value) string {
	switch v.Kind() {
	case value.String:
		return eventfile.GuardCell(v.Str())
	case value.Timestamp:
		return time.UnixMilli(v.Int()).UTC().Format(time.RFC3339Nano)
	case value.Float:
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	case value.List, value.Map:
		return string(value.AppendJSON(nil, v))
	}
	return v.Text(time.UTC)
}

func (w *csvWriter) Flush() error {
	w.out.Flush()
	return w.out.Error()
}
