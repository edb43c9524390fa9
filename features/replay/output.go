package replay

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

// A Row is a notification as it is written out.
type Row struct {
	// Change is Gained or Lost in a comparison, and otherwise empty.
	Change string `json:"change,omitempty"`
	engine.Notification
}

// An Output takes rows. Flush must follow the last.
type Output interface {
	Write(row Row) error
	Flush() error
}

type jsonLines struct {
	*bufio.Writer
	encoder *json.Encoder
}

// JSONLines writes each row as an object on a line.
func JSONLines(out io.Writer) Output {
	buffered := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	return jsonLines{buffered, encoder}
}

func (o jsonLines) Write(row Row) error { return o.encoder.Encode(row) }

type csvTable struct {
	out         *csv.Writer
	fields      []string
	withChanges bool
}

// CSV writes a table with a column for each field of the triggers' notifications.
func CSV(out io.Writer, triggers []trigger.File, withChanges bool) Output {
	o := csvTable{out: csv.NewWriter(out), fields: fieldNames(triggers), withChanges: withChanges}
	header := []string{"change", "id", "trigger", "version", "channel", "to", "time", "text", "reason"}
	for _, name := range o.fields {
		header = append(header, "fields."+name)
	}
	_ = o.write(header) // Flush reports the error, which the writer keeps.
	return o
}

func fieldNames(triggers []trigger.File) (names []string) {
	for _, file := range triggers {
		for _, field := range file.Program.Notify.Fields {
			names = append(names, field.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (o csvTable) Write(row Row) error {
	cells := []string{
		row.Change, row.ID, eventfile.GuardCell(row.Trigger), strconv.Itoa(row.Version), eventfile.GuardCell(row.Channel), eventfile.GuardCell(row.To),
		row.Time.UTC().Format(value.TimeLayout), eventfile.GuardCell(row.Text), row.Reason,
	}
	for _, name := range o.fields {
		text, isString := cellOf(row.Fields[name])
		if isString {
			text = eventfile.GuardCell(text)
		}
		cells = append(cells, text)
	}
	return o.write(cells)
}

func (o csvTable) write(cells []string) error {
	if !o.withChanges {
		cells = cells[1:]
	}
	return o.out.Write(cells)
}

func (o csvTable) Flush() error {
	o.out.Flush()
	return o.out.Error()
}

// cellOf returns a string's content, nothing for null, and other JSON as it is.
func cellOf(raw json.RawMessage) (text string, isString bool) {
	if len(raw) == 0 || json.Unmarshal(raw, &text) == nil {
		return text, true
	}
	return string(raw), false
}
