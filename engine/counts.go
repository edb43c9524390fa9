package engine

import "math/bits"

// Counts is what a worker did between two checkpoints. Add it to totals only
// once that checkpoint is committed, or a retry counts twice.
type Counts struct {
	// Inputs is in the order of Project.Inputs.
	Inputs []InputCounts
	// Triggers holds every submitted trigger, idle ones too.
	Triggers []TriggerCounts
}

// InputCounts describes the records read from one source or table.
type InputCounts struct {
	// Events are on time, late or failed. Pings are not events.
	Events, Pings, Late int64
	// Lost counts the records that retention deleted before they were read.
	Lost int64
	// Failed counts by cause. An event that fails in two triggers counts twice.
	Failed map[Cause]int64
	// LateBy is how far each late event was behind its watermark.
	LateBy Histogram
	// Disorder is how far each event was behind the newest of its partition: the
	// least lateness that would have kept it.
	Disorder Histogram
}

// TriggerCounts is one trigger's funnel.
type TriggerCounts struct {
	ID, Channel string
	// Steps follows the trigger's steps.
	Steps []StepCounts
	Sent  int64
	// Withheld counts by reason.
	Withheld map[string]int64
	// Latency runs from a sent notification's time to the engine's clock.
	Latency Histogram
}

// StepCounts is how many events reached a step and how many went on.
type StepCounts struct {
	Kind    string
	In, Out int64
}

// A Histogram counts durations. Bucket i holds those below 2^i milliseconds
// that no earlier bucket holds, and the last holds the rest.
type Histogram struct {
	Buckets [34]int64
	Sum     int64
}

// Observe counts one duration. A negative one counts as zero.
func (h *Histogram) Observe(ms int64) {
	ms = min(max(ms, 0), 1<<40)
	h.Buckets[min(bits.Len64(uint64(ms)), len(h.Buckets)-1)]++
	h.Sum += ms
}
