//go:build linux

package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirlab/weir/cmd/bench/workload"
)

func digestOf(t *testing.T, notifications ...string) (d digest) {
	for _, n := range notifications {
		if _, err := d.add([]byte(n)); err != nil {
			t.Fatal(err)
		}
	}
	return d
}

func TestDigestIsOfAMultiset(t *testing.T) {
	const a = `{"trigger":"t","to":"ann","time":"2025-03-03T10:00:00.100Z","fields":{"n":1}}`
	const sameAsA = `{"id":"x","fields":{"n":1},"to":"ann","trigger":"t","time":"2025-03-03T11:00:00.1+01:00"}`
	b := strings.Replace(a, "ann", "bob", 1)
	if digestOf(t, a, b) != digestOf(t, b, sameAsA) {
		t.Error("order and spelling changed the digest")
	}
	if digestOf(t, a, a) == digestOf(t, b, b) {
		t.Error("duplicates cancel out")
	}
	for old, other := range map[string]string{`"t"`: `"u"`, "ann": "bob", ".100": ".101", `"n"`: `"m"`, ":1}": ":2}"} {
		if digestOf(t, a) == digestOf(t, strings.Replace(a, old, other, 1)) {
			t.Errorf("%s for %s leaves the digest as it is", other, old)
		}
	}
}

func TestMedian(t *testing.T) {
	if odd, even := (figures{9, 1, 2}).median(), (figures{9, 1, 2, 4}).median(); odd != 2 || even != 3 {
		t.Errorf("got %v and %v", odd, even)
	}
}

func TestWatermarkPassesWithTheLastPartition(t *testing.T) {
	f := feed{rate: 1, greatest: make([]int64, 2)}
	const base = workload.Start + workload.Lateness
	for index, e := range []struct{ partition, at int }{{0, 9}, {1, 2}, {1, 1}, {1, 3}} {
		f.notePassing(index, e.partition, base+int64(e.at))
	}
	if want := []time.Time{f.due(1), f.due(1), f.due(3)}; !slices.Equal(f.passed, want) {
		t.Errorf("got %v, want %v", f.passed, want)
	}
}

func TestEventTimeIsWithinTheDisorder(t *testing.T) {
	spec := standard(100)
	p, err := spec.Project()
	if err != nil {
		t.Fatal(err)
	}
	for e, err := range spec.Generate(p.Inputs[0], workload.Start) {
		if age := e.Arrival - eventTime(e); err != nil || age < 0 || age >= workload.Disorder {
			t.Fatal(age, err)
		}
	}
}

func TestLastCommitCoversEveryPartition(t *testing.T) {
	var readings []reading
	for i, stable := range [][2]int64{{9, 0}, {9, 4}, {9, 5}, {10, 6}} {
		readings = append(readings, reading{at: time.Unix(int64(i), 0), offsets: kadm.ListedOffsets{"": {0: {Offset: stable[0]}, 1: {Offset: stable[1]}}}})
	}
	receipts := []receipt{{Record: &kgo.Record{Partition: 1, Offset: 3}}, {Record: &kgo.Record{Partition: 1, Offset: 4}}, {Record: &kgo.Record{Offset: 7}}}
	if last, err := lastCommit(readings, receipts); err != nil || last.at.Unix() != 2 {
		t.Errorf("got reading %d, %v", last.at.Unix(), err)
	}
}
