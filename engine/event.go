package engine

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// What happens in one millisecond is ordered by bytes that start with a class.
// An event keeps the order of its cause through every exchange, so that all
// levels together act as one that takes each cause through all of its steps.
const (
	// Then come the step, later ones first, the key and the order of parking.
	timerClass byte = iota
	// Then comes the event's origin.
	startClass
	awaitedClass
	// Then come the step, earlier ones first, and the key.
	closeClass
)

// startsLast ends the order of an event that starts a trigger. It sorts after
// the steps at which the same event is awaited, so no event releases itself.
const startsLast = 0xff

var errKeyTooLong = fmt.Errorf("a key is longer than the limit of %d bytes", MaxKeyBytes)

// An event is on its way through a plan. It travels and waits as the bytes that
// were read, so a later version of a trigger can read any of its fields.
type event struct {
	env expr.Env
	// in is nil for a notification in its channel's policy.
	in           *input
	notice       notice
	prefix, body []byte
	// time is the event's own; env.Now moves on as it waits.
	time int64
	// origin is where it was read; see located. Until some step needs that,
	// only read is set.
	origin []byte
	read   reading

	order []byte
	// isFuture marks an event that is dated after its arrival.
	isFuture, isTraced bool
	// isFresh is set until it has been through an exchange, and read is valid.
	isFresh bool
	// marks are those that it has in its present plan, and born those that it has in any.
	marks, born marks
	// counted holds the slots of the policy's caps that have counted a notification.
	counted []byte
	// outgoing is where it goes next. Plans that lead to one place share a copy.
	outgoing []destination

	keyBytes, originBytes, orderBytes []byte
}

// marks are what an event carries beside its variables. They are stored.
type marks byte

const (
	heldOut marks = 1 << iota
	// inHistory marks an event that was in Kafka before its trigger.
	inHistory
	fromTest
	// countedInShadow marks an event that only the copy of a cap has counted.
	countedInShadow
	// hasCounted says, in stored bytes alone, that event.counted follows.
	hasCounted
)

func (m marks) has(mark marks) bool { return m&mark != 0 }

func (e *event) begin(r *reading) {
	e.isFresh, e.born, e.counted = true, r.marks, e.counted[:0]
	e.in, e.prefix, e.body, e.time, e.origin = r.in, r.prefix, r.body, r.time, nil
	e.read.partition, e.read.arrival, e.read.Record = r.partition, r.arrival, r.Record
	e.isFuture = r.time > r.arrival
	e.env.Input, e.env.Fields, e.env.Source, e.env.Key, e.env.Now = r.in.Index, r.in.row, r.in.Name, r.key, r.time
}

func (e *event) enter(p *plan) {
	e.env.Vars, e.env.Err, e.env.Work, e.marks = p.vars, nil, 0, e.born
}

// located returns the event's source, key, arrival and position, as bytes that
// sort in that order.
func (e *event) located() []byte {
	if e.origin == nil {
		b := wire.AppendSortable(append(append(e.originBytes[:0], e.in.StoredName...), 0), e.env.Key)
		b = wire.AppendRank(wire.AppendRank(b, e.read.arrival-e.time), int64(e.read.partition))
		e.originBytes = wire.AppendRank(b, e.read.Offset)
		e.origin = e.originBytes
	}
	return e.origin
}

func (e *event) orderBy(class byte) []byte {
	e.orderBytes = append(append(e.orderBytes[:0], class), e.located()...)
	// Room for the few bytes that callers add.
	e.orderBytes = slices.Grow(e.orderBytes, 4)
	return e.orderBytes
}

// position returns where the event, or a notification's event, was read, and its
// key. The input has its stored name.
func (e *event) position() (Position, string) {
	name, rest, _ := bytes.Cut(e.located(), []byte{0})
	r := wire.NewReader(rest)
	key, _ := r.Sortable(), r.Rank()
	return Position{Input: string(name), Partition: int(r.Rank()), Offset: r.Rank()}, key
}

const (
	isNotice byte = 1 << iota
	// originInOrder saves repeating the origin that the order starts with.
	originInOrder
)

// positionOf is e.position, with the name that the input has now.
func (w *Worker) positionOf(e *event) (Position, string) {
	position, key := e.position()
	if in := w.inputStoredAs(position.Input); in != nil {
		position.Input = in.Name
	}
	return position, key
}

// appendTo appends the event, as of a time and behind an order that may be empty.
func (e *event) appendTo(dst []byte, now int64, order []byte) []byte {
	var flags byte
	if e.in == nil {
		flags = isNotice
	}
	if origin := e.located(); len(order) > 0 && bytes.HasPrefix(order[1:], origin) {
		dst = wire.AppendCount(append(dst, flags|originInOrder), len(origin))
	} else {
		dst = wire.AppendBytes(append(dst, flags), origin)
	}
	return wire.AppendBytes(wire.AppendBytes(wire.AppendInt(dst, now-e.time), e.prefix), e.body)
}

// readEvent reads what appendTo wrote, and decodes it.
// It reports an event that this weir.yaml or registry can no longer explain.
func (w *Worker) readEvent(e *event, r *wire.Reader, now int64, order []byte) error {
	flags := r.Byte()
	if flags&originInOrder != 0 {
		in := wire.NewReader(order)
		in.Byte()
		if e.origin = in.Take(r.Count()); in.Err() != nil {
			r.Fail()
		}
	} else {
		e.origin = r.Bytes()
	}
	e.time, e.prefix, e.body = now-r.Int(), r.Bytes(), r.Bytes()
	e.in, e.env.Err, e.isTraced, e.isFresh = nil, nil, false, false
	if r.Err() != nil || len(e.origin) == 0 {
		r.Fail()
		e.origin = []byte{}
		return wire.ErrCorrupt
	}
	if flags&isNotice != 0 {
		w.fail(e.readNotice())
		_, key := e.position()
		e.isTraced = w.isTraced(key)
		return nil
	}
	name, _, _ := bytes.Cut(e.origin, []byte{0})
	in := w.inputStoredAs(wire.View(name))
	if in == nil {
		return fmt.Errorf("its source %q is no longer in weir.yaml", name)
	}
	e.in = in
	if err := w.decode(in, e.prefix, e.body); err != nil {
		return err
	}
	e.env.Input, e.env.Fields, e.env.Source = in.Index, in.row, in.Name
	e.env.Key = keyText(&e.keyBytes, in.Key.Of(in.row))
	e.isTraced = w.isTraced(e.env.Key)
	return nil
}

// appendProgress appends what the steps before a known count of variables have
// added. Variables go by name, so that another version finds them.
func (e *event) appendProgress(dst []byte, p *plan, known int) []byte {
	for slot, name := range p.Vars[:known] {
		if name != "" && !e.env.Vars[slot].IsNil() {
			dst = value.AppendBinary(wire.AppendBytes(dst, name), e.env.Vars[slot])
		}
	}
	if len(e.counted) > 0 {
		return wire.AppendBytes(append(dst, 0, byte(e.marks|hasCounted)), e.counted)
	}
	return append(dst, 0, byte(e.marks))
}

// readProgress enters a plan with what appendProgress wrote. p may be nil to skip it.
func (e *event) readProgress(r *wire.Reader, p *plan) {
	if p != nil {
		e.enter(p)
		clear(p.vars)
	}
	for name := r.Text(); name != ""; name = r.Text() {
		v := value.ReadBinary(r)
		if p != nil {
			if slot := slices.Index(p.Vars, name); slot >= 0 {
				p.vars[slot] = v
			}
		}
	}
	stored := marks(r.Byte())
	e.marks, e.born, e.counted = stored&^hasCounted, stored&fromTest, e.counted[:0]
	if stored.has(hasCounted) {
		e.counted = append(e.counted, r.Bytes()...)
	}
}

// keyText returns the text by which a value is grouped. It may use buffer.
func keyText(buffer *[]byte, v value.Value) string {
	if v.Kind() == value.String {
		return v.Str()
	}
	*buffer = value.AppendKey((*buffer)[:0], v)
	return wire.View(*buffer)
}

// keyOf computes a `by` or a `match`. It is not ok if a part is nil or fails.
func keyOf(buffer *[]byte, by []*expr.Expr, env *expr.Env) (key string, ok bool) {
	switch len(by) {
	case 0:
		return env.Key, true
	case 1:
		v := by[0].Eval(env)
		key, ok = keyText(buffer, v), !v.IsNil()
	default:
		*buffer, ok = (*buffer)[:0], true
		for _, part := range by {
			v := part.Eval(env)
			*buffer, ok = value.AppendKeyPart(*buffer, v), ok && !v.IsNil()
		}
		key = wire.View(*buffer)
	}
	if len(key) > MaxKeyBytes && env.Err == nil {
		env.Err = errKeyTooLong
	}
	return key, ok && env.Err == nil
}
