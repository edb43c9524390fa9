package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/diag"
)

const defaultLimit = 100

type notification struct {
	engine.Notification
	// Fields holds JSON as text, since a browser would round its numbers.
	Fields map[string]string `json:"fields"`
}

func readNotification(record []byte) (notification, error) {
	n := notification{Fields: map[string]string{}}
	err := json.Unmarshal(record, &n.Notification)
	for name, value := range n.Notification.Fields {
		n.Fields[name] = clip(string(value))
	}
	n.Text, n.Notification.Fields = clip(n.Text), nil
	return n, err
}

type reject struct {
	engine.Reject
	// Bytes is the length of the whole Value, of which only the start is kept.
	Bytes int `json:"bytes"`
}

func readReject(record []byte) (r reject, err error) {
	err = json.Unmarshal(record, &r.Reject)
	r.Bytes, r.Reason = len(r.Value), clip(r.Reason)
	r.Value = slices.Clone(r.Value[:min(r.Bytes, maxText)])
	return r, err
}

// An outcome is a record of a topic of results.
type outcome interface{ notification | reject }

// A row is a record of a topic, and when it was committed.
type row[T outcome] struct {
	Written time.Time `json:"written"`
	Record  T         `json:"record"`
}

// newestFirst takes as many records as the request's limit allows.
func newestFirst[T outcome](r *http.Request, records []stamped[T]) ([]row[T], error) {
	limit, err := numberParameter(r, "limit", defaultLimit, tailLength)
	slices.SortStableFunc(records, byWritten)
	var rows []row[T]
	for _, s := range slices.Backward(records[max(len(records)-limit, 0):]) {
		rows = append(rows, row[T]{time.UnixMilli(s.written).UTC(), s.value})
	}
	return rows, err
}

func numberParameter(r *http.Request, name string, usual, most int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return usual, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, refuse(http.StatusBadRequest, fmt.Sprintf("%s must be from 1 to %d, and is %s", name, most, diag.Quote(text)))
	}
	return n, nil
}

// filterOf returns whether a value passes a query parameter. One that is left out passes all.
func filterOf(r *http.Request) func(parameter, value string) bool {
	query := r.URL.Query()
	return func(parameter, value string) bool { return query.Get(parameter) == "" || query.Get(parameter) == value }
}

func (c *Console) listNotifications(r *http.Request) ([]row[notification], error) {
	passes := filterOf(r)
	var all []stamped[notification]
	for name, topic := range map[string]*tail[notification]{"sent": &c.sent, "withheld": &c.withheld} {
		if passes("outcome", name) {
			records, err := topic.read(r.Context(), func(n notification) bool { return passes("trigger", n.Trigger) && passes("to", n.To) })
			if err != nil {
				return nil, err
			}
			all = append(all, records...)
		}
	}
	slices.SortStableFunc(all, func(a, b stamped[notification]) int {
		return cmp.Or(a.value.Time.Compare(b.value.Time), cmp.Compare(a.value.ID, b.value.ID), cmp.Compare(a.value.Reason, b.value.Reason))
	})
	return newestFirst(r, all)
}

func (c *Console) listRejects(r *http.Request) ([]row[reject], error) {
	passes := filterOf(r)
	records, err := c.rejects.read(r.Context(), func(each reject) bool {
		isOfCause := passes("cause", string(each.Cause)) || each.Cause != engine.Late && passes("cause", "failed")
		return isOfCause && passes("source", each.Input) && passes("key", each.Key)
	})
	if err != nil {
		return nil, err
	}
	return newestFirst(r, records)
}
