package expr_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// doubling returns an expression in which x60 stands for 2^60 copies of a field.
func doubling(pair, use string) string {
	text := "let x0 = customer; "
	for i := range 60 {
		text += fmt.Sprintf("let x%d = %s; ", i+1, strings.ReplaceAll(pair, "X", fmt.Sprint("x", i)))
	}
	return text + use
}

func TestCostlyExpressionsAreRefusedInBoundedMemory(t *testing.T) {
	const large, work = "let large = repeat(customer, 300000); ", "limit of 64 MiB"
	for text, want := range map[string]string{
		doubling("[X, X]", "toJSON(x60)"):                         work,
		doubling("[X, X]", "x60 == x60"):                          work,
		doubling("{a: X, b: X}", "x60"):                           "limit of 50000 fields",
		"map(1..900000, 1..900000)":                               work,
		"reduce(1..1000, [#acc], either)":                         "more than 64 deep",
		large + "map(1..900000, large + string(#))":               work,
		large + "count(1..900000, large contains 'x')":            work,
		large + "trim(large, large + 'é')":                        work,
		large + "large matches '(c?){1000}x'":                     work,
		"count(1..900000, customer matches string(#))":            work,
		"customer matches repeat('c{1000}', units * 10)":          "limit of 20000 bytes",
		"customer matches '" + strings.Repeat("c{999}", 30) + "'": "limit of 20000 bytes",
		"[" + strings.Repeat("1..999999, ", 5000) + "]":           work,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		scope, env := fixture()
		e, problems := scope.Compile(text)
		if len(problems) == 0 {
			e.Eval(env)
		}
		runtime.ReadMemStats(&after)
		got := fmt.Sprint(problems, env.Err)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; !strings.Contains(got, want) || allocated > 256 {
			t.Errorf("%.60s allocated %d MiB and gave %s", text, allocated, got[max(len(got)-200, 0):])
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		"Bonus {{ amount * 2 }} for {{ upper(customer) }}", `{{ "{{" }} {{ {a: {b: 1}}.a }}`, "{{ 'open", "{{ hour(at) }} {{ date(now()) + duration('1h') }}",
		"{{ map(items, .price / units) | sum() }} {{ tags['via'][1:] }}", "{{ let x = 1..9; x[-1] ** score ?? round(either) }} {{ note matches '^a+' }}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		scope, env := fixture()
		template, problems := scope.Template(text)
		for _, problem := range problems {
			if problem.Offset < 0 || problem.Offset > len(text) {
				t.Errorf("%q is placed outside the text, at %d", problem.Message, problem.Offset)
			}
		}
		if len(problems) > 0 {
			return
		}
		if got := string(template.Append(nil, env)); !strings.Contains(text, "{{") && got != text {
			t.Errorf("plain text became %q", got)
		}
	})
}
