package state

// A lookup in a large state waits twice for main memory. Many such waits overlap
// only if they are issued together, in a loop that does nothing else.
const (
	prefetchBatch = 64
	// cachedBytes is a size up to which the processor's caches hold a Store anyway.
	cachedBytes = 256 << 10
)

// IsLarge reports whether Prefetch is worth its cost.
func (s *Store) IsLarge() bool { return s.mem.allocated > cachedBytes }

// Expect names a key for the next Prefetch.
func (s *Store) Expect(key []byte) { s.expected = append(s.expected, hashOf(key)) }

// Prefetch brings the expected keys into the processor's cache. It changes nothing.
func (s *Store) Prefetch() {
	m := &s.mem
	m.touchIndex(s.expected)
	var found [prefetchBatch]ref
	refs := found[:0]
	for _, hash := range s.expected {
		for i := int(hash >> m.shift); m.index[i] != 0; i = (i + 1) & (len(m.index) - 1) {
			if m.index[i]&^refMask == hash {
				refs = append(refs, ref(m.index[i]&refMask))
				break
			}
		}
	}
	m.touch(refs)
	s.expected = s.expected[:0]
}

// touch reads the first two cache lines of each entry.
func (m *memory) touch(refs []ref) {
	var sum byte
	for _, r := range refs {
		e := m.at(r)
		sum += e[0] + e[min(63, len(e)-1)]
	}
	m.touched += sum
}

// An entryBatch visits entries once their places in the index are in the cache.
type entryBatch struct {
	*memory
	visit  func(r ref, hash uint64)
	refs   [prefetchBatch]ref
	hashes [prefetchBatch]uint64
	length int
}

func (b *entryBatch) add(r ref) {
	b.refs[b.length], b.hashes[b.length] = r, hashOf(b.at(r).key())
	if b.length++; b.length == prefetchBatch {
		b.end()
	}
}

func (b *entryBatch) end() {
	b.touchIndex(b.hashes[:b.length])
	for i, r := range b.refs[:b.length] {
		b.visit(r, b.hashes[i])
	}
	b.length = 0
}

func (m *memory) touchIndex(hashes []uint64) {
	var sum byte
	for _, hash := range hashes {
		sum += byte(m.index[hash>>m.shift])
	}
	m.touched += sum
}
