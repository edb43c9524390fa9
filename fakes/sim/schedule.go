package sim

// A Choice is something about a run that must not change its results.
type Choice string

// The choices that a platform leaves to its Schedule.
const (
	// Interleaving picks which worker has the next turn.
	Interleaving Choice = "another worker goes first"
	// ShortFetch leaves some of a partition's records for a later turn.
	ShortFetch Choice = "a short fetch"
	// ShortSlice ends a turn after a few events.
	ShortSlice Choice = "a short slice of work"
	// LateCheckpoint lets a turn end without a checkpoint.
	LateCheckpoint Choice = "a checkpoint put off"
	// CrashBeforeCommit kills a worker whose transaction is open.
	CrashBeforeCommit Choice = "a crash before the commit"
	// CrashAfterCommit kills a worker that never learns that it has committed.
	CrashAfterCommit Choice = "a crash in the commit"
	// Zombie replaces a worker, which then tries to commit.
	Zombie Choice = "a zombie worker"
	// Takeover kills a worker and gives one of its shards to another in mid-turn.
	Takeover Choice = "a shard taken over"
	// LostDisk empties a worker's disk before it starts.
	LostDisk Choice = "a lost disk"
	// SlowDisk puts off writing to the disk, while the worker goes on.
	SlowDisk Choice = "a slow disk"
	// Snapshot starts a snapshot, with its sweep and the compaction of the log.
	Snapshot Choice = "an early snapshot"
	// StaleLeader answers a worker that restores from a log that has since grown.
	StaleLeader Choice = "a leader from the past"
	// FastClock adds the ping of a producer whose clock is fast.
	FastClock Choice = "a producer with a fast clock"
	// Poison adds a record that is no event.
	Poison Choice = "a poison record"
)

// A Schedule makes a choice among n, where 0 is the plain one. For a run to end,
// it must not choose the others for ever.
type Schedule func(choice Choice, n int) int

func (s *Platform) choose(choice Choice, n int) int {
	if s.options.Schedule == nil || n < 2 {
		return 0
	}
	return s.options.Schedule(choice, n)
}

func (s *Platform) happens(choice Choice) bool { return s.choose(choice, 2) == 1 }
