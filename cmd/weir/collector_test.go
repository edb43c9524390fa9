package main

import (
	"path/filepath"
	"runtime/debug"
	"testing"
)

func TestScenariosKeepTheCallersMemoryLimit(t *testing.T) {
	const limit = 1 << 30
	t.Setenv("GOMEMLIMIT", "1GiB")
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	if out, err := execute(t, "test", filepath.Join("starter", "features")); err != nil {
		t.Fatal(err, out)
	}
	if got := debug.SetMemoryLimit(-1); got != limit {
		t.Errorf("the limit became %d", got)
	}
}
