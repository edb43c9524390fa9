package world

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/generators"
)

// maxEvents bounds a series and a rate of traffic: a scenario keeps every event
// and its traces in memory.
const maxEvents = 1_000_000

var errNoRows = errors.New("there are no rows, so nothing would be sent; add one")

// receiver returns the feed for a step of rows, once the engine has caught up.
func (w *World) receiver(name string) (*feed, error) {
	f, err := w.feed(name)
	if err != nil {
		return nil, err
	}
	return f, w.sync()
}

// Receive sends a table's rows to one input.
func (w *World) Receive(name string, table *script.Table) error {
	f, err := w.receiver(name)
	if err != nil {
		return err
	}
	return w.sendTable(table, slices.Repeat([]*feed{f}, len(table.Rows)))
}

// Interleave sends each row of a table to the input that its @source names.
func (w *World) Interleave(table *script.Table) error {
	column := slices.Index(table.Columns, sourceColumn)
	if column < 0 {
		return fmt.Errorf("the table needs a column %q that names each row's source", sourceColumn)
	}
	feeds := make([]*feed, len(table.Rows))
	for i, written := range table.Rows {
		var err error
		if feeds[i], err = w.receiver(written.Cells[column]); err != nil {
			return at(written.Place, err)
		}
	}
	return w.sendTable(table, feeds, sourceColumn)
}

// sendTable sends each row to the feed at its index.
func (w *World) sendTable(table *script.Table, feeds []*feed, otherColumns ...string) error {
	if err := checkEventColumns(table, feeds, otherColumns...); err != nil {
		return err
	}
	for i, written := range table.Rows {
		r, err := w.tableRow(feeds[i], table.Columns, written)
		if err == nil {
			err = w.sendRow(feeds[i], r)
		}
		if err != nil {
			return at(written.Place, err)
		}
	}
	return nil
}

func checkEventColumns(table *script.Table, feeds []*feed, others ...string) error {
	if len(table.Rows) == 0 {
		return errNoRows
	}
	var distinct []*feed
	var owners []string
	for _, f := range feeds {
		if !slices.Contains(distinct, f) {
			distinct, owners = append(distinct, f), append(owners, strconv.Quote(f.Input.Name))
		}
	}
	special := append([]string{timeColumn, arrivalColumn}, others...)
	return checkColumns(table.Columns, strings.Join(owners, " or "), func(column string) bool {
		return slices.Contains(special, column) ||
			slices.ContainsFunc(distinct, func(f *feed) bool { return fieldAt(f.Layout().Schema.Type, column) != nil })
	}, func() (known []string) {
		for _, f := range distinct {
			known = append(known, columnsOf(f.Layout().Schema.Type)...)
		}
		return append(known, special...)
	})
}

func (w *World) tableRow(f *feed, columns []string, written script.Row) (row, error) {
	t := f.Layout().Schema.Type
	for i, column := range columns {
		if written.Cells[i] != "" && !strings.HasPrefix(column, "@") && fieldAt(t, column) == nil {
			return row{}, fmt.Errorf("%q has no field %q; leave its cell empty in this row", f.Input.Name, column)
		}
	}
	values, err := w.parseCells(t, columns, written.Cells)
	if err != nil {
		return row{}, err
	}
	return w.newRow(f, written.Place, values, func(column string) string {
		if i := slices.Index(columns, column); i >= 0 {
			return written.Cells[i]
		}
		return ""
	})
}

// ReceiveSeries sends a table's one row count times, with {i} counting from 1.
func (w *World) ReceiveSeries(name string, count, every int64, table *script.Table) error {
	f, err := w.receiver(name)
	switch {
	case err != nil:
		return err
	case len(table.Rows) != 1:
		return fmt.Errorf("the table has %d rows; give one, with {i} where the events differ", len(table.Rows))
	case count < 1 || count > maxEvents || every > (endOfTime-w.clock)/count:
		return fmt.Errorf("a series has 1 to %d events, and ends before the year 9999", maxEvents)
	}
	if err := checkEventColumns(table, []*feed{f}); err != nil {
		return err
	}
	pattern := table.Rows[0]
	var first row
	for i := range count {
		written := script.Row{Place: pattern.Place, Cells: slices.Clone(pattern.Cells)}
		for j, cell := range written.Cells {
			written.Cells[j] = strings.ReplaceAll(cell, "{i}", strconv.FormatInt(i+1, 10))
		}
		r, err := w.tableRow(f, table.Columns, written)
		if err != nil {
			return at(pattern.Place, err)
		}
		if i == 0 {
			first = r
			w.schedule(&first)
		}
		if r.time = first.time + i*every; r.arrival != unstated {
			r.arrival = first.arrival + i*every
		}
		if err := w.sendRow(f, r); err != nil {
			return at(pattern.Place, err)
		}
	}
	return nil
}

// ReceiveJSON sends an object, an array of objects, or one object to a line.
func (w *World) ReceiveJSON(name string, doc *script.Doc) error {
	f, err := w.receiver(name)
	if err != nil {
		return err
	}
	return w.sendRead(f, eventfile.ReadJSON(doc.Text, doc.Start, f.Layout().Schema, w.project.Zone, w.scenarioTimes()), true)
}

// ReceiveFile sends the rows of a CSV, JSON Lines or Avro file. An export may
// have more columns than the source has fields.
func (w *World) ReceiveFile(name, path string) error {
	f, err := w.receiver(name)
	if err != nil {
		return err
	}
	if path, err = w.locate(path); err != nil {
		return err
	}
	return w.sendRead(f, eventfile.Read(path, f.Layout().Schema, w.project.Zone, w.scenarioTimes(), eventfile.For(name)), false)
}

func (w *World) scenarioTimes() eventfile.Option {
	return eventfile.WithTimes(func(text string) (int64, error) { return w.parseTime(text, w.clock) })
}

func (w *World) sendRead(f *feed, rows iter.Seq2[eventfile.Row, error], strict bool) error {
	before := f.Sent
	for read, err := range rows {
		if err != nil {
			return err
		}
		if strict {
			if err := checkMembers(f, read); err != nil {
				return at(read.Place, err)
			}
		}
		values := given{}
		for i, field := range f.Layout().Schema.Type.Fields {
			if read.Given[i] {
				values[field.Name] = read.Values[i]
			}
		}
		r, err := w.newRow(f, read.Place, values, func(column string) string { return read.Extra[column] })
		if err == nil {
			err = w.sendRow(f, r)
		}
		if err != nil {
			return at(read.Place, err)
		}
	}
	if f.Sent == before {
		return errNoRows
	}
	return nil
}

// checkMembers refuses what would be dropped in silence. Events of a JSON
// source often hold more than its fields, so there only a near miss is refused.
func checkMembers(f *feed, read eventfile.Row) error {
	known := append(f.Layout().Schema.Type.FieldNames(), timeColumn, arrivalColumn)
	for _, name := range append(slices.Sorted(maps.Keys(read.Extra)), read.Unknown...) {
		if _, near := diag.Nearest(name, known); !slices.Contains(known, name) && (near || f.Input.Format != project.JSON) {
			return fmt.Errorf("%q has no field %s%s", f.Input.Name, diag.Quote(name), diag.Suggest(name, known))
		}
	}
	return nil
}

// ReceiveRecord sends a key and a value as they are. A nil value deletes the key.
func (w *World) ReceiveRecord(name string, key, bytes []byte, place diag.Place) error {
	f, err := w.receiver(name)
	if err != nil {
		return err
	}
	r := row{time: unstated, arrival: unstated}
	w.schedule(&r)
	return w.send(f, generators.Message{Key: key, Value: bytes, Time: r.time, Arrival: r.arrival}, place, nil)
}

// SwitchSchema makes an input's later events use the schema in a file.
func (w *World) SwitchSchema(name, path string) error {
	f, err := w.feed(name)
	if err != nil {
		return err
	}
	if path, err = w.locate(path); err != nil {
		return err
	}
	s, err := schema.ReadAvroIn(path, w.project.Zone)
	if err == nil {
		f.SwitchSchema(s)
	}
	return err
}

// Carry gives an input count generated events in each period, from now on.
func (w *World) Carry(name string, count, period int64) error {
	f, err := w.receiver(name)
	if err != nil {
		return err
	}
	if count > maxEvents {
		return fmt.Errorf("the rate may be at most %d", maxEvents)
	}
	f.traffic = generators.Steady{Count: count, Period: period, Start: w.clock}
	w.running, w.stale = true, true
	return nil
}
