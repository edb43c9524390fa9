package engine_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

// The model says what the language means, as plainly as it can: it has every
// event in advance, sorts them, and forgets nothing. It shares the compiled
// Program, the expressions and the calendar with the engine, and nothing else.

// A fact is an event of a source, or a row of a table. A deletion has no row.
type fact struct {
	input *project.Input
	key   string
	time  int64
	row   []value.Value
}

func (f *fact) record() value.Value { return value.OfMap(f.input.Schema.Type.FieldNames(), f.row) }

// A traveller is an event on its way through the steps.
type traveller struct {
	*fact
	vars []value.Value
	// heldOutBy holds the holdouts that have put it in their control group.
	heldOutBy []*trigger.Step
}

// What happens in one millisecond happens in this order.
const (
	phaseTimer = iota
	phaseTableRow
	phaseStart
	phaseAwaited
	phaseClose
)

// An appointment is something that the model has yet to do. Those that tie in
// every field keep the order in which they were made.
type appointment struct {
	time        int64
	phase, rank int
	key         string
	do          func()
}

// A machine runs one program.
type machine struct {
	program *trigger.Program
	agenda  []appointment
	now     int64
	// rows holds each table's latest row by key, and memory each step's state by key.
	rows   map[*project.Input]map[string]*fact
	memory []map[string]*memory
	// One of these is called for each traveller that ends.
	passed, stopped, failed func(traveller)
}

func newMachine(program *trigger.Program) *machine {
	m := &machine{program: program, rows: map[*project.Input]map[string]*fact{}}
	for range program.Steps {
		m.memory = append(m.memory, map[string]*memory{})
	}
	return m
}

func (m *machine) plan(time int64, phase, rank int, key string, do func()) {
	m.agenda = append(m.agenda, appointment{time, phase, rank, key, do})
}

// offer plans what a fact does. Facts must be offered in the order of their arrival.
func (m *machine) offer(f *fact) {
	switch {
	case f.input.IsTable:
		m.plan(f.time, phaseTableRow, 0, "", func() {
			if m.rows[f.input] == nil {
				m.rows[f.input] = map[string]*fact{}
			}
			m.rows[f.input][f.key] = f
		})
	case slices.Contains(m.program.Sources, f.input):
		m.plan(f.time, phaseStart, f.input.Index, f.key, func() {
			m.release(f)
			m.start(f)
		})
	default:
		m.plan(f.time, phaseAwaited, f.input.Index, f.key, func() { m.release(f) })
	}
}

func (m *machine) run() {
	for len(m.agenda) > 0 {
		slices.SortStableFunc(m.agenda, func(a, b appointment) int {
			return cmp.Or(cmp.Compare(a.time, b.time), a.phase-b.phase, a.rank-b.rank, strings.Compare(a.key, b.key))
		})
		next := m.agenda[0]
		m.agenda, m.now = m.agenda[1:], next.time
		next.do()
	}
}

func (m *machine) start(f *fact) {
	m.walk(traveller{fact: f, vars: make([]value.Value, len(m.program.Vars))}, 0)
}

func (m *machine) env(t traveller) *expr.Env {
	return &expr.Env{Input: t.input.Index, Fields: t.row, Vars: t.vars, Now: m.now, Key: t.key, Source: t.input.Name}
}

// modelOutcomes returns a line for each notification and each failure.
func modelOutcomes(p *project.Project, programs []*trigger.Program, facts []*fact) ([]string, error) {
	var lines []string
	var notices []*notice
	for _, program := range programs {
		m := newMachine(program)
		m.stopped = func(traveller) {}
		m.failed = func(t traveller) { lines = append(lines, failureLine(program.ID, t.input.Name, t.key, t.time)) }
		m.passed = func(t traveller) {
			if program.From <= m.now && m.now < program.Until {
				notices = append(notices, m.notify(t))
			}
		}
		for _, f := range facts {
			m.offer(f)
		}
		m.run()
	}
	for _, channel := range p.Channels {
		if err := applyPolicy(p, channel, notices, facts); err != nil {
			return nil, err
		}
	}
	for _, n := range notices {
		lines = append(lines, notificationLine(n.program.ID, n.program.Notify.Channel.Name, n.to, n.time, n.text, n.fields, n.reason))
	}
	return lines, nil
}

// A notice is the model's notification.
type notice struct {
	program          *trigger.Program
	to, text, reason string
	made, time       int64
	fields           map[string]string
}

func (m *machine) notify(t traveller) *notice {
	notify, env := m.program.Notify, m.env(t)
	n := &notice{program: m.program, to: t.key, made: m.now, time: m.now, fields: map[string]string{}}
	if notify.To != nil {
		n.to = string(value.AppendKey(nil, notify.To.Eval(env)))
	}
	n.text = string(notify.Text.Append(nil, env))
	for _, field := range notify.Fields {
		n.fields[field.Name] = string(value.AppendJSON(nil, field.Expr.Eval(env)))
	}
	switch {
	case m.program.Shadow:
		n.reason = "shadow"
	case len(t.heldOutBy) > 0:
		n.reason = "holdout"
	}
	return n
}

// applyPolicy sets the time and the reason of a channel's notices.
func applyPolicy(p *project.Project, channel *project.Channel, notices []*notice, facts []*fact) error {
	program, err := trigger.CompilePolicy(p, channel)
	if err != nil {
		return fmt.Errorf("the policy: %w", err)
	}
	var candidates []*notice
	for _, n := range notices {
		if n.program.Notify.Channel != channel || n.reason != "" {
			continue
		}
		if channel.Hours != nil {
			n.time = channel.Hours.Opening(n.made)
		}
		if expires := n.program.Notify.Expires; expires > 0 && n.time-n.made >= expires {
			n.time, n.reason = n.made+expires, "expired"
			continue
		}
		candidates = append(candidates, n)
	}
	slices.SortStableFunc(candidates, func(a, b *notice) int {
		return cmp.Or(strings.Compare(a.program.ID, b.program.ID), cmp.Compare(a.made, b.made))
	})
	m, noticeOf := newMachine(program), map[*fact]*notice{}
	conclude := func(t traveller, reason string) {
		if len(t.heldOutBy) > 0 {
			reason = "holdout"
		}
		noticeOf[t.fact].time, noticeOf[t.fact].reason = m.now, reason
	}
	m.passed = func(t traveller) { conclude(t, "") }
	m.stopped = func(t traveller) { conclude(t, "policy") }
	for _, n := range candidates {
		s := value.OfString
		f := &fact{input: &project.Input{}, key: n.to, time: n.time, row: []value.Value{{}, s(n.program.ID), {}, s(channel.Name), s(n.to), value.OfTime(n.time), s(n.text)}}
		noticeOf[f] = n
		m.plan(n.time, phaseStart, 0, "", func() { m.start(f) })
	}
	for _, f := range facts {
		if f.input.IsTable {
			m.offer(f)
		}
	}
	m.run()
	return nil
}
