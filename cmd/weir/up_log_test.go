package main

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/telemetry/monitor"
)

func TestUpPrintsErrorsAndTracesAlone(t *testing.T) {
	var out strings.Builder
	log := monitor.NewLog(monitor.Settings{Level: slog.LevelInfo}, "shop", "up", quietLog{&out})
	log.Info("routine")
	log.Error("broken")
	log.Traces([]engine.Trace{{Key: "ann"}})
	if got := out.String(); strings.Contains(got, "routine") || !strings.Contains(got, "broken") || !strings.Contains(got, `"ann"`) {
		t.Errorf("got\n%s\nwant the error and the trace", got)
	}
}
