package telemetry

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/calendar"
)

// RatesReplay is how much of the rates topic a new Recorder needs, and so the
// least retention of that topic.
const RatesReplay = calendar.Week + calendar.Day

const (
	// neighbourhood is how far around the same time last week the usual rate looks.
	neighbourhood = 10 * calendar.Minute
	// settling keeps the newest minutes out of the last hour, so that a fault
	// raises its alert before it becomes usual.
	settling = 10 * calendar.Minute
	// fewestMinutes is how many minutes make a rate usual.
	fewestMinutes = 3
)

// rates is a record of the rates topic: what one worker committed in one minute.
type rates struct {
	Minute int64 `json:"minute"`
	// Events and Pings are by source, Notifications by channel.
	Events        map[string]int64 `json:"events,omitempty"`
	Pings         map[string]int64 `json:"pings,omitempty"`
	Notifications map[string]int64 `json:"notifications,omitempty"`
}

// history knows the rates of the whole platform, minute by minute. A minute in
// which no worker committed is unknown, not zero.
type history struct {
	zone    *time.Location
	pending []*rates

	known                 map[int64]bool
	events, notifications map[namedMinute]int64
	// began and pinged hold each source's first minute with events and last with pings.
	began, pinged map[string]int64
	trimmed       int64
}

type namedMinute struct {
	name   string
	minute int64
}

func newHistory(zone *time.Location) history {
	return history{
		zone:          zone,
		known:         map[int64]bool{},
		events:        map[namedMinute]int64{},
		notifications: map[namedMinute]int64{},
		began:         map[string]int64{},
		pinged:        map[string]int64{},
	}
}

// pendingAt returns this worker's record for the minute of now.
func (h *history) pendingAt(now int64) *rates {
	minute := audit.MinuteOf(now)
	if n := len(h.pending); n > 0 && h.pending[n-1].Minute >= minute {
		return h.pending[n-1]
	}
	// A runtime that never collects them must not pile them up.
	if len(h.pending) >= 60 {
		h.pending = h.pending[1:]
	}
	r := &rates{minute, map[string]int64{}, map[string]int64{}, map[string]int64{}}
	h.pending = append(h.pending, r)
	return r
}

func (h *history) finish(now int64) (records [][]byte) {
	for len(h.pending) > 0 && h.pending[0].Minute < audit.MinuteOf(now) {
		record, _ := json.Marshal(h.pending[0]) // numbers and strings always encode
		records, h.pending = append(records, record), h.pending[1:]
	}
	return records
}

func (h *history) add(record []byte) error {
	var r rates
	if err := json.Unmarshal(record, &r); err != nil {
		return fmt.Errorf("a record of the rates topic was not written by Weir: %w", err)
	}
	h.known[r.Minute] = true
	for source, n := range r.Events {
		h.events[namedMinute{source, r.Minute}] += n
		if began, ok := h.began[source]; !ok || r.Minute < began {
			h.began[source] = r.Minute
		}
	}
	for source := range r.Pings {
		h.pinged[source] = max(h.pinged[source], r.Minute)
	}
	for channel, n := range r.Notifications {
		h.notifications[namedMinute{channel, r.Minute}] += n
	}
	if r.Minute-h.trimmed >= calendar.Day {
		h.trimmed = r.Minute
		oldest := r.Minute - RatesReplay
		isOld := func(key namedMinute, _ int64) bool { return key.minute < oldest }
		maps.DeleteFunc(h.known, func(minute int64, _ bool) bool { return minute < oldest })
		maps.DeleteFunc(h.events, isOld)
		maps.DeleteFunc(h.notifications, isOld)
	}
	return nil
}

// usualEvents returns a source's usual events per minute, on the low side.
// Medians keep a batch or an outage from moving it.
func (h *history) usualEvents(source string, now int64) int64 {
	began, ok := h.began[source]
	if !ok {
		return 0
	}
	between := func(from, until int64) []int64 { return h.counts(h.events, source, max(from, began), until) }
	then := h.lastWeek(now)
	if after := between(then, then+neighbourhood); began <= then && len(after) >= fewestMinutes {
		// The lower side wins, so a daily step up or down may come a little early or late.
		if before := between(then-neighbourhood, then); len(before) > 0 {
			return min(median(before), median(after))
		}
		return median(after)
	}
	if hour := between(lastHour(now)); len(hour) >= fewestMinutes {
		return median(hour)
	}
	return 0
}

// usualNotifications returns a channel's usual notifications per minute, on the high side.
func (h *history) usualNotifications(channel string, now int64) int64 {
	if len(h.began) == 0 {
		return 0
	}
	began := slices.Min(slices.Collect(maps.Values(h.began)))
	between := func(from, until int64) []int64 { return h.counts(h.notifications, channel, max(from, began), until) }
	then := h.lastWeek(now)
	if around := between(then-2*neighbourhood, then+neighbourhood); began <= then && len(around) >= fewestMinutes {
		return slices.Max(around)
	}
	from, until := lastHour(now)
	if hour := between(from, until); len(hour) >= fewestMinutes {
		return median(hour)
	}
	// On a platform that has only just begun, whatever happens is usual.
	return slices.Max(append(between(from, now), 0))
}

// lastWeek goes by the local clock, as people's habits do.
func (h *history) lastWeek(now int64) int64 {
	return audit.MinuteOf(time.UnixMilli(now).In(h.zone).AddDate(0, 0, -7).UnixMilli())
}

func lastHour(now int64) (from, until int64) {
	until = audit.MinuteOf(now) - settling
	return until - calendar.Hour, until
}

func (h *history) counts(of map[namedMinute]int64, name string, from, until int64) []int64 {
	var counts []int64
	for minute := from; minute < until; minute += calendar.Minute {
		if h.known[minute] {
			counts = append(counts, of[namedMinute{name, minute}])
		}
	}
	return counts
}

func median(counts []int64) int64 {
	slices.Sort(counts)
	return counts[(len(counts)-1)/2]
}
