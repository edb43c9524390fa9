// Package audited is the producer's side of the completeness audit. A Producer
// sends events to Kafka with numbered pings and counts; a Counter is the same
// bookkeeping for any other transport. Times are epoch milliseconds.
package audited

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/audit"
)

// maxMinutes keeps a report within audit.MaxReport. The rest go in the next ping.
const maxMinutes = 2000

// A Counter counts what one producer sends to one source. It is not safe for
// concurrent use: events and pings must be sent in the order of its calls.
type Counter struct {
	id       []byte
	minutes  map[int64]*audit.Sent
	entities int
	pings    int64
	// reported is the time of the last report; zero before the first.
	reported int64
	overflow bool
}

// NewCounter returns a Counter for a producer. No two producers of a source may
// have the same id at the same time.
func NewCounter(id string) (*Counter, error) {
	if id == "" || len(id) > audit.MaxName || !utf8.ValidString(id) {
		return nil, fmt.Errorf("a producer's id is 1 to %d bytes of UTF-8, and %q is not", audit.MaxName, id)
	}
	return &Counter{id: []byte(id), minutes: map[int64]*audit.Sent{}}, nil
}

// Event counts an event and returns the header that it must carry. The entity
// is the value of the field in the source's `audit: {by: field}`, or empty.
func (c *Counter) Event(time int64, entity string) engine.Header {
	minute := audit.MinuteOf(time)
	sent := c.minutes[minute]
	if sent == nil {
		sent = &audit.Sent{Minute: minute, By: map[string]int64{}}
		c.minutes[minute] = sent
	}
	sent.Total++
	if sent.By[entity] > 0 {
		sent.By[entity]++
	} else if c.entities < audit.MaxEntities && isPlain(entity) {
		c.entities++
		sent.By[entity] = 1
	}
	return engine.Header{Key: audit.ProducerHeader, Value: c.id}
}

// isPlain reports whether an entity is short, and stays short and the same in JSON.
func isPlain(entity string) bool {
	return entity != "" && len(entity) <= audit.MaxName && utf8.ValidString(entity) &&
		!strings.ContainsFunc(entity, func(r rune) bool { return r < ' ' })
}

// Ping returns the headers, besides engine.PingHeader, of the next ping, which
// goes to each of the topic's partitions. The first of each minute has the counts.
func (c *Counter) Ping(now int64, partitions int) []engine.Header {
	if c.Due(now) {
		return c.Report(now, partitions, false)
	}
	return c.headers(audit.Report{})
}

// Due reports whether a ping at this time would have the counts.
func (c *Counter) Due(now int64) bool {
	return c.overflow || audit.MinuteOf(now) > audit.MinuteOf(c.reported)
}

// Report is a Ping that has the counts whatever the time. With last it says
// that the producer stops, so that its minutes are judged at once.
func (c *Counter) Report(now int64, partitions int, last bool) []engine.Header {
	r := audit.Report{At: max(now, c.reported+1), Partitions: partitions, First: c.reported == 0}
	for _, minute := range slices.Sorted(maps.Keys(c.minutes))[:min(len(c.minutes), maxMinutes)] {
		r.Minutes = append(r.Minutes, *c.minutes[minute])
		c.entities -= len(c.minutes[minute].By)
		delete(c.minutes, minute)
	}
	c.reported, c.overflow = r.At, len(c.minutes) > 0
	r.Last = last && !c.overflow
	return c.headers(r)
}

func (c *Counter) headers(r audit.Report) []engine.Header {
	c.pings++
	r.Ping = c.pings
	var report strings.Builder
	encoder := json.NewEncoder(&report)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(r) // numbers and strings always encode
	return []engine.Header{
		{Key: audit.ProducerHeader, Value: c.id},
		{Key: audit.ReportHeader, Value: []byte(strings.TrimSpace(report.String()))},
	}
}
