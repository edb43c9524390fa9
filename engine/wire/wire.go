// Package wire reads and writes the primitives of Weir's stored formats.
package wire

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

// ErrCorrupt reports stored bytes that no version of Weir wrote.
var ErrCorrupt = errors.New("stored data is corrupt")

// AppendInt appends a zigzag varint.
func AppendInt(dst []byte, n int64) []byte { return binary.AppendVarint(dst, n) }

// AppendCount appends a length or an index.
func AppendCount(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

// AppendBytes appends b behind its length.
func AppendBytes[T string | []byte](dst []byte, b T) []byte {
	return append(AppendCount(dst, len(b)), b...)
}

// AppendOrdered appends n in eight bytes that sort as the numbers do.
func AppendOrdered(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63)
}

// Ordered reads the number that AppendOrdered wrote at the start of b.
func Ordered(b []byte) int64 { return int64(binary.BigEndian.Uint64(b) ^ 1<<63) }

// View returns b as a string without copying. It is valid while b is unchanged.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// A Reader consumes a buffer. After a short read every call returns zero, so
// callers check Err once at the end.
type Reader struct {
	buf    []byte
	at     int
	failed bool
}

// NewReader returns a Reader whose results alias buf.
func NewReader(buf []byte) Reader { return Reader{buf: buf} }

// Err returns ErrCorrupt if any read failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrCorrupt
	}
	return nil
}

// Fail marks the buffer as corrupt.
func (r *Reader) Fail() { r.failed, r.at = true, len(r.buf) }

// More reports whether bytes remain.
func (r *Reader) More() bool { return r.at < len(r.buf) }

// Offset returns the number of bytes consumed.
func (r *Reader) Offset() int { return r.at }

// Rest returns the remaining bytes and leaves them unread.
func (r *Reader) Rest() []byte { return r.buf[r.at:] }

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if r.at >= len(r.buf) {
		r.Fail()
		return 0
	}
	r.at++
	return r.buf[r.at-1]
}

func (r *Reader) uvarint() uint64 {
	if r.at < len(r.buf) && r.buf[r.at] < 0x80 {
		r.at++
		return uint64(r.buf[r.at-1])
	}
	n, size := binary.Uvarint(r.buf[r.at:])
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.at += size
	return n
}

// Int reads what AppendInt wrote.
func (r *Reader) Int() int64 {
	n := r.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count reads what AppendCount wrote. It is never negative.
func (r *Reader) Count() int { return int(r.uvarint() &^ (1 << 63)) }

// Length reads a count of things that follow, each at least a byte long.
func (r *Reader) Length() int {
	n := r.uvarint()
	if n > uint64(len(r.buf)-r.at) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bytes reads what AppendBytes wrote.
func (r *Reader) Bytes() []byte {
	n := r.Length()
	r.at += n
	return r.buf[r.at-n : r.at : r.at]
}

// Text reads what AppendBytes wrote, as a view of the buffer.
func (r *Reader) Text() string { return View(r.Bytes()) }

// Ordered reads what AppendOrdered wrote.
func (r *Reader) Ordered() int64 {
	if len(r.buf)-r.at < 8 {
		r.Fail()
		return 0
	}
	r.at += 8
	return Ordered(r.buf[r.at-8:])
}
