package audit

import (
	"maps"
	"math"
	"slices"

	"github.com/weirlab/weir/engine/calendar"
)

const (
	// abandonAfter is for how long other producers must have gone on reporting
	// before one that has not is taken for dead, and its minutes are judged.
	abandonAfter = 10 * calendar.Minute
	// maxAccounts bounds the minutes kept for one source, whatever times its events state.
	maxAccounts = 200_000
)

// A Ledger folds the audit topic, from any point on, into verdicts. It is not
// safe for concurrent use.
type Ledger struct {
	keep    int64
	sources map[string]*book
	// trimmed is the time at which old accounts were last retired.
	trimmed int64
}

// A book holds the accounts of one source.
type book struct {
	accounts  map[accountKey]*account
	producers map[string]*producer
	// reached holds the newest report of any producer in each partition.
	reached map[int]int64
	// lostPings counts by the minute in which the loss was seen.
	lostPings map[int64]int64
	retired   Summary
}

type accountKey struct {
	producer string
	minute   int64
}

// producer is how far a running producer's pings have been read.
type producer struct {
	partitions int
	// lastPing and lastReport are by partition.
	lastPing, lastReport map[int]int64
	// newest is the newest report in any partition; through, the newest in all.
	newest, through int64
	touched         int64
}

// NewLedger returns a Ledger that keeps a minute for keep milliseconds after the
// last record that mentions it. After that it remains only in the Summary.
func NewLedger(keep int64) *Ledger {
	return &Ledger{keep: keep, sources: map[string]*book{}}
}

// Add folds one record.
func (l *Ledger) Add(record Record) {
	time := record.Time
	for _, e := range record.entries {
		b := l.book(e.Source)
		if e.Read != nil {
			b.addRead(time, e.Producer, e.Read)
		}
		if e.Pings != nil {
			b.addPings(time, e.Producer, e.Pings)
		}
		if len(b.accounts) > maxAccounts {
			b.retire(math.MaxInt64, maxAccounts/2)
		}
	}
	if time-l.trimmed >= l.keep/8 {
		l.trimmed = time
		for _, b := range l.sources {
			b.forget(time - l.keep)
		}
	}
}

func (l *Ledger) book(source string) *book {
	b := l.sources[source]
	if b == nil {
		b = &book{
			accounts:  map[accountKey]*account{},
			producers: map[string]*producer{},
			reached:   map[int]int64{},
			lostPings: map[int64]int64{},
		}
		l.sources[source] = b
	}
	return b
}

// touch returns an account that cannot be judged before its producer's report
// `needs` has been read in every partition.
func (b *book) touch(time int64, key accountKey, needs int64) *account {
	a := b.accounts[key]
	if a == nil {
		a = &account{}
		b.accounts[key] = a
	}
	a.touched, a.needs = time, max(a.needs, needs)
	a.abandonAt = max(time, needs) + abandonAfter
	return a
}

func (b *book) addRead(time int64, id string, r *read) {
	newest := r.After
	if p := b.producers[id]; p != nil {
		newest = max(newest, p.newest)
	}
	// These events were sent before the first report that has not been read yet.
	b.touch(time, accountKey{id, r.Minute}, newest+1).addRead(r)
}

func (b *book) addPings(time int64, id string, run *pingRun) {
	p := b.producers[id]
	if p == nil {
		p = &producer{lastPing: map[int]int64{}, lastReport: map[int]int64{}}
		b.producers[id] = p
	}
	p.touched = time
	if lost := run.Lost + gap(p.lastPing[run.Partition], run.First); lost > 0 {
		b.lostPings[MinuteOf(time)] += lost
	}
	p.lastPing[run.Partition] = run.Last
	r := run.Report
	if r == nil {
		return
	}
	_, followed := p.lastReport[run.Partition]
	for _, sent := range r.Minutes {
		a := b.touch(time, accountKey{id, MinuteOf(sent.Minute)}, r.At)
		a.addSent(r.At, sent)
		// Some of these events may lie before the point where the Ledger began.
		a.partial = a.partial || !followed && !r.First
	}
	b.reached[run.Partition] = max(b.reached[run.Partition], r.At)
	p.partitions, p.newest = r.Partitions, max(p.newest, r.At)
	p.lastReport[run.Partition] = r.At
	if len(p.lastReport) >= p.partitions {
		p.through = least(p.lastReport)
	}
	if r.Last && p.through == r.At {
		for key, a := range b.accounts {
			if key.producer == id {
				a.needs = 0
			}
		}
	}
}

func least(byPartition map[int]int64) int64 {
	if len(byPartition) == 0 {
		return 0
	}
	return slices.Min(slices.Collect(maps.Values(byPartition)))
}

// forget drops what no record has mentioned since the given time.
func (b *book) forget(before int64) {
	b.retire(before, 0)
	maps.DeleteFunc(b.producers, func(_ string, p *producer) bool { return p.touched < before })
	maps.DeleteFunc(b.lostPings, func(time, _ int64) bool { return time < before })
}

// retire moves accounts last touched before a time to the summary, until only spare remain.
func (b *book) retire(before int64, spare int) {
	var old []accountKey
	for key, a := range b.accounts {
		if a.touched < before {
			old = append(old, key)
		}
	}
	slices.SortFunc(old, compareKeys)
	horizon := least(b.reached)
	for _, key := range old[:min(len(old), len(b.accounts)-spare)] {
		b.retired.add(b.judge(key, horizon))
		delete(b.accounts, key)
	}
}
