package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

var (
	errMissing  = errors.New("it is missing")
	errRepeated = errors.New("it is given twice")
	untyped     = &value.Type{Kind: value.Mixed, Nullable: true}
)

// JSONDecoder returns a decoder for JSON objects, whose times without an offset
// are in zone. wanted is by top-level field; nil wants all.
func (s *Schema) JSONDecoder(wanted []bool, zone *time.Location) Decoder {
	return &jsonDecoder{s.Type, slices.Clone(wanted), zone}
}

type jsonDecoder struct {
	record *value.Type
	wanted []bool
	zone   *time.Location
}

func (d *jsonDecoder) Decode(body []byte, row []value.Value) error {
	r := openJSON(body, d.zone)
	if r.tokens.PeekKind() != '{' {
		return r.close(r.mismatch("a JSON object"))
	}
	return r.close(r.fields(d.record, row, d.wanted))
}

// ParseJSON reads one JSON value as a t. Strings may be views of data.
func ParseJSON(data []byte, t *value.Type, zone *time.Location) (value.Value, error) {
	r := openJSON(data, zone)
	v, err := r.value(t, true)
	return v, r.close(err)
}

type jsonReader struct {
	tokens jsontext.Decoder
	buffer bytes.Buffer
	data   []byte
	zone   *time.Location
	items  int
	// depth is how deep the data lies in its event.
	depth int
	// strain is kept only while a branch of a union is tried.
	strain *strain
}

var jsonReaders sync.Pool

func openJSON(data []byte, zone *time.Location) *jsonReader {
	r, reused := jsonReaders.Get().(*jsonReader)
	if !reused {
		r = new(jsonReader)
	}
	r.data, r.zone, r.items, r.buffer = data, zone, 0, *bytes.NewBuffer(data)
	r.depth, r.strain = 0, nil
	// Repeated fields are caught in fields, at less cost.
	r.tokens.Reset(&r.buffer, allowRepeats)
	return r
}

// reopen returns a reader of a value that r has just passed. It goes on with r's counts.
func (r *jsonReader) reopen(text []byte) *jsonReader {
	inner := openJSON(text, r.zone)
	inner.items, inner.depth, inner.strain = r.items, r.depth+r.tokens.StackDepth(), r.strain
	return inner
}

func (r *jsonReader) release() { jsonReaders.Put(r) }

var allowRepeats = jsontext.AllowDuplicateNames(true)

// close ends the reading that gave err, and checks that nothing follows.
func (r *jsonReader) close(err error) error {
	if err == nil && len(bytes.TrimSpace(r.data[r.tokens.InputOffset():])) > 0 {
		err = errors.New("invalid JSON: more follows the first value")
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	} else if errors.Is(err, io.EOF) {
		err = errors.New("invalid JSON: it is empty")
	}
	r.release()
	return err
}

// raw returns the next value as it is written, as a view of the data.
func (r *jsonReader) raw() (jsontext.Value, error) {
	raw, err := r.tokens.ReadValue()
	end := int(r.tokens.InputOffset())
	return r.data[end-len(raw) : end], err
}

// text returns the next string unquoted, or another value as it is written.
func (r *jsonReader) text() (string, error) {
	written, err := r.raw()
	switch {
	case err != nil:
		return "", err
	case written[0] != '"':
		return wire.View(written), nil
	case bytes.IndexByte(written, '\\') < 0:
		return wire.View(written[1 : len(written)-1]), nil
	default:
		unquoted, err := jsontext.AppendUnquote(nil, written)
		return wire.View(unquoted), err
	}
}

func (r *jsonReader) mismatch(expected string) error {
	found, err := r.text()
	if err != nil {
		return err
	}
	return fmt.Errorf("expected %s, found %s", expected, diag.Quote(found))
}

func (r *jsonReader) value(t *value.Type, keep bool) (value.Value, error) {
	next := r.tokens.PeekKind()
	switch {
	case next == 'n':
		if err := r.tokens.SkipValue(); err != nil || t.Nullable {
			return value.Value{}, err
		}
		return value.Value{}, ErrEmpty
	case next == '{' || next == '[':
		return r.nested(next, t, keep)
	case t.Kind >= value.List && t.Kind != value.Mixed:
		return value.Value{}, r.mismatch(t.String())
	}
	text, err := r.text()
	if err != nil {
		return value.Value{}, err
	}
	// Nearly every value needs no choice, and the calls on the way to one take time.
	if t.Kind != value.Mixed && t.Branches == nil && r.strain == nil && (next != '"' || !nodeOf(t).isBinary()) {
		if t.Kind == value.String && t.Symbols == nil {
			return value.OfString(text), nil
		}
		return scalar{text: text, token: next}.parseSpelled(t, r.zone)
	}
	return r.scalar(scalar{text: text, token: next}, t)
}

func (r *jsonReader) scalar(s scalar, t *value.Type) (value.Value, error) {
	switch {
	case len(t.Branches) == 0 && t.Kind == value.Mixed:
		return s.parseUntyped()
	case len(t.Branches) == 0 && r.strain == nil:
		return s.parse(t, r.zone)
	}
	chosen, err := s.choose(t, r.zone)
	if r.strain != nil {
		r.strain.add(chosen.strain)
	}
	return chosen.value, err
}

func (r *jsonReader) nested(open jsontext.Kind, t *value.Type, keep bool) (value.Value, error) {
	t = unfolded(t)
	switch {
	case r.depth+r.tokens.StackDepth() > MaxDepth:
		return value.Value{}, errTooDeep
	case len(t.Branches) > 0:
		return r.union(t, t.Branches)
	case t.Kind == value.Mixed:
		return r.collection(open, untyped, keep)
	case open == '{' && t.Kind == value.Map && t.IsUnion && r.opensWith(string(avroMap)):
		return r.wrappedMap(t)
	case open == '{' && t.Kind == value.Decimal && r.opensScaledDecimal():
		return r.scaledDecimal()
	case open == '[' && t.Kind == value.List, open == '{' && t.Kind == value.Map:
		return r.collection(open, t.Elem, keep)
	case open == '{' && t.Kind == value.Record:
		if r.items += len(t.Fields); r.items > MaxItems {
			return value.Value{}, errTooMany
		} else if !keep {
			return value.Value{}, r.fields(t, nil, nil)
		}
		items := make([]value.Value, len(t.Fields))
		return value.OfMap(t.FieldNames(), items), r.fields(t, items, nil)
	case open == '{' && t.IsUnion && t.Kind <= value.List:
		return r.wrappedSole(t)
	default:
		return value.Value{}, r.mismatch(t.String())
	}
}

func (r *jsonReader) collection(open jsontext.Kind, elem *value.Type, keep bool) (value.Value, error) {
	var names []string
	var items []value.Value
	_, err := r.tokens.ReadToken()
	for err == nil && r.more() {
		if r.items++; r.items > MaxItems {
			return value.Value{}, errTooMany
		}
		var name string
		if open == '{' {
			if name, err = r.text(); err != nil {
				break
			}
		}
		var item value.Value
		if item, err = r.value(elem, keep); keep {
			names, items = append(names, name), append(items, item)
		}
	}
	if err == nil {
		_, err = r.tokens.ReadToken()
	}
	if open == '{' && keep {
		return sortedMap(names, items), err
	}
	return value.OfList(items), err
}

func (r *jsonReader) more() bool {
	next := r.tokens.PeekKind()
	return next != '}' && next != ']'
}

// fields reads an object into the wanted slots of row, or past it if row is nil.
func (r *jsonReader) fields(record *value.Type, row []value.Value, wanted []bool) error {
	var few [64]bool
	seen := few[:]
	if len(record.Fields) > len(few) {
		seen = make([]bool, len(record.Fields))
	}
	keeps := func(slot int) bool { return row != nil && (wanted == nil || wanted[slot]) }
	_, err := r.tokens.ReadToken()
	for expected, isFirst := 0, true; err == nil && r.more(); isFirst = false {
		var name string
		if name, err = r.text(); err != nil {
			return err
		}
		// Producers mostly keep the schema's order.
		slot := expected
		if slot >= len(record.Fields) || record.Fields[slot].Name != name {
			if _, slot = record.Field(name); slot < 0 {
				mayBeTag := isFirst && record.IsUnion && r.tokens.PeekKind() == '{'
				var unknown jsontext.Value
				if unknown, err = r.raw(); err == nil && mayBeTag && !r.more() && isRecordsTag(name, record) {
					return r.wrappedRecord(unknown, *record, row)
				}
				if r.strain != nil {
					r.strain.dropped = append(r.strain.dropped, name)
				}
				continue
			}
		}
		if seen[slot] {
			return InField(name, errRepeated)
		}
		seen[slot], expected = true, slot+1
		v, err := r.value(record.Fields[slot].Type, keeps(slot))
		if err != nil {
			return InField(name, err)
		} else if keeps(slot) {
			row[slot] = v
		}
	}
	if err == nil {
		_, err = r.tokens.ReadToken()
	}
	for slot, field := range record.Fields {
		switch {
		case err != nil || seen[slot]:
		case IsRequired(field):
			return InField(field.Name, errMissing)
		case keeps(slot):
			row[slot] = field.Default
			if r.strain != nil {
				r.strain.filled++
			}
		}
	}
	return err
}
