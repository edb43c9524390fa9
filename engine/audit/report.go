// Package audit compares what producers say they sent with what the engine
// read. Workers keep a Tally and commit its records to the audit topic; a
// Ledger folds that topic into a verdict on each minute.
package audit

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/weirlab/weir/engine/calendar"
)

// Headers that an audited producer sets.
const (
	// ProducerHeader names the producer, on its events and on its pings.
	ProducerHeader = "weir-producer"
	// ReportHeader holds a Report as JSON, on a ping.
	ReportHeader = "weir-report"
)

// Limits that keep a report, and a record of the audit topic, small.
const (
	// MaxEntities is how many entities are counted by name between two reports
	// or checkpoints. The others count in the total only.
	MaxEntities = 1000
	// MaxName is the length in bytes of the longest producer id or entity.
	MaxName = 128
	// MaxReport is the length in bytes of the longest ReportHeader.
	MaxReport = 512 << 10
)

// A Report is what a ping says. A producer sends the same one to every partition.
type Report struct {
	// Ping numbers the producer's pings from 1.
	Ping int64 `json:"ping"`
	// At is the producer's clock, later in each report than in the one before.
	// It is zero, like all that follows, in a ping that only has a number.
	At int64 `json:"at,omitempty"`
	// Partitions is how many partitions get this report.
	Partitions int `json:"partitions,omitempty"`
	// First and Last mark the ends of a run of the producer.
	First bool `json:"first,omitempty"`
	Last  bool `json:"last,omitempty"`
	// Minutes counts the events sent since the previous report.
	Minutes []Sent `json:"minutes,omitempty"`
}

// Sent counts events whose event time is in one minute.
type Sent struct {
	// Minute is the minute's start in epoch milliseconds.
	Minute int64 `json:"minute"`
	Total  int64 `json:"total"`
	// By counts some or all of them by entity.
	By map[string]int64 `json:"by,omitempty"`
}

// MinuteOf returns the start of the minute that holds a time.
func MinuteOf(time int64) int64 { return calendar.Floor(time, calendar.Minute) }

// A Record is a decoded record of the audit topic. Ledgers can share it.
type Record struct {
	// Time is when it was committed.
	Time    int64
	entries []entry
}

// Decode reads a value that Tally.Flush returned.
func Decode(time int64, value []byte) (Record, error) {
	r := Record{Time: time}
	for line := range bytes.Lines(value) {
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			return Record{}, fmt.Errorf("a record of the audit topic was not written by Weir: %w", err)
		}
		r.entries = append(r.entries, e)
	}
	return r, nil
}

// An entry is one line of a record in the audit topic.
type entry struct {
	Source   string   `json:"source"`
	Producer string   `json:"producer,omitempty"`
	Read     *read    `json:"read,omitempty"`
	Pings    *pingRun `json:"pings,omitempty"`
}

// read counts the events of one minute that a worker read in one checkpoint.
type read struct {
	Minute int64 `json:"minute"`
	// Fates is indexed by Fate.
	Fates [3]int64         `json:"fates"`
	By    map[string]int64 `json:"by,omitempty"`
	// After is the producer's newest report in the same checkpoint. These events
	// may have been sent after it.
	After int64 `json:"after,omitempty"`
}

// A pingRun describes consecutive pings of one partition. It ends at a report.
type pingRun struct {
	Partition int     `json:"partition"`
	First     int64   `json:"first"`
	Last      int64   `json:"last"`
	Lost      int64   `json:"lost,omitempty"`
	Report    *Report `json:"report,omitempty"`
}

// gap returns how many pings belong between two that followed each other. A
// number that does not rise is a duplicate or a restart.
func gap(previous, next int64) int64 {
	if previous == 0 || next <= previous {
		return 0
	}
	return next - previous - 1
}
