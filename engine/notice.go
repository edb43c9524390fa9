package engine

import (
	"encoding/hex"
	"strconv"

	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/engine/wire"
)

// A notice is a notification whose time and fate are still open.
type notice struct {
	id                         [32]byte
	trigger, channel, to, text string
	version                    int
	// fields is a JSON object.
	fields []byte
	// expires is Forever if it never does.
	expires int64
	// row is the notice as a policy's steps see it.
	row []value.Value
}

func (n *notice) setID(hash [16]byte) { hex.Encode(n.id[:], hash[:]) }

func (n *notice) appendTo(dst []byte) []byte {
	dst = wire.AppendInt(wire.AppendCount(append(dst, n.id[:]...), n.version), n.expires)
	for _, text := range [...]string{n.trigger, n.channel, n.to, n.text} {
		dst = wire.AppendBytes(dst, text)
	}
	return append(dst, n.fields...)
}

// readNotice makes the notice in the event's body the subject of its expressions.
func (e *event) readNotice() error {
	r, n := wire.NewReader(e.body), &e.notice
	copy(n.id[:], r.Take(len(n.id)))
	n.version, n.expires = r.Count(), r.Int()
	n.trigger, n.channel, n.to, n.text, n.fields = r.Text(), r.Text(), r.Text(), r.Text(), r.Rest()
	n.row = n.row[:0]
	for _, field := range trigger.NotificationSchema().Type.Fields {
		n.row = append(n.row, n.field(field.Name, e.env.Now))
	}
	e.env.Input, e.env.Fields, e.env.Key, e.env.Source = 0, n.row, n.to, n.channel
	return r.Err()
}

func (n *notice) field(name string, now int64) value.Value {
	switch name {
	case "id":
		return value.OfString(wire.View(n.id[:]))
	case "trigger":
		return value.OfString(n.trigger)
	case "version":
		return value.OfInt(int64(n.version))
	case "channel":
		return value.OfString(n.channel)
	case "to":
		return value.OfString(n.to)
	case "time":
		return value.OfTime(now)
	case "text":
		return value.OfString(n.text)
	}
	return value.Value{}
}

// appendJSON appends the notice in the form of a Notification.
func (n *notice) appendJSON(dst []byte, time int64, reason string, marks marks) []byte {
	dst = append(append(dst, `{"id":"`...), n.id[:]...)
	dst = value.AppendJSONString(append(dst, `","trigger":`...), n.trigger)
	dst = strconv.AppendInt(append(dst, `,"version":`...), int64(n.version), 10)
	dst = value.AppendJSONString(append(dst, `,"channel":`...), n.channel)
	dst = value.AppendJSONString(append(dst, `,"to":`...), n.to)
	dst = value.AppendJSON(append(dst, `,"time":`...), value.OfTime(min(time, maxTime)))
	dst = value.AppendJSONString(append(dst, `,"text":`...), n.text)
	dst = append(append(dst, `,"fields":`...), n.fields...)
	if n.expires <= maxTime {
		dst = value.AppendJSON(append(dst, `,"expires":`...), value.OfTime(n.expires))
	}
	if reason != "" {
		dst = value.AppendJSONString(append(dst, `,"reason":`...), reason)
	}
	if marks.has(fromTest) {
		dst = append(dst, `,"test":true`...)
	}
	return append(dst, '}')
}
