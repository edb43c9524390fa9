package schema

import (
	"errors"

	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

var (
	errShort      = errors.New("the bytes end too soon")
	errVarint     = errors.New("a number is longer than 64 bits")
	errLength     = errors.New("a length is negative")
	errBoolean    = errors.New("a boolean is neither 0 nor 1")
	errBigDecimal = errors.New("a big-decimal is not its digits followed by its scale")
)

// A cursor reads Avro's primitives. After a failure it gives zeros.
type cursor struct {
	data         []byte
	at           int
	depth, items int
	err          error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.data)
}

// checked returns v, and fails if there is an error.
func (c *cursor) checked(v value.Value, err error) value.Value {
	if err != nil {
		c.fail(err)
	}
	return v
}

func (c *cursor) long() int64 {
	n, size := wire.Uvarint(c.data[c.at:])
	switch {
	case size == 0:
		c.fail(errShort)
	case size < 0:
		c.fail(errVarint)
	default:
		c.at += size
	}
	return int64(n>>1) ^ -int64(n&1)
}

func (c *cursor) take(length int64) []byte {
	if uint64(length) > uint64(len(c.data)-c.at) {
		if length < 0 {
			c.fail(errLength)
		}
		c.fail(errShort)
		return nil
	}
	start := c.at
	c.at += int(length)
	return c.data[start:c.at]
}

// enter goes one level down, and leave comes back.
func (c *cursor) enter() {
	if c.depth++; c.depth > MaxDepth {
		c.fail(errTooDeep)
	}
}

func (c *cursor) leave() { c.depth-- }

// spend counts items, which can take no bytes at all, against the limit.
func (c *cursor) spend(items int64) bool {
	if items < 0 || items > int64(MaxItems-c.items) {
		c.fail(errTooMany)
	}
	c.items += int(items)
	return c.err == nil
}

// block returns the number of items in the next block of an array or map.
func (c *cursor) block() int64 {
	count := c.long()
	if count < 0 {
		count = -count
		c.long()
	}
	if !c.spend(count) {
		return 0
	}
	return count
}

// text reads a string, as a view of the data.
func (c *cursor) text() string { return wire.View(c.take(c.long())) }
