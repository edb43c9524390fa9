package engine

import (
	"slices"

	"github.com/weirlab/weir/engine/calendar"
)

// This file keeps a producer whose clock is fast from making the others' events late.
//
// At the end of a partition, the engine's clock shows such a record up. In a backlog
// only the records behind it can, since offsets are in the true order of arrival.

const (
	// A record that is dated more than clockTolerance past its arrival is from a fast clock.
	// It moves the watermark only if no other kind has come for soundFor.
	clockTolerance = calendar.Second
	soundFor       = calendar.Minute
	// A leap in arrivals is believed once this many records or bytes behind it agree.
	witnessRecords, witnessBytes = 1 << 14, 8 << 20
)

func (p *partition) raiseWatermark(r *reading, clock int64) {
	next, isFast := min(r.time, r.arrival)-r.in.Lateness, r.time > r.arrival+clockTolerance
	if r.stated != Never {
		next, isFast = min(r.stated, r.arrival), r.skew > clockTolerance
		if isFast {
			next = min(r.stated-r.skew, r.arrival)
		}
	}
	switch {
	case isFast && (r.isDoubted || *p.soundAt > clock-soundFor):
	case r.isDoubted:
		p.doubted = max(p.doubted, next)
	case isFast:
		*p.watermark = max(*p.watermark, next)
	default:
		*p.watermark, *p.soundAt = max(*p.watermark, next), clock
	}
}

// forgiveDoubted believes, at the end of a partition, a record that was only out of order.
func (p *partition) forgiveDoubted(lateness int64) {
	if p.doubted != Never && p.doubted-lateness <= *p.watermark {
		*p.watermark = max(*p.watermark, p.doubted)
	}
	p.doubted = Never
}

// arrivals is what a worker knows of when the records of one partition came.
type arrivals struct {
	// believed is the latest arrival that nothing has spoken against.
	believed int64
	// held starts with a leap, and waits for the records behind it. next follows them.
	held []Record
	next int64
}

func (w *Worker) arrivalOf(r *Record) int64 {
	arrival := r.Timestamp
	for _, h := range r.Headers {
		if h.Key != ArrivalHeader {
			continue
		}
		if stated, isTime := h.time(); isTime {
			arrival = stated
		}
	}
	return max(min(arrival, w.clock), -maxTime)
}

// readBelievably reads records up to a leap in arrivals that it cannot judge yet, and
// returns the rest. isEnd says that the partition has no more.
func (w *Worker) readBelievably(in *input, number int, records []Record, isEnd bool) (rest []Record) {
	queue := &in.queues[number]
	// A smaller step than this takes little from the lateness, whatever the clock behind it.
	step := min(max(in.Lateness/8, 10), clockTolerance)
	jury := jury{worker: w, records: records}
	start := 0
	for i := range records {
		arrival := w.arrivalOf(&records[i])
		if arrival-step > queue.believed {
			w.read(in, number, records[start:i], false)
			start = i
			watermark, witnesses := w.watermarkOf(in, number), 1
			// With nothing before it, and dated in the past, it is one record's word against another's.
			if watermark == Never && arrival < w.clock {
				witnesses++
			}
			if jury.finds(witnesses, i, watermark, arrival-step) {
				w.read(in, number, records[i:i+1], true)
				start++
				continue
			}
			if !isEnd && !jury.hasHeardEnough(i) {
				return records[i:]
			}
		}
		queue.believed = max(queue.believed, arrival)
	}
	w.read(in, number, records[start:], false)
	return nil
}

// A jury looks among some records for those that arrived before an earlier one says it has.
type jury struct {
	worker  *Worker
	records []Record
	// earliest and bytes describe the records from each one on. They are filled on first need.
	earliest, bytes []int64
	// witness is the last one found, which usually speaks against a whole batch.
	witness int
}

func (j *jury) survey() {
	count := len(j.records)
	j.earliest, j.bytes = make([]int64, count+1), make([]int64, count+1)
	j.earliest[count] = Forever
	for i := range slices.Backward(j.records) {
		j.earliest[i] = min(j.earliest[i+1], j.worker.arrivalOf(&j.records[i]))
		j.bytes[i] = j.bytes[i+1] + int64(len(j.records[i].Value))
	}
}

// finds reports whether some number of records behind the i-th arrived before a time. One
// from before the watermark is late in any case, and does not count.
func (j *jury) finds(witnesses, i int, watermark, before int64) bool {
	if j.earliest == nil {
		j.survey()
	}
	speaks := func(k int) bool {
		arrival := j.worker.arrivalOf(&j.records[k])
		return arrival >= watermark && arrival < before
	}
	if witnesses == 1 && j.witness > i && speaks(j.witness) {
		return true
	}
	for k := i + 1; witnesses > 0 && k < min(len(j.records), i+witnessRecords) && j.earliest[k] < before; k++ {
		if speaks(k) {
			j.witness = k
			witnesses--
		}
	}
	return witnesses == 0
}

func (j *jury) hasHeardEnough(i int) bool {
	return len(j.records)-i >= witnessRecords || j.bytes[i+1] >= witnessBytes
}
