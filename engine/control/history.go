package control

import (
	"maps"
	"math"
	"slices"
)

// A History tells the events that were in Kafka before a trigger from those for
// which it notifies.
type History struct {
	// Before is when the trigger was first submitted.
	Before int64
	// Ends is by the stored name of a source.
	Ends map[string]Ends
}

// UnknownOffset stands for the end of a partition that could not be asked.
const UnknownOffset = -1

// Ends is where a source's partitions ended, when a request was written.
type Ends struct {
	Request int64
	Offsets []int64
}

// noHistory is the ends of a source that had no record.
func noHistory() []int64 { return []int64{0} }

// historyAfter returns the History of a submission. old is the version that it
// replaces, or nil. Only a source that old knew nothing of gets new ends.
func historyAfter(old *Version, request pendingRequest) History {
	history := History{Before: request.written, Ends: map[string]Ends{}}
	for source, offsets := range request.Ends {
		if request.CatchesUp {
			offsets = noHistory()
		}
		history.Ends[source] = Ends{request.offset, offsets}
	}
	switch {
	case request.CatchesUp:
		history.Before = math.MinInt64
	case old != nil:
		history.Before = old.History.Before
		maps.Copy(history.Ends, old.History.Ends)
	}
	return history
}

func (h History) isEmpty() bool {
	for _, ends := range h.Ends {
		if !slices.Equal(ends.Offsets, noHistory()) {
			return false
		}
	}
	return h.Before == math.MinInt64
}
