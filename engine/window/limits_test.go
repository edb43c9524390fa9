package window

import (
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/value"
)

func TestAWindowTakesExactlyItsLimitAndRecovers(t *testing.T) {
	for _, c := range []struct {
		function  string
		emitsEach bool
		limit     int64
	}{{"median", true, 10_000}, {"list", false, 1_000_000}, {"count", true, 10_000_000}} {
		if testing.Short() && c.limit > 1_000_000 {
			continue
		}
		store, _ := state.Open(&state.MemoryDisk{})
		w, values := New([]byte{1}, []Tag{NewTag(c.function, 0)}, true), []value.Value{value.OfInt(1)}
		w.Load(store, "hot")
		var taken int64
		for ; taken <= c.limit && w.Admit(values, c.emitsEach) == nil; taken++ {
			w.Add(taken/1000, values)
		}
		w.Save()
		w.Load(store, "hot")
		if taken != c.limit || w.Admit(values, c.emitsEach) == nil {
			t.Errorf("%s took %d events", c.function, taken)
		}
		if w.Expire(1); w.Admit(values, c.emitsEach) != nil || int64(w.events) != c.limit-1000 {
			t.Errorf("%s holds %d events after the first 1000 have left", c.function, w.events)
		}
	}
}

func TestAggregatesShareTheRoomForLargeValues(t *testing.T) {
	w, large := New([]byte{1}, []Tag{NewTag("first", 0), NewTag("last", 1)}, false), value.OfString(strings.Repeat("x", 3<<20))
	if err := w.Admit([]value.Value{{}, large}, true); err == nil || !strings.Contains(err.Error(), "a value for last is larger than the limit of 2097152 bytes") {
		t.Error(err)
	}
}
