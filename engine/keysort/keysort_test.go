package keysort_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirlab/weir/engine/keysort"
)

func TestItAgreesWithComparingTheKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var sorter keysort.Sorter
	for _, count := range []int{0, 1, 7, 9, 127, 255, 256, 257, 3000, 70_000} {
		for _, shared := range []int{0, 5, 13, 200} {
			keys := make([][]byte, count)
			for i := range keys {
				keys[i] = bytes.Repeat([]byte{'k'}, shared*min(r.IntN(20), 1))
				for range r.IntN(12) {
					keys[i] = append(keys[i], []byte{0, 1, 0xff}[r.IntN(3)])
				}
			}
			var got [][]byte
			for _, position := range sorter.Sort(count, func(i int) []byte { return keys[i] }) {
				got = append(got, keys[position])
			}
			if slices.SortFunc(keys, bytes.Compare); !slices.EqualFunc(got, keys, bytes.Equal) {
				t.Errorf("%d keys that share %d bytes are out of order", count, shared)
			}
		}
	}
}
