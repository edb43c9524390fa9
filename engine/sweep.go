package engine

import (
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
	case tablePositionMark, rowMark, olderRowMark:
		name, rowKey := nameOf(key)
		table := s.inputNamed(name)
		if keeps = table != nil; keeps && key[0] == rowMark {
			s.sweepRow(table, rowKey, value)
		}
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
		return false
	}
	// Each entry that can lapse starts with a time.
	r, progress := wire.NewReader(value), *s.stationAt(st.level).progress
	switch time := r.Int(); {
	case key[0] == window.HeadMark:
		if time <= progress && st.window.Load(s.store, by) && !st.window.Armed {
			st.window.Clear()
		}
	case key[0] != keyedMark:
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
		if l.isLive && l.hasServices {
			least = min(least, *s.stationAt(l).progress)
		}
	}
	return least
}
