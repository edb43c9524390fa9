package replay

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
)

const (
	maxStoryEvents = 10_000
	// maxSearches allows for a key's events, the rows that those name, and the rows that these name.
	maxSearches = 3
)

// A happening is an event or a table's row, decoded. values is nil for a deletion.
type happening struct {
	in            *project.Input
	key           string
	values        []value.Value
	time, arrival int64
}

// A search finds what belongs to one key's story: the events that mention the
// key, and the awaited events and table rows that those name.
type search struct {
	*Recording
	key      string
	programs []*trigger.Program
	// named holds every value in the key's events and in their rows.
	named    map[string]bool
	decoders map[string]schema.Decoder
	values   []value.Value
}

func (r *Recording) findStory(ctx context.Context, key string) (story []happening, err error) {
	s := search{Recording: r, key: key, programs: r.programs(), named: map[string]bool{key: true}, decoders: map[string]schema.Decoder{}}
	for range maxSearches {
		known := len(s.named)
		story = nil
		err := r.each(ctx, "searching", func(arrival int64, e *entry) error {
			if h, ok := s.decode(arrival, e); !ok || !s.belongs(h) {
				return nil
			}
			if len(story) == maxStoryEvents {
				return fmt.Errorf("the story of %s has more than %d events; narrow it with --from and --until", diag.Quote(key), maxStoryEvents)
			}
			// The values are views of bytes and of a row that the next entry reuses.
			e.Value, s.values = bytes.Clone(e.Value), nil
			h, _ := s.decode(arrival, e)
			story, s.values = append(story, h), nil
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(s.named) == known {
			break
		}
	}
	if !slices.ContainsFunc(story, func(h happening) bool { return !h.in.IsTable }) {
		return nil, fmt.Errorf("no event of the recording mentions %s", diag.Quote(key))
	}
	return story, nil
}

// decode is not ok for a ping, or for a record that the engine cannot read either.
func (s *search) decode(arrival int64, e *entry) (h happening, ok bool) {
	in := s.Project.Inputs[e.input]
	h = happening{in: in, key: string(e.Key), time: e.Timestamp, arrival: arrival}
	if e.IsPing() || e.Value == nil {
		return h, !e.IsPing() && in.IsTable
	}
	prefix, body := s.split(in, e)
	decoder, fields := s.decoderOf(in, prefix), len(in.Schema.Type.Fields)
	if s.values = slices.Grow(s.values[:0], fields)[:fields]; decoder == nil || decoder.Decode(body, s.values) != nil {
		return h, false
	}
	h.values, h.key = s.values, string(value.AppendKey(nil, in.Key.Of(s.values)))
	if len(in.Time) > 0 {
		h.time = in.Time.Of(h.values).Int()
	}
	return h, true
}

func (s *search) split(in *project.Input, e *entry) (prefix, body []byte) {
	if in.Format == project.JSON {
		return nil, e.Value
	}
	kind := registry.Kind(s.Project.Registry.Kind)
	for _, header := range slices.Backward(e.Headers) {
		if kind.Header(header.Key) {
			return header.Value, e.Value
		}
	}
	prefix, body, _ = kind.Split(e.Value) // With no prefix there is no decoder.
	return prefix, body
}

// decoderOf returns nil if there is none.
func (s *search) decoderOf(in *project.Input, prefix []byte) schema.Decoder {
	name := in.Name + "\x00" + string(prefix)
	decoder, isKnown := s.decoders[name]
	if isKnown {
		return decoder
	}
	writer := registry.Writer{JSON: in.Format == project.JSON}
	if len(prefix) > 0 {
		writer, _ = s.writerOf(prefix)
	}
	if writer.JSON {
		decoder = in.Schema.JSONDecoder(nil, s.Project.Zone)
	} else if writer.Schema != nil {
		decoder, _ = in.Schema.AvroDecoder(writer.Schema, nil)
	}
	s.decoders[name] = decoder
	return decoder
}

func (s *search) belongs(h happening) bool {
	if h.in.IsTable && s.named[h.key] || !h.in.IsTable && (h.key == s.key || s.isMentioned(h.values)) {
		s.name(h.values)
		return true
	}
	return slices.ContainsFunc(s.programs, func(p *trigger.Program) bool {
		return slices.ContainsFunc(p.Steps, func(step *trigger.Step) bool { return step.Input == h.in && s.isAwaited(p, step, h) })
	})
}

func (s *search) isMentioned(values []value.Value) bool {
	return slices.ContainsFunc(values, func(v value.Value) bool {
		return v.Kind() == value.String && v.Str() == s.key || s.isMentioned(v.Items())
	})
}

func (s *search) name(values []value.Value) {
	for _, v := range values {
		s.named[string(value.AppendKey(nil, v))] = true
		s.name(v.Items())
	}
}

func (s *search) isAwaited(p *trigger.Program, step *trigger.Step, h happening) bool {
	if len(step.Match) == 0 {
		return s.named[h.key]
	}
	env := expr.Env{Input: h.in.Index, Fields: h.values, Vars: make([]value.Value, len(p.Vars)), Now: h.time, Key: h.key, Source: h.in.Name}
	env.Vars[step.As] = value.OfMap(h.in.Schema.Type.FieldNames(), h.values)
	return !slices.ContainsFunc(step.Match, func(part *expr.Expr) bool { return !s.named[string(value.AppendKey(nil, part.Eval(&env)))] })
}

// recordStory returns a recording of the story alone, which ends when r does.
func (r *Recording) recordStory(ctx context.Context, story []happening) (*Recording, error) {
	return recordRows(Options{Project: r.Project, Until: &r.end}, func(own *Recording) error {
		for _, h := range story {
			t := own.newIntake(h.in)
			if t.Key = []byte(h.key); h.values != nil {
				if err := t.encode(h.values); err != nil {
					return err
				}
			}
			if err := t.addEncoded(ctx, h.time, h.arrival); err != nil {
				return err
			}
		}
		return nil
	})
}

// Story returns a feature with one key's events, and with what the cast sends
// for those alone. whole is the result for all events. isSame says that the key
// gets the same there, which other keys' events can prevent.
func (r *Recording) Story(ctx context.Context, key string, cast Cast, whole *Result) (feature string, isSame bool, err error) {
	story, err := r.findStory(ctx, key)
	if err != nil {
		return "", false, err
	}
	own, err := r.recordStory(ctx, story)
	if err != nil {
		return "", false, err
	}
	defer own.Close()
	services := &witness{cast.Services, map[*project.Service]map[string][]byte{}}
	cast.Services = services
	alone, err := own.Play(ctx, cast)
	if err != nil {
		return "", false, err
	}
	isSame = true
	_, err = Compare(whole, alone, nil, func(change Row) error {
		isSame = isSame && change.To != key
		return nil
	})
	if err != nil {
		return "", false, err
	}
	w := featureWriter{project: r.Project}
	w.setUp(key, story[0].arrival, cast.Triggers, services.answers)
	w.happenings(story)
	err = w.checks(alone)
	return w.String(), isSame, err
}

// A witness notes the answers that services give.
type witness struct {
	engine.Services
	answers map[*project.Service]map[string][]byte
}

func (w *witness) Lookup(ctx context.Context, service *project.Service, key string) ([]byte, error) {
	answer, err := w.Services.Lookup(ctx, service, key)
	if answer != nil {
		if w.answers[service] == nil {
			w.answers[service] = map[string][]byte{}
		}
		w.answers[service][key] = answer
	}
	return answer, err
}
