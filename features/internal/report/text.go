package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cucumber/godog/colors"

	"github.com/weirlab/weir/features/internal/script"
)

// text is what pretty and progress share: colours, failures and the summary.
type text struct {
	out   *bufio.Writer
	color bool
}

func (t text) paint(color colors.ColorFunc, words string) string {
	if !t.color {
		return words
	}
	return color(words)
}

func (t text) End(results []*Result, took time.Duration) error {
	failed, skipped := 0, 0
	for _, r := range results {
		if r.Skipped != "" {
			skipped++
		}
		if len(r.Notes) > 0 {
			fmt.Fprintf(t.out, "\n%s\n", t.paint(colors.Yellow, strings.Join(r.Notes, "\n")))
		}
		if r.Err != nil {
			failed++
			title, rest, _ := strings.Cut(r.Failure(), "\n")
			fmt.Fprintf(t.out, "\n%s\n%s\n", t.paint(colors.Red, title), rest)
		}
	}
	var parts []string
	if passed := len(results) - failed - skipped; passed > 0 {
		parts = append(parts, t.paint(colors.Green, fmt.Sprintf("%d passed", passed)))
	}
	if failed > 0 {
		parts = append(parts, t.paint(colors.Red, fmt.Sprintf("%d failed", failed)))
	}
	if skipped > 0 {
		parts = append(parts, t.paint(colors.Yellow, fmt.Sprintf("%d skipped", skipped)))
	}
	noun := "scenarios"
	if len(results) == 1 {
		noun = "scenario"
	}
	if len(results) > 0 {
		fmt.Fprintf(t.out, "\n%d %s (%s) in %s\n", len(results), noun, strings.Join(parts, ", "), took.Round(time.Millisecond))
	}
	return t.out.Flush()
}

type pretty struct {
	text
	feature *script.Feature
}

// Pretty lists each feature and scenario, and the steps of those that failed.
func Pretty(out io.Writer, color bool) Reporter {
	return &pretty{text: text{bufio.NewWriter(out), color}}
}

func (p *pretty) Scenario(r *Result) {
	s := r.Scenario
	if s.Feature != p.feature {
		if p.feature != nil {
			fmt.Fprintln(p.out)
		}
		p.feature = s.Feature
		fmt.Fprintf(p.out, "%s: %s %s\n", s.Feature.Keyword, clip(s.Feature.Name), p.paint(colors.Cyan, "# "+s.Feature.Path))
	}
	switch {
	case r.Skipped != "":
		fmt.Fprintf(p.out, "  %s %s %s\n", p.paint(colors.Yellow, "skip"), clip(s.Name), p.paint(colors.Cyan, "# "+clip(r.Skipped)))
	case r.Err == nil:
		fmt.Fprintf(p.out, "  %s %s\n", p.paint(colors.Green, "ok  "), clip(s.Name))
	default:
		fmt.Fprintf(p.out, "  %s %s %s\n", p.paint(colors.Red, "FAIL"), clip(s.Name), p.paint(colors.Cyan, "# "+s.Address()))
		for i, step := range s.Steps[:min(r.Passed+1, len(s.Steps))] {
			line := clip(step.Keyword + step.Text)
			if i == r.Passed {
				line = p.paint(colors.Red, line+"  <- failed")
			}
			fmt.Fprintf(p.out, "         %s\n", line)
		}
	}
	_ = p.out.Flush() // End reports the error, which a bufio.Writer keeps.
}

type progress struct {
	text
	marks int
}

const marksPerLine = 70

// Progress writes one character for each scenario.
func Progress(out io.Writer, color bool) Reporter {
	return &progress{text: text{bufio.NewWriter(out), color}}
}

func (p *progress) Scenario(r *Result) {
	mark := p.paint(colors.Green, ".")
	if r.Err != nil {
		mark = p.paint(colors.Red, "F")
	} else if r.Skipped != "" {
		mark = p.paint(colors.Yellow, "-")
	}
	fmt.Fprint(p.out, mark)
	if p.marks++; p.marks%marksPerLine == 0 {
		fmt.Fprintf(p.out, " %d\n", p.marks)
	}
	_ = p.out.Flush() // As in pretty.
}

func (p *progress) End(results []*Result, took time.Duration) error {
	if p.marks%marksPerLine != 0 {
		fmt.Fprintln(p.out)
	}
	return p.text.End(results, took)
}
