package world

import (
	"fmt"

	"github.com/weirlab/weir/generators"
)

// maxWorkers is far above the number of shards, beyond which workers are idle.
const maxWorkers = 256

// alter changes the platform at the clock: the engine first catches up under
// the old conditions, and then works under the new ones before time goes on.
func (w *World) alter(change func() error) error {
	if err := w.sync(); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	w.stale = true
	return w.sync()
}

// Crash kills the engine with its latest input read but not checkpointed.
func (w *World) Crash() error {
	if err := w.pingAll(); err != nil {
		return err
	}
	w.stale = true
	if err := w.platform.Crash(w.ctx); err != nil {
		return err
	}
	return w.sync()
}

// Scale changes the number of workers.
func (w *World) Scale(workers int64) error {
	if workers < 1 || workers > maxWorkers {
		return fmt.Errorf("the engine takes 1 to %d workers", maxWorkers)
	}
	return w.alter(func() error { return w.platform.Scale(w.ctx, int(workers)) })
}

// SetStopped stops or starts the engine.
func (w *World) SetStopped(stopped bool) error {
	return w.alter(func() error {
		w.stopped = stopped
		return w.platform.SetStopped(w.ctx, stopped)
	})
}

// SetPaused pauses or resumes the engine.
func (w *World) SetPaused(paused bool) error {
	return w.alter(func() error {
		w.paused = paused
		w.platform.SetPaused(paused)
		return nil
	})
}

// SetCheckpointsFailing makes checkpoints fail or succeed.
func (w *World) SetCheckpointsFailing(failing bool) error {
	if err := w.sync(); err != nil {
		return err
	}
	w.checkpointsFailing, w.stale = failing, true
	w.platform.SetCheckpointsFailing(failing)
	if failing {
		return nil
	}
	return w.sync()
}

// SetGeneratorStopped stops or starts an input's pings and traffic.
func (w *World) SetGeneratorStopped(name string, stopped bool) error {
	f, err := w.feed(name)
	if err != nil || f.stopped == stopped {
		return err
	}
	return w.alter(func() error {
		f.stopped, f.quietSince, w.leeway.Silence = stopped, w.clock, true
		w.leeway.Partitioning = w.leeway.Partitioning || f.Input.IdleAfter > 0
		f.traffic = generators.Steady{Count: f.traffic.Count, Period: f.traffic.Period, Start: w.clock}
		return nil
	})
}

// Lose drops an input's next events between their producer and the broker.
func (w *World) Lose(name string, count int64) error {
	f, err := w.feed(name)
	if err == nil {
		f.Lose(count)
	}
	return err
}
