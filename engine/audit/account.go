package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// State is the verdict on one minute of one producer.
type State string

// The states of a Minute.
const (
	Complete State = "complete"
	// Open waits for the producer's counts, or for a partition to be read that far.
	Open State = "open"
	// Mismatch has events missing, in surplus, or both.
	Mismatch State = "mismatch"
	// Unaudited has nothing to compare with: its events name no producer, or the
	// Ledger began in the middle of it.
	Unaudited State = "unaudited"
)

// Counts compares what was sent with what was read. Missing and Surplus cover
// only what has been judged.
type Counts struct {
	Sent    int64 `json:"sent"`
	OnTime  int64 `json:"on_time"`
	Late    int64 `json:"late"`
	Failed  int64 `json:"failed"`
	Missing int64 `json:"missing"`
	Surplus int64 `json:"surplus"`
}

// Read returns the number of events read.
func (c Counts) Read() int64 { return c.OnTime + c.Late + c.Failed }

// A Minute is the account of one producer's events with times in one minute.
type Minute struct {
	Start    int64  `json:"minute"`
	Producer string `json:"producer"`
	State    State  `json:"state"`
	// Touched is when a record last mentioned it.
	Touched int64 `json:"-"`
	Counts
	// Entities holds sent minus read for each entity that differs, in a Mismatch.
	Entities map[string]int64 `json:"entities,omitempty"`
}

// Verdict is the state in words, such as "missing 3".
func (m Minute) Verdict() string {
	switch {
	case m.State != Mismatch:
		return string(m.State)
	case m.Surplus == 0:
		return fmt.Sprint("missing ", m.Missing)
	case m.Missing == 0:
		return fmt.Sprint("surplus ", m.Surplus)
	}
	return fmt.Sprintf("missing %d, surplus %d", m.Missing, m.Surplus)
}

// A Summary adds up minutes.
type Summary struct {
	Counts
	// Judged and Open count the minutes that have a verdict, and that wait for one.
	Judged, Open int64
}

func (s *Summary) add(m Minute) {
	s.Sent += m.Sent
	s.OnTime += m.OnTime
	s.Late += m.Late
	s.Failed += m.Failed
	s.Missing += m.Missing
	s.Surplus += m.Surplus
	switch m.State {
	case Complete, Mismatch:
		s.Judged++
	case Open:
		s.Open++
	}
}

// Minutes returns the minutes of a source that are still kept, by time and producer.
func (l *Ledger) Minutes(source string) []Minute {
	b := l.book(source)
	horizon := least(b.reached)
	var minutes []Minute
	for _, key := range slices.SortedFunc(maps.Keys(b.accounts), compareKeys) {
		minutes = append(minutes, b.judge(key, horizon))
	}
	return minutes
}

// Summary adds up all that the Ledger has seen of a source.
func (l *Ledger) Summary(source string) Summary {
	return l.book(source).sum(l.book(source).retired, 0)
}

// Recent adds up the minutes that a record has mentioned since the given time,
// and the pings found lost since then.
func (l *Ledger) Recent(source string, since int64) (summary Summary, lostPings int64) {
	b := l.book(source)
	for time, lost := range b.lostPings {
		if time >= MinuteOf(since) {
			lostPings += lost
		}
	}
	return b.sum(Summary{}, since), lostPings
}

func (b *book) sum(s Summary, since int64) Summary {
	horizon := least(b.reached)
	for key, a := range b.accounts {
		if a.touched >= since {
			s.add(b.judge(key, horizon))
		}
	}
	return s
}

func compareKeys(a, b accountKey) int {
	return cmp.Or(cmp.Compare(a.minute, b.minute), cmp.Compare(a.producer, b.producer))
}

// judge gives the verdict on an account. Every partition has been read up to a
// report that some producer dated horizon.
func (b *book) judge(key accountKey, horizon int64) Minute {
	a := b.accounts[key]
	m := Minute{Start: key.minute, Producer: key.producer, Touched: a.touched, Counts: a.counts}
	var through int64
	if p := b.producers[key.producer]; p != nil {
		through = p.through
	}
	switch {
	case key.producer == "" || a.partial:
		m.State = Unaudited
	case through < a.needs && horizon < a.abandonAt:
		m.State = Open
	default:
		m.State = Complete
		if m.Missing, m.Surplus = a.difference(); m.Missing+m.Surplus > 0 {
			m.State = Mismatch
			if a.sentByName > 0 && a.readByName > 0 {
				m.Entities = maps.Clone(a.entities)
			}
		}
	}
	return m
}

type account struct {
	counts Counts
	// entities holds sent minus read, so it empties as the two sides meet.
	entities               map[string]int64
	sentByName, readByName int64
	// reports holds those already counted: each partition brings a copy.
	reports []int64
	// needs is the report that must have been read in every partition.
	needs     int64
	abandonAt int64
	touched   int64
	partial   bool
}

func (a *account) addRead(r *read) {
	a.counts.OnTime += r.Fates[OnTime]
	a.counts.Late += r.Fates[Late]
	a.counts.Failed += r.Fates[Failed]
	a.readByName += a.addEntities(r.By, -1)
}

func (a *account) addSent(report int64, s Sent) {
	if slices.Contains(a.reports, report) {
		return
	}
	a.reports = append(a.reports, report)
	a.counts.Sent += s.Total
	a.sentByName += a.addEntities(s.By, 1)
}

// addEntities returns how many events it had room to count by name.
func (a *account) addEntities(by map[string]int64, sign int64) (counted int64) {
	for entity, n := range by {
		if a.entities == nil {
			a.entities = map[string]int64{}
		}
		balance, known := a.entities[entity]
		if !known && len(a.entities) >= 2*MaxEntities {
			continue
		}
		counted += n
		a.entities[entity] = balance + sign*n
		if balance+sign*n == 0 {
			delete(a.entities, entity)
		}
	}
	if len(a.entities) == 0 {
		a.entities = nil
	}
	return counted
}

// difference returns the least numbers of missing and surplus events that explain
// the counts. An event that one side counted without its entity may be any entity's.
func (a *account) difference() (missing, surplus int64) {
	for _, balance := range a.entities {
		missing += max(balance, 0)
		surplus += max(-balance, 0)
	}
	missing -= a.counts.Read() - a.readByName
	surplus -= a.counts.Sent - a.sentByName
	net := a.counts.Sent - a.counts.Read()
	missing = max(missing, 0, max(surplus, 0)+net)
	return missing, missing - net
}
