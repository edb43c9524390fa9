// Package wire reads and writes the primitives of Weir's stored formats.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"unsafe"
)

// ErrCorrupt reports stored bytes that no version of Weir wrote.
var ErrCorrupt = errors.New("stored data is corrupt")

// ErrNewer reports stored bytes of a later format.
var ErrNewer = errors.New("stored data is from a newer Weir")

// Format is the first byte of every block and exchange message that Weir
// stores. It covers all that is inside them.
const Format = 1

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

// AppendRank appends n in as few bytes as it needs. They sort as the numbers do.
func AppendRank(dst []byte, n int64) []byte {
	size := (bits.Len64(uint64(n^n>>63)) + 7) / 8
	length := 0x80 + size
	if n < 0 {
		length = 0x7f - size
	}
	dst = binary.BigEndian.AppendUint64(append(dst, byte(length)), uint64(n)<<(64-8*size))
	return dst[:len(dst)-8+size]
}

// AppendSortable appends text so that it sorts as it does alone, whatever follows.
func AppendSortable(dst []byte, text string) []byte {
	for {
		before, after, found := strings.Cut(text, "\x00")
		if dst = append(dst, before...); !found {
			return append(dst, 0, 1)
		}
		dst, text = append(dst, 0, 0xff), after
	}
}

// Uvarint is binary.Uvarint without a branch for each byte, which the processor
// could not predict.
func Uvarint(b []byte) (n uint64, size int) {
	const continues = 0x8080808080808080
	if len(b) < 8 || binary.LittleEndian.Uint64(b)&continues == continues {
		return binary.Uvarint(b)
	}
	n = binary.LittleEndian.Uint64(b)
	last := ^n & continues
	n &= (last ^ (last - 1)) &^ continues
	n = n&0x007f007f007f007f | n&0x7f007f007f007f00>>1
	n = n&0x00003fff00003fff | n&0x3fff00003fff0000>>2
	return n&0x000000000fffffff | n&0x0fffffff00000000>>4, bits.TrailingZeros64(last)/8 + 1
}

// ShortVarint reads what AppendInt wrote at a place in b, and is small enough to
// be inlined. The size is 0 if the number is cut off or has more than eight bytes.
func ShortVarint(b []byte, at int) (n int64, size int) {
	var u uint64
	for shift := 0; at+size < len(b) && shift < 56; shift += 7 {
		c := b[at+size]
		u |= uint64(c&0x7f) << (shift & 63)
		if size++; c < 0x80 {
			return int64(u>>1) ^ -int64(u&1), size
		}
	}
	return 0, 0
}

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
	n, size := Uvarint(r.buf[r.at:])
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

// Format reads the format's number, and refuses one that this version does not know.
func (r *Reader) Format() error {
	_, err := r.FormatUpTo(Format)
	return err
}

// FormatUpTo is Format for data whose formats are numbered apart.
func (r *Reader) FormatUpTo(newest byte) (byte, error) {
	switch format := r.Byte(); {
	case format > newest:
		return 0, fmt.Errorf("%w: it has format %d, and this version reads up to %d; upgrade Weir", ErrNewer, format, newest)
	case format == 0:
		return 0, ErrCorrupt
	default:
		return format, nil
	}
}

// Bytes reads what AppendBytes wrote.
func (r *Reader) Bytes() []byte {
	if rest := r.buf[r.at:]; len(rest) > 0 && int(rest[0]) < min(len(rest), 0x80) {
		end := 1 + int(rest[0])
		r.at += end
		return rest[1:end:end]
	}
	return r.Take(r.Count())
}

// Take reads n bytes.
func (r *Reader) Take(n int) []byte {
	if n > len(r.buf)-r.at {
		r.Fail()
		n = 0
	}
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

// Rank reads what AppendRank wrote.
func (r *Reader) Rank() int64 {
	n, size := int64(0), int(r.Byte())-0x80
	if size < 0 {
		n, size = -1, -size-1
	}
	for _, b := range r.Take(size) {
		n = n<<8 | int64(b)
	}
	return n
}

// Sortable reads what AppendSortable wrote, as a view of the buffer if it can.
func (r *Reader) Sortable() string {
	end := strings.Index(View(r.Rest()), "\x00\x01")
	if end < 0 {
		r.Fail()
		return ""
	}
	return strings.ReplaceAll(View(r.Take(end + 2)[:end]), "\x00\xff", "\x00")
}
