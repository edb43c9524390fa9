package engine

import (
	"fmt"
	"slices"
)

// Status is what a worker has done and what it still holds, as of a checkpoint.
type Status struct {
	// Watermarks holds, for each input that has one, the least watermark of its
	// partitions; Never until each has carried a record.
	Watermarks map[string]int64
	// Partitions holds the partitions that the worker reads.
	Partitions []PartitionStatus
	// StateBytes is the size of the state that is in memory.
	StateBytes int64
	// Waiting lists what only a later watermark can release.
	Waiting []Waiting
	// Shards is how many shards the worker has, and Progress how far they have got.
	Shards   int
	Progress []Progress
	// Awaited holds, by input, the triggers that wait for its watermark. Do not change it.
	Awaited map[string][]string
	// ServiceDelays holds, by service, how far in event time it holds a trigger back.
	ServiceDelays map[string]int64
}

// Progress is the time below which some triggers, or their channel's policy, have run.
type Progress struct {
	Triggers []string
	Time     int64
}

// ProgressOf returns the time below which all of a trigger's notifications are made.
// It is Never for one that is not in force.
func (s *Status) ProgressOf(trigger string) int64 {
	var times []int64
	for _, p := range s.Progress {
		if slices.Contains(p.Triggers, trigger) {
			times = append(times, p.Time)
		}
	}
	if len(times) == 0 {
		return Never
	}
	return slices.Min(times)
}

// PartitionStatus is how far one partition of an input has been read.
type PartitionStatus struct {
	// Position holds the next offset to read.
	Position
	// Watermark is Never before the first record, and in a table with no lateness.
	Watermark int64
}

// Waiting describes the events or timers in one place.
type Waiting struct {
	// What names the place, such as `the delay of trigger "reminder"`.
	What string
	// Trigger is empty for events that no trigger has seen yet, and for a channel.
	Trigger string
	// Inputs are the sources and tables whose watermarks it waits for.
	Inputs []string
	// Due is the earliest event time in it. It goes on when every watermark is above that.
	Due int64
	// Count is the number of events or timers.
	Count int64
	// Service is set if they wait for one.
	Service string
	// Stage is greater than that of every place that can send to this one.
	Stage int
}

// Merge adds the status of another worker.
func (s *Status) Merge(other Status) {
	if s.Watermarks == nil {
		s.Watermarks = map[string]int64{}
	}
	for name, watermark := range other.Watermarks {
		if known, ok := s.Watermarks[name]; !ok || watermark < known {
			s.Watermarks[name] = watermark
		}
	}
	s.Partitions = append(s.Partitions, other.Partitions...)
	s.StateBytes += other.StateBytes
	s.Shards, s.Progress = s.Shards+other.Shards, append(s.Progress, other.Progress...)
	s.Waiting = append(s.Waiting, other.Waiting...)
}

// Status describes what the worker's shards hold.
func (w *Worker) Status() Status {
	w.followCatalog()
	status := Status{Watermarks: map[string]int64{}, Shards: len(w.owned), Awaited: w.awaited}
	for _, in := range w.inputs {
		least := Forever
		for _, s := range w.owned {
			for number, p := range s.partitionsOf(in) {
				if p != nil && s.isReaderOf(in, number) {
					status.Partitions = append(status.Partitions, PartitionStatus{Position{in.Name, number, *p.offset}, *p.watermark})
					least = min(least, *p.watermark)
				}
			}
		}
		if in.HasWatermark && least != Forever {
			status.Watermarks[in.Name] = least
		}
	}
	for _, s := range w.owned {
		status.StateBytes += int64(s.store.Bytes())
		status.addServiceDelays(s)
	}
	for _, l := range w.ordered {
		if status.Waiting = w.appendWaiting(status.Waiting, l); len(l.triggers) > 0 {
			status.Progress = append(status.Progress, Progress{l.triggers, w.progressOf(l)})
		}
	}
	return status
}

func (s *Status) addServiceDelays(of *shard) {
	for _, t := range of.stations {
		if t == nil || t.awaited == nil {
			continue
		}
		if s.ServiceDelays == nil {
			s.ServiceDelays = map[string]int64{}
		}
		// A later level's own watermark stands still while an earlier one waits.
		delay := max(min(t.inputWatermark(), of.clock), *t.progress) - *t.progress
		s.ServiceDelays[t.awaited.Name] = max(s.ServiceDelays[t.awaited.Name], delay)
	}
}

func (w *Worker) progressOf(l *level) int64 {
	least := Forever
	for _, s := range w.owned {
		if l.index >= len(s.stations) || s.stations[l.index] == nil {
			return Never
		}
		least = min(least, *s.stations[l.index].progress)
	}
	return least
}

func (w *Worker) appendWaiting(all []Waiting, l *level) []Waiting {
	items := Waiting{Due: Forever, Stage: l.rank()}
	for _, s := range w.owned {
		if l.index < len(s.stations) && s.stations[l.index] != nil {
			t := s.stations[l.index]
			items.Count, items.Due = items.Count+t.inbox.Len(), min(items.Due, t.inbox.Due())
			if t.awaited != nil {
				items.Service = t.awaited.Name
			}
		}
	}
	if items.Count > 0 {
		if items.What, items.Inputs = "events that the watermark has not passed", l.waitsFor(); l.channel != nil {
			items.What = fmt.Sprintf("notifications in channel %q", l.channel.Name)
		}
		if items.Service != "" {
			items.What = fmt.Sprintf("events that wait for the service %q", items.Service)
		}
		all = append(all, items)
	}
	for _, st := range l.timed {
		timers := Waiting{Due: Forever, Stage: l.rank()}
		for _, s := range w.owned {
			if slot := s.slotOf(st); slot.timers.Len() > *slot.cancelled {
				timers.Count, timers.Due = timers.Count+slot.timers.Len()-*slot.cancelled, min(timers.Due, slot.timers.Due())
			}
		}
		if timers.Count > 0 {
			timers.What, timers.Inputs = st.describe(), l.waitsFor()
			if l.channel == nil {
				timers.Trigger = st.plan.ID
			}
			all = append(all, timers)
		}
	}
	return all
}

func (st *step) describe() string {
	kind, owner := string(st.Kind), "trigger"
	if st.window != nil {
		kind += " window"
	}
	if st.plan.channel != nil {
		owner = "channel"
	}
	return fmt.Sprintf("the %s of %s %q", kind, owner, st.plan.ID)
}
