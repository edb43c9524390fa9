package window

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weirlab/weir/engine/state"
	"github.com/weirlab/weir/engine/value"
)

// naive computes the aggregates of functionNames from scratch.
func naive(numbers []int64) []string {
	if len(numbers) == 0 {
		return []string{"0", "", "", "", "", "", "", "", "0", "", ""}
	}
	sorted, n, total, squares := slices.Sorted(slices.Values(numbers)), len(numbers), int64(0), 0.0
	var items []value.Value
	for _, x := range numbers {
		total, items = total+x, append(items, value.OfInt(x))
	}
	mean := float64(total) / float64(n)
	for _, x := range numbers {
		squares += (float64(x) - mean) * (float64(x) - mean)
	}
	middle := float64(sorted[n/2]+sorted[(n-1)/2]) / 2
	return []string{
		fmt.Sprint(n), fmt.Sprint(total), rounded(mean), fmt.Sprint(sorted[0]), fmt.Sprint(sorted[n-1]), fmt.Sprint(numbers[0]), fmt.Sprint(numbers[n-1]),
		rounded(math.Sqrt(squares / float64(n))), fmt.Sprint(len(slices.Compact(sorted))), value.OfList(items).Text(time.UTC), rounded(middle),
	}
}

func rounded(f float64) string { return fmt.Sprintf("%.4f", f+1e-7) }

func TestLongWindowsAgreeWithCountingAgain(t *testing.T) {
	var tags []Tag
	for i, name := range functionNames {
		tags = append(tags, NewTag(name, i))
	}
	for seed := range uint64(8) {
		r, slides := rand.New(rand.NewPCG(seed, 0)), seed%4 > 0
		store, _ := state.Open(&state.MemoryDisk{})
		w, length := New([]byte{1}, tags, slides), int64(10<<seed)
		var times, numbers []int64
		for now, step := int64(0), 0; step < 1200; step++ {
			now += r.Int64N(5) + length*r.Int64N(200)/199*r.Int64N(3)/2
			w.Load(store, "key")
			for slides && len(times) > 0 && times[0] <= now-length {
				times, numbers = times[1:], numbers[1:]
			}
			if slides {
				w.Expire(now - length + 1)
			} else if r.IntN(150) == 0 {
				w.Clear()
				times, numbers = nil, nil
			}
			var v value.Value
			if r.IntN(10) > 0 {
				v = value.OfInt(r.Int64N(60) - 20)
				times, numbers = append(times, now), append(numbers, v.Int())
			}
			results := slices.Repeat([]value.Value{v}, len(tags))
			w.Add(now, results)
			w.Save()
			if err := w.Results(results); err != nil {
				t.Fatal(err)
			}
			for i, want := range naive(numbers) {
				got := results[i].Text(time.UTC)
				if kind := results[i].Kind(); kind == value.Float || kind == value.Decimal {
					got = rounded(results[i].Float())
				}
				if got != want {
					t.Fatalf("seed %d, step %d: %s is %s, want %s", seed, step, functionNames[i], got, want)
				}
			}
		}
		w.Load(store, "key")
		w.Clear()
		if blocks, _ := store.Delta(nil, 1<<30); len(blocks) > 0 {
			t.Errorf("seed %d: a cleared window has left %d bytes", seed, len(blocks[0].Value))
		}
	}
}

// Summaries hold views of buffers that the window reuses.
func TestTextsSurviveTheReuseOfBuffers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	store, _ := state.Open(&state.MemoryDisk{})
	w := New([]byte{1}, []Tag{NewTag("min", 0), NewTag("first", 1)}, true)
	texts := map[int64][]string{}
	for now := range int64(3000) {
		length := []int64{3, 7, 60}[now%3]
		text := fmt.Sprint("text-", r.IntN(1000))
		texts[length] = append(texts[length], text)
		w.Load(store, fmt.Sprint(length))
		w.Expire(now - 3*length + 1)
		results := []value.Value{value.OfString(text), value.OfString(text)}
		w.Add(now, results)
		w.Save()
		inside := texts[length][max(len(texts[length])-int(length), 0):]
		if err := w.Results(results); err != nil || results[0].Str() != slices.Min(inside) || results[1].Str() != inside[0] {
			t.Fatalf("at %d: %v, %q and %q of %q", now, err, results[0].Str(), results[1].Str(), inside)
		}
	}
}
