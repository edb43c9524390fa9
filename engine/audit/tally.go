package audit

import (
	"encoding/json"
	"strings"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/wire"
)

// Fate is what became of an event when it was read.
type Fate uint8

// Every event that is read has exactly one of these.
const (
	OnTime Fate = iota
	Late
	Failed
)

// recordSize is where Flush starts another record.
const recordSize = 128 << 10

// A Tally counts what one worker reads between two checkpoints. It is not safe
// for concurrent use. When a checkpoint is aborted, replace it with a new one.
type Tally struct {
	minutes map[minuteKey]*minuteCount
	counts  []*minuteCount
	// latest spares most events the map: neighbours share a minute and a producer.
	latest   *minuteCount
	entities int
	// familiar does the same for entities, by their sketches.
	familiar [256]*entityCount

	open     map[runKey]*pingRun
	runs     []entry
	reported map[producerKey]int64
}

type producerKey struct{ source, producer string }

type minuteKey struct {
	producerKey
	minute int64
}

type runKey struct {
	producerKey
	partition int
}

type minuteCount struct {
	minuteKey
	fates [3]int64
	by    map[string]*entityCount
}

type entityCount struct {
	minute *minuteCount
	name   string
	events int64
}

// NewTally returns an empty Tally.
func NewTally() *Tally {
	return &Tally{
		minutes:  map[minuteKey]*minuteCount{},
		open:     map[runKey]*pingRun{},
		reported: map[producerKey]int64{},
	}
}

// Event counts one event. Its time is the event time, or the record's timestamp
// if it has none; producer is its ProducerHeader, if any; entity is the value of
// the source's Entity field, or empty. Both may alias the caller's buffers.
func (t *Tally) Event(source string, time int64, producer []byte, entity string, fate Fate) {
	c := t.latest
	if c == nil || uint64(time-c.minute) >= uint64(calendar.Minute) || c.source != source || c.producer != string(producer) {
		c = t.count(minuteKey{keyOf(source, producer), MinuteOf(time)})
	}
	c.fates[fate]++
	if entity != "" && len(producer) > 0 {
		t.countEntity(c, entity)
	}
}

func keyOf(source string, producer []byte) producerKey {
	return producerKey{source, wire.View(producer[:min(len(producer), MaxName)])}
}

func (t *Tally) count(key minuteKey) *minuteCount {
	c := t.minutes[key]
	if c == nil {
		key.producer = strings.Clone(key.producer)
		c = &minuteCount{minuteKey: key}
		t.minutes[key] = c
		t.counts = append(t.counts, c)
	}
	t.latest = c
	return c
}

func (t *Tally) countEntity(c *minuteCount, entity string) {
	known := &t.familiar[wire.Sketch(entity)>>8]
	if e := *known; e == nil || e.minute != c || e.name != entity {
		*known = c.by[entity]
	}
	if *known != nil {
		(*known).events++
		return
	}
	if t.entities >= MaxEntities || len(entity) > MaxName {
		return
	}
	if c.by == nil {
		c.by = map[string]*entityCount{}
	}
	t.entities++
	e := &entityCount{c, strings.Clone(entity), 1}
	c.by[e.name] = e
}

// Ping notes a ping's ProducerHeader and ReportHeader. It ignores a ping that
// lacks either, and counts one whose report cannot be read as lost.
func (t *Tally) Ping(source string, partition int, producer, report []byte) {
	if len(producer) == 0 || len(report) == 0 {
		return
	}
	key := runKey{keyOf(source, producer), partition}
	key.producer = strings.Clone(key.producer)
	run := t.open[key]
	if run == nil {
		run = &pingRun{Partition: partition}
		t.open[key] = run
		t.runs = append(t.runs, entry{Source: source, Producer: key.producer, Pings: run})
	}
	var r Report
	if len(report) > MaxReport || json.Unmarshal(report, &r) != nil || r.Ping < 1 || (r.At != 0 && r.Partitions < 1) {
		// Numbering starts afresh, or the next ping would count this one again.
		run.Lost++
		run.Last = 0
		delete(t.open, key)
		return
	}
	if run.First == 0 {
		run.First = r.Ping
	}
	run.Lost += gap(run.Last, r.Ping)
	run.Last = r.Ping
	if r.At != 0 {
		run.Report = &r
		t.reported[key.producerKey] = max(t.reported[key.producerKey], r.At)
		delete(t.open, key)
	}
}

// Flush empties the Tally and returns its records: none if nothing was read,
// and usually one. Commit them in order, with the positions of what was read,
// to the audit topic, which has one partition.
func (t *Tally) Flush() [][]byte {
	var records [][]byte
	add := func(e entry) {
		line, _ := json.Marshal(e) // numbers and strings always encode
		if len(records) == 0 || len(records[len(records)-1])+len(line) > recordSize {
			records = append(records, nil)
		}
		last := &records[len(records)-1]
		*last = append(append(*last, line...), '\n')
	}
	// Counts go first, so that no report is judged without the events ahead of it.
	for _, c := range t.counts {
		r := &read{Minute: c.minute, Fates: c.fates, After: t.reported[c.producerKey]}
		if c.by != nil {
			r.By = make(map[string]int64, len(c.by))
			for entity, e := range c.by {
				r.By[entity] = e.events
			}
		}
		add(entry{Source: c.source, Producer: c.producer, Read: r})
	}
	for _, run := range t.runs {
		add(run)
	}
	clear(t.minutes)
	clear(t.open)
	clear(t.reported)
	t.counts, t.runs, t.latest, t.entities = t.counts[:0], t.runs[:0], nil, 0
	return records
}
