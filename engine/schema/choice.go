package schema

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/value"
)

// Text does not say which branch of a union it is for. So it is read as each
// branch, and the reading that had to bend it least is chosen.

// A strain is how far a reading departs from what was written.
type strain struct {
	// dropped names the members that were no field.
	dropped []string
	// converted adds up the distances of the scalars from their types.
	converted int
	// filled counts the fields that were left out.
	filled int
}

func (s *strain) add(inner strain) {
	s.dropped = append(s.dropped, inner.dropped...)
	s.converted += inner.converted
	s.filled += inner.filled
}

func (s strain) compare(other strain) int {
	return cmp.Or(len(s.dropped)-len(other.dropped), s.converted-other.converted, s.filled-other.filled)
}

// A reading is what one branch makes of a text.
type reading struct {
	branch *value.Type
	value  value.Value
	strain strain
}

// A choice keeps the best of the readings that it is offered.
type choice struct {
	best reading
	// rival is a branch that does as well as the best, and gives another value.
	rival *value.Type
	// failure is why the first branch that was refused did not fit.
	failure error
}

func (c *choice) offer(next reading, err error) {
	switch {
	case err != nil:
		c.failure = cmp.Or(c.failure, err)
	case c.best.branch == nil || next.strain.compare(c.best.strain) < 0:
		c.best, c.rival = next, nil
	case next.strain.compare(c.best.strain) == 0 && !looksSame(next.value, c.best.value):
		c.rival = next.branch
	}
}

func (c *choice) result(union *value.Type) (reading, error) {
	switch {
	case c.best.branch == nil && c.failure == nil:
		return c.best, fmt.Errorf("it fits no branch of %v", nodeOf(union))
	case c.best.branch == nil:
		return c.best, fmt.Errorf("it fits no branch of %v: %s", nodeOf(union), c.failure.Error())
	case c.rival != nil:
		own, other := nodeOf(c.best.branch).tag(), nodeOf(c.rival).tag()
		return c.best, fmt.Errorf("it is ambiguous, as it fits both %s and %s; name its branch, like {%q: ...}", own, other, own)
	default:
		return c.best, nil
	}
}

// looksSame reports whether no trigger could tell a from b by their members: one
// that is missing reads as nil.
func looksSame(a, b value.Value) bool {
	switch {
	case a.Kind() == value.List && b.Kind() == value.List:
		return slices.EqualFunc(a.Items(), b.Items(), looksSame)
	case a.Kind() == value.Map && b.Kind() == value.Map:
		for i, name := range a.Names() {
			if !looksSame(a.Items()[i], b.Member(name, i)) {
				return false
			}
		}
		for i, name := range b.Names() {
			if a.Member(name, i).IsNil() != b.Items()[i].IsNil() {
				return false
			}
		}
		return true
	default:
		return value.Equal(a, b)
	}
}

// choose reads s as the closest branch of t, or as t if that is no union of several.
func (s scalar) choose(t *value.Type, zone *time.Location) (reading, error) {
	if len(t.Branches) == 0 {
		return s.readAs(t, zone)
	}
	var c choice
	for _, branch := range t.Branches {
		if branch.Kind < value.List && (c.best.branch == nil || s.distanceTo(branch) <= c.best.strain.converted) {
			c.offer(s.readAs(branch, zone))
		}
	}
	if c.best.branch == nil && t.Nullable && strings.TrimSpace(s.text) == "" {
		return reading{}, nil
	}
	return c.result(t)
}

func (s scalar) readAs(t *value.Type, zone *time.Location) (reading, error) {
	v, err := s.parse(t, zone)
	if err == nil && v.Kind() == value.Int && nodeOf(t).base == avroInt {
		err = checkInt(v.Int())
	}
	return reading{t, v, strain{converted: s.distanceTo(t)}}, err
}

func checkInt(n int64) error {
	if n < math.MinInt32 || n > math.MaxInt32 {
		return fmt.Errorf("%d does not fit an Avro int", n)
	}
	return nil
}

// The distances of a scalar from a type, nearest first.
const (
	asWritten = iota
	// asExact is a number as a decimal, or a string as bytes.
	asExact
	// asMeasure is a number as a float, and anything as a time.
	asMeasure
	// asWhole is 12.0 as an int.
	asWhole
	// asText is a number or a bool as a string.
	asText
	// asUnquoted is added for a number or a bool in a string.
	asUnquoted
	// asBool is 1 or "yes" as a bool.
	asBool = 2 * asUnquoted
)

func (s scalar) distanceTo(t *value.Type) int {
	_, _, isNumber := cutNumber(s.text)
	switch {
	case t.Kind == value.String && s.token != '"':
		return asText
	case t.Kind == value.String && nodeOf(t).isBinary():
		return asExact
	case t.Kind == value.String, t.Kind == value.Bool && (s.token == 't' || s.token == 'f'):
		return asWritten
	case t.Kind == value.Bool:
		return asBool
	case s.token == '"' && (isNumber || t.Kind.IsNumber()):
		return asUnquoted + s.distanceAsNumber(t)
	default:
		return s.distanceAsNumber(t)
	}
}

func (s scalar) distanceAsNumber(t *value.Type) int {
	switch {
	case t.Kind == value.Decimal:
		return asExact
	case t.Kind != value.Int:
		return asMeasure
	case !strings.ContainsAny(s.text, ".eE"):
		return asWritten
	case s.isCell:
		// A cell needs no quotes to be a string, and as one it keeps its digits.
		return asUnquoted
	default:
		return asWhole
	}
}
