package kafka

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weirlab/weir/engine"
)

// take gives a delivery to the worker.
func (s *session) take(d delivery) error {
	// What the control topic says may be the remedy for the other error.
	if err := cmp.Or(s.takeControl(d.control.Records, d.control.Lost), d.err); err != nil {
		return err
	}
	s.noteTrouble(d.trouble)
	s.isDrained = d.isDrained
	for _, batch := range append(d.side, d.data...) {
		if batch.in != nil {
			s.takeInput(batch, d.clockBefore)
			continue
		}
		for _, record := range batch.Records {
			s.worker.Receive(batch.partition, record.Offset, record.Value)
		}
	}
	s.worker.SetClock(s.Now())
	if d.hasSources {
		s.noteCaughtUp(d)
	}
	if d.isWhole {
		s.isCurrent = true
		s.isStarted = s.isStarted || !s.worker.HasPendingRequests()
	}
	return s.fault()
}

func (s *session) takeControl(records []engine.Record, lost int64) error {
	if lost > 0 {
		return fatal(fmt.Errorf("records have been deleted from %q, which is all that tells what the state means", s.topics.Own(engine.ControlTopic)))
	}
	for _, record := range records {
		verdict := s.worker.Control(record)
		s.controlOffset = record.Offset + 1
		if verdict != nil && s.isStarted {
			s.config.Log.Info("control request judged", "trigger", verdict.Trigger, "version", verdict.Version, "rejection", verdict.Rejection)
		}
	}
	if len(records) == 0 {
		return nil
	}
	return cmp.Or(s.checkShape(s.worker.Platform()), s.fault())
}

func (s *session) takeInput(batch feedBatch, asked int64) {
	// A partition is known to be quiet only up to the time before it was asked.
	isQuiet := len(batch.Records) == 0 && batch.Next >= batch.End
	// No record had arrived later than the answer, however long that has waited since.
	s.worker.SetClock(batch.clock)
	lost := s.worker.Take(batch.in, batch.partition, engine.Fetched{
		Records: batch.Records, Next: batch.Next, Deleted: batch.Lost, IsEnd: batch.Next >= batch.Stable, Lineage: batch.Lineage,
	})
	if lost > 0 {
		s.config.Log.Error("records were lost before they could be read; check the topic's retention",
			"source", batch.in.Name, "partition", batch.partition, "records", lost)
	}
	if isQuiet {
		s.worker.SetClock(asked)
		s.worker.AtEnd(batch.in, batch.partition)
	}
	s.checkpoints.noteRead(batch, asked)
	batch.recycle()
}

// noteCaughtUp also counts a partition that is paused or cannot be read, since nothing comes of it for now.
func (s *session) noteCaughtUp(d delivery) {
	for _, in := range s.topics.Project.Inputs {
		hasMore := slices.ContainsFunc(d.data, func(batch feedBatch) bool { return batch.in == in && batch.Next < batch.Stable })
		if !in.IsTable && !hasMore {
			s.worker.CaughtUp(in, d.clockBefore)
		}
	}
}

func (s *session) noteTrouble(trouble error) {
	if trouble != nil && time.Since(s.warnedAt) > s.config.Timeout {
		s.warnedAt = time.Now()
		s.config.Log.Warn("some partitions cannot be read; trying again", "cause", trouble.Error())
	}
}
