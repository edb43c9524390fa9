package schema

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

type op uint8

const (
	opNull op = iota
	opBool
	opLong
	opTime
	// opEpoch is a time for which no schema states a unit.
	opEpoch
	opFloat
	opDouble
	opString
	opDecimal
	opEnum
	opUnion
	opBytes
	opUUID
	opDuration
	opArray
	opMap
	opRecord
	// opConvert reads elem and passes it through convert.
	opConvert
	opFail
)

// A plan says how to read one written type as the reader's.
type plan struct {
	op      op
	isFixed bool
	// takesMillis and takesMicros are true if a recent number of that unit is a
	// timestamp with no more ado.
	takesMillis, takesMicros bool
	size                     int
	meaning                  meaning
	zone                     *time.Location
	symbols                  []string
	branches                 []*plan
	elem                     *plan
	convert                  func(value.Value) (value.Value, error)
	// steps, fills and names are a record's.
	steps []step
	fills []fill
	names []string
	err   error
}

// A step reads one written field into a slot, or past it if the slot is -1.
type step struct {
	plan *plan
	slot int
	name string
}

// A fill is the default of a field that the writer lacks.
type fill struct {
	slot  int
	value value.Value
}

type avroDecoder struct {
	steps []step
	fills []fill
}

func (d *avroDecoder) Decode(body []byte, row []value.Value) error {
	c := cursor{data: body}
	readFields(&c, d.steps, d.fills, row)
	if c.err == nil && c.at < len(body) {
		return fmt.Errorf("%d bytes are left after the last field", len(body)-c.at)
	}
	return c.err
}

// AvroMeasure returns a function that tells how long the first event in data is.
func (s *Schema) AvroMeasure() func(data []byte) (int, error) {
	// Passing over a type cannot be refused.
	p, _ := newPlanner(s.zone).plan(s.root, nil)
	return func(data []byte) (int, error) {
		c := cursor{data: data}
		readFields(&c, p.steps, nil, nil)
		return c.at, c.err
	}
}

// readFields reads a record into row, or past it if row is nil.
func readFields(c *cursor, steps []step, fills []fill, row []value.Value) {
	// The commonest fields are read here, where the place stays in a register.
	data, at := c.data, c.at
	for i := range steps {
		s := &steps[i]
		keep := uint(s.slot) < uint(len(row))
		n, size := wire.ShortVarint(data, at)
		var v value.Value
		switch op := s.plan.op; {
		case op == opLong && size > 0:
			v, at = value.OfInt(n), at+size
		case op == opString && size > 0 && uint64(n) <= uint64(len(data)-at-size):
			at += size + int(n)
			v = value.OfString(wire.View(data[at-int(n) : at]))
		case s.plan.takesMillis && isRecentMillis(n):
			v, at = value.OfTime(n), at+size
		case s.plan.takesMicros && isRecentMillis(n/1e3):
			v, at = value.OfTime(n/1e3), at+size
		default:
			c.at = at
			if v = s.plan.read(c, keep); c.err != nil {
				c.err = InField(s.name, c.err)
				return
			}
			at = c.at
		}
		if keep {
			row[s.slot] = v
		}
	}
	c.at = at
	if row != nil {
		for _, f := range fills {
			row[f.slot] = f.value
		}
	}
}

// read checks a value in the same way whether or not it is kept. What is not
// kept is only spared its allocations.
func (p *plan) read(c *cursor, keep bool) value.Value {
	switch p.op {
	case opNull:
		return value.Value{}
	case opLong:
		return value.OfInt(c.long())
	case opString:
		return value.OfString(c.text())
	case opTime:
		return c.checked(p.meaning.read(c.long(), p.zone))
	case opEpoch:
		return c.checked(readEpoch(c.long()))
	case opDecimal:
		return p.readDecimal(c)
	case opUnion:
		if index := c.index(len(p.branches), "union"); c.err == nil {
			return p.branches[index].read(c, keep).InBranch(int(index))
		}
	case opEnum:
		if index := c.index(len(p.symbols), "enum"); c.err == nil {
			return value.OfString(p.symbols[index])
		}
	case opBool:
		if data := c.take(1); c.err == nil && data[0] <= 1 {
			return value.OfBool(data[0] == 1)
		}
		c.fail(errBoolean)
	case opDouble:
		if data := c.take(8); c.err == nil {
			return value.OfFloat(math.Float64frombits(binary.LittleEndian.Uint64(data)))
		}
	case opFloat:
		if data := c.take(4); c.err == nil {
			return widen(math.Float32frombits(binary.LittleEndian.Uint32(data)), keep)
		}
	default:
		return p.readUncommon(c, keep)
	}
	return value.Value{}
}

func (p *plan) readUncommon(c *cursor, keep bool) (v value.Value) {
	switch p.op {
	case opBytes:
		if data := p.readBytes(c); keep {
			return value.OfString(hex.EncodeToString(data))
		}
	case opUUID:
		id := p.readBytes(c)
		if len(id) != 16 {
			c.fail(errors.New("a uuid is not 16 bytes long"))
		} else if keep {
			return value.OfString(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
		}
	case opDuration:
		if data := c.take(12); c.err == nil && binary.LittleEndian.Uint32(data) == 0 {
			return value.OfDuration(int64(binary.LittleEndian.Uint32(data[4:]))*calendar.Day + int64(binary.LittleEndian.Uint32(data[8:])))
		}
		c.fail(errors.New("a duration in months has no fixed length"))
	case opConvert:
		return c.checked(p.convert(p.elem.read(c, true)))
	case opFail:
		c.fail(p.err)
	case opRecord:
		var items []value.Value
		if c.enter(); c.spend(int64(len(p.steps) + len(p.fills))) {
			if keep {
				items = make([]value.Value, len(p.names))
				v = value.OfMap(p.names, items)
			}
			readFields(c, p.steps, p.fills, items)
		}
		c.leave()
	default:
		c.enter()
		v = p.readItems(c, keep)
		c.leave()
	}
	return v
}

func (p *plan) readItems(c *cursor, keep bool) value.Value {
	var names []string
	var items []value.Value
	for count := c.block(); count > 0; count = c.block() {
		if keep {
			items = slices.Grow(items, min(int(count), len(c.data)-c.at))
		}
		for ; count > 0 && c.err == nil; count-- {
			if p.op == opMap {
				if name := c.text(); keep {
					names = append(names, name)
				}
			}
			if item := p.elem.read(c, keep); keep {
				items = append(items, item)
			}
		}
	}
	if p.op == opMap && keep {
		return sortedMap(names, items)
	}
	return value.OfList(items)
}

func (p *plan) readBytes(c *cursor) []byte {
	if p.isFixed {
		return c.take(int64(p.size))
	}
	return c.take(c.long())
}

func (c *cursor) index(choices int, of string) int64 {
	index := c.long()
	if uint64(index) >= uint64(choices) {
		c.fail(fmt.Errorf("the %s has no choice number %d", of, index))
	}
	return index
}

// sortedMap orders a map by name. Of a repeated name, the last value stands.
func sortedMap(names []string, items []value.Value) value.Value {
	order := make([]int, len(names))
	for i := range order {
		order[i] = len(names) - 1 - i
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(names[a], names[b]) })
	order = slices.CompactFunc(order, func(a, b int) bool { return names[a] == names[b] })
	sortedNames, sortedItems := make([]string, len(order)), make([]value.Value, len(order))
	for i, from := range order {
		sortedNames[i], sortedItems[i] = names[from], items[from]
	}
	return value.OfMap(sortedNames, sortedItems)
}
