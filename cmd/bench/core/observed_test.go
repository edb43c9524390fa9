//go:build unix

package core_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weirlab/weir/cmd/bench/core"
	"github.com/weirlab/weir/cmd/bench/workload"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
)

// BenchmarkObservability compares a run that has metrics, an audited producer and
// 100 watched keys that never come with one that has none of them. The two take
// turns, and the median of their ratios counts, so that a busy machine hurts both.
func BenchmarkObservability(b *testing.B) {
	spec := workload.Spec{Events: 2_000_000, Keys: 1_000_000, Partitions: 8}
	bare := jobOf(b, spec, workload.Triggers...)
	bare.Workers = 1
	observed := bare
	bare.IsUnobserved, observed.Producer = true, "gateway-1"
	for i := range 100 {
		observed.Watched = append(observed.Watched, fmt.Sprint("7799000", 1000+i))
	}
	byEntity := observed
	var err error
	platform := strings.Replace(spec.Platform(), "    key:", "    audit: {by: country}\n    key:", 1)
	if byEntity.Project, err = project.Parse(platform, diag.Place{}, "."); err != nil {
		b.Fatal(err)
	}
	cost := func(job core.Job) float64 {
		job.Dir = b.TempDir()
		before := cpuSeconds()
		if _, err := core.Run(job); err != nil {
			b.Fatal(err)
		}
		return cpuSeconds() - before
	}
	var inTotal, withEntities []float64
	for b.Loop() {
		base := cost(bare)
		inTotal, withEntities = append(inTotal, base/cost(observed)), append(withEntities, base/cost(byEntity))
	}
	for unit, ratios := range map[string][]float64{"%lost": inTotal, "%lost-by-entity": withEntities} {
		slices.Sort(ratios)
		b.ReportMetric(100*(1-ratios[len(ratios)/2]), unit)
	}
	b.ReportMetric(0, "ns/op")
}
