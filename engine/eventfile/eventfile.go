// Package eventfile reads events from files as people save them: CSV, JSON
// Lines, a JSON array or an Avro container. What is ambiguous is an error.
package eventfile

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

// MaxRowBytes bounds one row of a text file.
const MaxRowBytes = 16 << 20

// sampleBytes is how much of a file is looked at to find its format and header.
const sampleBytes = 256 << 10

// A Row is one event. The caller may keep it.
type Row struct {
	// Place's line is, in an Avro container, the number of the event.
	Place diag.Place
	// Values has one for each top-level field. A field that is not Given has
	// its default, nil or a filler.
	Values []value.Value
	Given  []bool
	// Extra holds the columns that start with "@", such as @time and @arrival.
	Extra map[string]string
	// Unknown names the columns or members that were ignored.
	Unknown []string
	// Body and Writer are set only WithBodies.
	Body   []byte
	Writer *schema.Schema
}

// An Option changes how rows are read.
type Option func(*reader)

// WithTimes has parse read the text of top-level timestamps, for callers with
// forms of their own such as "+5m". What it refuses is read as usual.
func WithTimes(parse func(text string) (int64, error)) Option {
	return func(r *reader) { r.parseTime = parse }
}

// WithBodies leaves the decoding of JSON and Avro to the caller. Such a row has
// only its Place and its Body, and in an Avro container that body's Writer.
func WithBodies() Option { return func(r *reader) { r.withBodies = true } }

type reader struct {
	withBodies bool
	schema     *schema.Schema
	zone       *time.Location
	start      diag.Place
	parseTime  func(string) (int64, error)
	source     string
	takes      func(source string) bool
	yield      func(Row, error) bool
}

func rows(start diag.Place, s *schema.Schema, zone *time.Location, options []Option, read func(*reader) error) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		r := &reader{schema: s, zone: zone, start: start, yield: yield}
		for _, option := range options {
			option(r)
		}
		if err := read(r); err != nil {
			yield(Row{}, err)
		}
	}
}

// Read streams the rows of a file, whose content tells its format. It goes on
// after an error in one row's values, and ends after any other.
func Read(path string, s *schema.Schema, zone *time.Location, options ...Option) iter.Seq2[Row, error] {
	return rows(diag.Place{File: path}, s, zone, options, func(r *reader) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return r.readFile(file)
	})
}

// ReadJSON reads an object, an array of them or JSON Lines from a text that
// begins at start in its file.
func ReadJSON(text string, start diag.Place, s *schema.Schema, zone *time.Location, options ...Option) iter.Seq2[Row, error] {
	return rows(start, s, zone, options, func(r *reader) error { return r.readJSON(strings.NewReader(text)) })
}

func (r *reader) readFile(file *os.File) error {
	raw := bufio.NewReaderSize(file, sampleBytes)
	// An error in reading comes again below.
	switch magic, _ := raw.Peek(4); {
	case string(magic) == containerMagic:
		return r.readContainer(raw)
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")), bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return r.problem(0, "this is a workbook or an archive; unpack it, or save it as CSV")
	}
	text := decodedText(raw)
	sample, err := text.Peek(sampleBytes)
	if err != nil && err != io.EOF {
		return r.problem(0, err.Error())
	}
	switch content := bytes.TrimSpace(sample); {
	case len(content) == 0:
		return r.problem(0, "the file is empty")
	case content[0] == '{' || content[0] == '[':
		return r.readJSON(&tidyReader{in: text})
	default:
		return r.readCSV(text, string(sample), func() *bufio.Reader { return decodedText(io.NewSectionReader(file, 0, math.MaxInt64)) })
	}
}

// place returns where a line of the text is; line 0 is the text as a whole.
func (r *reader) place(line int) diag.Place {
	return diag.Place{File: r.start.File, Line: line + max(r.start.Line-1, 0)}
}

func (r *reader) problem(line int, message string) error {
	return diag.Problem{Place: r.place(line), Message: message}
}

func (r *reader) newRow(line int) Row {
	count := len(r.schema.Type.Fields)
	return Row{Place: r.place(line), Values: make([]value.Value, count), Given: make([]bool, count)}
}

func (row *Row) setExtra(name, text string) {
	if row.Extra == nil {
		row.Extra = map[string]string{}
	}
	row.Extra[name] = text
}

// emit completes a row and hands it over, or else its error. It reports whether to go on.
func (r *reader) emit(row Row, err error) bool {
	if err := cmp.Or(r.checkSource(row), err); err != nil {
		return r.yield(Row{Place: row.Place}, diag.Problem{Place: row.Place, Message: err.Error()})
	}
	for slot, field := range r.schema.Type.Fields {
		if !row.Given[slot] {
			row.Values[slot] = schema.LeftOut(field)
		}
	}
	return r.yield(row, nil)
}

// ownTime reads a top-level timestamp in one of the caller's forms.
func (r *reader) ownTime(text string, t *value.Type) (value.Value, bool) {
	if r.parseTime == nil || t.Kind != value.Timestamp || text == "" {
		return value.Value{}, false
	}
	ms, err := r.parseTime(text)
	return value.OfTime(ms), err == nil
}

var errLongRow = fmt.Errorf("a row is longer than the limit of %d MiB; look for a quote that is not closed", MaxRowBytes>>20)
