package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/weirlab/weir/features/internal/script"
)

type junit struct{ out io.Writer }

// JUnit writes the XML that CI servers read. godog's would show a scenario with
// no steps as passed, and each step after a failure as one more error.
func JUnit(out io.Writer) Reporter { return junit{out} }

type totals struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     seconds `xml:"time,attr"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.6f", time.Duration(s).Seconds()), nil
}

type testSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	totals
	Suites []*testSuite `xml:"testsuite"`
}

type testSuite struct {
	totals
	Cases []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	File    string   `xml:"file,attr"`
	Line    int      `xml:"line,attr"`
	Status  string   `xml:"status,attr"`
	Time    seconds  `xml:"time,attr"`
	Failure *failure `xml:"failure"`
	Skipped *failure `xml:"skipped"`
	Notes   string   `xml:"system-out,omitempty"`
}

type failure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (junit) Scenario(*Result) {}

func (j junit) End(results []*Result, took time.Duration) error {
	all := testSuites{totals: totals{Name: "weir", Tests: len(results), Time: seconds(took)}}
	suites := map[*script.Feature]*testSuite{}
	type title struct {
		feature *script.Feature
		name    string
	}
	uses, numbered := map[title]int{}, map[title]int{}
	for _, r := range results {
		uses[title{r.Scenario.Feature, r.Scenario.Name}]++
	}
	for _, r := range results {
		s := r.Scenario
		suite := suites[s.Feature]
		if suite == nil {
			suite = &testSuite{totals: totals{Name: s.Feature.Name}}
			suites[s.Feature], all.Suites = suite, append(all.Suites, suite)
		}
		c := testCase{Name: s.Name, Class: s.Feature.Name, File: s.Feature.Path, Line: s.Line, Status: "passed", Time: seconds(r.Took)}
		// CI servers merge tests of one name, such as an outline's examples.
		if t := (title{s.Feature, s.Name}); uses[t] > 1 {
			numbered[t]++
			c.Name += fmt.Sprintf(" #%d", numbered[t])
		}
		if r.Err != nil {
			text := r.Failure()
			c.Status, c.Failure = "failed", &failure{Message: text[:strings.LastIndex(text, "\n")], Text: text}
			suite.Failures++
			all.Failures++
		} else if r.Skipped != "" {
			c.Status, c.Skipped = "skipped", &failure{Message: r.Skipped}
			suite.Skipped++
			all.Skipped++
		}
		c.Notes = strings.Join(r.Notes, "\n")
		suite.Tests++
		suite.Time += c.Time
		suite.Cases = append(suite.Cases, c)
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(j.out, "%s%s\n", xml.Header, data)
	}
	return err
}
