package world

import (
	"fmt"
	"slices"

	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/features/internal/script"
)

const keyColumn = "key"

// service returns a service for a step that changes it, once the lookups that
// were due before the change have been made.
func (w *World) service(name string) (*project.Service, error) {
	s := w.project.Service(name)
	if s == nil {
		return nil, unknown("service", name, names(w.project.Services, func(s *project.Service) string { return s.Name }))
	}
	w.leeway.Timing = w.leeway.Timing || w.running && w.sharesCache(s)
	return s, w.sync()
}

// Answer sets what a service answers for the keys in a table.
func (w *World) Answer(name string, table *script.Table) error {
	s, err := w.service(name)
	if err != nil {
		return err
	}
	t := s.Schema.Type
	key := slices.Index(table.Columns, keyColumn)
	if key < 0 {
		return fmt.Errorf("the table needs a column %q, with what a lookup asks for", keyColumn)
	}
	err = checkColumns(table.Columns, fmt.Sprintf("the service %q", name),
		func(column string) bool { return column == keyColumn || fieldAt(t, column) != nil },
		func() []string { return columnsOf(t) })
	if err != nil {
		return err
	}
	for _, written := range table.Rows {
		answer, err := w.encodeAnswer(s, table.Columns, written)
		if err != nil {
			return at(written.Place, err)
		}
		w.services.Answer(name, written.Cells[key], answer)
	}
	return nil
}

func (w *World) encodeAnswer(s *project.Service, columns []string, written script.Row) ([]byte, error) {
	values, err := w.parseCells(s.Schema.Type, columns, written.Cells)
	if err != nil {
		return nil, err
	}
	b := builder{given: values}
	record, err := b.record(s.Schema.Type, "")
	if err != nil {
		return nil, err
	}
	if err := w.refuseFillers(s.Schema.Type, s.Name, b.filled, written.Place, true); err != nil {
		return nil, err
	}
	return s.Schema.AppendJSON(nil, record)
}

// SetServiceDown makes a service answer no lookup, or answer again.
func (w *World) SetServiceDown(name string, down bool) error {
	_, err := w.service(name)
	if err == nil {
		w.services.SetDown(name, down)
		w.stale = true
	}
	return err
}
