package state_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/state/pebbledisk"
	"github.com/weirlab/weir/engine/wire"
)

func TestAFlushHoldsItsOwnCommitWhileTheStoreChanges(t *testing.T) {
	db, err := pebbledisk.Open(t.TempDir(), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, disk := range []state.Disk{&state.MemoryDisk{}, db.Shard(0)} {
		r, s := rand.New(rand.NewPCG(1, 0)), newShard(t, 100_000, disk)
		change := func() {
			for range 100 {
				switch key := fmt.Sprint("k", r.IntN(300)); r.IntN(4) {
				case 0:
					s.Delete([]byte(key))
					delete(s.want, key)
				case 1:
					s.check(key)
				default:
					// The largest have slabs that are used again.
					s.put(key, strings.Repeat(string("abc"[r.IntN(3)]), []int{8, 8, 30, state.ChunkBytes}[r.IntN(4)]))
				}
			}
			s.commit()
		}
		for range 12 {
			for s.flush == nil {
				change()
			}
			flush, flushed := s.flush, s.flushed
			var writing sync.WaitGroup
			s.flush = nil
			writing.Go(func() { err = flush() })
			for n := 0; n < 4 && s.flush == nil; n++ {
				change()
			}
			writing.Wait()
			s.must(err)
			s.expectOnDisk(disk, flushed)
		}
	}
}

func (s *shard) expectOnDisk(disk state.Disk, want map[string]string) {
	count := 0
	s.must(disk.Scan([]byte{1}, func(key, value []byte) bool {
		if count++; want[string(key)] != string(value) {
			s.Errorf("%s is %.20q on disk, want %.20q", key, value, want[string(key)])
		}
		return true
	}))
	if count != len(want) {
		s.Fatalf("%d keys on disk, want %d", count, len(want))
	}
}

func numbers(all ...int64) []byte {
	b := []byte{wire.Format}
	for _, n := range all {
		b = wire.AppendInt(b, n)
	}
	return b
}

func TestAFlushDuringAReplayStartsNoSnapshot(t *testing.T) {
	// The log claims to be long until an earlier owner's snapshot replaces two blocks.
	s := newShard(t, 1, &state.MemoryDisk{})
	for number, header := range [][]byte{numbers(0, 0, 1<<30, 0), numbers(1, 0, 1<<30, 0), numbers(2, 2, 0, 0)} {
		s.log = append(s.log, state.Block{Key: wire.AppendOrdered(nil, int64(number)), Value: append(wire.AppendBytes(header, "k"), 2, 'v')})
	}
	s.committed["k"] = "v"
	s.must(s.open(&state.MemoryDisk{}))
	s.log[0].Value, s.log[1].Value = nil, nil
	s.commit()
	s.must(s.open(&state.MemoryDisk{}))
	s.check("k")
}

func TestAnImpossiblePositionIsRefused(t *testing.T) {
	// A snapshot would write a tombstone for each of the blocks that these claim.
	for _, position := range [][]byte{numbers(1<<60, 0, 500, 0, 0, 3), numbers(3, -1<<60, 500, 0, 0, 3)} {
		disk := &state.MemoryDisk{}
		_ = disk.Write(func(yield func(key, value []byte) bool) { yield([]byte{0}, position) })
		if _, err := state.Open(disk); err == nil {
			t.Errorf("the position %x was taken", position)
		}
	}
	store, _ := state.Open(&state.MemoryDisk{})
	if store.Replay(0, append(wire.AppendBytes(numbers(0, 0, 0, 0), "\x00"), 1), 1<<20) == nil {
		t.Error("a block may overwrite the position")
	}
}
