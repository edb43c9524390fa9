package generators

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

// Generated keys start with StrangerPrefix if they are text. If they are numbers,
// they are among the StrangerCount from FirstStranger on, which fit an Avro int.
const (
	StrangerPrefix               = "weir-generated-"
	FirstStranger, StrangerCount = math.MinInt32, 1_000_000_000
	// StrangerPattern is a regular expression that matches both, and few others.
	StrangerPattern = `^(` + StrangerPrefix + `|-(1[1-9]|2[01])[0-9]{8}$)`
)

// Steady traffic cycles through this many keys.
const strangers = 1000

// IsStranger reports whether a key is one that a generator makes up.
func IsStranger(key string) bool {
	if strings.HasPrefix(key, "-") {
		n, err := strconv.ParseInt(key, 10, 32)
		return err == nil && n < FirstStranger+StrangerCount
	}
	return strings.HasPrefix(key, StrangerPrefix)
}

// Steady is evenly spaced traffic: valid events that hold only fillers. The
// zero Steady has none.
type Steady struct {
	// Count events happen in each Period, from Start on.
	Count, Period, Start int64
	made                 int64
}

// Next returns when the next event happens: in the middle of its share of the
// period, so that it is clear which period it counts in. It is engine.Forever
// if there is no traffic.
func (s *Steady) Next() int64 {
	if s.Count == 0 {
		return engine.Forever
	}
	return s.Start + (2*s.made+1)*s.Period/(2*s.Count)
}

// Send produces the events that happen before end.
func (s *Steady) Send(ctx context.Context, p *Producer, end int64) error {
	for ; s.Next() < end; s.made++ {
		m, err := p.Encode(ctx, p.events.stranger(s.made%strangers), s.Next(), s.Next())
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
		key = value.OfString(StrangerPrefix + strconv.FormatInt(n, 10))
	case t.Kind == value.Int:
		key = value.OfInt(FirstStranger + n)
	}
	set(row, l.Schema.Type, path, key)
	return row
}
