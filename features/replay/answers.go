package replay

import (
	"fmt"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/eventfile"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/fakes/service"
)

const keyColumn = "key"

// ReadAnswers returns stand-ins for the services that the triggers look up. paths
// names each one's file: the service's fields, and "key" for what is asked.
func ReadAnswers(o Options, paths map[string]string) (engine.Services, error) {
	var problems diag.Problems
	var names []string
	fake, programs := &service.Fake{}, o.programs()
	for _, s := range o.Project.Services {
		names = append(names, s.Name)
		if path, isGiven := paths[s.Name]; isGiven {
			problems.Include(diag.Place{File: path}, readAnswers(o, s, path, programs, fake))
			continue
		}
		for _, program := range programs {
			if slices.ContainsFunc(program.Steps, func(step *trigger.Step) bool { return step.Service == s }) {
				problems.Add(diag.Place{}, fmt.Sprintf(
					"%q looks up the service %q, which a replay never calls; give its answers with --answers %s=FILE, or choose other triggers with --trigger",
					program.ID, s.Name, s.Name))
				break
			}
		}
	}
	for name := range paths {
		if !slices.Contains(names, name) {
			problems.Add(diag.Place{}, fmt.Sprintf("there is no service %s%s", diag.Quote(name), diag.Suggest(name, names)))
		}
	}
	return fake, problems.Err()
}

func readAnswers(o Options, s *project.Service, path string, programs []*trigger.Program, fake *service.Fake) error {
	fields := s.Schema.Type.Fields
	keyed := &schema.Schema{Type: s.Schema.Type}
	_, keySlot := keyed.Type.Field(keyColumn)
	if keySlot < 0 {
		keySlot = len(fields)
		keyed.Type = &value.Type{Kind: value.Record, Fields: append(slices.Clip(fields), &value.Field{Name: keyColumn, Type: &value.Type{Kind: value.String}})}
	}
	for row, err := range eventfile.Read(path, keyed, o.Project.Zone) {
		if err != nil {
			return err
		}
		for slot, field := range keyed.Type.Fields {
			isRead := slices.ContainsFunc(programs, func(p *trigger.Program) bool { return p.Reads[field] })
			if !row.Given[slot] && (slot == keySlot || isRead && schema.IsRequired(field)) {
				return diag.Problem{Place: row.Place, Message: fmt.Sprintf("the column %q is missing, and the lookups in %q need it", field.Name, s.Name)}
			}
		}
		answer, err := s.Schema.AppendJSON(nil, row.Values[:len(fields)])
		if err != nil {
			return diag.Problem{Place: row.Place, Message: err.Error()}
		}
		fake.Answer(s.Name, string(value.AppendKey(nil, row.Values[keySlot])), answer)
	}
	return nil
}
