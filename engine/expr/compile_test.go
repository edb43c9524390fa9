package expr_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/value"
)

// checkProblem expects one problem, at the place that "§" marks.
func checkProblem(t *testing.T, marked, want string, compile func(string) []expr.Problem) {
	t.Helper()
	problems := compile(strings.Replace(marked, "§", "", 1))
	if len(problems) != 1 || problems[0].Offset != strings.Index(marked, "§") || !strings.Contains(problems[0].Message, want) {
		t.Errorf("%.80s: got %v, want %q", marked, problems, want)
	}
}

func TestProblems(t *testing.T) {
	for marked, want := range map[string]string{
		`"żółć" != "" and §amout > 1`:               `source "orders" has no field "amout"; did you mean "amount"?`,
		"§befor > 1":                                `did you mean "before"?`,
		"§listed":                                   `did you mean "optout.listed"?`,
		"note == §null":                             "write nil",
		`device.§mdel == "X"`:                       `device has no field "mdel"; did you mean "model"?`,
		"any(items, .§prise > 1)":                   `did you mean "price"?`,
		"items.§price > 1":                          "items is a list",
		"amount.§cents > 1":                         "amount is a decimal and has no field",
		`status == §"OWED"`:                         `status is never "OWED"`,
		`§"new" != status`:                          `did you mean "NEW"?`,
		`status not in §["NEW", "X"]`:               `status is never "X"; use one of NEW, PAID`,
		`source() == §"order"`:                      `did you mean "orders"?`,
		`amount §> "10"`:                            "cannot compare a decimal with a string",
		`customer §in [1, 2]`:                       "cannot compare a string with an int",
		"now() - at §> 60":                          `duration("1h")`,
		`at §> "2025-01-01"`:                        "timestamp(",
		`customer §+ 1 == ""`:                       "cannot compute string + int",
		"§amount":                                   "a condition needs a bool, but amount is a decimal",
		"§note and true":                            `"and" needs a bool`,
		"§not amount":                               "parentheses",
		`items §contains "a"`:                       "item in list",
		`"a" §in customer`:                          "text contains part",
		`note matches §"("`:                         "missing closing )",
		"amount > 19§,90":                           "has a decimal point and no comma",
		"amount §= 1":                               "to compare, write ==",
		"amount §>":                                 "ends too early",
		"now() - at > 1§h":                          `duration("1h")`,
		"§ ":                                        "empty",
		`§lowr(note) == ""`:                         `did you mean "lower"?`,
		`note.§lower() == ""`:                       "no such method",
		"§hour() > 1":                               "hour takes 1 argument, not 0",
		"hour(§units) > 1":                          "hour needs a timestamp, but units is an int",
		"sum(§items) > 1":                           "an item of items is a record",
		`duration(§"1 fortnight") > duration("1h")`: "1 fortnight",
		"§count() > 1":                              "count is an aggregate here",
		"§sum(amount) > 1":                          "sum is an aggregate here",
		"let §amount = 1; true":                     "would hide",
		"§0.12345678901234567890 > 1":               "at most 19 digits",
		"§" + strings.Repeat("not ", 300) + "true":  "too deeply nested",
		"§" + strings.Repeat(" ", 300_000) + "1":    "longer than",
	} {
		checkProblem(t, marked, want, func(text string) []expr.Problem {
			scope, _ := fixture()
			_, problems := scope.Condition(text)
			return problems
		})
	}
}

func TestAllProblemsOfATemplateAreReported(t *testing.T) {
	scope, _ := fixture()
	_, problems := scope.Template("{{ amout + unit }} {{ note")
	var offsets []int
	for _, problem := range problems {
		offsets = append(offsets, problem.Offset)
	}
	if !slices.Equal(offsets, []int{3, 11, 19}) {
		t.Errorf("got %v", problems)
	}
}

func TestSharedOperandsCannotExplode(t *testing.T) {
	text := "units"
	for range 40 {
		text = "(1 < " + text + " < 2 ? 1 : 2)"
	}
	scope, _ := fixture()
	if _, problems := scope.Compile(text); len(problems) != 1 {
		t.Errorf("got %v", problems)
	}
}

func inWindow() *expr.Scope {
	scope, _ := fixture()
	scope.Window = &expr.Window{Known: len(scope.Vars)}
	return scope
}

func TestAggregates(t *testing.T) {
	for text, want := range map[string]string{
		"count( )":                              "int: count",
		"count(units > 1) / count()":            "decimal: count (units > 1), count",
		"sum(units) + sum( units )":             "int: sum units",
		"avg(units)":                            "decimal: avg units",
		"median(score)":                         "float: median score",
		"avg(now() - at)":                       "duration: avg (now() - at)",
		"stddev(amount)":                        "float: stddev amount",
		"distinct(device)":                      "int: distinct device",
		"max(at) - min(at)":                     "duration: max at, min at",
		"last(device).model":                    "string: last device",
		"list(amount)":                          "list of decimal: list amount",
		"max(sum(amount), before)":              "decimal: sum amount",
		"first(list(units))":                    "int: list units",
		"count(list(units), # > avg(units))":    "int: list units, avg units",
		"sum(sum(map(items, .price)))":          "decimal: sum sum(map(items, #.price, nil))",
		"amount - sum(items, .price) + count()": "decimal: count",
	} {
		scope := inWindow()
		e := compile(t, scope, text)
		var calls []string
		for _, a := range scope.Window.Aggregates {
			if calls = append(calls, a.Func); a.Arg != nil {
				calls[len(calls)-1] += " " + a.Arg.Canonical()
			}
		}
		if got := e.Type().String() + ": " + strings.Join(calls, ", "); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	for marked, want := range map[string]string{
		"§sum(count())":   "cannot hold another",
		"sum(§customer)":  "sum needs a number or a duration",
		"count(§units)":   "count needs a bool",
		"max(§coupons)":   "reduce it first",
		"§avg()":          "needs a value",
		"§list(units, 1)": "takes 1 argument",
		"sum(§amout)":     `did you mean "amount"?`,
	} {
		checkProblem(t, marked, want, func(text string) []expr.Problem {
			_, problems := inWindow().Compile(text)
			return problems
		})
	}
}

func TestExplain(t *testing.T) {
	for text, want := range map[string]string{
		"amount > before + 10":                      "16.01 > 16.01",
		`units > 1 && note != "x"`:                  `3 > 1 and nil != "x"`,
		"units > 5 and 1 / 0 > 1":                   "3 > 5",
		"(units > 5 or units == 3) and units < 1":   "(3 > 5 or 3 == 3) and 3 < 1",
		`not (status in ["PAID"]) or optout.listed`: `not ("PAID" in ["PAID"]) or nil`,
		"hour(at) not in 0..5":                      "3 not in 0..5",
		"1 / 0 > 1":                                 "nil > 1",
	} {
		scope, env := fixture()
		if got := compile(t, scope, text).Explain(env); got != want || env.Err != nil {
			t.Errorf("%s: got %s, %v; want %s", text, got, env.Err, want)
		}
	}
}

func TestCanonical(t *testing.T) {
	scope, _ := fixture()
	groups := [][]string{
		{`device.model=="X"&&!(units>1)`, `(device?.["model"] == 'X') and not (units > 1) // why`},
		{`note not in ["a"]`}, {`not (note in ["a"])`},
		{"(units + 1) * 2"}, {"units + 1 * 2"}, {"1.0"}, {"1.00"}, {"1"}, {`"1"`}, {"1e0"},
	}
	seen := map[string]bool{}
	for _, group := range groups {
		canonical := compile(t, scope, group[0]).Canonical()
		if seen[canonical] || compile(t, scope, group[len(group)-1]).Canonical() != canonical {
			t.Errorf("%q gives %s", group, canonical)
		}
		seen[canonical] = true
	}
}

func TestEquality(t *testing.T) {
	for text, want := range map[string]string{
		`status == "NEW" and units > 1 and score > 1`:                  `status ["NEW"] and more`,
		`status == "NEW" and units == 1 and score > 1 and note == "a"`: `status ["NEW"] units [1] and more`,
		`status == "NEW" and (units in [1, 2] and note == "a")`:        `status ["NEW"] units [1,2] note ["a"] `,
		`not (customer == "a")`:                                        "",
		`"a" == customer`:                                              `customer ["a"] `,
		`customer in ["a", "b"]`:                                       `customer ["a","b"] `,
		`customer not in ["a"]`:                                        "",
		`customer != "a"`:                                              "",
		`customer == nil`:                                              "",
		`customer == "a" or units > 1`:                                 "",
		`units > 1 and note == "a"`:                                    "",
		`device.model == "a"`:                                          "",
		`either == "a"`:                                                "",
		`units == 1`:                                                   "units [1] ",
		`units == 1.0`:                                                 "",
	} {
		scope, _ := fixture()
		got := ""
		leading, areAll := compile(t, scope, text).Equalities()
		for _, equality := range leading {
			got += equality.Field + " " + value.OfList(equality.Constants).Quoted(scope.Zone) + " "
		}
		if len(leading) > 0 && !areAll {
			got += "and more"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func readFields(reads *expr.Reads, prefix string, t *value.Type) (names []string) {
	if t.Elem != nil {
		t = t.Elem
	}
	for _, f := range t.Fields {
		if reads.Fields[f] {
			names = append(names, prefix+"."+f.Name)
		}
		names = append(names, readFields(reads, prefix+"."+f.Name, f.Type)...)
	}
	return names
}

func TestReads(t *testing.T) {
	for text, want := range map[string]string{
		"device.model":          "o.device o.device.model r.device r.device.model",
		"device.os":             "o.device r.device r.device.os",
		"device != nil":         "o.device r.device",
		"string(device)":        "o.device o.device.model o.device.year r.device r.device.model r.device.os",
		"sum(items, .price)":    "o.items o.items.price",
		"items[0]":              "o.items o.items.sku o.items.price",
		"key()":                 "o.customer r.customer",
		"{a: before, b: now()}": "",
	} {
		scope, _ := fixture()
		scope.Sources = []int{0, 1}
		compile(t, scope, text)
		got := append(readFields(scope.Reads, "o", scope.Inputs[0].Row), readFields(scope.Reads, "r", scope.Inputs[1].Row)...)
		if strings.Join(got, " ") != want || len(scope.Reads.Fields) != len(got) {
			t.Errorf("%s reads %d fields, %v; want %s", text, len(scope.Reads.Fields), got, want)
		}
	}
}

func randomExpression(random *rand.Rand, depth int) string {
	pick := func(words string) string {
		choices := strings.Fields(words)
		return choices[random.IntN(len(choices))]
	}
	if depth == 0 {
		return pick(`nil true 0 -1 2 9223372036854775807 1.50 1e300 "" "a" [] {} # #acc .price customer amount score at status points either device items tags optout now() count() duration("1h")`)
	}
	text := pick(`(_@_) (_@_) (_@_) F(_) F(_) F(_,_) F(_,_) F(_,_,_) [_,_] {a:_} _[_] _[_:_] (_?_:_) !_ -_ _.model`)
	text = strings.Replace(text, "@", " "+pick("+ - * / % ** == != < >= in and or ?? .. matches contains")+" ", 1)
	text = strings.Replace(text, "F", pick(`len abs round floor int float decimal string trim split repeat replace join min max sum avg median first last list
		distinct count all find filter map sortBy groupBy reduce sort uniq concat flatten take get keys values date hour timestamp toJSON`), 1)
	for strings.Contains(text, "_") {
		text = strings.Replace(text, "_", randomExpression(random, random.IntN(depth)), 1)
	}
	return text
}

func TestRandomExpressionsNeverPanicAndKeepTheirType(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 30_000 {
		text := randomExpression(random, 3)
		if i%10 == 0 {
			text = text[:random.IntN(len(text))]
		}
		scope, env := fixture()
		if i%3 == 0 {
			scope = inWindow()
		}
		e, problems := scope.Compile(text)
		if len(problems) > 0 {
			continue
		}
		accepted++
		env.Vars = append(env.Vars, make([]value.Value, len(scope.Vars))...)
		e.Explain(env)
		if got := e.Eval(env); !fits(got, e.Type()) {
			t.Errorf("%s is a %s, but was checked as %s", text, got.Kind(), e.Type())
		}
	}
	if accepted < 1000 {
		t.Errorf("only %d expressions were run", accepted)
	}
}
