package expr

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// An Input is something that events can come from.
type Input struct {
	Name string
	Row  *value.Type
	// Key is the position of the key field in Row, then in each nested record.
	Key []int
}

// A Var is a slot of Env.Vars. No expression can read one that has no name.
type Var struct {
	Name string
	Type *value.Type
}

// A Scope is what the names in an expression can mean.
type Scope struct {
	// renamed holds what source() gives for a source that the trigger calls by an earlier name.
	renamed map[string]string

	Zone *time.Location
	// Inputs is indexed by Env.Input. It holds more than Sources, since an event
	// that waited under an older version may come from any of them.
	Inputs []Input
	// Sources are the positions in Inputs of those whose fields are in scope.
	Sources []int
	Vars    []Var
	// Reads collects the fields that the compiled expressions read.
	Reads *Reads
	// Window is set while a window's values are compiled, and allows aggregates.
	Window *Window
	// Incomplete says that an earlier mistake has left names out, so an unknown
	// name is not worth a report of its own.
	Incomplete bool
}

// Slot returns the slot of the named variable, or -1.
func (s *Scope) Slot(name string) int {
	return slices.IndexFunc(s.Vars, func(v Var) bool { return v.Name == name && name != "" })
}

// Declare adds a variable and returns its slot.
func (s *Scope) Declare(name string, t *value.Type) int {
	s.Vars = append(s.Vars, Var{Name: name, Type: t})
	return len(s.Vars) - 1
}

// SourceWith returns the name of the first source that has the field, or "".
func (s *Scope) SourceWith(field string) string {
	for _, i := range s.Sources {
		if f, _ := s.Inputs[i].Row.Field(field); f != nil {
			return s.Inputs[i].Name
		}
	}
	return ""
}

// ReadKey notes that the key field of every source is read.
func (s *Scope) ReadKey() {
	for _, i := range s.Sources {
		for _, f := range s.Inputs[i].keyFields() {
			s.Reads.add(f)
		}
	}
}

// Rename has source() give the name under which a trigger lists a source.
func (s *Scope) Rename(source, written string) {
	if source == written {
		return
	}
	if s.renamed == nil {
		s.renamed = map[string]string{}
	}
	s.renamed[source] = written
}

// IsKey reports whether e just names the key of the event, whichever source it
// is from. alias is a variable that holds the event itself, or "".
func (s *Scope) IsKey(e *Expr, alias string) bool {
	path := e.root.path
	if len(path) > 0 && path[0] == alias {
		path = path[1:]
	}
	differs := func(i int) bool {
		return !slices.EqualFunc(s.Inputs[i].keyFields(), path, func(f *value.Field, name string) bool { return f.Name == name })
	}
	return e.Canonical() == "key()" || !slices.ContainsFunc(s.Sources, differs)
}

func (in Input) keyFields() []*value.Field {
	fields, record := make([]*value.Field, len(in.Key)), in.Row
	for i, position := range in.Key {
		fields[i] = record.Fields[position]
		record = fields[i].Type
	}
	return fields
}

// field notes that a top-level field is read. It returns its type, which is nil
// if no source has it, and its position in the row of each input, or -1.
func (s *Scope) field(name string) (t *value.Type, positions []int) {
	positions = make([]int, len(s.Inputs))
	for i, in := range s.Inputs {
		var f *value.Field
		if f, positions[i] = in.Row.Field(name); f != nil && slices.Contains(s.Sources, i) {
			s.Reads.add(f)
			t = s.Reads.either(t, f.Type)
		}
	}
	return t, positions
}

func (s *Scope) unknown(name string, locals []Var) string {
	var known, sources []string
	for _, i := range s.Sources {
		known = append(known, s.Inputs[i].Row.FieldNames()...)
		sources = append(sources, fmt.Sprintf("%q", s.Inputs[i].Name))
	}
	for _, v := range slices.Concat(s.Vars, locals) {
		if v.Name == "" || v.Name[0] == '#' {
			continue
		}
		if f, _ := v.Type.Field(name); f != nil {
			return fmt.Sprintf("unknown name %q; did you mean \"%s.%s\"?", name, v.Name, name)
		}
		known = append(known, v.Name)
	}
	slices.Sort(known)
	subject := "source " + sources[0] + " has"
	if len(sources) > 1 {
		subject = "sources " + strings.Join(sources, ", ") + " have"
	}
	return fmt.Sprintf("%s no field %q%s", subject, name, diag.Suggest(name, slices.Compact(known)))
}

// Reads is a set of the fields of sources, tables and services.
type Reads struct {
	Fields map[*value.Field]bool
	// origins gives the fields that one of a merged record type stands for.
	origins map[*value.Field][]*value.Field
}

// NewReads returns an empty set.
func NewReads() *Reads {
	return &Reads{Fields: map[*value.Field]bool{}, origins: map[*value.Field][]*value.Field{}}
}

func (r *Reads) add(f *value.Field) {
	origins, derived := r.origins[f]
	if !derived {
		r.Fields[f] = true
	}
	for _, origin := range origins {
		r.add(origin)
	}
}

// addAll adds every field, at any depth, of a value that is used whole.
func (r *Reads) addAll(t *value.Type) {
	if t.Elem != nil {
		r.addAll(t.Elem)
	}
	for _, f := range t.Fields {
		r.add(f)
		r.addAll(f.Type)
	}
}

// derive returns a field that is in no schema, and stands for its origins.
func (r *Reads) derive(name string, t *value.Type, origins ...*value.Field) *value.Field {
	f := &value.Field{Name: name, Type: t}
	r.origins[f] = origins
	return f
}
