package eventfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

func (r *reader) readJSON(text io.Reader) error {
	limit := &rowLimit{Reader: text}
	lines := &lineCounter{Reader: limit}
	tokens := jsontext.NewDecoder(lines)
	var members jsontext.Decoder
	for ; ; limit.sinceRow = 0 {
		var err error
		if next := tokens.PeekKind(); next == '[' && tokens.StackDepth() == 0 || next == ']' {
			_, err = tokens.ReadToken()
		} else if object, readErr := tokens.ReadValue(); readErr != nil {
			err = readErr
		} else if line := lines.lineAt(tokens.InputOffset() - int64(len(object))); r.skipsObject(object) {
			continue
		} else if r.withBodies {
			if !r.yield(Row{Place: r.place(line), Body: object.Clone()}, nil) {
				return nil
			}
		} else {
			row := r.newRow(line)
			if err := r.fillFromJSON(&row, object.Clone(), &members); !r.emit(row, err) {
				return nil
			}
		}
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			message, line := "invalid JSON: "+syntax.Err.Error()+jsonRemedy(syntax.Err), 0
			if tokens.StackDepth() == 0 {
				line = lines.skipLine(tokens.InputOffset())
			}
			if line == 0 {
				return r.problem(lines.lineAt(syntax.ByteOffset), message)
			} else if !r.yield(Row{Place: r.place(line)}, r.problem(line, message)) {
				return nil
			}
			tokens.Reset(lines)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return r.problem(lines.lineAt(tokens.InputOffset()+1), err.Error())
		}
	}
}

// jsonRemedy knows the NaN and Infinity that Python writes.
func jsonRemedy(err error) string {
	if text := err.Error(); strings.Contains(text, "character 'N'") || strings.Contains(text, "character 'I'") {
		return "; JSON has no NaN, None or Infinity, so write null"
	}
	return ""
}

// fillFromJSON gives the row views of object, which has been checked as a whole.
func (r *reader) fillFromJSON(row *Row, object []byte, members *jsontext.Decoder) error {
	members.Reset(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
	if open, _ := members.ReadToken(); open.Kind() != '{' {
		return errors.New(`an event must be a JSON object, like {"name": "value"}`)
	}
	for members.PeekKind() == '"' {
		key, _ := members.ReadToken()
		name := key.String()
		raw, _ := members.ReadValue()
		raw = object[int(members.InputOffset())-len(raw):][:len(raw)]
		field, slot := r.schema.Type.Field(name)
		switch {
		case field != nil:
			var err error
			if row.Values[slot], err = r.parseMember(raw, field.Type); err != nil {
				return schema.InField(name, err)
			}
			row.Given[slot] = true
		case strings.HasPrefix(name, "@"):
			row.setExtra(name, textOf(raw))
		default:
			row.Unknown = append(row.Unknown, name)
		}
	}
	if len(row.Unknown) > 0 && !slices.Contains(row.Given, true) {
		return errors.New("no member of this object is a field, not " + diag.Quote(row.Unknown[0]) + " either" + diag.Suggest(row.Unknown[0], r.schema.Type.FieldNames()))
	}
	return nil
}

func (r *reader) parseMember(raw jsontext.Value, t *value.Type) (value.Value, error) {
	if r.parseTime != nil && t.Kind == value.Timestamp && raw.Kind() == '"' {
		if v, ok := r.ownTime(textOf(raw), t); ok {
			return v, nil
		}
	}
	return schema.ParseJSON(raw, t, r.zone)
}

// textOf returns a string's content, nothing for null, and others as written.
func textOf(raw jsontext.Value) string {
	if text, err := jsontext.AppendUnquote(nil, raw); err == nil {
		return string(text)
	} else if raw.Kind() == 'n' {
		return ""
	}
	return string(raw)
}
