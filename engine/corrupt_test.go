package engine_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/window"
	"github.com/weirlab/weir/engine/wire"
)

var corruptSeeds = flag.Int("corrupt.seeds", 300, "how many random changes seed each fuzz target of stored data")

// A storedEntry is one key of a shard's state.
type storedEntry struct {
	shard      int
	key, value []byte
}

// entries flushes the cluster's state to its disks, and returns that.
func (c *cluster) entries(disks ...state.Disk) (entries []storedEntry) {
	c.flush()
	for shard, disk := range disks {
		mustSucceed(c, disk.Scan(nil, func(key, value []byte) bool {
			entries = append(entries, storedEntry{shard, key, value})
			return true
		}))
	}
	return entries
}

// restartWith returns a copy of the cluster whose workers have only these entries.
func (c *cluster) restartWith(t testing.TB, entries []storedEntry) (*cluster, error) {
	disks := []state.Disk{&state.MemoryDisk{}, &state.MemoryDisk{}}
	for _, entry := range entries {
		overwrite(t, disks[entry.shard], entry.key, entry.value)
	}
	restarted := &cluster{TB: t, library: c.library, topics: topics{}, clock: c.clock, budget: 500}
	for name, records := range c.topics {
		restarted.topics[name] = slices.Clone(records)
	}
	return restarted, restarted.start(disks...)
}

func storedDay(f *testing.F) (*cluster, []storedEntry) {
	c, disks := newCluster(f), []state.Disk{&state.MemoryDisk{}, &state.MemoryDisk{}}
	c.beginTheDay(disks...)
	entries := c.entries(disks...)
	c.endTheDay()
	patches := [][]byte{{}, {0}, {1}, {2}, {8}, {0x7f}, {0x80}, {0xff}, {0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f}, {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1}}
	random := rand.New(rand.NewPCG(1, 0))
	for range *corruptSeeds {
		f.Add(random.Uint(), random.Uint(), uint8([]int{0, 1, 1, 1, 255}[random.IntN(5)]), patches[random.IntN(len(patches))])
	}
	return c, entries
}

func splice(b []byte, at uint, removed uint8, patch []byte) []byte {
	start := int(at % uint(len(b)+1))
	return append(slices.Concat([]byte{}, b[:start], patch), b[min(start+int(removed), len(b)):]...)
}

// Changed bytes may mean something else, so an error is allowed but not required.
// What these targets look for is a panic or a hang.
func FuzzStoredState(f *testing.F) {
	day, stored := storedDay(f)
	f.Fuzz(func(t *testing.T, which, at uint, removed uint8, patch []byte) {
		entries := slices.Clone(stored)
		// The keys of queues hold times and positions.
		if entry := &entries[which%uint(len(entries))]; entry.key[0] == state.QueueMark && (len(entry.value) == 0 || at%2 == 0) {
			entry.key = append([]byte{state.QueueMark}, splice(entry.key[1:], at/2, removed, patch)...)
		} else {
			entry.value = splice(entry.value, at/2, removed, patch)
		}
		if c, err := day.restartWith(t, entries); err == nil {
			for _, store := range c.stores {
				store.SweepSoon()
			}
			_ = c.settle()
		}
	})
}

func FuzzExchangeMessages(f *testing.F) {
	day, stored := storedDay(f)
	name := partitionName(engine.ExchangeTopic, 1-engine.ReaderOf(day.library.Project().Input("calls"), 0, 2))
	f.Fuzz(func(t *testing.T, _, at uint, removed uint8, patch []byte) {
		c, err := day.restartWith(t, stored)
		mustSucceed(t, err)
		inFlight := &c.topics[name][len(c.topics[name])-1]
		message := splice(inFlight.Value, at, removed, patch)
		inFlight.Value = message
		if err := c.settle(); err == nil && len(message) < 4 {
			t.Errorf("the message %q was taken", message)
		}
	})
}

func TestAHoppingWindowThatEndsLongBeforeItsTimerIsRefused(t *testing.T) {
	c, disks := newCluster(t), []state.Disk{&state.MemoryDisk{}, &state.MemoryDisk{}}
	c.beginTheDay(disks...)
	entries := c.entries(disks...)
	for i, entry := range entries {
		if r := wire.NewReader(entry.value); entry.key[0] == window.HeadMark {
			// It would close once for each hop since 1970.
			end := r.Int()
			newest := end - r.Int()
			entries[i].value = append(wire.AppendInt(wire.AppendInt(nil, 0), -newest), r.Rest()...)
		}
	}
	c.endTheDay()
	c, err := c.restartWith(t, entries)
	mustSucceed(t, err)
	if err := c.settle(); !errors.Is(err, wire.ErrCorrupt) {
		t.Errorf("got %v, and %d notifications", err, len(c.topics[partitionName(engine.NotificationsTopic, 0)]))
	}
}
