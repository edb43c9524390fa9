package main

import (
	"os"
	"runtime/debug"
)

// tuneCollector yields to GOGC and GOMEMLIMIT.
func tuneCollector(percent int, limitBytes int64) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limitBytes)
	}
}
