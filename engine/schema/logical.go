package schema

import (
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/twmb/avro"

	"github.com/weirlab/weir/engine/value"
)

// A meaning is what a logical type makes of the Avro type that carries it.
type meaning struct {
	kind value.Kind
	// unit is set if a number carries a timestamp or a duration.
	unit unit
	// isLocal is true of what is counted on the project's clock.
	isLocal bool
	// hasNoZone is true of Debezium's timestamps, which are a column's reading
	// with no word of its zone. They are in UTC unless the reader's type is local.
	hasNoZone   bool
	isTimeOfDay bool
	// isYear keeps 2025 from being taken for a count of milliseconds.
	isYear bool
	isUUID bool

	packing          packing
	precision, scale int
	// isBase64 is true of a decimal that Kafka Connect writes so in JSON.
	isBase64 bool
}

// A packing says where a decimal's scale is.
type packing uint8

const (
	scaleInSchema packing = iota
	// scaleAfter is Avro's big-decimal.
	scaleAfter
	// scaleBefore is Debezium's VariableScaleDecimal.
	scaleBefore
)

const (
	connectData  = "org.apache.kafka.connect.data."
	debeziumTime = "io.debezium.time."

	connectDecimal  = connectData + "Decimal"
	variableDecimal = "io.debezium.data.VariableScaleDecimal"
)

// numberMeanings holds the types that an int or a long carries, by their
// "logicalType" or "connect.name".
var numberMeanings = map[string]meaning{
	"date":                   {kind: value.Timestamp, unit: days, isLocal: true},
	"timestamp-millis":       {kind: value.Timestamp, unit: millis},
	"timestamp-micros":       {kind: value.Timestamp, unit: micros},
	"timestamp-nanos":        {kind: value.Timestamp, unit: nanos},
	"local-timestamp-millis": {kind: value.Timestamp, unit: millis, isLocal: true},
	"local-timestamp-micros": {kind: value.Timestamp, unit: micros, isLocal: true},
	"local-timestamp-nanos":  {kind: value.Timestamp, unit: nanos, isLocal: true},
	"time-millis":            {kind: value.Duration, unit: millis, isTimeOfDay: true},
	"time-micros":            {kind: value.Duration, unit: micros, isTimeOfDay: true},
	"duration-millis":        {kind: value.Duration, unit: millis},

	connectData + "Date":      {kind: value.Timestamp, unit: days, isLocal: true},
	connectData + "Timestamp": {kind: value.Timestamp, unit: millis},
	connectData + "Time":      {kind: value.Duration, unit: millis, isTimeOfDay: true},

	debeziumTime + "Date":           {kind: value.Timestamp, unit: days, isLocal: true},
	debeziumTime + "Timestamp":      {kind: value.Timestamp, unit: millis, hasNoZone: true},
	debeziumTime + "MicroTimestamp": {kind: value.Timestamp, unit: micros, hasNoZone: true},
	debeziumTime + "NanoTimestamp":  {kind: value.Timestamp, unit: nanos, hasNoZone: true},
	debeziumTime + "Time":           {kind: value.Duration, unit: millis, isTimeOfDay: true},
	debeziumTime + "MicroTime":      {kind: value.Duration, unit: micros, isTimeOfDay: true},
	debeziumTime + "NanoTime":       {kind: value.Duration, unit: nanos, isTimeOfDay: true},
	debeziumTime + "MicroDuration":  {kind: value.Duration, unit: micros},
	debeziumTime + "NanoDuration":   {kind: value.Duration, unit: nanos},
	debeziumTime + "Year":           {kind: value.Int, isYear: true},
}

// textMeanings holds the types that a string carries, in ISO 8601.
var textMeanings = map[string]meaning{
	debeziumTime + "ZonedTimestamp": {kind: value.Timestamp},
	debeziumTime + "IsoTimestamp":   {kind: value.Timestamp},
	debeziumTime + "IsoDate":        {kind: value.Timestamp, isLocal: true},
	debeziumTime + "ZonedTime":      {kind: value.Duration, isTimeOfDay: true},
	debeziumTime + "IsoTime":        {kind: value.Duration, isTimeOfDay: true},
	debeziumTime + "Interval":       {kind: value.Duration},
}

// isPlain reports whether no logical type changes what n's values are.
func (n *node) isPlain() bool { return n.kind == kindOfBase[n.base] && !n.isYear }

// applyLogicalType gives n its meaning. Avro's own word goes before Kafka Connect's.
func (n *node) applyLogicalType(written *avro.SchemaNode) {
	connectName, _ := written.Props["connect.name"].(string)
	n.applyAvroType(written.LogicalType, written.Precision, written.Scale)
	if n.isPlain() {
		n.applyConnectType(connectName, written)
	}
	n.isBase64 = n.kind == value.Decimal && connectName == connectDecimal
}

// applyFieldsLogicalType takes a "logicalType" that stands beside the field's
// "type" instead of inside it. The slip is common, and leaves no doubt of the unit.
func (n *node) applyFieldsLogicalType(written *avro.SchemaField) {
	logical, _ := written.Props["logicalType"].(string)
	precision, _ := written.Props["precision"].(int64)
	scale, _ := written.Props["scale"].(int64)
	for _, each := range n.choices() {
		// A named type is shared with other fields.
		if each.isPlain() && each.fullName == "" {
			each.applyAvroType(logical, int(precision), int(scale))
		}
	}
}

func (n *node) applyAvroType(logical string, precision, scale int) {
	switch {
	case n.kind == value.Int && numberMeanings[logical].kind != value.Nil:
		n.meaning = numberMeanings[logical]
	case logical == "decimal" && n.isBinary() && precision > 0:
		n.meaning = meaning{kind: value.Decimal, precision: precision, scale: scale}
	case logical == "big-decimal" && n.base == avroBytes:
		n.meaning = meaning{kind: value.Decimal, packing: scaleAfter}
	case logical == "uuid" && n.size == 16:
		n.isUUID = true
	case logical == "duration" && n.size == 12:
		n.kind = value.Duration
	}
}

func (n *node) applyConnectType(name string, written *avro.SchemaNode) {
	number, text := numberMeanings[name], textMeanings[name]
	switch {
	// Early versions of Debezium wrote durations as doubles.
	case n.kind == value.Int && number.kind != value.Nil, n.base == avroDouble && number.kind == value.Duration:
		n.meaning = number
	case n.base == avroString && text.kind != value.Nil:
		n.meaning = text
	case name == connectDecimal && n.isBinary():
		n.applyConnectDecimal(written)
	case (name == variableDecimal || n.fullName == variableDecimal) && n.hasScaleAndValue():
		n.meaning = meaning{kind: value.Decimal, packing: scaleBefore}
	}
}

// applyConnectDecimal leaves n as bytes if the schema has no scale.
func (n *node) applyConnectDecimal(written *avro.SchemaNode) {
	var parameters struct {
		Scale     string `json:"scale"`
		Precision string `json:"connect.decimal.precision"`
	}
	// Parameters of another shape leave the scale empty.
	text, _ := json.Marshal(written.Props["connect.parameters"])
	_ = json.Unmarshal(text, &parameters)
	scale, err := strconv.Atoi(parameters.Scale)
	if err != nil {
		return
	}
	precision, err := strconv.Atoi(parameters.Precision)
	if err != nil {
		precision = maxDigits + value.MaxScale
	}
	n.meaning = meaning{kind: value.Decimal, precision: precision, scale: scale}
}

// hasScaleAndValue reports whether n is a record like Debezium's VariableScaleDecimal.
func (n *node) hasScaleAndValue() bool {
	if len(n.fields) != 2 {
		return false
	}
	scale, unscaled := n.fields[0], n.fields[1]
	return scale.names[0] == "scale" && scale.node.base == avroInt && unscaled.names[0] == "value" && unscaled.node.base == avroBytes
}
