package world

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

// fieldPrefix reaches a notification's field that is named like one of its own columns.
const fieldPrefix = "fields."

var (
	ownColumns    = []string{"id", "trigger", "version", "channel", "to", "time", "text", "reason"}
	stringType    = &value.Type{Kind: value.String}
	intType       = &value.Type{Kind: value.Int}
	timestampType = &value.Type{Kind: value.Timestamp}
)

func (w *World) checkNotificationColumns(columns []string) error {
	var fields []string
	for _, program := range w.versions {
		for _, field := range program.Notify.Fields {
			fields = append(fields, field.Name)
		}
	}
	slices.Sort(fields)
	return checkColumns(columns, "notifications", func(column string) bool {
		return w.isForeign() || slices.Contains(ownColumns, column) || slices.Contains(fields, strings.TrimPrefix(column, fieldPrefix))
	}, func() []string { return slices.Concat(ownColumns, slices.Compact(fields)) })
}

// column returns what a notification has in a column, with its type.
func (w *World) column(n engine.Notification, name string) (value.Value, *value.Type) {
	var text string
	switch name {
	case "version":
		return value.OfInt(int64(n.Version)), intType
	case "time":
		return value.OfTime(n.Time.UnixMilli()), timestampType
	case "id":
		text = n.ID
	case "trigger":
		text = n.Trigger
	case "channel":
		text = n.Channel
	case "to":
		text = n.To
	case "text":
		text = n.Text
	case "reason":
		// A trigger's own field of this name is the only reason that a sent notification has.
		if text = n.Reason; text == "" {
			return w.field(n, name)
		}
	default:
		return w.field(n, strings.TrimPrefix(name, fieldPrefix))
	}
	return value.OfString(text), stringType
}

// field decodes a notification's field with the type that its trigger gave it.
func (w *World) field(n engine.Notification, name string) (value.Value, *value.Type) {
	raw := n.Fields[name]
	text := string(raw)
	if text == "" || text == "null" {
		return value.Value{}, stringType
	}
	if raw[0] == '"' {
		_ = json.Unmarshal(raw, &text) // It was valid inside the notification.
	}
	if w.isForeign() {
		if number, err := value.ParseDecimal(string(raw)); err == nil {
			return number, &value.Type{Kind: value.Decimal}
		}
		return value.OfString(text), stringType
	}
	for _, field := range w.versions[version{n.Trigger, n.Version}].Notify.Fields {
		if t := field.Expr.Type(); field.Name == name && t.Kind != value.String {
			if v, err := schema.ParseText(text, t, w.project.Zone); err == nil {
				return v, t
			}
		}
	}
	return value.OfString(text), stringType
}

func (w *World) matches(n engine.Notification, columns, cells []string) bool {
	for i, name := range columns {
		if v, t := w.column(n, name); !w.cellIs(cells[i], v, t) {
			return false
		}
	}
	return true
}

// cellIs compares by value: 700.5 is 700.50, and a time is the same in any form.
// A cell cannot start or end with a space, so those do not count in a text.
func (w *World) cellIs(cell string, v value.Value, t *value.Type) bool {
	if cell == strings.TrimSpace(v.Text(w.project.Zone)) {
		return true
	}
	if v.Kind() == value.Int {
		t = &value.Type{Kind: value.Decimal}
	}
	if cell == "" || v.IsNil() || v.Kind() == value.String {
		return false
	}
	want, err := w.parseCell(cell, t, w.stepStart)
	return err == nil && value.Equal(want, v)
}

// showNotification gives the columns that a table has, then those that tell
// notifications apart.
func (w *World) showNotification(n engine.Notification, columns []string) string {
	shown := slices.Clone(columns)
	extra := []string{"to", "trigger", "time"}
	if n.Reason != "" {
		extra = append(extra, "reason")
	}
	if columns == nil {
		extra = append(extra, slices.Sorted(maps.Keys(n.Fields))...)
	}
	for _, name := range extra {
		if !slices.Contains(shown, name) {
			shown = append(shown, name)
		}
	}
	cells := make([]string, len(shown))
	for i, name := range shown {
		if v, _ := w.column(n, name); v.Kind() == value.Timestamp {
			cells[i] = w.showTime(v.Int())
		} else {
			cells[i] = v.Text(w.project.Zone)
		}
	}
	return showCells(shown, cells)
}

func showCells(columns, cells []string) string {
	parts := make([]string, len(columns))
	for i, cell := range cells {
		if cell == "" || strings.ContainsAny(cell, ",\n") {
			cell = value.OfString(cell).Quoted(nil)
		}
		parts[i] = columns[i] + " " + cell
	}
	return strings.Join(parts, ", ")
}
