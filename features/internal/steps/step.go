// Package steps maps the sentences of scenarios to what they do. To add a step,
// add it to one of Sections: `weir steps`, docs/steps.md and the suggestions
// for mistyped steps all come from there.
package steps

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/features/internal/script"
	"github.com/weirlab/weir/features/internal/world"
)

// A Step is one sentence of the language.
type Step struct {
	// Pattern is a regular expression for the whole text. In it, {name} is a
	// quoted name, {text} is quoted text that may hold quotes, and {n} is a count.
	Pattern string
	Takes   Argument
	// Check is true if the step proves something.
	Check bool
	// Needs is how closely the whole scenario must be watched for this step.
	Needs world.Attention
	// IsVirtual is true if the step needs a platform or a clock of the scenario's own.
	IsVirtual bool
	// Examples show each form of the sentence. Below goes under the first.
	Examples []string
	Below    string
	Summary  string
	Run      func(w *world.World, c Call) error
}

// Argument says what may be written below a step.
type Argument uint8

// The arguments of a step. They combine with |.
const (
	Nothing Argument = 1 << iota
	Table
	Doc
)

// A Call is a step as a scenario wrote it.
type Call struct {
	*script.Step
	// Args holds the groups of the pattern.
	Args []string
}

// Count returns a group that {n} matched.
func (c Call) Count(i int) int64 {
	n, _ := strconv.ParseInt(c.Args[i], 10, 64) // "no" is 0.
	return n
}

// Unescaped returns a group that {text} matched. If it can be read as a Go
// string, \" and \x00 mean what they do there.
func (c Call) Unescaped(i int) string {
	if text, err := strconv.Unquote(`"` + c.Args[i] + `"`); err == nil {
		return text
	}
	return c.Args[i]
}

var placeholders = strings.NewReplacer("{name}", `"([^"]*)"`, "{text}", `"(.*)"`, "{n}", `(\d{1,12}|no)`)

// A Language finds the step that a text means. It is safe for concurrent use.
type Language struct {
	steps    []Step
	patterns []*regexp.Regexp
	mu       sync.Mutex
	matched  map[string]match
}

type match struct {
	step *Step
	args []string
	err  error
}

// NewLanguage returns Weir's steps together with a team's own.
func NewLanguage(own []Step) (*Language, error) {
	l := &Language{matched: map[string]match{}}
	for _, section := range Sections {
		l.steps = append(l.steps, section.Steps...)
	}
	l.steps = append(l.steps, own...)
	for _, step := range l.steps {
		pattern, err := regexp.Compile(`^(?:` + placeholders.Replace(step.Pattern) + `)$`)
		if err != nil {
			return nil, fmt.Errorf("the step %q: %w", step.Pattern, err)
		}
		l.patterns = append(l.patterns, pattern)
	}
	return l, nil
}

// Run runs one step of a scenario.
func (l *Language) Run(w *world.World, written *script.Step) error {
	m := l.find(written.Text)
	if m.err != nil {
		return m.err
	}
	if err := checkArgument(m.step, written); err != nil {
		return err
	}
	if err := w.BeginStep(m.step.Check); err != nil {
		return err
	}
	return m.step.Run(w, Call{Step: written, Args: m.args})
}

// RunUnderFaults is Run, except that it only takes the sample for a check on
// metrics or alerts, which faults are meant to change.
func (l *Language) RunUnderFaults(w *world.World, written *script.Step) error {
	if step := l.find(written.Text).step; step != nil && (step.Needs == world.Metrics || step.Needs == world.Alerts) {
		return w.SkipObservation()
	}
	return l.Run(w, written)
}

// Attention returns the most that any step of a scenario needs.
func (l *Language) Attention(scenario *script.Scenario) (most world.Attention) {
	for _, written := range scenario.Steps {
		if step := l.find(written.Text).step; step != nil {
			most = max(most, step.Needs)
		}
	}
	return most
}

// WhyNotLive names a step that keeps a scenario from running on a live platform, or nothing.
func (l *Language) WhyNotLive(scenario *script.Scenario) string {
	for _, written := range scenario.Steps {
		if step := l.find(written.Text).step; step != nil && (step.IsVirtual || step.Needs != world.Unwatched) {
			return fmt.Sprintf("`%s` needs a platform of its own", written.Text)
		}
	}
	return ""
}

// find remembers each text, since backgrounds and outlines repeat most of them.
func (l *Language) find(text string) match {
	l.mu.Lock()
	defer l.mu.Unlock()
	m, known := l.matched[text]
	if !known {
		m = l.search(text)
		l.matched[text] = m
	}
	return m
}

func (l *Language) search(text string) (m match) {
	for i, pattern := range l.patterns {
		groups := pattern.FindStringSubmatch(text)
		if groups != nil && m.step != nil {
			return match{err: fmt.Errorf("the step is ambiguous: it matches both `%s` and `%s`; narrow one of them", m.step.Pattern, l.steps[i].Pattern)}
		}
		if groups != nil {
			m = match{step: &l.steps[i], args: groups[1:]}
		}
	}
	if m.step == nil {
		m.err = fmt.Errorf("the step is undefined; did you mean this?\n  %s\n`weir steps` lists them all", l.nearest(text))
	}
	return m
}

func checkArgument(step *Step, written *script.Step) error {
	has, takes := Nothing, max(step.Takes, Nothing)
	if written.Table != nil {
		has = Table
	} else if written.Doc != nil {
		has = Doc
	}
	switch {
	case takes&has != 0:
		return nil
	case takes == Nothing:
		return errors.New("this step takes no table or doc string, so the one below it would be ignored; remove it")
	default:
		return errors.New("this step needs something below it, like this:\n" + indent(step.Below, "  "))
	}
}

func indent(text, prefix string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

// Inline returns the first platform that a scenario writes out, or nil.
func Inline(scenario *script.Scenario) *script.Doc {
	for _, step := range scenario.Steps {
		if step.Doc != nil && strings.TrimSuffix(step.Text, ":") == thePlatform {
			return step.Doc
		}
	}
	return nil
}

// scale multiplies a number such as 1.5 by a unit, in milliseconds.
func scale(number, unit string) (int64, error) {
	return calendar.ParseDuration(number + map[string]string{"millisecond": "ms", "second": "s", "minute": "m", "hour": "h", "day": "d", "week": "w"}[unit])
}
