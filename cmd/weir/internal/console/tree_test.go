package console

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// throughTheForm sends a tree to the browser and back.
func throughTheForm(tree node) string {
	var returned node
	must(0, json.Unmarshal(must(json.Marshal(tree)), &returned))
	return must(returned.render())
}

// meaning is all that the compiler reads of a text, and its comments.
func meaning(text string) string { return string(must(json.Marshal(must(parseTree(text))))) }

// examples maps each trigger of the repository's projects to its project.
func examples() map[string]string {
	all := map[string]string{"testdata/everything.yaml": "testdata/shop"}
	for _, path := range must(filepath.Glob("../../../../features/*/triggers/*.yaml")) {
		all[path] = filepath.Dir(filepath.Dir(path))
	}
	return all
}

func TestATriggerComesBackFromTheFormTheSame(t *testing.T) {
	comment := regexp.MustCompile(`(?m)(?:^ *|^id: \S+ )(# .*)`)
	for path, dir := range examples() {
		p, before := must(project.Load(dir)), string(must(os.ReadFile(path)))
		after := throughTheForm(must(parseTree(before)))
		was, is := must(trigger.Compile(p, before, diag.Place{})), must(trigger.Compile(p, after, diag.Place{}))
		if meaning(after) != meaning(before) || !reflect.DeepEqual(was.Reads, is.Reads) || !slices.Equal(was.Vars, is.Vars) {
			t.Errorf("%s became\n%s", path, after)
		}
		for _, match := range comment.FindAllStringSubmatch(before, -1) {
			if !strings.Contains(after, match[1]) {
				t.Errorf("%s lost %q:\n%s", path, match[1], after)
			}
		}
		if saved := "\ufeff" + strings.ReplaceAll(before, "\n", " \t\r\n"); meaning(saved) != meaning(before) {
			t.Errorf("%s differs as Windows saves it", path)
		}
	}
}

func TestAnyTextSurvivesAnywhere(t *testing.T) {
	pieces := []string{"a", " ", "\n", "\t", "\r", `"`, "'", "(", ")", ",", ":", "#", "{", "}", "[", "]", "!", "&", "*", "?", "-", "|", ">", "<<", "~", "null", "1.50", "\\", "é", "\u00a0", "\u2028", "\x00", "%", "`", "---"}
	random := rand.New(rand.NewPCG(1, 2))
	text := func(key string) node {
		var s string
		for range random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		return node{Key: key, Text: &s}
	}
	for range 2000 {
		settings := node{Key: "window", Entries: []node{{Key: "by", Items: []node{text(""), text("")}}, {Key: "set", Entries: []node{text("x"), text(*text("").Text + "y")}}, text("z")}}
		tree := node{Entries: []node{text("description"), {Key: "steps", Items: []node{{Entries: []node{settings}}, {Entries: []node{text("filter")}}}}}}
		written, want := throughTheForm(tree), string(must(json.Marshal(tree)))
		if _, err := parseTree(written); err != nil || meaning(written) != want {
			t.Fatalf("%s was written as\n%s\n%v", want, written, err)
		}
	}
}

func TestProblemsNameTheirField(t *testing.T) {
	text := `source: orders
steps:
  - filter: amount > 1 and amout > 2
  - window: {sliding: soon, set: {n: count(), total: sum(note)}}
  - limit: {per: 1d, by: [user, nope]}
notify:
  text: "{{ 1 + }}"
  expires: 1h
`
	var got []string
	for _, p := range must(draft{YAML: &text}.check(must(project.Load("testdata/shop")))).Problems {
		got = append(got, strings.Join(p.Path, "."))
	}
	slices.Sort(got)
	want := []string{"id", "notify.channel", "notify.text", "steps.0.filter", "steps.1.window.set.total", "steps.1.window.sliding", "steps.2.limit.by.1", "steps.2.limit.count"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
