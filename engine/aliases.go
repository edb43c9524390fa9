package engine

import (
	"strings"
	"unicode"

	"github.com/weirlab/weir/engine/wire"
)

// A tombstone has only a record's key, which may be JSON, Avro, a binary number or
// another id altogether. So a key that does not spell its row's is kept as an alias:
// in the row's shard, and in the shard of the row that it could be taken to spell.

// An alias names the row that was last written under some key bytes.
type alias struct {
	// until is when it can be forgotten.
	until int64
	row   string
}

func readAlias(stored []byte) alias {
	r := wire.NewReader(stored)
	return alias{until: r.Int(), row: wire.View(r.Rest())}
}

func (s *shard) putAlias(r *reading, a alias) {
	*s.topicOf(r.in).hasAliases = 1
	s.scratch = append(wire.AppendInt(s.scratch[:0], a.until), a.row...)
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
		row = strings.Clone(readAlias(stored).row)
		// The tombstone may be repeated, and must not then be taken at its word.
		s.putAlias(r, alias{r.time + patience, row})
		return row, s.shardOf(row) == s.number
	case r.Value == nil:
	case bytes != r.key && (keepsOwn || couldSpellRow(bytes) && s.shardOf(bytes) == s.number):
		until := Forever
		if r.in.TTL > 0 {
			until = r.time + r.in.TTL + patience
		}
		s.putAlias(r, alias{until, r.key})
	case stored != nil:
		s.store.Delete(s.aliasKey(r))
	}
	return r.key, keepsOwn
}

// couldSpellRow spares the usual keys of change data capture their second entry.
func couldSpellRow(key string) bool { return key[0] != '{' && !unicode.IsControl(rune(key[0])) }
