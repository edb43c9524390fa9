package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weirlab/weir/features/internal/timeline"
)

// The measures of a diagram, in pixels.
const (
	diagramWidth = 1000
	labelWidth   = 190
	laneHeight   = 28
	axisHeight   = 36
	tickWidth    = 88
)

// A diagram has a lane for the events of each input, for its watermark, and for
// the notifications of each trigger. Times are in order and evenly spaced, since
// a scenario often has both milliseconds and weeks.
type diagram struct {
	Width, Height, Left, AxisY int
	Lanes                      []*lane
	Ticks                      []tick
}

type lane struct {
	Label string
	Y     int
	// Reach is how far a watermark has got, from the left of the lanes.
	Reach int
	Dots  []dot
	rank  int
	name  string
}

// A dot stands for the marks of one lane at one time, and looks like the last.
type dot struct {
	X, Step int
	Kind    timeline.Kind
	Title   string
}

type tick struct {
	X          int
	Time, Date string
}

// draw returns nil if nothing has happened.
func draw(moments []timeline.Moment) *diagram {
	var times []time.Time
	for _, moment := range moments {
		for _, mark := range moment.Marks {
			times = append(times, mark.Time)
		}
	}
	if len(times) == 0 {
		return nil
	}
	slices.SortFunc(times, time.Time.Compare)
	times = slices.CompactFunc(times, time.Time.Equal)
	xOf := func(t time.Time) int {
		column, _ := slices.BinarySearchFunc(times, t, time.Time.Compare)
		return labelWidth + tickWidth/4 + (2*column+1)*(diagramWidth-labelWidth-3*tickWidth/4)/(2*len(times))
	}
	d := &diagram{Width: diagramWidth, Left: labelWidth}
	for i, moment := range moments {
		for _, mark := range moment.Marks {
			d.laneOf(mark).add(dot{xOf(mark.Time), i + 1, mark.Kind, clip(fmt.Sprintf("%s at %s %s %s", mark.Kind, mark.Time.Format(timeOfDay), mark.Key, mark.Detail))})
		}
	}
	slices.SortFunc(d.Lanes, func(a, b *lane) int { return cmp.Or(a.rank/2-b.rank/2, cmp.Compare(a.name, b.name), a.rank-b.rank) })
	for i, l := range d.Lanes {
		l.Y = i*laneHeight + laneHeight/2
	}
	d.AxisY = len(d.Lanes) * laneHeight
	d.Height = d.AxisY + axisHeight
	d.addTicks(times, xOf)
	return d
}

func (d *diagram) laneOf(mark timeline.Mark) *lane {
	wanted := &lane{name: mark.Origin, Label: fmt.Sprintf("%.26s", mark.Origin)}
	switch mark.Kind {
	case timeline.Watermark:
		wanted.rank, wanted.Label = 1, fmt.Sprintf("watermark of %.15s", mark.Origin)
	case timeline.Sent, timeline.Withheld:
		wanted.rank = 2
	}
	if at := slices.IndexFunc(d.Lanes, func(l *lane) bool { return l.name == wanted.name && l.rank == wanted.rank }); at >= 0 {
		return d.Lanes[at]
	}
	d.Lanes = append(d.Lanes, wanted)
	return wanted
}

func (l *lane) add(d dot) {
	if d.Kind == timeline.Watermark {
		l.Reach = d.X - labelWidth
	}
	if at := slices.IndexFunc(l.Dots, func(other dot) bool { return other.X == d.X }); at >= 0 {
		d.Title = l.Dots[at].Title + "\n" + d.Title
		l.Dots[at] = d
		return
	}
	l.Dots = append(l.Dots, d)
}

// addTicks labels as many times as there is room for.
func (d *diagram) addTicks(times []time.Time, xOf func(time.Time) int) {
	lastX, lastDate := 0, ""
	for _, t := range times {
		if x := xOf(t); x-lastX >= tickWidth {
			next := tick{X: x, Time: t.Format(timeOfDay)}
			if date := t.Format(time.DateOnly); date != lastDate {
				next.Date, lastDate = date, date
			}
			d.Ticks, lastX = append(d.Ticks, next), x
		}
	}
}
