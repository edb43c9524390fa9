package expr_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/value"
)

// checkResults reads lines of "expression => result", and also checks that each
// result has the type that the compiler promised.
func checkResults(t *testing.T, cases string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		scope, env := fixture()
		e := compile(t, scope, text)
		got := e.Eval(env)
		if env.Err != nil || got.Quoted(scope.Zone) != want {
			t.Errorf("%s = %s, %v; want %s", text, got.Quoted(scope.Zone), env.Err, want)
		}
		if !fits(got, e.Type()) {
			t.Errorf("%s is a %s, but was checked as %s", text, got.Kind(), e.Type())
		}
	}
}

func fits(v value.Value, t *value.Type) bool {
	return v.IsNil() || t.Kind == value.Mixed || v.Kind() == t.Kind || v.Kind() == value.Map && t.Kind == value.Record ||
		v.Kind() == value.Int && t.Kind.IsNumber() || v.Kind() == value.Decimal && t.Kind == value.Float
}

func TestNumbers(t *testing.T) {
	checkResults(t, `
		12.50 => 12.50
		"żółć" != "" ? 1_000.10 : .5 => 1000.10
		.5 + 1. => 1.5
		1e3 / 8 => 125
		16.01 - 6.01 > 10 => false
		amount > before + 10 => false
		amount >= before + 10 => true
		amount * units => 48.03
		7 / 2 => 3.5
		-units % 2 => -1
		2 ** 10 => 1024
		score == 0.1 => true
		units == 3.00 => true
		1 < units <= 3 => true
		units in 1..3 => true
		amount in 16..1000000000 => true
		units not in 1..3 => false
		abs(-amount) => 16.01
		[floor(-1.5), ceil(1.01), round(2.5), round(-2.5), round(2.345, 2), round(2.5, 2)] => [-2,2,3,-3,2.35,2.50]
		[floor(score), ceil(score), round(score * 1.26, 2), round(units, 2)] => [0,1,0.13,3]
		[int(-amount), int(" 42 "), int(2.9e0), decimal(score), decimal("1.50"), float("2.5")] => [-16,42,2,0.1,1.50,2.5]
		[min(units, 2.5, 7), max(amount, 3), sqrt(16), log2(8)] => [2.5,16.01,4,3]
		round(distance(51.5074, -0.1278, 48.8566, 2.3522)) => 344
		round(distance(0, 0, 0, 180)) => 20015
		distance(score, 1, score, 1) => 0`)
}

func TestNil(t *testing.T) {
	checkResults(t, `
		points + 1 => nil
		-points => nil
		note + "x" => nil
		optout.listed => nil
		not optout.listed => true
		optout?.listed or false => false
		optout.listed ? 1 : 2 => 2
		points ?? 0 => 0
		points ?? "none" => "none"
		[note == "x", note != "x", note == note, points < 1, points >= 1] => [false,false,false,false,false]
		[note == nil, nil != note, customer != nil, nil == nil] => [true,false,true,true]
		[note in ["x", nil], note not in ["x"], "x" not in coupons, points not in 1..2] => [false,false,false,false]
		not (note in ["x"]) => true
		[note contains "", note not contains "x", note not matches "x"] => [false,false,false]
		[len(note), upper(note), max(points, 1), any(coupons, true), coupons[0], items[2], tags.other] => [null,null,null,null,null,null,null]
		points / 0 => nil`)
}

func TestTimes(t *testing.T) {
	checkResults(t, `
		now() - at => 1m
		at + duration("1d") => 2025-03-04 03:30:00
		[hour(at), minute(at), weekday(at), weekday(at - duration("4h")), day(at), month(at), year(at)] => [3,30,1,7,3,3,2025]
		date(at) => "2025-03-03"
		at == timestamp("2025-03-03 03:30") => true
		(now() - at) / duration("1h") < 0.02 => true
		key() + "@" + source() => "c-1@orders"`)
}

func TestStrings(t *testing.T) {
	checkResults(t, `
		[customer startsWith "c-", customer endsWith "2", customer not contains "x", customer < "d"] => [true,false,true,true]
		[customer matches "^c-\\d$", "c-1" matches customer] => [true,true]
		[len($env["city-name"]), indexOf($env["city-name"], "d"), lastIndexOf("abab", "a"), indexOf("a", "b")] => [4,2,2,-1]
		[$env["city-name"][:2], customer[-1:], customer[2:1], customer[:99]] => ["Łó","1","","c-1"]
		[upper("ż"), lower(status), trim(" a "), trim("_a_", "_"), trimPrefix(customer, "c-"), trimSuffix(customer, "-1")] => ["Ż","paid","a","a","1","c"]
		[split("a,b,c", ","), split("a,b,c", ",", 2), splitAfter("a,b", ",")] => [["a","b","c"],["a","b,c"],["a,","b"]]
		[replace(customer, "-", ""), repeat("ab", 2), join([1, "a"], "+"), string(amount), toJSON(tags)] => ["c1","abab","1+a","16.01","{\"via\":\"app\"}"]
		hasPrefix(customer, "c") and not hasSuffix(customer, "c") => true
		status in ["PAID"] => true
		customer in ["1", "2", "3", "4", "5", "6", "7", "8", "c-1"] => true
		customer not in ["1", "2", "3", "4", "5", "6", "7", "8", "9"] => true
		"count()" + string(count([true])) => "count()1"`)
}

func TestListsAndRecords(t *testing.T) {
	checkResults(t, `
		[device.model, device["year"], items[-1].sku, tags[lower("VIA")], get(tags, "via")] => ["X",2020,"a","app","app"]
		["via" in tags, "x" in tags, 3.0 in [1, units], [1, 2] == [1.0, 2]] => [true,false,true,true]
		[all(items, .price > 6), any(items, .price > 6), none(items, .price > 6), one(items, #.price > 6)] => [false,true,false,true]
		[count(items, .price > 1), findIndex(items, .sku == "a"), findLastIndex(items, true), findIndex(items, false)] => [2,1,1,null]
		[find(items, true).sku, findLast(items, true).sku, find(items, false)?.sku] => ["b","a",null]
		sum(items, .price) => 16.01
		items | filter(.price < 6) | map(.sku) => ["a"]
		map(sortBy(items, .price), .sku + string(#index)) => ["a0","b1"]
		map(1..2, sum(1..3, # * #index) + #) => [9,10]
		[reduce(1..4, #acc * #), reduce(1..4, #acc + #, 10)] => [24,20]
		groupBy(1..3, # % 2) => {"0":[2],"1":[1,3]}
		[sum([1, nil, 2]), sum([]), avg([1, 2]), mean([]), median([9, 1, 2, 4]), min([2, nil, 1]), max([])] => [3,0,1.5,null,3,1,null]
		[sort([2, nil, 1]), sort([1, 2], "desc"), reverse(1..2), uniq([1, 1.0, 2]), take(1..3, 2)] => [[null,1,2],[2,1],[2,1],[1,2],[1,2]]
		[concat([1], [2], [3]), flatten([[1], [[2]]]), (1..4)[1:-1], 2..1] => [[1,2,3],[1,2],[2,3],[]]
		[first(items).sku, last(items).sku, len(items), keys(tags), values(tags)] => ["b","a",2,["via"],["app"]]
		{b: units, a: 1} => {"a":1,"b":3}
		let net = amount - before; if net > 5 { net * 2 } else { 0 } => 20.00`)
}

func TestRunTimeErrors(t *testing.T) {
	for text, want := range map[string]string{
		"(amount / (units - 3)) ?? 1":             "(amount / (units - 3)) ?? 1: division by zero",
		"1 / 0":                                   "division by zero",
		"9223372036854775807 + units":             "too large",
		"either > 1":                              "cannot compare a string with an int",
		"either - 1":                              "cannot compute string - int",
		"abs(either)":                             "abs needs a number or a duration, not a string",
		"int(customer)":                           `cannot read "c-1" as a number`,
		"sqrt(-units)":                            "not a finite number",
		`customer matches customer + "("`:         "missing closing )",
		"repeat(customer, 1000000)":               "longer than",
		"map(1..2000, count(1..2000, # > units))": "limit of 64 MiB",
	} {
		scope, env := fixture()
		if got := compile(t, scope, text).Eval(env); !got.IsNil() || env.Err == nil || !strings.Contains(env.Err.Error(), want) {
			t.Errorf("%s = %s, %v; want an error with %q", text, got.Quoted(scope.Zone), env.Err, want)
		}
	}
}

func TestTheFirstErrorIsKept(t *testing.T) {
	scope, env := fixture()
	if compile(t, scope, "units == 3 or 1 / 0 > 1").Eval(env); env.Err != nil {
		t.Fatalf("the right side was computed: %v", env.Err)
	}
	compile(t, scope, "1 / 0").Eval(env)
	compile(t, scope, "int(customer)").Eval(env)
	if !errors.Is(env.Err, value.ErrDivisionByZero) {
		t.Errorf("the error is %v", env.Err)
	}
}

func TestFieldsAreFoundInEveryInput(t *testing.T) {
	scope, env := fixture()
	e := compile(t, scope, "[customer, amount, units]")
	env.Input, env.Fields = 1, []value.Value{value.OfInt(5), value.OfString("c-2"), {}}
	if got := e.Eval(env).Quoted(scope.Zone); got != `["c-2",5,null]` {
		t.Errorf("an event of a source that is not listed gives %s", got)
	}
}

func TestTemplate(t *testing.T) {
	for text, want := range map[string]string{
		"": "",
		"{{amount}} at {{ at }}, note: {{ note }}.":    "16.01 at 2025-03-03 03:30:00, note: .",
		`{{ "{{" }}{{ '}}' }} } {{ {a: {b: 1}}.a.b }}`: "{{}} } 1",
		`it's {{ "\"}}" }}`:                            `it's "}}`,
	} {
		scope, env := fixture()
		template, problems := scope.Template(text)
		if got := string(template.Append(nil, env)); len(problems) > 0 || got != want {
			t.Errorf("%s gives %q, %v", text, got, problems)
		}
	}
}

const hotCondition = `status == "PAID" and amount > before + 10 or amount * 1.2 - units / 2 > 17 and score < 0.5 and now() - at < duration("1h") and hour(at) in 0..5 and any(items, .price > 10)`

func TestConditionsAllocateNothing(t *testing.T) {
	scope, env := fixture()
	e := compile(t, scope, hotCondition)
	if !e.Test(env) {
		t.Fatal("the condition stops early")
	}
	if allocations := testing.AllocsPerRun(100, func() { e.Test(env) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkCondition(b *testing.B) {
	for name, text := range map[string]string{"equality": `status == "NEW"`, "money": "amount > before + 10", "long": hotCondition} {
		b.Run(name, func(b *testing.B) {
			scope, env := fixture()
			e := compile(b, scope, text)
			for b.Loop() {
				e.Test(env)
			}
		})
	}
}
