// Package keysort orders byte strings that lie scattered in memory. It sorts a few
// bytes of each at a time, as numbers, and so reads a key once and not for each comparison.
package keysort

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// Up to fewKeys are compared as they are, and from manyKeys on a radix sort is faster.
	fewKeys, manyKeys = 8, 128
)

// A Sorter keeps its buffers from one Sort to the next. Its zero value is ready.
type Sorter struct {
	key func(int) []byte
	// A word is some bytes of a key, and below them, in positionMask, the key's position.
	words, spare []uint64
	positionMask uint64
	wordBytes    int
}

// Sort returns the positions 0 to count-1, in the order of their keys. The result
// is valid until the next Sort.
func (s *Sorter) Sort(count int, key func(position int) []byte) []uint64 {
	positionBytes := max((bits.Len(uint(count))+7)/8, 1)
	s.key, s.wordBytes, s.positionMask = key, 8-positionBytes, 1<<(8*positionBytes)-1
	s.words = slices.Grow(s.words[:0], count)[:count]
	for i := range s.words {
		s.words[i] = uint64(i)
	}
	s.sortFrom(s.words, 0)
	for i := range s.words {
		s.words[i] &= s.positionMask
	}
	s.key = nil
	return s.words
}

func (s *Sorter) keyOf(word uint64) []byte { return s.key(int(word & s.positionMask)) }

// sortFrom sorts keys that agree in their first depth bytes.
func (s *Sorter) sortFrom(words []uint64, depth int) {
	// Deep in long keys, going on by a few bytes at a time would gain nothing.
	const maxDepth = 128
	var differing uint64
	for ; differing == 0; depth += s.wordBytes {
		if len(words) <= fewKeys || depth > maxDepth {
			slices.SortFunc(words, func(a, b uint64) int { return bytes.Compare(s.keyOf(a), s.keyOf(b)) })
			return
		}
		for i, word := range words {
			words[i] = bytesAt(s.keyOf(word), depth)&^s.positionMask | word&s.positionMask
			differing |= (words[i] ^ words[0]) &^ s.positionMask
		}
	}
	s.sortWords(words, differing)
	for start, end := 0, 1; start < len(words); start, end = end, end+1 {
		for end < len(words) && words[end]^words[start] <= s.positionMask {
			end++
		}
		if end-start > 1 {
			s.sortFrom(words[start:end], depth)
		}
	}
}

// bytesAt pads with zeros.
func bytesAt(key []byte, at int) uint64 {
	if at+8 <= len(key) {
		return binary.BigEndian.Uint64(key[at:])
	}
	var padded [8]byte
	copy(padded[:], key[min(at, len(key)):])
	return binary.BigEndian.Uint64(padded[:])
}

// sortWords makes one pass for each byte in which the words differ.
func (s *Sorter) sortWords(words []uint64, differing uint64) {
	if len(words) < manyKeys {
		slices.Sort(words)
		return
	}
	s.spare = slices.Grow(s.spare[:0], len(words))[:len(words)]
	from, to := words, s.spare
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var starts [256]int
		for _, word := range from {
			starts[byte(word>>shift)]++
		}
		sum := 0
		for digit, count := range starts {
			starts[digit], sum = sum, sum+count
		}
		for _, word := range from {
			to[starts[byte(word>>shift)]] = word
			starts[byte(word>>shift)]++
		}
		from, to = to, from
	}
	copy(words, from)
}
