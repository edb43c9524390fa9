package engine

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// Limits that keep every stored entry within what a broker takes.
const (
	MaxEventBytes  = 4 << 20
	MaxKeyBytes    = 16 << 10
	maxPrefixBytes = 1 << 10
	// maxTime is the end of the year 9999, far from any overflow.
	maxTime = 253_402_300_799_999
)

// A reading is one record, as far as it could be understood.
type reading struct {
	*Record
	in        *input
	partition int

	prefix, body     []byte
	key              string
	time, arrival    int64
	producer, report []byte
	isPing           bool
	marks            marks
	// skew is how far the record's own account of its arrival is past the engine's clock.
	skew int64
	// isDoubted is set if the records behind it arrived earlier than it says that it has.
	isDoubted bool
	// stated is the watermark that a ping states, or Never.
	stated int64

	// cause and err are set if the record fails whatever the watermark is.
	cause Cause
	err   error
}

// Read takes the next records of a partition of a source or table, as they arrive.
// For what is fetched from a log, which may be a backlog, there is Take.
func (w *Worker) Read(source *project.Input, partition int, records []Record) {
	w.read(w.inputs[source.Index], partition, records, false)
}

func (w *Worker) read(in *input, partition int, records []Record, isDoubted bool) {
	w.followCatalog()
	reader := w.shards[ReaderOf(in.Input, partition, len(w.shards))]
	for i := range records {
		r := reading{Record: &records[i], in: in, partition: partition, isDoubted: isDoubted}
		if w.understand(&r); in.IsTable {
			w.readRow(&r, reader)
		} else if reader.admit(&r, true) {
			reader.startTriggers(&r)
		}
	}
}

func (w *Worker) understand(r *reading) {
	r.key, r.time, r.arrival, r.stated = wire.View(r.Key), r.Timestamp, r.Timestamp, Never
	r.err = w.readHeaders(r)
	claimed := min(max(r.arrival, -maxTime), maxTime)
	r.arrival = min(claimed, w.clock)
	r.skew = claimed - r.arrival
	if r.err == nil {
		r.err = w.readValue(r)
	}
	switch {
	case r.err != nil:
		r.cause = Malformed
	case r.in.MaxAhead > 0 && r.time-r.arrival > r.in.MaxAhead:
		r.cause, r.err = Ahead, fmt.Errorf("it is dated %s after its arrival, which is more than max_ahead (%s)",
			value.DurationText(r.time-r.arrival), value.DurationText(r.in.MaxAhead))
	}
}

func (h Header) time() (ms int64, isTime bool) {
	ms, err := strconv.ParseInt(wire.View(h.Value), 10, 64)
	return ms, err == nil && ms >= -maxTime && ms <= maxTime
}

func (w *Worker) readHeaders(r *reading) (err error) {
	readTime := func(h Header, otherwise int64) int64 {
		ms, isTime := h.time()
		if !isTime {
			err = fmt.Errorf("the header %s is %.40q, and must be a time in epoch milliseconds", h.Key, h.Value)
			return otherwise
		}
		return ms
	}
	for _, h := range r.Headers {
		switch h.Key {
		case ArrivalHeader:
			r.arrival = readTime(h, r.arrival)
		case PingHeader:
			if r.isPing = true; len(h.Value) > 0 {
				r.stated = readTime(h, Never)
			}
		case TestHeader:
			r.marks |= fromTest
		case audit.ProducerHeader:
			r.producer = h.Value
		case audit.ReportHeader:
			r.report = h.Value
		default:
			if r.in.Format == project.Avro && registry.Kind(w.project.Registry.Kind).Header(h.Key) {
				r.prefix = h.Value
			}
		}
	}
	return err
}

func (w *Worker) readValue(r *reading) (err error) {
	in := r.in
	switch r.body = r.Value; {
	case r.Value == nil && in.IsTable:
		if r.prefix = nil; len(r.Key) == 0 {
			return errors.New("a deletion needs the row's key as the record's key")
		}
		if len(r.Key) > MaxKeyBytes {
			return errKeyTooLong
		}
		// Where rows carry their own times, the record's is only a stand-in.
		if len(in.Time) > 0 {
			r.time = min(r.time, r.arrival)
		}
		return checkTime(r.time)
	case len(r.Value) == 0 && len(r.prefix) == 0:
		return errors.New("the record has no value")
	case len(r.Value) > MaxEventBytes:
		return fmt.Errorf("the event has %d bytes, and the limit is %d", len(r.Value), MaxEventBytes)
	case len(r.prefix) > maxPrefixBytes:
		return fmt.Errorf("the header that names its schema has %d bytes, and the limit is %d", len(r.prefix), maxPrefixBytes)
	case in.Format == project.Avro && len(r.prefix) == 0:
		if r.prefix, r.body, err = registry.Kind(w.project.Registry.Kind).Split(r.Value); err != nil {
			return err
		}
	}
	if err := w.decode(in, r.prefix, r.body); err != nil {
		return err
	}
	key := in.Key.Of(in.row)
	if key.IsNil() {
		return errors.New("its key is nil")
	}
	if r.key = keyText(&w.current.keyBytes, key); len(r.key) > MaxKeyBytes {
		return errKeyTooLong
	}
	if len(in.Time) > 0 {
		at := in.Time.Of(in.row)
		if at.IsNil() {
			return errors.New("its time is nil")
		}
		r.time = at.Int()
	}
	return checkTime(r.time)
}

func checkTime(ms int64) error {
	if ms < -maxTime || ms > maxTime {
		return fmt.Errorf("its time, %d ms from 1970, is out of range", ms)
	}
	return nil
}

// admit moves the shard's position and watermark past a record, and reports
// whether that is an event to use. Of the shards that read a table, one accounts for it.
func (s *shard) admit(r *reading, accounts bool) bool {
	p := s.partitionsOf(r.in)[r.partition]
	if r.Offset < *p.offset {
		return false
	}
	watermark := *p.watermark
	if *p.offset = r.Offset + 1; r.in.IdleAfter > 0 {
		*p.quietSince = max(*p.quietSince, r.arrival)
	}
	if r.err == nil && r.in.HasWatermark {
		p.raiseWatermark(r, s.clock)
	}
	if accounts {
		s.account(r, watermark)
	}
	return r.err == nil && !r.isPing && r.time >= watermark
}

func (w *Worker) account(r *reading, watermark int64) {
	in, counts := r.in, &w.checkpoint.Counts.Inputs[r.in.Index]
	if r.isPing && r.err == nil {
		counts.Pings++
		w.tally.Ping(in.Name, r.partition, r.producer, r.report)
		return
	}
	counts.Events++
	fate, entity := audit.OnTime, ""
	if len(in.entity) > 0 && r.cause != Malformed && r.Value != nil {
		entity = audit.EntityOf(in.entity, in.row)
	}
	if r.err == nil && watermark != Never {
		counts.Disorder.Observe(watermark + in.Lateness - r.time)
	}
	switch {
	case r.err != nil:
		fate = audit.Failed
		w.rejectRecord(r, r.cause, r.err.Error(), watermark)
	case r.time < watermark:
		fate = audit.Late
		counts.LateBy.Observe(watermark - r.time)
		w.rejectRecord(r, Late, fmt.Sprintf("it is %s behind the watermark of its partition", value.DurationText(watermark-r.time)), watermark)
	}
	w.tally.Event(in.Name, r.time, r.producer, entity, fate)
}

// startTriggers takes an event through the first steps of its triggers, up to
// the exchange.
func (s *shard) startTriggers(r *reading) {
	in, e := r.in, &s.current
	if len(in.started)+len(in.awaiting) == 0 {
		return
	}
	e.begin(r)
	e.isTraced = s.isTraced(r.key)
	in.offered++
	if e.isTraced {
		s.startEach(in.started, e)
	} else {
		s.startSelected(&in.candidates, e)
	}
	if len(e.outgoing) > 0 {
		e.order = append(e.orderBy(startClass), startsLast)
		s.dispatch(e)
	}
	for i, a := range in.awaiting {
		s.forwardAwaited(a.step, e)
		if next := in.awaiting[i+1:]; len(next) == 0 || next[0].class != a.class || next[0].step.index != a.step.index {
			e.order = wire.AppendRank(e.orderBy(a.class), -int64(a.step.index))
			s.dispatch(e)
		}
	}
}

func (s *shard) startEach(plans []*plan, e *event) {
	for _, p := range plans {
		e.enter(p)
		s.run(p, e, 0, false)
	}
}
