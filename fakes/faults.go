package fakes

import "errors"

// Faults are those that a scenario has injected into its platform.
type Faults struct {
	IsStopped, IsPaused, CheckpointsFail bool
}

// SetPaused implements Platform.
func (f *Faults) SetPaused(paused bool) { f.IsPaused = paused }

// SetCheckpointsFailing implements Platform.
func (f *Faults) SetCheckpointsFailing(failing bool) { f.CheckpointsFail = failing }

// CannotAnswer says why the engine can give no verdict, or is nil.
func (f *Faults) CannotAnswer() error {
	switch {
	case f.IsStopped:
		return errors.New("the engine is stopped, so it cannot answer")
	case f.IsPaused:
		return errors.New("the engine is paused, so it cannot answer")
	case f.CheckpointsFail:
		return errors.New("checkpoints are failing, so the engine cannot commit an answer")
	}
	return nil
}
