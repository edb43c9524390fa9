//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/weirlab/weir/cmd/bench/core"
	"github.com/weirlab/weir/cmd/bench/workload"
	"github.com/weirlab/weir/engine"
)

// A digest stands for a multiset of notifications: their trigger, to, time and fields.
type digest struct {
	count int
	sum   uint64
}

func (d *digest) add(notification []byte) (n engine.Notification, err error) {
	if err := json.Unmarshal(notification, &n); err != nil {
		return n, fmt.Errorf("the notification %s: %w", notification, err)
	}
	d.count++
	d.sum += xxh3.Hash(fmt.Appendf(nil, "%q %q %d %q", n.Trigger, n.To, n.Time.UnixMilli(), n.Fields))
	return n, nil
}

func (d digest) String() string {
	return fmt.Sprintf("%s notifications with the digest %016x", count(d.count), d.sum)
}

// A load is some traffic with its triggers, and what Weir makes of them in process.
type load struct {
	workload.Spec
	triggers []string
	expected digest
}

func (l load) String() string {
	return fmt.Sprintf("%s events, of which %.1f%% notify; every engine below gave %s", count(l.Events), 100*float64(l.expected.count)/float64(l.Events), l.expected)
}

func (l load) check(got digest) error {
	if got != l.expected {
		return fmt.Errorf("got %s, and Weir in process gives %s", got, l.expected)
	}
	return nil
}

func (b *bench) newLoad(spec workload.Spec, triggers ...string) (load, error) {
	l := load{Spec: spec, triggers: triggers}
	p, err := spec.Project()
	if err != nil {
		return l, err
	}
	partitions, err := spec.Packed(p.Inputs[0])
	if err != nil {
		return l, err
	}
	var mutex sync.Mutex
	var unreadable error
	_, err = runCore(b.dir, core.Job{Project: p, Triggers: triggers, Partitions: partitions, End: spec.End(), Notified: func(notification []byte) {
		mutex.Lock()
		defer mutex.Unlock()
		if _, err := l.expected.add(notification); err != nil {
			unreadable = err
		}
	}})
	return l, errors.Join(err, unreadable)
}

// runCore returns the number of notifications.
func runCore(parent string, job core.Job) (notifications int64, err error) {
	if job.Dir, err = os.MkdirTemp(parent, "core"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(job.Dir)
	result, err := core.Run(job)
	if err != nil {
		return 0, err
	}
	if rejects := result.Rejects.Load(); rejects > 0 {
		return 0, fmt.Errorf("%d events were late or failed", rejects)
	}
	return result.Notifications.Load(), nil
}

func (b *bench) standardLoad(events int) (l load, err error) {
	if l = b.loads[events]; l.Events == 0 {
		l, err = b.newLoad(standard(events), workload.Triggers...)
		b.loads[events] = l
	}
	return l, err
}
