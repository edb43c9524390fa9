package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/features/internal/timeline"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	pageStyle string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"clip": clip, "lines": clipLines, "time": showTime}).Parse(pageText))
})

type htmlReport struct{ out io.Writer }

// HTML writes one page that needs no other file and has no script. Results must
// have their Moments.
func HTML(out io.Writer) Reporter { return htmlReport{out} }

func (htmlReport) Scenario(*Result) {}

type page struct {
	Style     template.CSS
	StyleHash string
	Took      time.Duration
	// Counts holds the number of scenarios by status.
	Counts   map[string]int
	Total    int
	Failed   []*scenarioView
	Features []*featureView
}

type featureView struct {
	*script.Feature
	Views []*scenarioView
}

type scenarioView struct {
	*Result
	Number  int
	Status  string
	Steps   []stepView
	Diagram *diagram
}

type stepView struct {
	// Step is nil for what happened after the last one.
	*script.Step
	timeline.Moment
	// Day is the one whose times are shown without a date.
	Day    time.Time
	Number int
	Status string
}

func (h htmlReport) End(results []*Result, took time.Duration) error {
	hash := sha256.Sum256([]byte(pageStyle))
	p := page{
		Style: template.CSS(pageStyle), StyleHash: base64.StdEncoding.EncodeToString(hash[:]),
		Took: took.Round(time.Millisecond), Counts: map[string]int{}, Total: len(results),
	}
	for i, r := range results {
		if i == 0 || r.Scenario.Feature != results[i-1].Scenario.Feature {
			p.Features = append(p.Features, &featureView{Feature: r.Scenario.Feature})
		}
		view := &scenarioView{Result: r, Number: i + 1, Status: "passed", Steps: stepsOf(r), Diagram: draw(r.Moments)}
		if r.Err != nil {
			view.Status, p.Failed = "failed", append(p.Failed, view)
		} else if r.Skipped != "" {
			view.Status = "skipped"
		}
		feature := p.Features[len(p.Features)-1]
		feature.Views = append(feature.Views, view)
		p.Counts[view.Status]++
	}
	out := bufio.NewWriter(h.out)
	if err := pageTemplate().Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

func stepsOf(r *Result) []stepView {
	var steps []stepView
	for i, step := range r.Scenario.Steps {
		view := stepView{Step: step, Number: i + 1, Status: "unreached"}
		if i < len(r.Moments) {
			view.Moment = r.Moments[i]
		}
		if i < r.Passed {
			view.Status = "passed"
		} else if i == r.Passed && r.Err != nil {
			view.Status = "failed"
		}
		steps = append(steps, view)
	}
	if last := len(steps); len(r.Moments) > last && len(r.Moments[last].Marks) > 0 {
		steps = append(steps, stepView{Moment: r.Moments[last], Number: last + 1, Status: "unreached"})
	}
	if first := slices.IndexFunc(steps, func(s stepView) bool { return len(s.Marks) > 0 }); first >= 0 {
		for i := range steps {
			steps[i].Day = steps[first].Marks[0].Time
		}
	}
	return steps
}

func clipLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = clip(lines[i])
	}
	return strings.Join(lines, "\n")
}

const timeOfDay = time.TimeOnly + ".999"

func showTime(t, day time.Time) string {
	return strings.TrimPrefix(t.Format(time.DateOnly+" "+timeOfDay), day.Format(time.DateOnly+" "))
}
