package wire

import (
	"encoding/binary"
	"unsafe"
)

// Sketch hashes a text by its length and its ends, several times faster than a
// map does. It is for caches and filters, where a collision costs only time.
func Sketch(text string) uint16 {
	b := unsafe.Slice(unsafe.StringData(text), len(text))
	mixed := uint64(len(b))
	if len(b) >= 8 {
		mixed += 31*binary.LittleEndian.Uint64(b) + binary.BigEndian.Uint64(b[len(b)-8:])
	} else {
		for _, c := range b {
			mixed = mixed<<8 | uint64(c)
		}
	}
	return uint16(mixed * 0x9e3779b97f4a7c15 >> 48)
}
