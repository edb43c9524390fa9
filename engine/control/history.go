package control

import "maps"

// A History tells the events that were in Kafka before a trigger from those for
// which it notifies. A nil History has no event.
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

// historyAfter returns the History of a submission. old is the version that it
// replaces, or nil. Only a source that old knew nothing of gets new ends.
func historyAfter(old *Version, request pendingRequest) *History {
	if request.CatchesUp || old != nil && old.History == nil {
		return nil
	}
	history := &History{Before: request.written, Ends: map[string]Ends{}}
	for source, offsets := range request.Ends {
		history.Ends[source] = Ends{request.offset, offsets}
	}
	if old != nil {
		history.Before = old.History.Before
		maps.Copy(history.Ends, old.History.Ends)
	}
	return history
}
