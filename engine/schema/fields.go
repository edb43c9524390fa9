package schema

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
)

// A Declaration is one entry of `fields` in weir.yaml, such as note: "string?".
type Declaration struct{ Name, Type string }

var typeNames = []string{"string", "int", "float", "decimal", "bool", "timestamp", "duration"}

// avroTypes is in the order of typeNames. A big-decimal keeps each value's own
// scale. Other readers take the logical type that they do not know for a long.
var avroTypes = []string{
	`"string"`, `"long"`, `"double"`, `{"type":"bytes","logicalType":"big-decimal"}`, `"boolean"`,
	`{"type":"long","logicalType":"timestamp-millis"}`, `{"type":"long","logicalType":"duration-millis"}`,
}

// Check reports a type that does not exist.
func (d Declaration) Check() error {
	_, err := d.avro()
	return err
}

func (d Declaration) avro() (string, error) {
	name, nullable := strings.CutSuffix(d.Type, "?")
	index := slices.Index(typeNames, name)
	if index < 0 {
		return "", fmt.Errorf("unknown type %s%s", diag.Quote(d.Type), diag.Suggest(name, typeNames))
	}
	format := `{"name":%s,"type":%s}`
	if nullable {
		format = `{"name":%s,"type":["null",%s],"default":null}`
	}
	return fmt.Sprintf(format, value.AppendJSONString(nil, d.Name), avroTypes[index]), nil
}

// FromFields returns the schema that `fields` declares.
func FromFields(fields []Declaration, zone *time.Location) (*Schema, error) {
	members := make([]string, len(fields))
	for i, field := range fields {
		var err error
		if members[i], err = field.avro(); err != nil {
			return nil, InField(field.Name, err)
		}
	}
	s, err := parse(zone, `{"type":"record","name":"Event","namespace":"weir","fields":[`+strings.Join(members, ",")+`]}`, nil)
	if err != nil {
		return nil, err
	}
	for _, field := range s.Type.Fields {
		nodeOf(field.Type).isAssumed = true
	}
	return s, nil
}
