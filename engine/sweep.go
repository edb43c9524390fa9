package engine

import (
	"bytes"
	"slices"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/window"
	"github.com/weirlab/weir/engine/wire"
)

// patience is how far in event time a stalled watermark that holds no trigger
// back may keep state alive.
const patience = 7 * dayMillis

// sweep deletes an entry that can no longer affect any result. So it does not
// matter to the results when, or whether, a snapshot comes by.
func (s *shard) sweep(key, value []byte) {
	// What a lost delay holds has no step, and must stay until it is taken.
	keeps, keepsOrphans := true, len(s.lostDelays) > 0
	switch key[0] {
	case cellMark, levelsMark, runMark, delaysMark:
	case state.QueueMark:
		if len(key) > 1 && key[1] == timerMark {
			st, _ := s.stepOf(key[2:])
			keeps = st != nil || keepsOrphans
		}
	case tablePositionMark, rowMark, olderRowMark, aliasMark:
		keeps = s.sweepTable(key, value)
	case answerMark:
		name, _ := nameOf(key)
		service, r := s.project.Service(name), wire.NewReader(value)
		keeps = service != nil && r.Int()+service.Cache > s.serviceProgress()
	case notifiedMark:
		r := wire.NewReader(key[1:])
		p := s.lives[r.Int()]
		keeps = p != nil && r.Int() >= s.twinsFrom(p)
	default:
		keeps = keepsOrphans || s.sweepStep(key, value)
	}
	if !keeps {
		s.store.Delete(key)
	}
}

func (s *shard) sweepTable(key, value []byte) (keeps bool) {
	i := slices.IndexFunc(s.inputs, func(in *input) bool { return bytes.HasPrefix(key[1:], in.owner) })
	if i < 0 {
		return false
	}
	switch table := s.inputs[i]; key[0] {
	case rowMark:
		s.sweepRow(table, wire.View(key[1+len(table.owner):]), value)
	case aliasMark:
		return readAlias(value).until >= s.tableFloors[table.Index]
	}
	return true
}

// twinsFrom returns the earliest time at which an event that has notified can come again.
func (s *shard) twinsFrom(p *plan) int64 {
	progress := *s.stationAt(p.lastLevel()).progress
	if p.isStateless {
		return max(progress, s.latestNotified-patience)
	}
	return progress
}

// stepOf returns the step in force whose slot starts some bytes, and the rest of them.
func (s *shard) stepOf(key []byte) (*step, string) {
	r := wire.NewReader(key)
	r.Int()
	r.Count()
	return s.slots[string(key[:r.Offset()])], wire.View(r.Rest())
}

func (s *shard) sweepStep(key, value []byte) (keeps bool) {
	st, by := s.stepOf(key[1:])
	if st == nil {
		// The events of an earlier version need a dropped step until they are through.
		st = s.dropped[wire.View(key[1:len(key)-len(by)])]
		return st != nil && *s.stationAt(st.level).progress < st.plan.lastUse
	}
	if key[0] == shadowMark && (st.shadowSlot == nil || !bytes.HasPrefix(key[1:], st.shadowSlot)) {
		return false
	}
	// Each entry that can lapse starts with a time.
	r, progress := wire.NewReader(value), *s.stationAt(st.level).progress
	switch time := r.Int(); {
	case key[0] == window.HeadMark:
		if time <= progress && st.window.Load(s.store, by) && !st.window.Armed && st.endOfWindow() <= progress {
			st.window.Clear()
		}
	case key[0] != keyedMark && key[0] != shadowMark:
	case st.Kind == trigger.Limit:
		return time > progress
	case st.Kind == trigger.Previous || st.Kind == trigger.Cooldown:
		return !s.hasLapsed(st, time, progress)
	}
	return true
}

func (s *shard) serviceProgress() int64 {
	least := Forever
	for _, l := range s.ordered {
		if l.isLive && len(l.services) > 0 {
			least = min(least, *s.stationAt(l).progress)
		}
	}
	return least
}
