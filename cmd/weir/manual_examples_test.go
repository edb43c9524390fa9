package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/features"
)

// exampleProjects are those that an example in the manual may be written for.
var exampleProjects = []string{"testdata/manual", "starter", "../../features/shop", "../../features/telco", "../../features/ads", "../../features/alerts"}

var (
	isTrigger  = regexp.MustCompile(`(?m)^notify:`)
	isWorkflow = regexp.MustCompile(`(?m)^\s*(- )?(jobs|run|uses):`)
)

func TestTheManualsExamplesWork(t *testing.T) {
	tried := map[string]int{}
	for _, p := range manual(t) {
		for _, block := range p.blocks {
			try := map[string]func(t *testing.T, dir, text string) error{"yaml": loadExample, "gherkin": runExample}[block.language]
			if try == nil || isWorkflow.MatchString(block.text) {
				continue
			}
			tried[block.language]++
			var failures []error
			for _, dir := range exampleProjects {
				err := try(t, dir, block.text)
				if err == nil {
					break
				}
				failures = append(failures, fmt.Errorf("in %s: %w", dir, err))
			}
			if len(failures) == len(exampleProjects) {
				t.Errorf("%s works in no project:\n%v", block.place, errors.Join(failures...))
			}
		}
	}
	if tried["yaml"] < 10 || tried["gherkin"] < 2 {
		t.Errorf("only these were found: %v", tried)
	}
}

// loadExample takes a trigger, some steps of one, or a weir.yaml in whole or in part.
func loadExample(_ *testing.T, dir, text string) error {
	p, err := project.Load(dir)
	if err != nil {
		return err
	}
	if strings.HasPrefix(text, "- ") {
		text = "id: example\nsource: orders\nnotify: {channel: sms}\nsteps:\n" + text
	}
	if isTrigger.MatchString(text) {
		_, err := trigger.Compile(p, text, diag.Place{})
		return err
	}
	if whole, err := project.Parse(text, diag.Place{}, dir); err == nil {
		return features.CheckProject(whole)
	}
	var base, part map[string]any
	own, err := diag.ReadText(filepath.Join(dir, project.FileName))
	if err = errors.Join(err, yaml.Unmarshal([]byte(own), &base), yaml.Unmarshal([]byte(text), &part)); err != nil {
		return err
	}
	merged, err := yaml.Marshal(overlay(base, part))
	if err == nil {
		p, err = project.Parse(string(merged), diag.Place{}, dir)
	}
	if err != nil {
		return err
	}
	return features.CheckProject(p)
}

func overlay(base, part map[string]any) map[string]any {
	for key, value := range part {
		below, isMap := base[key].(map[string]any)
		if above, isAlsoMap := value.(map[string]any); isMap && isAlsoMap {
			value = overlay(below, above)
		}
		base[key] = value
	}
	return base
}

// runExample takes a feature, a scenario or some steps.
func runExample(t *testing.T, dir, text string) error {
	if !strings.Contains(text, "Scenario") {
		text = "Scenario: Example\nGiven I submit all triggers\n" + text
	}
	if !strings.Contains(text, "Feature:") {
		text = "Feature: Example\n" + text
	}
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		return err
	}
	var out strings.Builder
	options := features.Options{Paths: []string{write(t, filepath.Join(copied, "features", "example.feature"), text)}, Formats: []string{"progress"}, Output: &out}
	if err := features.Run(t.Context(), options); err != nil {
		return fmt.Errorf("%w\n%s", err, &out)
	}
	return nil
}
