package replay

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSorterIsStableOverAnyNumberOfRuns(t *testing.T) {
	type item struct {
		key  int64
		data string
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, budget := range []int{1, 500, 20_000, 1 << 20} {
		s := &sorter{dir: t.TempDir(), budget: budget}
		defer s.close()
		var want, got []item
		for i := range 3000 {
			each := item{random.Int64N(200) - 100, fmt.Sprint(i)}
			switch i % 1000 {
			case 1:
				each.data = ""
			case 2:
				each.data = strings.Repeat("x", greatestBuffer+1)
			}
			if want = append(want, each); s.add(each.key, []byte(each.data)) != nil {
				t.Fatal("add failed")
			}
		}
		if err := s.finish(); err != nil {
			t.Fatal(err)
		}
		m := s.merge()
		for m.next() {
			got = append(got, item{m.key, string(m.data)})
		}
		slices.SortStableFunc(want, func(a, b item) int { return cmp.Compare(a.key, b.key) })
		if m.err != nil || !slices.Equal(got, want) {
			t.Errorf("with a budget of %d, %d entries came back, out of order or with the error %v", budget, len(got), m.err)
		}
	}
}
