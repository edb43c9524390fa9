package schema

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"

	"github.com/weirlab/weir/engine/value"
)

// base is an Avro type, apart from any logical type.
type base string

const (
	avroNull    base = "null"
	avroBoolean base = "boolean"
	avroInt     base = "int"
	avroLong    base = "long"
	avroFloat   base = "float"
	avroDouble  base = "double"
	avroBytes   base = "bytes"
	avroString  base = "string"
	avroFixed   base = "fixed"
	avroEnum    base = "enum"
	avroArray   base = "array"
	avroMap     base = "map"
	avroRecord  base = "record"
	avroUnion   base = "union"
)

var kindOfBase = map[base]value.Kind{
	avroNull: value.Nil, avroBoolean: value.Bool, avroInt: value.Int, avroLong: value.Int,
	avroFloat: value.Float, avroDouble: value.Float, avroBytes: value.String, avroString: value.String,
	avroFixed: value.String, avroEnum: value.String, avroArray: value.List, avroMap: value.Map,
	avroRecord: value.Record, avroUnion: value.Mixed,
}

// A node is an Avro type with its names resolved, so recursive types are cycles.
type node struct {
	base base
	meaning
	// isAssumed is true of the types that Weir picks for `fields`. Their units and
	// scales hold for what Weir writes, and say nothing of other producers.
	isAssumed bool
	// fullName is a named type's name with its namespace.
	fullName string
	// names holds a named type's own name and its aliases, without namespaces.
	names   []string
	size    int
	symbols []string
	// fallback is the symbol that stands for unknown ones, or empty.
	fallback string
	elem     *node
	branches []*node
	fields   []*nodeField
}

type nodeField struct {
	// names holds the field's name, then its aliases.
	names        []string
	node         *node
	hasDefault   bool
	defaultValue value.Value
}

// undeclared stands for the node of a type that comes from no schema.
var undeclared node

func nodeOf(t *value.Type) *node {
	n, isDeclared := t.Declared.(*node)
	if !isDeclared {
		return &undeclared
	}
	return n
}

func (n *node) String() string {
	switch {
	case n.base == avroUnion:
		labels := make([]string, len(n.branches))
		for i, branch := range n.branches {
			labels[i] = branch.label()
		}
		return "[" + strings.Join(labels, ", ") + "]"
	case n.kind != kindOfBase[n.base]:
		return n.kind.String()
	default:
		return string(n.base)
	}
}

// label tells n from the other branches of a union, in a message.
func (n *node) label() string { return cmp.Or(n.fullName, n.String()) }

// tag returns the name of n's wrapper in Avro's JSON form.
func (n *node) tag() string { return cmp.Or(n.fullName, string(n.base)) }

// answersTo reports whether a wrapper may mean n. Libraries differ: some leave
// the namespace out, and some add the logical type, as in "long.timestamp-millis".
func (n *node) answersTo(tag string) bool {
	if n.fullName != "" {
		return slices.Contains(n.names, withoutNamespace(tag))
	}
	carrier, _, _ := strings.Cut(tag, ".")
	return base(carrier) == n.base
}

func withoutNamespace(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (n *node) isBinary() bool { return n.base == avroBytes || n.base == avroFixed }

func (n *node) isNullable() bool {
	return n.base == avroNull || slices.ContainsFunc(n.branches, (*node).isNullable)
}

// choices returns a union's branches apart from null, or else n alone.
func (n *node) choices() []*node {
	if n.base != avroUnion {
		return []*node{n}
	}
	return slices.DeleteFunc(slices.Clone(n.branches), (*node).isNullable)
}

func (n *node) hasSeveralChoices() bool {
	return len(n.branches) > 2 || len(n.branches) == 2 && !n.isNullable()
}

type nodeBuilder struct {
	named map[string]*node
	zone  *time.Location
	// defaults wait until every type that they can mention is built.
	defaults []pendingDefault
}

func (b *nodeBuilder) build(written *avro.SchemaNode, namespace string) *node {
	n := &node{base: base(written.Type)}
	if written.Type == "error" {
		n.base = avroRecord
	}
	kind, isBase := kindOfBase[n.base]
	if !isBase || n.base == avroUnion && written.Branches == nil {
		return b.lookUp(written.Type, namespace)
	}
	n.kind = kind
	if n.base == avroRecord || n.base == avroEnum || n.base == avroFixed {
		namespace = b.define(n, written)
	}
	switch n.base {
	case avroFixed:
		n.size = written.Size
	case avroEnum:
		n.symbols, n.fallback = written.Symbols, written.EnumDefault
	case avroArray:
		n.elem = b.build(written.Items, namespace)
	case avroMap:
		n.elem = b.build(written.Values, namespace)
	case avroUnion:
		for i := range written.Branches {
			n.branches = append(n.branches, b.build(&written.Branches[i], namespace))
		}
	case avroRecord:
		for i := range written.Fields {
			f := &written.Fields[i]
			field := &nodeField{names: append([]string{f.Name}, f.Aliases...), node: b.build(&f.Type, namespace), hasDefault: f.HasDefault}
			field.node.applyFieldsLogicalType(f)
			if f.Default != nil {
				b.defaults = append(b.defaults, pendingDefault{field, f})
			}
			n.fields = append(n.fields, field)
		}
	}
	n.applyLogicalType(written)
	return n
}

// define records a named type, and returns its namespace.
func (b *nodeBuilder) define(n *node, written *avro.SchemaNode) string {
	namespace, name := written.Namespace, written.Name
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	}
	b.named[namespace+"."+name], n.names = n, []string{name}
	n.fullName = strings.TrimPrefix(namespace+"."+name, ".")
	for _, alias := range written.Aliases {
		n.names = append(n.names, withoutNamespace(alias))
	}
	return namespace
}

// lookUp returns a named type. One that is used before it is defined, which the
// specification forbids, gives a union of nothing, which no value fits.
func (b *nodeBuilder) lookUp(name, namespace string) *node {
	for _, full := range []string{name, namespace + "." + name, "." + name} {
		if n := b.named[full]; n != nil {
			return n
		}
	}
	return &node{base: avroUnion, meaning: meaning{kind: value.Mixed}, names: []string{name}}
}
