package engine

import (
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/engine/wire"
)

// A tombstone has only a record's key, which may be JSON, Avro, a binary number or
// another id altogether. So a key that does not spell its row's is kept as an alias:
// in the row's shard, and in the shard of the row that it could be taken to spell.

// An alias names the row that was last written under some key bytes.
type alias struct {
	// until is when it can be forgotten.
	until int64
	// version is the hash of what it has made of the row. Another key may have written the row since.
	version int64
	row     string
}

func (v rowVersion) hash() int64 { return int64(xxh3.HashSeed(v.body, uint64(v.time))) }

func readAlias(stored []byte) alias {
	r := wire.NewReader(stored)
	return alias{until: r.Int(), version: r.Int(), row: wire.View(r.Rest())}
}

func (s *shard) putAlias(r *reading, a alias) {
	*s.topicOf(r.in).hasAliases = 1
	s.scratch = append(wire.AppendInt(wire.AppendInt(s.scratch[:0], a.until), a.version), a.row...)
	s.store.Put(s.aliasKey(r), s.scratch)
}

func (s *shard) aliasKey(r *reading) []byte { return s.keyFor(aliasMark, r.in.owner, wire.View(r.Key)) }

// followAlias returns the row that a record is about, and whether this shard keeps
// it. keepsOwn says whether it keeps the row that the record names by itself.
func (s *shard) followAlias(r *reading, keepsOwn bool) (row string, isKeeper bool) {
	if len(r.Key) == 0 || len(r.Key) > MaxKeyBytes {
		return r.key, keepsOwn
	}
	var stored []byte
	if *s.topicOf(r.in).hasAliases != 0 {
		stored = s.store.Get(s.aliasKey(r))
	}
	switch bytes := wire.View(r.Key); {
	case r.Value == nil && stored != nil:
		a := readAlias(stored)
		a.until, a.row = r.time+patience, strings.Clone(a.row)
		// The tombstone may be repeated, and must not then be taken at its word.
		s.putAlias(r, a)
		h, exists := s.historyOf(r.in, a.row)
		return a.row, exists && h.newest.hash() == a.version
	case r.Value == nil:
	case bytes != r.key && (keepsOwn || couldSpellRow(bytes) && s.shardOf(bytes) == s.number):
		until := Forever
		if r.in.TTL > 0 {
			until = r.time + r.in.TTL + patience
		}
		s.putAlias(r, alias{until, s.versionAfter(r, stored), r.key})
	case stored != nil:
		s.store.Delete(s.aliasKey(r))
	}
	return r.key, keepsOwn
}

// versionAfter returns an alias's version after a record. A row that is dated back leaves it as it is.
func (s *shard) versionAfter(r *reading, stored []byte) int64 {
	v := rowVersion{r.time, r.arrival, r.prefix, r.body}
	if before := readAlias(stored); stored != nil && before.row == r.key {
		if h, exists := s.historyOf(r.in, r.key); exists && h.newest.isAfter(v) {
			return before.version
		}
	}
	return v.hash()
}

// couldSpellRow spares the usual keys of change data capture their second entry.
func couldSpellRow(key string) bool { return key[0] != '{' && !unicode.IsControl(rune(key[0])) }
