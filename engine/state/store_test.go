package state_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/state/pebbledisk"
)

// A shard is a Store with its log, beside a map that says what it should hold.
type shard struct {
	*testing.T
	*state.Store
	budget          int
	log             []state.Block
	want, committed map[string]string
	// flush writes flushed to the disk.
	flush   func() error
	flushed map[string]string
}

func (s *shard) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *shard) open(disk state.Disk) error {
	var err error
	s.flush = nil
	if s.Store, err = state.Open(disk); err != nil {
		return err
	}
	for offset := s.Offset(); offset < int64(len(s.log)); offset++ {
		s.must(s.Replay(offset, s.log[offset].Value, s.budget))
	}
	s.want = maps.Clone(s.committed)
	return s.Replayed()
}

// commit sweeps the values that start with "x", and compacts the log at once.
func (s *shard) commit() {
	blocks, err := s.Delta(func(key, value []byte) {
		if bytes.HasPrefix(value, []byte("x")) {
			delete(s.want, string(key))
			s.Delete(key)
		}
	}, s.budget)
	s.must(err)
	for _, block := range blocks {
		for i := range s.log {
			if block.Value == nil && bytes.Equal(s.log[i].Key, block.Key) {
				s.log[i].Value = nil
			}
		}
		s.log = append(s.log, block)
	}
	s.committed = maps.Clone(s.want)
	if s.NeedsFlush(s.budget) {
		flush, offset := s.Flush(), int64(len(s.log))
		s.flush, s.flushed = func() error { return flush.Write(offset) }, s.committed
	}
}

// writeFlush ends the flush that a commit has started, however long ago.
func (s *shard) writeFlush() {
	if s.flush != nil {
		s.must(s.flush())
		s.flush = nil
	}
}

func (s *shard) put(key, value string) {
	s.Put([]byte(key), []byte(value))
	s.want[key] = value
}

func (s *shard) check(key string) {
	got := s.Get([]byte(key))
	if want, exists := s.want[key]; exists != (got != nil) || want != string(got) {
		s.Fatalf("%s: got %.20q (%t), want %.20q (%t)", key, got, got != nil, want, exists)
	}
}

func newShard(t *testing.T, budget int, disk state.Disk) *shard {
	s := &shard{T: t, budget: budget, committed: map[string]string{}}
	s.must(s.open(disk))
	return s
}

func agreesWithAMap(t *testing.T, seed uint64, steps int, disks [2]state.Disk) {
	r := rand.New(rand.NewPCG(seed, 0))
	s := newShard(t, []int{1, 20_000, 1 << 30}[seed%3], disks[0])
	queue := s.Queue([]byte("q1"))
	for range steps {
		key := fmt.Sprint([]string{"k", "q1", "q2"}[r.IntN(3)], r.IntN(1500))
		switch n := r.IntN(1000); {
		case n < 450:
			s.put(key, strings.Repeat(string("abcx"[r.IntN(4)]), r.IntN(40)<<(r.IntN(50)/49*8)))
		case n < 600:
			s.Delete([]byte(key))
			delete(s.want, key)
		case n < 960:
			s.check(key)
		case n < 970:
			s.writeFlush()
		case n < 985:
			first := ""
			for key := range s.want {
				if strings.HasPrefix(key, "q1") && (first == "" || key < first) {
					first = key
				}
			}
			if got := queue.First(); got != first {
				t.Fatalf("seed %d: the queue starts with %q, want %q", seed, got, first)
			}
		case n < 996:
			s.commit()
		case n < 998:
			s.SweepSoon()
		default:
			// The other disk has missed all that happened since it was last used.
			s.must(s.open(disks[r.IntN(2)]))
			queue = s.Queue([]byte("q1"))
		}
	}
	s.commit()
	s.must(s.open(&state.MemoryDisk{}))
	for key := range s.want {
		s.check(key)
	}
}

func TestAStoreAgreesWithAMapThroughCrashesAndCompaction(t *testing.T) {
	for seed := range uint64(12) {
		agreesWithAMap(t, seed, 15_000, [2]state.Disk{&state.MemoryDisk{}, &state.MemoryDisk{}})
	}
}

func TestItAgreesOnPebbleToo(t *testing.T) {
	log.SetOutput(io.Discard)
	db, err := pebbledisk.Open(t.TempDir(), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	agreesWithAMap(t, 1, 6000, [2]state.Disk{db.Shard(0), db.Shard(1)})
}

func TestAQueueLongerThanMemoryComesOutInOrder(t *testing.T) {
	s := newShard(t, 64<<10, &state.MemoryDisk{})
	for i, n := range rand.New(rand.NewPCG(1, 0)).Perm(5000) {
		if s.put(fmt.Sprintf("q%05d", n), ""); i%500 == 499 {
			s.commit()
			s.writeFlush()
			if s.commit(); s.Bytes() > s.budget {
				t.Fatalf("%d bytes in memory", s.Bytes())
			}
		}
	}
	queue := s.Queue([]byte("q"))
	for _, want := range append(slices.Sorted(maps.Keys(s.want)), "") {
		if got := queue.First(); got != want {
			t.Fatalf("got %q, want %q", got, want)
		} else if got != "" {
			s.Delete([]byte(got))
		}
	}
}

func TestTheLogOfASmallStateStaysSmall(t *testing.T) {
	s := newShard(t, 1<<30, &state.MemoryDisk{})
	for i := range 2000 {
		s.put("k", strings.Repeat("v", 4000+i%2))
		s.commit()
		s.writeFlush()
	}
	live := 0
	for _, block := range s.log {
		live += len(block.Value)
	}
	if live > 3<<20 {
		t.Errorf("%d bytes of 8 million remain", live)
	}
}

func TestALogThatHasLostABlockIsRefused(t *testing.T) {
	s := newShard(t, 1<<30, &state.MemoryDisk{})
	for _, key := range []string{"a", "b", "c"} {
		s.put(key, "v")
		s.commit()
	}
	s.log[1].Value = nil
	if err := s.open(&state.MemoryDisk{}); err == nil || !strings.Contains(err.Error(), "lost blocks") {
		t.Error(err)
	}
}

func FuzzReplay(f *testing.F) {
	s := newShard(&testing.T{}, 1<<20, &state.MemoryDisk{})
	s.put("q1", "value")
	s.commit()
	f.Add(s.log[0].Value)
	f.Add(s.log[0].Value[:7])
	f.Fuzz(func(t *testing.T, block []byte) {
		store, _ := state.Open(&state.MemoryDisk{})
		if store.Replay(0, block, 1<<10) == nil && store.Bytes() > 4<<10+64*len(block) {
			t.Errorf("%d bytes became %d", len(block), store.Bytes())
		}
	})
}

func TestWhatIsKnownOfEvictedKeysFitsTheBudget(t *testing.T) {
	store, _ := state.Open(&state.MemoryDisk{})
	const budget, count = 64 << 10, 60_000
	for n := range count {
		if store.Put(fmt.Append(nil, "k", n), nil); n%200 == 199 {
			_, err := store.Delta(nil, budget)
			if err = errors.Join(err, store.Flush().Write(0)); err != nil {
				t.Fatal(err)
			}
		}
	}
	if _, err := store.Delta(nil, budget); err != nil || store.Bytes() > budget {
		t.Errorf("%d bytes in memory: %v", store.Bytes(), err)
	}
	for n := range count {
		if store.Get(fmt.Append(nil, "k", n)) == nil {
			t.Fatalf("key %d is lost", n)
		}
	}
}

func TestAStoreFitsABudgetThatHasFallen(t *testing.T) {
	s := newShard(t, 1<<30, &state.MemoryDisk{})
	for n := range 20_000 {
		s.put(fmt.Sprint("k", n), "v")
	}
	s.budget = 128 << 10
	for range 3 {
		s.commit()
		s.writeFlush()
	}
	if s.Bytes() > s.budget {
		t.Errorf("%d bytes in memory", s.Bytes())
	}
	for key := range s.want {
		s.check(key)
	}
}
