package state

import "github.com/bits-and-blooms/bloom/v3"

const (
	filterBitsPerKey, filterHashes = 12, 4
	firstFilterKeys                = 1 << 10
)

// evictedKeys rules out most of the keys that were never added, so that a new key
// costs no read of the disk. It is a Bloom filter that grows.
type evictedKeys struct {
	filters []*bloom.BloomFilter
	// count is how many keys the filters hold, and room how many more the last takes.
	count, room int
	// expected is the least room that a new filter has.
	expected int
	bytes    int
}

func (k *evictedKeys) mayHold(key []byte) bool {
	for i := len(k.filters) - 1; i >= 0; i-- {
		if k.filters[i].Test(key) {
			return true
		}
	}
	return false
}

// add overfills the last filter rather than outgrow a budget. That only costs reads.
func (k *evictedKeys) add(key []byte, budget int) {
	if fit := (budget - k.bytes) / filterBitsPerKey * 8; k.room <= 0 && (fit >= max(k.count, firstFilterKeys) || k.filters == nil) {
		k.room = max(min(max(3*k.count, k.expected), fit), firstFilterKeys)
		k.filters = append(k.filters, bloom.New(uint(k.room*filterBitsPerKey), filterHashes))
		k.bytes += k.room * filterBitsPerKey / 8
	}
	if !k.filters[len(k.filters)-1].TestOrAdd(key) {
		k.count++
		k.room--
	}
}
