package sim

import (
	"fmt"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/fakes"
)

// Observe implements fakes.Platform.
func (s *Platform) Observe(t *fakes.Telemetry) {
	s.telemetry = t
	s.restartRecorders()
}

func workerName(index int) string { return fmt.Sprint("worker-", index+1) }

// restartRecorders does to the metrics what the end of every process does.
func (s *Platform) restartRecorders() {
	for i, n := range s.nodes {
		s.telemetry.Stop(workerName(i), s.clock)
		n.recorder = nil
	}
	s.startRecorders()
}

func (s *Platform) startRecorders() {
	for i, n := range s.nodes {
		if s.telemetry != nil && n.recorder == nil && !s.IsStopped {
			n.recorder = s.telemetry.Start(workerName(i))
		}
	}
}

// record counts a checkpoint that has been committed. No time passes in one.
func (n *node) record(checkpoint engine.Checkpoint) {
	if n.recorder == nil {
		return
	}
	status := n.worker.Status()
	n.positions = status.Partitions
	n.platform.telemetry.Committed(n.recorder, n.platform.clock, checkpoint, status)
}

// recordLag compares each worker's last checkpoint with the ends of its partitions.
func (s *Platform) recordLag() {
	for _, n := range s.nodes {
		n.recorder.Unassigned()
		for _, p := range n.positions {
			unread := s.broker.inputs[s.library.Project().Input(p.Input).Index][p.Partition].from(p.Offset)
			if len(unread) > 0 {
				n.recorder.Lag(p.Input, p.Partition, int64(len(unread)), max(s.clock-unread[0].Timestamp, 0))
			}
		}
	}
}
