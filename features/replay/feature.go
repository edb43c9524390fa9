package replay

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

// A featureWriter writes a story in Gherkin.
type featureWriter struct {
	strings.Builder
	project *project.Project
	// keyword is that of the last step.
	keyword string
}

func (w *featureWriter) step(keyword, text string) {
	if keyword == w.keyword {
		fmt.Fprintf(w, "    And %s\n", text)
	} else {
		fmt.Fprintf(w, "    %s %s\n", keyword, text)
	}
	w.keyword = keyword
}

func (w *featureWriter) doc(text string) {
	const indent, fence = "      ", `"""`
	text = fence + "\n" + strings.ReplaceAll(strings.TrimRight(text, "\n"), fence, `\"\"\"`) + "\n" + fence
	w.WriteString(indent + strings.ReplaceAll(text, "\n", "\n"+indent) + "\n")
}

var cellEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "\n", `\n`)

func (w *featureWriter) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cellEscapes.Replace(cell)
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range rows {
		w.WriteString("      |")
		for i, cell := range row {
			fmt.Fprintf(w, " %-*s |", widths[i], cell)
		}
		w.WriteString("\n")
	}
}

// time has an offset, since the local clock shows some hours twice.
func (w *featureWriter) time(t int64) string {
	return time.UnixMilli(t).In(w.project.Zone).Format(time.RFC3339Nano)
}

func (w *featureWriter) setUp(key string, start int64, triggers []trigger.File, answers map[*project.Service]map[string][]byte) {
	fmt.Fprintf(w, "Feature: The story of %s\n\n  Scenario: As it was recorded\n", printable(key))
	w.step("Given", fmt.Sprintf("the time is %q", w.time(start)))
	for _, file := range triggers {
		if filepath.Dir(file.Path) == filepath.Join(w.project.Dir, "triggers") {
			w.step("Given", `I submit the trigger "`+file.Program.ID+`"`)
		} else {
			w.step("Given", "I submit the trigger:")
			w.doc(file.Text)
		}
	}
	for _, service := range w.project.Services {
		columns := slices.DeleteFunc(slices.Clone(service.Schema.Type.FieldNames()), func(name string) bool { return name == keyColumn })
		rows := [][]string{append([]string{keyColumn}, columns...)}
		for _, asked := range slices.Sorted(maps.Keys(answers[service])) {
			var members map[string]json.RawMessage
			_ = json.Unmarshal(answers[service][asked], &members) // The engine has read it.
			row := []string{asked}
			for _, name := range columns {
				cell, _ := cellOf(members[name])
				row = append(row, cell)
			}
			rows = append(rows, row)
		}
		if len(rows) > 1 {
			w.step("Given", `the service "`+service.Name+`" answers:`)
			w.table(rows)
		}
	}
}

// happenings are written in JSON, where a text keeps its spaces and is never nil.
func (w *featureWriter) happenings(story []happening) {
	var rows []byte
	for i, h := range story {
		if h.values == nil {
			w.step("When", fmt.Sprintf("the time is %q", w.time(h.arrival)))
			w.step("When", fmt.Sprintf(`"%s" deletes %q`, h.in.Name, h.key))
			continue
		}
		rows = w.appendRow(rows, h)
		if next := story[i+1:]; len(next) == 0 || next[0].in != h.in || next[0].values == nil {
			w.step("When", `"`+h.in.Name+`" receives:`)
			// Gherkin would take the backslashes out of three escaped quotes.
			w.doc(strings.ReplaceAll(string(rows), `\"\"\"`, `\"\u0022\u0022`))
			rows = nil
		}
	}
}

func (w *featureWriter) appendRow(dst []byte, h happening) []byte {
	names, values := slices.Clone(h.in.Schema.Type.FieldNames()), slices.Clone(h.values)
	if len(h.in.Time) == 0 {
		names, values = append(names, timeColumn), append(values, value.OfTime(h.time))
	}
	if h.arrival != h.time {
		names, values = append(names, arrivalColumn), append(values, value.OfTime(h.arrival))
	}
	return append(value.AppendJSON(dst, value.OfMap(names, values)), '\n')
}

func (w *featureWriter) checks(r *Result) error {
	sent, withheld := [][]string{{"trigger", "to", "time", "text"}}, [][]string{{"trigger", "to", "time", "reason"}}
	err := r.Each(func(n engine.Notification) error {
		if row := []string{n.Trigger, n.To, w.time(n.Time.UnixMilli())}; n.Reason == "" {
			sent = append(sent, append(row, n.Text))
		} else {
			withheld = append(withheld, append(row, n.Reason))
		}
		return nil
	})
	w.step("When", fmt.Sprintf("the time is %q", w.time(r.recording.end)))
	if len(sent) == 1 {
		w.step("Then", "no notification is sent")
	} else {
		w.step("Then", "these notifications are sent:")
		w.table(sent)
	}
	if len(withheld) > 1 {
		w.step("Then", "these notifications are withheld:")
		w.table(withheld)
	}
	w.expect(r.Late, "event is late", "events are late")
	w.expect(int64(len(r.failedEvents)), "event has failed", "events have failed")
	return err
}

func (w *featureWriter) expect(count int64, one, many string) {
	if count == 1 {
		w.step("Then", "1 "+one)
	} else if count > 1 {
		w.step("Then", fmt.Sprint(count, " ", many))
	}
}
