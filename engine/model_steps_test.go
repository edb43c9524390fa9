package engine_test

import (
	"math"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

// A visit is one event that a step remembers, with what it computed from it.
type visit struct {
	traveller
	at     int64
	values []value.Value
	gone   bool
}

// memory is what one step keeps for one key.
type memory struct {
	visits []*visit
	// end is that of the current calendar period.
	end int64
}

func (mem *memory) last() *visit {
	if len(mem.visits) == 0 {
		return nil
	}
	return mem.visits[len(mem.visits)-1]
}

func (mem *memory) since(time int64) []*visit {
	return slices.DeleteFunc(slices.Clone(mem.visits), func(v *visit) bool { return v.at < time })
}

// keyOf returns the text of a `by` or a `match`; ok is false if a part is nil.
func keyOf(parts []*expr.Expr, env *expr.Env) (key string, ok bool) {
	var values []value.Value
	for _, part := range parts {
		values = append(values, part.Eval(env))
	}
	switch {
	case len(values) == 0:
		return env.Key, true
	case slices.ContainsFunc(values, value.Value.IsNil):
		return "", false
	case len(values) == 1:
		return string(value.AppendKey(nil, values[0])), true
	}
	return string(value.AppendKey(nil, value.OfList(values))), true
}

// isIdleCap reports whether a step is a cap that nothing could go out through just now.
func (m *machine) isIdleCap(i int) bool {
	if kind := m.program.Steps[i].Kind; kind != trigger.Limit && kind != trigger.Cooldown {
		return false
	}
	earliest, slack := m.now, int64(0)
	for _, later := range m.program.Steps[i+1:] {
		switch later.Kind {
		case trigger.Previous, trigger.Sliding, trigger.Tumbling, trigger.Hopping, trigger.Session:
			return false
		case trigger.Delay, trigger.NotFollowedBy:
			earliest += later.Duration
		case trigger.FollowedBy:
			slack += later.Duration - 1
		}
	}
	return earliest+slack < m.program.From || earliest >= m.program.Until
}

// keyParts spells a `by`. In these cases the event's key is k.
func keyParts(step *trigger.Step) []string {
	if len(step.By) == 0 {
		return []string{"k"}
	}
	var parts []string
	for _, part := range step.By {
		parts = append(parts, part.String())
	}
	return parts
}

// walk takes a traveller through the steps from i on, until one stops or keeps it.
func (m *machine) walk(t traveller, i int) {
	if i == len(m.program.Steps) {
		m.passed(t)
		return
	}
	t.vars = slices.Clone(t.vars)
	step, env := m.program.Steps[i], m.env(t)
	key, hasKey := keyOf(step.By, env)
	if !hasKey && step.Kind != trigger.Lookup {
		m.failed(t)
		return
	}
	if m.isIdleCap(i) {
		m.stopped(t)
		return
	}
	if m.memory[i][key] == nil {
		m.memory[i][key] = &memory{end: math.MinInt64}
	}
	mem, here, goesOn := m.memory[i][key], &visit{traveller: t, at: m.now}, true
	switch step.Kind {
	case trigger.Filter:
		goesOn = step.Condition.Test(env)
	case trigger.Set:
		assign(step, env)
	case trigger.Previous:
		m.previous(step, mem, here)
	case trigger.Lookup:
		if hasKey {
			t.vars[step.As], env.Err = m.lookup(step, key)
		}
	case trigger.Limit:
		m.turnPeriod(step, mem, env)
		mem.visits = append(mem.visits, here)
		goesOn = int64(len(mem.visits)) <= step.Count
	case trigger.Cooldown:
		if goesOn = len(mem.since(m.now-step.Duration+1)) == 0; goesOn {
			mem.visits = append(mem.visits, here)
		}
	case trigger.Holdout:
		if engine.HeldOut(step.Salt, key, step.Share) {
			t.heldOutBy = append(slices.Clip(t.heldOutBy), step)
		}
	case trigger.Delay, trigger.FollowedBy, trigger.NotFollowedBy:
		mem.visits = append(mem.visits, here)
		m.plan(m.now+step.Duration, phaseTimer, -i, key, func() {
			if !here.gone && step.Kind != trigger.FollowedBy {
				m.walk(t, i+1)
			}
			here.gone = true
		})
		return
	default:
		m.window(i, key, mem, here)
		return
	}
	switch {
	case env.Err != nil:
		m.failed(t)
	case goesOn:
		m.walk(t, i+1)
	default:
		m.stopped(t)
	}
}

func assign(step *trigger.Step, env *expr.Env) {
	for _, set := range step.Sets {
		env.Vars[set.Slot] = set.Expr.Eval(env)
	}
}

func (m *machine) previous(step *trigger.Step, mem *memory, here *visit) {
	last := mem.last()
	for j, set := range step.Sets {
		here.values = append(here.values, set.Expr.Eval(m.env(here.traveller)))
		if last != nil && (step.Duration == 0 || m.now-last.at < step.Duration) {
			here.vars[set.Slot] = last.values[j]
		}
	}
	mem.visits = append(mem.visits, here)
}

func (m *machine) lookup(step *trigger.Step, key string) (value.Value, error) {
	if step.Service != nil {
		return serviceAnswer(key)
	}
	f := m.rows[step.Input][key]
	if f == nil || f.row == nil || step.Input.TTL > 0 && m.now >= f.time+step.Input.TTL {
		return value.Value{}, nil
	}
	return f.record(), nil
}

// turnPeriod empties the memory if its calendar period is over, and reports whether it did.
func (m *machine) turnPeriod(step *trigger.Step, mem *memory, env *expr.Env) bool {
	if step.Period == nil || m.now < mem.end {
		return false
	}
	day := 1
	if step.Starts != nil {
		day = int(step.Starts.Eval(env).Int())
	}
	_, mem.end = step.Period.Bounds(m.now, day)
	mem.visits = nil
	return true
}

// release shows an event to those that wait for its source, in later steps first.
func (m *machine) release(f *fact) {
	for i, step := range slices.Backward(m.program.Steps) {
		if step.Input != f.input {
			continue
		}
		awaited := traveller{fact: f, vars: make([]value.Value, len(m.program.Vars))}
		awaited.vars[step.As] = f.record()
		key, ok := keyOf(step.Match, m.env(awaited))
		if !ok || m.memory[i][key] == nil {
			continue
		}
		for _, waiter := range m.memory[i][key].visits {
			t := waiter.traveller
			t.vars = slices.Clone(t.vars)
			t.vars[step.As] = f.record()
			if waiter.gone || step.Condition != nil && !step.Condition.Test(m.env(t)) {
				continue
			}
			if waiter.gone = true; step.Kind == trigger.FollowedBy {
				m.walk(t, i+1)
			}
		}
	}
}

func (m *machine) window(i int, key string, mem *memory, here *visit) {
	step, env, before := m.program.Steps[i], m.env(here.traveller), mem.last()
	for _, a := range step.Aggregates {
		v := value.OfBool(true)
		if a.Arg != nil {
			v = a.Arg.Eval(env)
		}
		here.values = append(here.values, v)
	}
	from, onClose := int64(math.MinInt64), func(time int64, phase, rank int, visits func() []*visit) {
		if step.EmitOnClose {
			m.plan(time, phase, rank, key, func() { m.emit(i, visits()) })
		}
	}
	switch step.Kind {
	case trigger.Sliding:
		from = m.now - step.Duration + 1
	case trigger.Tumbling:
		if m.turnPeriod(step, mem, env) {
			onClose(mem.end-1, phaseClose, i, func() []*visit { return mem.visits })
		}
	case trigger.Hopping:
		// An earlier event that falls into a window has planned its closing already.
		start, _ := step.Period.Bounds(m.now, 1)
		for ; start+step.Duration > m.now && (before == nil || before.at < start); start -= step.Period.Length() {
			first := start
			onClose(first+step.Duration-1, phaseClose, i, func() []*visit { return mem.since(first) })
		}
	case trigger.Session:
		if before != nil && m.now-before.at >= step.Duration {
			mem.visits = nil
		}
		onClose(m.now+step.Duration, phaseTimer, -i, func() []*visit {
			if mem.last() != here {
				return nil
			}
			return mem.visits
		})
	}
	if mem.visits = append(mem.visits, here); !step.EmitOnClose {
		m.emit(i, mem.since(from))
	}
}

// emit passes the last of a window's events on, with the aggregates of them all.
func (m *machine) emit(i int, visits []*visit) {
	if len(visits) == 0 {
		return
	}
	step, t := m.program.Steps[i], visits[len(visits)-1].traveller
	t.vars = slices.Clone(t.vars)
	if step.EmitOnClose {
		t.heldOutBy = slices.DeleteFunc(slices.Clone(t.heldOutBy), func(holdout *trigger.Step) bool {
			return !slices.Contains(keyParts(step), keyParts(holdout)[0])
		})
	}
	for j, a := range step.Aggregates {
		var values []value.Value
		for _, v := range visits {
			if !v.values[j].IsNil() {
				values = append(values, v.values[j])
			}
		}
		t.vars[a.Slot] = aggregateOf(a.Func, values)
	}
	assign(step, m.env(t))
	m.walk(t, i+1)
}

func aggregateOf(name string, values []value.Value) value.Value {
	sorted := slices.SortedStableFunc(slices.Values(values), func(a, b value.Value) int {
		order, _ := value.Compare(a, b)
		return order
	})
	switch n := len(values); {
	case name == "count":
		return value.OfInt(int64(len(slices.DeleteFunc(values, func(v value.Value) bool { return !v.IsTrue() }))))
	case name == "distinct":
		return value.OfInt(int64(len(slices.CompactFunc(sorted, value.Equal))))
	case name == "list":
		return value.OfList(values)
	case n == 0:
		return value.Value{}
	case name == "sum":
		return sumOf(values)
	case name == "avg":
		return meanOf(values)
	case name == "median":
		return meanOf(sorted[(n-1)/2 : n/2+1])
	case name == "stddev":
		squares := 0.0
		for _, v := range values {
			squares += math.Pow(v.Float()-meanOf(values).Float(), 2)
		}
		return value.OfFloat(math.Sqrt(squares / float64(n)))
	default:
		return map[string]value.Value{"first": values[0], "last": values[n-1], "min": sorted[0], "max": sorted[n-1]}[name]
	}
}

func sumOf(values []value.Value) value.Value {
	total := values[0]
	for _, v := range values[1:] {
		total, _ = value.Add(total, v)
	}
	return total
}

func meanOf(values []value.Value) value.Value {
	mean, _ := value.Div(sumOf(values), value.OfInt(int64(len(values))))
	return mean
}
