package world

import (
	"regexp"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

func startOfTime(p *project.Project) int64 {
	return time.Date(2025, time.January, 6, 0, 0, 0, 0, p.Zone).UnixMilli()
}

// Now returns the scenario's clock, in the project's time zone.
func (w *World) Now() time.Time { return w.local(w.clock) }

func (w *World) local(t int64) time.Time { return time.UnixMilli(t).In(w.project.Zone) }

var timeOfDay = regexp.MustCompile(`^\d\d?:\d\d`)

// parseTime reads every form of time that a scenario may use. A time of day is
// on the date that today shows.
func (w *World) parseTime(text string, today int64) (int64, error) {
	switch {
	case strings.HasPrefix(text, "+"):
		offset, err := calendar.ParseDuration(text[1:])
		return w.stepStart + offset, err
	case strings.HasPrefix(text, "-"):
		offset, err := calendar.ParseDuration(text[1:])
		return w.stepStart - offset, err
	case timeOfDay.MatchString(text) && w.live != nil:
		return 0, w.skip("it names a time of day, and the clock is the wall's")
	case timeOfDay.MatchString(text):
		text = w.local(today).Format(time.DateOnly) + " " + text
	}
	return calendar.ParseTime(text, w.project.Zone)
}

// parseCell reads a cell that is not empty.
func (w *World) parseCell(text string, t *value.Type, today int64) (value.Value, error) {
	if t.Kind == value.Timestamp && strings.Trim(text, "0123456789") != "" {
		ms, err := w.parseTime(text, today)
		return value.OfTime(ms), err
	}
	return schema.ParseText(text, t, w.project.Zone)
}

// showTime writes a time as briefly as a scenario could.
func (w *World) showTime(t int64) string {
	text := value.OfTime(t).Text(w.project.Zone)
	return strings.TrimPrefix(text, w.Now().Format(time.DateOnly)+" ")
}
