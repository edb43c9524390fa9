package fakes

import (
	"context"
	"time"
)

// A Live platform was running before its scenario, on the wall's clock, and is
// shared. It takes neither pings nor faults from a scenario.
type Live interface {
	Platform
	// Settle returns when Results holds the notifications dated before until. An
	// engine that cannot tell waits for the expected number of new ones, or for as
	// long as it may if that is not above 0, and says what it could not prove.
	Settle(ctx context.Context, until, expected int64) (unproved string, err error)
	// IsForeign reports whether the engine is not Weir. It then runs rules of its
	// own, and Results has only what it has sent.
	IsForeign() bool
	// Patience is the most time that may pass in one step.
	Patience() time.Duration
}
