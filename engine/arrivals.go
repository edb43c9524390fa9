package engine

import "slices"

// At the end of a partition, the engine's clock shows up a record from a fast clock. In a
// backlog only the records behind it can, since offsets are in the true order of arrival.

// A leap in arrivals is believed once this many records or bytes behind it agree.
const witnessRecords, witnessBytes = 1 << 14, 8 << 20

// Arrivals tells which records of one partition claim to have arrived later than they have.
type Arrivals struct {
	// step is the most by which an arrival may be past the others without being a leap.
	step int64
	// believed is the latest arrival that nothing has spoken against.
	believed int64
	// held starts with a leap, and waits for the records behind it.
	held []Record
}

// NewArrivals returns an Arrivals that looks into each leap of more than a step.
func NewArrivals(step int64) Arrivals { return Arrivals{step: step, believed: Never} }

// A Hearing is what Arrivals.Judge goes by.
type Hearing struct {
	// Clock is no earlier than any true arrival.
	Clock int64
	// IsEnd says that the partition has no more records.
	IsEnd bool
	// Watermark returns the partition's, after the records that have been passed on.
	Watermark func() int64
	// Pass gets the records in order.
	Pass func(records []Record, isDoubted bool)
}

// Judge takes the next records. It keeps those from a leap on that it cannot judge yet.
func (a *Arrivals) Judge(records []Record, h Hearing) {
	if len(a.held) > 0 {
		records, a.held = append(a.held, records...), nil
	}
	jury := jury{records: records, clock: h.Clock}
	start := 0
	for i := range records {
		arrival := jury.arrival(i)
		if arrival-a.step > a.believed {
			h.Pass(records[start:i], false)
			start = i
			if jury.doubts(i, h.Watermark(), arrival-a.step) {
				h.Pass(records[i:i+1], true)
				start++
				continue
			}
			if !h.IsEnd && !jury.hasHeardEnough(i) {
				a.held = slices.Clone(records[i:])
				return
			}
		}
		a.believed = max(a.believed, arrival)
	}
	h.Pass(records[start:], false)
	if h.IsEnd {
		a.believed = max(a.believed, h.Clock)
	}
}

// Arrival returns when a record says that it has arrived.
func (r *Record) Arrival() int64 {
	arrival := r.Timestamp
	for _, h := range r.Headers {
		if h.Key != ArrivalHeader {
			continue
		}
		if stated, isTime := h.time(); isTime {
			arrival = stated
		}
	}
	return min(max(arrival, -maxTime), maxTime)
}

// A jury looks among some records for those that arrived before an earlier one says it has.
type jury struct {
	records []Record
	clock   int64
	// earliest and bytes describe the records from each one on. They are filled on first need.
	// earliest leaves out those from before the watermark at that time.
	earliest, bytes []int64
	// witness is the last one found, which usually speaks against a whole batch.
	witness int
}

func (j *jury) arrival(i int) int64 { return min(j.records[i].Arrival(), j.clock) }

func (j *jury) survey(watermark int64) {
	count := len(j.records)
	j.earliest, j.bytes = make([]int64, count+1), make([]int64, count+1)
	j.earliest[count] = Forever
	for i := range slices.Backward(j.records) {
		j.earliest[i] = j.earliest[i+1]
		if arrival := j.arrival(i); arrival >= watermark {
			j.earliest[i] = min(j.earliest[i], arrival)
		}
		j.bytes[i] = j.bytes[i+1] + int64(len(j.records[i].Value))
	}
}

// doubts reports whether records behind the i-th arrived before a time. One from before
// the watermark is late in any case, and does not count.
func (j *jury) doubts(i int, watermark, before int64) bool {
	if j.earliest == nil {
		j.survey(watermark)
	}
	speaks := func(k int) bool { return j.arrival(k) >= watermark && j.arrival(k) < before }
	needed := 1
	if watermark == Never && j.arrival(i) < j.clock {
		// With nothing before it, and dated in the past, it is one record's word against another's.
		needed++
	} else if j.witness > i && speaks(j.witness) {
		return true
	}
	k := i + 1
	for ; needed > 0 && j.earliest[k] < before; k++ {
		if speaks(k) {
			j.witness = k
			needed--
		}
	}
	// The search was led on by records that the watermark has since passed.
	if needed > 0 && k-i > len(j.records)/16+16 {
		j.survey(watermark)
	}
	return needed == 0
}

func (j *jury) hasHeardEnough(i int) bool {
	return len(j.records)-i >= witnessRecords || j.bytes[i+1] >= witnessBytes
}
