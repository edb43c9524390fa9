package engine

import (
	"cmp"
	"fmt"
	"sort"
	"strconv"

	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// A rowVersion is a table's row from some time on. A nil body is a deletion.
type rowVersion struct {
	time, arrival int64
	prefix, body  []byte
}

func (v rowVersion) appendTo(dst []byte) []byte {
	dst = wire.AppendInt(wire.AppendInt(dst, v.time), v.arrival-v.time)
	if v.body == nil {
		return dst
	}
	return append(wire.AppendBytes(dst, v.prefix), v.body...)
}

func readRowVersion(r *wire.Reader) rowVersion {
	v := rowVersion{time: r.Int()}
	if v.arrival = v.time + r.Int(); r.More() {
		v.prefix, v.body = r.Bytes(), r.Rest()
	}
	return v
}

func (v rowVersion) isAfter(other rowVersion) bool {
	return cmp.Or(cmp.Compare(v.time, other.time), cmp.Compare(v.arrival, other.arrival)) > 0
}

// A history is one key's versions: the newest, and the older ones that some
// trigger may still need. Compaction takes those from the topic, so they are state.
type history struct {
	shard  *shard
	table  *input
	key    string
	older  span
	newest rowVersion
}

func (s *shard) historyOf(table *input, key string) (h history, exists bool) {
	h = history{shard: s, table: table, key: key}
	stored := s.store.Get(s.keyFor(rowMark, table.owner, key))
	if stored != nil {
		r := wire.NewReader(stored)
		h.older, h.newest = readSpan(&r), readRowVersion(&r)
		s.store.Check(&r)
	}
	return h, stored != nil
}

func (h *history) olderKey(number int64) []byte {
	return h.shard.partKey(olderRowMark, h.table.owner, h.key, number)
}

// at returns a version by its number. The newest is at the tail.
func (h *history) at(number int64) rowVersion {
	if number == h.older.tail {
		return h.newest
	}
	r := wire.NewReader(h.shard.store.Get(h.olderKey(number)))
	v := readRowVersion(&r)
	h.shard.store.Check(&r)
	return v
}

func (h *history) putOlder(number int64, v rowVersion) {
	h.shard.scratch = v.appendTo(h.shard.scratch[:0])
	h.shard.store.Put(h.olderKey(number), h.shard.scratch)
}

func (h *history) add(v rowVersion) {
	number := h.older.tail
	if !h.newest.isAfter(v) {
		if v, h.newest = h.newest, v; v.time == h.newest.time {
			return
		}
	}
	for ; number > h.older.head && h.shard.store.Err() == nil && h.at(number-1).isAfter(v); number-- {
		h.putOlder(number, h.at(number-1))
	}
	h.putOlder(number, v)
	h.older.tail++
}

// prune drops the versions that were replaced before any lookup still to come.
func (h *history) prune() (changed bool) {
	for floor := h.shard.tableFloors[h.table.Index]; h.older.head < h.older.tail && h.shard.store.Err() == nil && h.at(h.older.head+1).time < floor; h.older.head++ {
		h.shard.store.Delete(h.olderKey(h.older.head))
		changed = true
	}
	return changed
}

func (h *history) save() {
	s := h.shard
	s.scratch = h.newest.appendTo(h.older.appendTo(s.scratch[:0]))
	s.store.Put(s.keyFor(rowMark, h.table.owner, h.key), s.scratch)
}

// readRow gives a table's record to the shard of its row, if that is here.
func (w *Worker) readRow(r *reading, accountant *shard) {
	keeper := w.shards[w.shardOf(r.key)]
	for _, s := range w.owned {
		if !s.admit(r, s == accountant) {
			continue
		}
		key, isKeeper := s.followAlias(r, s == keeper)
		if isKeeper {
			s.addRow(r, key)
		}
	}
}

func (s *shard) addRow(r *reading, key string) {
	v := rowVersion{r.time, r.arrival, r.prefix, r.body}
	h, exists := s.historyOf(r.in, key)
	if exists {
		h.add(v)
		h.prune()
	} else {
		h.newest = v
	}
	h.save()
}

// rowAt returns the row that a key has for an event, or says why there is none.
func (s *shard) rowAt(table *input, key string, e *event) (row rowVersion, miss string) {
	time := e.env.Now
	// A timer comes before the rows of its own millisecond.
	if e.order[0] == timerClass {
		time--
	}
	h, exists := s.historyOf(table, key)
	if !exists {
		return row, "there is no row"
	}
	if row = h.newest; row.time > time {
		earlier := sort.Search(int(h.older.tail-h.older.head), func(i int) bool { return h.at(h.older.head+int64(i)).time > time })
		if earlier == 0 {
			return row, "there was no row yet"
		}
		row = h.at(h.older.head + int64(earlier) - 1)
	}
	switch {
	case row.body == nil:
		return row, "the row was deleted"
	case table.TTL > 0 && e.env.Now >= row.time+table.TTL:
		return row, "the row has expired"
	}
	return row, ""
}

func (s *shard) lookUp(st *step, e *event) Outcome {
	key, ok := st.keyOf(e)
	miss := "`by` is nil"
	switch {
	case !ok:
	case st.Service != nil:
		miss = s.askService(st, e, key)
	default:
		table := s.inputs[st.Input.Index]
		var row rowVersion
		if row, miss = s.rowAt(table, key, e); miss == "" {
			e.env.Err = s.decodeAll(table, row.prefix, row.body, st.row)
		}
	}
	if e.env.Vars[st.As] = (value.Value{}); miss == "" {
		e.env.Vars[st.As] = st.record
	}
	if e.isTraced && e.env.Err == nil {
		detail := st.plan.Vars[st.As] + " = " + e.env.Vars[st.As].Quoted(s.project.Zone)
		if ok && miss != "" {
			detail += fmt.Sprintf(": %s for %q", miss, key)
		} else if !ok {
			detail += ": " + miss
		}
		s.trace(st, e, Passed, detail)
	}
	return Passed
}

// raiseTableFloors also heeds the sources that no trigger looks up a table for
// yet, since one may be submitted at any moment.
func (s *shard) raiseTableFloors() {
	for _, table := range s.inputs {
		if !table.IsTable {
			continue
		}
		floor, newest := Forever, -int64(maxTime)
		for _, source := range s.inputs {
			if !source.IsTable && s.sourceWatermark(source) != Never {
				floor, newest = min(floor, s.sourceWatermark(source)), max(newest, s.sourceWatermark(source))
			}
		}
		floor = max(floor, newest-patience)
		for _, l := range table.lookedUpAt {
			floor = min(floor, *s.stationAt(l).progress)
		}
		if s.tableFloors[table.Index] = floor; floor == Forever {
			s.tableFloors[table.Index] = Never
		}
	}
}

func (s *shard) sweepRow(table *input, key string, stored []byte) {
	r := wire.NewReader(stored)
	older, newest, floor := readSpan(&r), readRowVersion(&r), s.tableFloors[table.Index]
	isOver := newest.time < floor && (newest.body == nil || table.TTL > 0 && newest.time+table.TTL <= floor)
	if older.head == older.tail && !isOver {
		return
	}
	h := history{s, table, key, older, newest}
	if changed := h.prune(); isOver {
		s.store.Delete(s.keyFor(rowMark, table.owner, key))
	} else if changed {
		h.save()
	}
}

// ownerOf returns the bytes with which the keys of a table go on. They change when
// it is emptied, and a sweep then takes its old rows.
func ownerOf(name string, timesEmptied int) []byte {
	if timesEmptied > 0 {
		name += "#" + strconv.Itoa(timesEmptied)
	}
	return []byte(name + "\x00")
}
