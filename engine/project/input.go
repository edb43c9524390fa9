package project

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/yamldoc"
)

const (
	defaultLateness = 30 * calendar.Second
	defaultMaxAhead = calendar.Hour
	maxPartitions   = 10_000
)

var (
	topicForm     = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,249}$`)
	avroFieldForm = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	jsonFieldForm = regexp.MustCompile(`^[^.@][^.]*$`)
)

func (l *loader) addInput(entry yamldoc.Entry, isTable bool) {
	in, n := &Input{Name: entry.Key.Text, StoredName: entry.Key.Text, Place: entry.Key.Place, IsTable: isTable}, entry.Value
	l.Inputs = append(l.Inputs, in)
	keys := []string{"key", "time", "lateness", "fields", "schema", "topic", "format", "partitions", "max_ahead", "idle_after", "traffic", "audit", "was"}
	if isTable {
		keys = append(keys, "ttl")
	}
	if !l.Keys(n, keys...) {
		return
	}
	in.Format = Format(l.oneOf(n.Get("format"), "format", string(Avro), string(JSON)))
	in.Partitions = l.count(n.Get("partitions"), maxPartitions)
	in.Traffic, in.Audit = n.Get("traffic"), n.Get("audit")
	l.readEarlierNames(in, n.Get("was"))
	l.readTopic(in, n.Get("topic"))
	l.readTiming(in, n)
	key, eventTime := l.Require(n, "key"), n.Get("time")
	if in.Schema = l.schema(entry, in.Format); in.Schema != nil {
		in.Key = l.field(in, key, "a key must be a single value, such as a string or an int", func(k value.Kind) bool {
			return k != value.Nil && k < value.List || k == value.Mixed
		})
		in.Time = l.field(in, eventTime, `the time must be a timestamp (in Avro, a long with "logicalType": "timestamp-millis")`, func(k value.Kind) bool {
			return k == value.Timestamp
		})
	}
}

func (l *loader) readEarlierNames(in *Input, was *yamldoc.Node) {
	for _, name := range l.List(was) {
		in.Was = append(in.Was, l.name(name))
	}
	if len(in.Was) > 0 {
		in.StoredName = in.Was[0]
	}
}

// checkEarlierNames refuses a name that could mean two things in a trigger.
func (l *loader) checkEarlierNames() {
	owners := map[string]bool{}
	for _, in := range l.Inputs {
		for _, name := range in.Was {
			if owners[name] || l.Input(name) != nil || l.Service(name) != nil {
				l.Problems.Add(in.Place, fmt.Sprintf("%q was %q, so nothing else can have or have had that name; its state is stored under it", in.Name, name))
			}
			owners[name] = true
		}
	}
}

func (l *loader) readTopic(in *Input, topic *yamldoc.Node) {
	in.Topic = cmp.Or(l.filled(topic), in.Name)
	if topic != nil && (!topicForm.MatchString(in.Topic) || in.Topic == "." || in.Topic == "..") {
		l.Fail(topic, diag.Quote(in.Topic)+` cannot be a topic; use at most 249 of A-Z, a-z, 0-9, "_", "-" and "."`)
	}
	if l.IsOwnTopic(in.Topic) {
		l.Problems.Add(in.Place, fmt.Sprintf("%q cannot read %q, which Weir itself writes; give it another topic, or the project another name", in.Name, in.Topic))
	}
	for _, other := range l.Inputs {
		if other != in && other.Topic == in.Topic && other.Name != in.Name {
			l.Problems.Add(in.Place, fmt.Sprintf("%q already reads the topic %q; read it once, and tell its events apart with filters", other.Name, in.Topic))
		}
	}
}

func (l *loader) readTiming(in *Input, n *yamldoc.Node) {
	lateness, idleAfter := n.Get("lateness"), n.Get("idle_after")
	if in.HasWatermark = !in.IsTable || lateness != nil; in.HasWatermark {
		in.Lateness, in.MaxAhead = defaultLateness, defaultMaxAhead
	}
	if lateness != nil {
		in.Lateness = l.Duration(lateness)
	}
	in.MaxAhead = cmp.Or(l.positive(n.Get("max_ahead")), in.MaxAhead)
	in.TTL = l.positive(n.Get("ttl"))
	if idleAfter != nil && !strings.EqualFold(idleAfter.Text, "off") {
		if in.IdleAfter = l.positive(idleAfter); !in.HasWatermark {
			l.Fail(idleAfter, `a table holds nobody back unless it has a "lateness"; add that, or remove "idle_after"`)
		}
	}
}

// positive returns a duration above zero, or 0 if it is left out.
func (l *loader) positive(n *yamldoc.Node) int64 {
	return l.Positive(n, l.Duration, "give at least 1ms, or leave the key out")
}

func (l *loader) field(in *Input, n *yamldoc.Node, rule string, suits func(value.Kind) bool) schema.Path {
	if l.filled(n) == "" {
		return nil
	}
	path, field, err := in.Schema.Find(n.Text)
	if err != nil {
		l.Fail(n, fmt.Sprintf("%q has %v", in.Name, err))
	} else if !suits(field.Type.Kind) {
		l.Fail(n, fmt.Sprintf("the field %q has the type %v, but %s", n.Text, field.Type, rule))
	}
	return path
}

// schema reads `fields` or `schema`, and returns nil if that cannot be done.
func (l *loader) schema(owner yamldoc.Entry, format Format) *schema.Schema {
	fields, file := owner.Value.Get("fields"), owner.Value.Get("schema")
	switch {
	case fields == nil && file == nil:
		l.Fail(owner.Key, fmt.Sprintf(`%q has no schema; add "fields", or "schema" with the path of an .avsc file`, owner.Key.Text))
	case fields != nil && file != nil:
		l.Fail(file, `"fields" and "schema" both describe the events; keep one of them`)
	case fields != nil:
		return l.declaredSchema(fields, format)
	case l.filled(file) != "":
		s, err := schema.ReadAvroIn(pathIn(l.Dir, file.Text), l.Zone)
		l.Problems.Include(file.Place, err)
		return s
	}
	return nil
}

func (l *loader) declaredSchema(n *yamldoc.Node, format Format) *schema.Schema {
	var fields []schema.Declaration
	for _, entry := range l.Entries(n) {
		field := schema.Declaration{Name: entry.Key.Text, Type: entry.Value.Text}
		if !jsonFieldForm.MatchString(field.Name) {
			l.Fail(entry.Key, diag.Quote(field.Name)+` cannot name a field; leave out "." and "@", and describe nested records in an .avsc file`)
			continue
		} else if format == Avro && !avroFieldForm.MatchString(field.Name) {
			l.Fail(entry.Key, diag.Quote(field.Name)+` cannot name an Avro field; use A-Z, a-z, 0-9 and "_", and start with no digit`)
		}
		if err := field.Check(); err != nil {
			if entry.Value.Kind == yamldoc.List || entry.Value.Kind == yamldoc.Map {
				l.Fail(entry.Value, `lists, maps and nested records need an Avro schema; name an .avsc file under "schema"`)
			} else {
				l.Fail(entry.Value, err.Error())
			}
			// A stand-in that suits both key and time, so that they are still checked.
			field.Type = "timestamp"
		}
		fields = append(fields, field)
	}
	if len(fields) == 0 {
		l.Fail(n, "there are no fields; list them like {customerId: string, amount: decimal}")
		return nil
	}
	s, err := schema.FromFields(fields, l.Zone)
	l.Problems.Include(n.Place, err)
	return s
}
