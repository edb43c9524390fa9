package value

import "fmt"

// A Type is what is known of a value before it is computed.
type Type struct {
	Kind     Kind
	Nullable bool
	// Elem is the type of a list's items or a map's values.
	Elem *Type
	// Fields are a record's.
	Fields []*Field
	// Symbols are the only texts that an enum, which is a String, can have.
	Symbols []string
	// IsUnion is true if the schema has a union here, even one of a single type and null.
	IsUnion bool
	// Branches are the types of a union of several, apart from null. A record that
	// is met inside itself has one, which is that record: so types can be cycles.
	Branches []*Type
	// Declared is the type as its schema has it, with the unit, scale and names
	// that reading it from text needs. A computed type has none.
	Declared fmt.Stringer
}

// A Field is one member of a record. Each place in a schema has a Field of its
// own, so the pointer identifies what a trigger reads.
type Field struct {
	Name       string
	Type       *Type
	Default    Value
	HasDefault bool
}

// Field returns the named field of a record and its position, or nil and -1.
func (t *Type) Field(name string) (*Field, int) {
	for i, f := range t.Fields {
		if f.Name == name {
			return f, i
		}
	}
	return nil, -1
}

// FieldNames returns the names of a record's fields, in order.
func (t *Type) FieldNames() []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

func (t *Type) String() string {
	if t.Elem != nil {
		return t.Kind.String() + " of " + t.Elem.String()
	}
	return t.Kind.String()
}
