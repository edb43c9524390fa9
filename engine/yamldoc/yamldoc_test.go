package yamldoc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/diag"
)

func render(n *Node) string {
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, render(item))
	}
	for _, entry := range n.Entries {
		parts = append(parts, entry.Key.Text+"="+render(entry.Value))
	}
	joined := strings.Join(parts, "|")
	return map[Kind]string{Null: "null", Scalar: "<" + n.Text + ">", List: "[" + joined + "]", Map: "{" + joined + "}"}[n.Kind]
}

func mustParse(t *testing.T, text string) *Node {
	t.Helper()
	n, err := Parse(text, diag.Place{File: "f"})
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return n
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"":                                               "null",
		"# nothing":                                      "null",
		"---\na: 1\n---\n":                               "{a=<1>}",
		"a: 12.50\nb: 007\nc: no\nd: +48":                "{a=<12.50>|b=<007>|c=<no>|d=<+48>}",
		"a:\nb: ~\nc: ''\nd: 'null'":                     "{a=null|b=null|c=<>|d=<null>}",
		"{set: {a: count(), b: x ?? 0}}":                 "{set={a=<count()>|b=<x ?? 0>}}",
		"{note: string?, hours: 08:00-21:00}":            "{note=<string?>|hours=<08:00-21:00>}",
		"url: http://a/{key}\nw: ${URL}":                 "{url=<http://a/{key}>|w=<${URL}>}",
		"{a: 1, b: , c: x != 'a'}":                       "{a=<1>|b=null|c=<x != 'a'>}",
		"\ufeffa: |  \r\n  x  \r\n  y\t\r\n":             "{a=<x\ny\n>}",
		"a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}\ne: [*x]": "{a={b=<1>|c=<2>}|d={c=<3>|b=<1>}|e=[{b=<1>|c=<2>}]}",
	} {
		if got := render(mustParse(t, text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 25 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ text, place, cause string }{
		{"a: 1\nb: 2\na: 3", "f:3:1", "already on line 1"},
		{"a: 1\n---\nb: 2", "f:3:1", "second document"},
		{"filter: !promo.active", "f:1:9", `write "not"`},
		{"filter: ! promo.active", "f:1:9", `write "not"`},
		{"text: {{ code }}", "f:1:7", "put it in quotes"},
		{"a: {url: http://a/{key}}", "f:1:19", "inside YAML's braces"},
		{"a: {where: x in [1, 2]}", "f:1:17", "inside YAML's braces"},
		{"a: {x: 1\nb: 2", "f:1:4", "close this bracket"},
		{"a: 1\nb: \"x\nc: 2", "f:2:4", "close this quote"},
		{"a: x ? 1 : 2", "f:1:10", "in quotes"},
		{"a:\n\t- 1", "f:2:1", "not tabs"},
		{"a: &a [*a]", "f:1", "limit"},
		{bomb, "f:", "limit"},
		{strings.Repeat("[", 100) + strings.Repeat("]", 100), "f:1", "limit"},
		{strings.Repeat("#", MaxBytes+1), "f:1:1", "limit"},
	} {
		_, err := Parse(c.text, diag.Place{File: "f"})
		if err == nil || !strings.HasPrefix(err.Error(), c.place) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.40q: got %v, want %s and %q", c.text, err, c.place, c.cause)
		}
	}
}

func TestValueSplitAtItsCommasIsNamedOnce(t *testing.T) {
	for _, text := range []string{
		"{d: distance(a, b, b, 4), e: 1}", "{d: Hello, world, e: 1}", `{d: x == "a, b", e: 1}`,
		"{d: max(a, b) > 1 ? 2 : 3, e: 1}", "[   max(a, b), e]",
	} {
		var r Reader
		if n := mustParse(t, text); n.Kind == Map {
			r.Keys(n, "d", "e")
		} else {
			r.List(n)
		}
		if got := fmt.Sprint(r.Problems.Err()); got != "f:1:5: YAML's braces split this expression or text at its commas; put it in quotes" {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestPlaceAtFindsTheWrittenCharacter(t *testing.T) {
	for text, want := range map[string]string{
		"k: żó + X":                "f:10:13",
		`k: "a \"b\" X"`:           "f:10:17",
		"k: 'it''s X'":             "f:10:15",
		"k: >\n  a and\n\n  b X\n": "f:13:9",
		"k: a\n  X":                "f:11:7",
	} {
		root, err := Parse(text, diag.Place{File: "f", Line: 10, Column: 5})
		if err != nil {
			t.Fatal(err)
		}
		n := root.Get("k")
		if got := n.PlaceAt(strings.Index(n.Text, "X")).String(); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestReaderCollectsEveryProblem(t *testing.T) {
	n := mustParse(t, "cuont: 1\nn: 1.5\nb: maybe\nd: 5\nt: [a]\nl: {a: 1}\nok: 1h30m")
	var r Reader
	r.Keys(n, "count", "n", "b", "d", "t", "l", "ok")
	r.Require(n, "count")
	r.Int(n.Get("n"))
	r.Bool(n.Get("b"))
	r.Duration(n.Get("d"))
	r.Text(n.Get("t"))
	r.List(n.Get("l"))
	if r.Duration(n.Get("ok")) != 5_400_000 || r.Int(n.Get("absent").Get("too")) != 0 || len(r.List(n.Get("ok"))) != 1 {
		t.Error("a good value was misread")
	}
	want := `f:1:1: unknown key "cuont"; did you mean "count"?
f:1:1: "count" is missing; add it
f:2:4: expected a whole number, found "1.5"
f:3:4: expected true or false, found "maybe"
f:4:4: "5" is not a duration; write it like 250ms, 30s, 5m, 1h30m, 10d or 1w
f:5:4: expected a single value, found a list
f:6:4: expected a list; start each item with "- "`
	if got := r.Problems.Err().Error(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a: &x {b: f(1, 2), c: \"d\"}\ne: [*x, !t y]\ng: |\n  h\n<<: *x")
	f.Add("- a: >\n    b\n- 'c'")
	f.Fuzz(func(t *testing.T, text string) {
		n, err := Parse(text, diag.Place{File: "f"})
		if err != nil {
			if problems, ok := err.(diag.Problems); !ok || problems[0].Place.Line < 1 { //nolint:errorlint // The exact type is promised.
				t.Fatalf("an error without a place: %v", err)
			}
			return
		}
		for _, entry := range n.Entries {
			if place := entry.Value.PlaceAt(len(entry.Value.Text)); place.File != "f" {
				t.Fatalf("lost the place of %q", entry.Value.Text)
			}
		}
	})
}

func TestANoBreakSpaceIsNamed(t *testing.T) {
	if _, err := Parse("name:\u00a0shop\nshards: 1", diag.Place{}); err == nil || !strings.Contains(err.Error(), "no-break space") {
		t.Error(err)
	}
}
