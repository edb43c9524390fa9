package editor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/features"
)

func must(t *testing.T, errs ...error) {
	if t.Helper(); errors.Join(errs...) != nil {
		t.Fatal(errors.Join(errs...))
	}
}

// read returns a YAML file as an editor sees it: with the types of JSON.
func read(t *testing.T, path string) any {
	text, err := os.ReadFile(path)
	var root yaml.Node
	must(t, err, yaml.Unmarshal(text, &root))
	textKeys(&root)
	var document any
	must(t, root.Decode(&document))
	encoded, err := json.Marshal(document)
	must(t, err, json.Unmarshal(encoded, &document))
	return document
}

func textKeys(n *yaml.Node) {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && child.Value != "<<" {
			child.Tag = "!!str"
		}
		textKeys(child)
	}
}

func validator(t *testing.T, kind string) *jsonschema.Schema {
	file, fileErr := Kinds[kind]().File()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(file))
	compiler := jsonschema.NewCompiler()
	must(t, fileErr, err, compiler.AddResource("schema.json", document))
	compiled, err := compiler.Compile("schema.json")
	must(t, err)
	return compiled
}

func TestEveryExampleFits(t *testing.T) {
	projects, triggers, found := validator(t, "project"), validator(t, "trigger"), 0
	for _, root := range []string{"../../../../features", "../../starter", "../../../../engine/testdata", "testdata"} {
		must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			schema := projects
			if filepath.Base(filepath.Dir(path)) == "triggers" {
				schema = triggers
			} else if filepath.Base(path) != project.FileName {
				return err
			}
			found++
			if err := schema.Validate(read(t, path)); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			return err
		}))
	}
	if found < 20 {
		t.Errorf("only %d files were found", found)
	}
}

// eachObject visits the maps of a document that have a fixed set of keys.
func eachObject(root, s *Schema, document any, visit func(*Schema, map[string]any)) {
	if s == nil {
		return
	} else if s.Ref != "" {
		s = root.Definitions[filepath.Base(s.Ref)]
	}
	switch document := document.(type) {
	case []any:
		for _, item := range document {
			eachObject(root, s.Items, item, visit)
		}
	case map[string]any:
		if s.Others == forbidden {
			visit(s, document)
		}
		for key, value := range document {
			eachObject(root, s.Properties[key], value, visit)
			eachObject(root, s.Others, value, visit)
		}
	}
}

func keysOf(s *Schema) string { return strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", ") }

func keySets(s *Schema, into map[string]bool) map[string]bool {
	if s == nil {
		return into
	} else if s.Others == forbidden {
		into[keysOf(s)] = true
	}
	for _, part := range slices.Concat(slices.Collect(maps.Values(s.Properties)), slices.Collect(maps.Values(s.Definitions)), []*Schema{s.Others, s.Items}) {
		keySets(part, into)
	}
	return into
}

// A loader lists its keys when it meets one that is like none of them. This one
// sorts first, so it is also the keyword of a step.
const stray = "0000000000"

var offered = regexp.MustCompile(`unknown \w+ "` + stray + `"; use one of (.*)`)

func TestSchemasAndLoadersKnowTheSameKeys(t *testing.T) {
	p, err := project.Load("testdata")
	must(t, err)
	projects, triggers := projectSchema(), triggerSchema()
	untried := keySets(projects, keySets(triggers, map[string]bool{}))
	try := func(schema *Schema, kind, path string, load func(text string) error) {
		document, valid := read(t, path), validator(t, kind)
		loadNow := func() error {
			encoded, err := json.Marshal(document)
			return errors.Join(err, load(string(encoded)))
		}
		must(t, loadNow(), valid.Validate(document))
		eachObject(schema, schema, document, func(s *Schema, object map[string]any) {
			object[stray] = 1
			defer delete(object, stray)
			err := loadNow()
			match := offered.FindStringSubmatch(fmt.Sprint(err))
			if match == nil || strings.Join(slices.Sorted(strings.SplitSeq(match[1], ", ")), ", ") != keysOf(s) {
				t.Errorf("the schema has %s, and the loader says: %v", keysOf(s), err)
			}
			if delete(untried, keysOf(s)); valid.Validate(document) == nil {
				t.Errorf("the schema takes a stray key beside %s", keysOf(s))
			}
		})
	}
	try(projects, "project", "testdata/weir.yaml", func(text string) error {
		p, err := project.Parse(text, diag.Place{}, ".")
		if err != nil {
			return err
		}
		return features.CheckProject(p)
	})
	try(triggers, "trigger", "testdata/trigger.yaml", func(text string) error {
		_, err := trigger.Compile(p, text, diag.Place{})
		return err
	})
	if len(untried) > 0 {
		t.Errorf("testdata has no map with these keys: %v", untried)
	}
}
