package fakes

import (
	"encoding/json"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
)

// Add takes in a committed record of one of Weir's topics.
func (r *Results) Add(topic engine.Topic, value []byte) error {
	switch topic {
	case engine.NotificationsTopic:
		return appendDecoded(&r.Sent, value)
	case engine.WithheldTopic:
		return appendDecoded(&r.Withheld, value)
	case engine.RejectsTopic:
		return appendDecoded(&r.Rejects, value)
	}
	return nil
}

// Count takes in what a committed checkpoint reports beside its records.
func (r *Results) Count(p *project.Project, checkpoint engine.Checkpoint) {
	r.Traces = append(r.Traces, checkpoint.Traces...)
	for i, counts := range checkpoint.Counts.Inputs {
		r.Events[p.Inputs[i].Name] += counts.Events
	}
}

func appendDecoded[T engine.Notification | engine.Reject](all *[]T, value []byte) error {
	var decoded T
	err := json.Unmarshal(value, &decoded)
	*all = append(*all, decoded)
	return err
}
