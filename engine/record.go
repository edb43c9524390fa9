package engine

import (
	"math"
	"slices"
)

// Headers that producers may set on a record.
const (
	// ArrivalHeader states when an event arrived, in decimal epoch milliseconds.
	ArrivalHeader = "weir-arrival"
	// PingHeader marks a ping. Its value is empty, or states the watermark in
	// decimal epoch milliseconds.
	PingHeader = "weir-ping"
	// TestHeader marks a scenario's event. No notification that it causes reaches a webhook.
	TestHeader = "weir-test"
)

// Times below and above every event time.
const (
	Never   int64 = math.MinInt64
	Forever int64 = math.MaxInt64
)

// A Record is a Kafka record. Times are in epoch milliseconds.
type Record struct {
	Offset    int64
	Timestamp int64
	// Value is nil, not empty, for a tombstone.
	Key, Value []byte
	Headers    []Header
}

// IsPing reports whether the record has the PingHeader.
func (r *Record) IsPing() bool {
	return slices.ContainsFunc(r.Headers, func(h Header) bool { return h.Key == PingHeader })
}

// A Header is one header of a Record.
type Header struct {
	Key   string
	Value []byte
}

// A Position locates a record in a source or table.
type Position struct {
	Input     string `json:"source"`
	Partition int    `json:"partition"`
	Offset    int64  `json:"offset"`
}
