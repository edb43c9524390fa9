package agenda_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine/agenda"
	"github.com/weirlab/weir/engine/keysort"
	"github.com/weirlab/weir/engine/state"
)

type item struct {
	time        int64
	order, body string
}

func (a item) compare(b item) int {
	if a.time != b.time {
		return int(a.time - b.time)
	}
	return strings.Compare(a.order, b.order)
}

// A desk is an Agenda beside a list that says what it should hold.
type desk struct {
	*testing.T
	*agenda.Agenda
	store  *state.Store
	disk   state.MemoryDisk
	cells  []int64
	budget int
	want   []item
}

func newDesk(t *testing.T, budget int) *desk {
	d := &desk{T: t, cells: make([]int64, agenda.Cells), budget: budget}
	d.open()
	return d
}

func (d *desk) must(err error) {
	if d.Helper(); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) open() {
	var err error
	d.store, err = state.Open(&d.disk)
	d.must(err)
	d.Agenda = agenda.Open(d.store, []byte("a"), d.cells, &keysort.Sorter{})
}

func (d *desk) commit(flushes bool) {
	d.Save()
	_, err := d.store.Delta(func(_, _ []byte) {}, d.budget)
	if d.must(err); flushes {
		d.must(d.store.Flush().Write(0))
	}
}

func (d *desk) add(it item) {
	d.Add(it.time, append(agenda.AppendHead(nil, it.time, []byte(it.order)), it.body...))
	at, _ := slices.BinarySearchFunc(d.want, it, item.compare)
	d.want = slices.Insert(d.want, at, it)
}

func (d *desk) take(most int, below int64) {
	for ; most > 0; most-- {
		first := d.First(below)
		if isDue := len(d.want) > 0 && d.want[0].time < below; isDue != (first != nil) {
			d.Fatalf("below %d: got %v, with %d items", below, first, len(d.want))
		} else if !isDue {
			return
		}
		if got := (item{first.Time, string(first.Order), string(first.Body)}); got != d.want[0] {
			d.Fatalf("got %.40v, want %.40v", got, d.want[0])
		}
		d.Pop()
		d.want = d.want[1:]
	}
}

func TestAnAgendaAgreesWithASortedList(t *testing.T) {
	for seed := range uint64(6) {
		r, d, now := rand.New(rand.NewPCG(seed, 0)), newDesk(t, []int{1 << 30, 30_000}[seed%2]), int64(-500)
		for step := range 1500 {
			for n := range r.IntN(4) << (r.IntN(100) / 99 * 8) {
				// Some are due soon, and some in a few large crowds.
				time := now + r.Int64N(20)
				if seed%3 > 0 && r.IntN(20) > 0 {
					time = (now/700 + 1 + r.Int64N(2)) * 700
				}
				d.add(item{time, fmt.Sprintf("key-%04d.%04d.%04d", r.IntN(300), step, n), strings.Repeat("x", r.IntN(60)<<(r.IntN(500)/499*10))})
			}
			now += r.Int64N(3)
			if d.take(r.IntN(60), now); d.Len() != int64(len(d.want)) || len(d.want) > 0 && d.Due() != d.want[0].time {
				t.Fatalf("seed %d: %d items from %d on, want %d", seed, d.Len(), d.Due(), len(d.want))
			}
			if step%500 == 499 {
				d.commit(true)
				d.open()
			} else if r.IntN(8) > 0 {
				d.commit(r.IntN(10) == 0)
			}
		}
		d.take(math.MaxInt, math.MaxInt64)
		if d.commit(true); len(d.keys()) > 0 {
			t.Errorf("seed %d: an empty agenda keeps %q", seed, d.keys())
		}
	}
}

func (d *desk) keys() (keys []string) {
	d.must(d.disk.Scan([]byte{1}, func(key, _ []byte) bool {
		keys = append(keys, string(key))
		return true
	}))
	return keys
}

func TestATrickleThatWaitsLongIsGatheredIntoFewRuns(t *testing.T) {
	d := newDesk(t, 1<<30)
	for _, n := range rand.New(rand.NewPCG(1, 0)).Perm(5000) {
		d.add(item{1000, fmt.Sprintf("%05d", n), ""})
		d.commit(false)
	}
	if d.commit(true); len(d.keys()) > 700 {
		t.Errorf("5,000 checkpoints left %d keys", len(d.keys()))
	}
	d.take(math.MaxInt, math.MaxInt64)
}

func TestQuietAgendasKeepLittleMemory(t *testing.T) {
	inUse := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	d, all, before := newDesk(t, 1<<30), make([]*agenda.Agenda, 200), inUse()
	for i := range all {
		d.Agenda = agenda.Open(d.store, fmt.Appendf(nil, "a%03d", i), make([]int64, agenda.Cells), &keysort.Sorter{})
		all[i] = d.Agenda
		// One burst, and then a trickle.
		d.add(item{0, "burst", strings.Repeat("x", 100_000)})
		for now := range int64(300) {
			d.add(item{now + 2, "trickle", ""})
			d.take(math.MaxInt, now)
			d.commit(false)
		}
	}
	if each := (inUse() - before) / int64(len(all)); each > 4<<10 {
		t.Errorf("each keeps %d bytes", each)
	}
	runtime.KeepAlive(all)
}

func TestABrokenChunkIsNotTakenForAShortOne(t *testing.T) {
	d := newDesk(t, 1<<30)
	d.add(item{1, "a", ""})
	d.add(item{2, "b", ""})
	d.commit(true)
	key := []byte(d.keys()[0])
	chunk := d.store.Get(key)
	d.store.Put(key, slices.Clone(chunk[:len(chunk)-1]))
	if d.take(1, 3); d.store.Err() == nil {
		t.Error("the second item is lost in silence")
	}
}
