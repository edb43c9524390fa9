package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
	"github.com/weirlab/weir/fakes"
	"github.com/weirlab/weir/generators"
)

// afterglow divides the stated wait into how long a check that has what it
// expects still listens for more.
const afterglow = 5

// A foreign platform is an engine that is not Weir. All that is known of it is
// what it writes to one topic.
type foreign struct {
	topics
	// settled counts the notifications that checks have covered.
	settled int
}

func (t Target) joinForeign(ctx context.Context, p *project.Project) (fakes.Platform, error) {
	f := &foreign{}
	if err := f.open(ctx, p, t.Wait, p.Engine.Notifications); err != nil {
		return nil, err
	}
	return f, nil
}

// IsForeign implements fakes.Live.
func (*foreign) IsForeign() bool { return true }

// Control implements fakes.Platform.
func (*foreign) Control(context.Context, control.Request) (control.Verdict, error) {
	return control.Verdict{}, errors.New("an engine that is not Weir takes no triggers")
}

// Sync takes in what has come so far.
func (f *foreign) Sync(ctx context.Context) error {
	return f.read(ctx, false, func(topic string, record engine.Record) error {
		n, err := f.notificationOf(record)
		if err != nil {
			return fmt.Errorf("offset %d of %q is no notification: %w", record.Offset, topic, err)
		} else if !generators.IsStranger(n.To) {
			f.results.Sent = append(f.results.Sent, n)
		}
		return nil
	})
}

// Settle implements fakes.Live. Nothing tells when the engine has finished.
func (f *foreign) Settle(ctx context.Context, _, expected int64) (unproved string, err error) {
	wait := time.Duration(f.Project.Engine.Wait) * time.Millisecond
	unproved = fmt.Sprintf("not proved: no other notification came within %s, but one may still come", wait)
	if expected == 0 {
		unproved = fmt.Sprintf("not proved: no notification came within %s, but one may still come", wait)
	}
	for deadline, ticks := time.Now().Add(wait), time.Tick(poll); ; <-ticks {
		isLast := time.Now().After(deadline)
		if err := f.Sync(ctx); err != nil || isLast {
			f.settled = len(f.results.Sent)
			return unproved, err
		}
		if expected > 0 && int64(len(f.results.Sent)-f.settled) >= expected {
			expected, deadline = 0, time.Now().Add(wait/afterglow)
			unproved = fmt.Sprintf("not proved: no other notification came within %s of these, but one may still come", wait/afterglow)
		}
	}
}

// notificationOf reads any JSON object. Its members are the notification's fields,
// and the record's key and timestamp stand in for "to" and "time".
func (f *foreign) notificationOf(record engine.Record) (engine.Notification, error) {
	n := engine.Notification{To: string(record.Key), Time: time.UnixMilli(record.Timestamp)}
	if json.Unmarshal(record.Value, &n.Fields) != nil {
		return n, errors.New("it is not a JSON object")
	}
	for name, text := range map[string]*string{"id": &n.ID, "trigger": &n.Trigger, "channel": &n.Channel, "to": &n.To, "text": &n.Text} {
		if raw := n.Fields[name]; raw != nil && json.Unmarshal(raw, text) != nil {
			*text = string(raw)
		}
	}
	if raw := n.Fields["time"]; raw != nil {
		at, err := schema.ParseJSON(raw, &value.Type{Kind: value.Timestamp}, f.Project.Zone)
		if err != nil {
			return n, fmt.Errorf("its time: %w", err)
		}
		n.Time = time.UnixMilli(at.Int())
	}
	var nested map[string]json.RawMessage
	if json.Unmarshal(n.Fields["fields"], &nested) == nil {
		maps.Copy(n.Fields, nested)
	}
	return n, nil
}

// Close implements fakes.Platform.
func (f *foreign) Close(context.Context) error {
	f.Kafka.Close()
	return nil
}
