package generators

import (
	"context"
	"math"
	"strconv"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

// strangers is how many keys steady traffic cycles through.
const strangers = 1000

// Steady is evenly spaced traffic: valid events that hold only fillers. The
// zero Steady has none.
type Steady struct {
	// Count events happen in each Period, from Start on.
	Count, Period, Start int64
	made                 int64
}

// next returns when the next event happens: in the middle of its share of the
// period, so that it is clear which period it counts in.
func (s *Steady) next() int64 {
	if s.Count == 0 {
		return engine.Forever
	}
	return s.Start + (2*s.made+1)*s.Period/(2*s.Count)
}

// Send produces the events that happen before end.
func (s *Steady) Send(ctx context.Context, p *Producer, end int64) error {
	for ; s.next() < end; s.made++ {
		m, err := p.Encode(ctx, p.events.stranger(s.made%strangers), s.next(), s.next())
		if err == nil {
			_, err = p.Send(ctx, m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stranger returns a row of fillers whose key no scenario would choose.
func (l Layout) stranger(n int64) []value.Value {
	row, path := l.Filler(), l.Key
	if len(path) == 0 {
		return row
	}
	t := l.Schema.Type
	for _, i := range path {
		t = t.Fields[i].Type
	}
	key := schema.Filler(&value.Type{Kind: t.Kind, Elem: t.Elem, Fields: t.Fields, Symbols: t.Symbols})
	switch {
	case t.Kind == value.String && t.Symbols == nil:
		key = value.OfString("weir-generated-" + strconv.FormatInt(n, 10))
	case t.Kind == value.Int:
		key = value.OfInt(math.MinInt32 + n)
	}
	set(row, l.Schema.Type, path, key)
	return row
}
