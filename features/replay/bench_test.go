package replay_test

import (
	"flag"
	"io"
	"testing"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/trigger"
	"github.com/weirlab/weir/features/replay"
)

var benchEvents = flag.Int("replay.events", 2_000_000, "how many events BenchmarkReplay replays")

// BenchmarkReplay takes the shop's transactions from a file to the report:
// 100,000 customers, and rows that are up to 5 s out of order. In "promotion"
// every event reads and writes state; "narrow" first filters out 11 in 12.
func BenchmarkReplay(b *testing.B) {
	promotion := example("shop", "promo-bonus")
	p, narrow := promotion.Project, promotion
	const text = `{id: narrow, source: transactions, notify: {channel: sms},
steps: [{filter: amount >= 12}, {window: {sliding: 1h, set: {times: count()}}}, {filter: times >= 3}, {cooldown: {for: 1d}}]}`
	narrow.Triggers = []trigger.File{{Text: text, Program: must(trigger.Compile(p, text, diag.Place{}))}}
	source := p.Input("transactions")
	for _, format := range formats {
		b.Run(format, func(b *testing.B) {
			files := []replay.File{writeRows(b, source, format, transactions(source, *benchEvents, 100_000, 5000)), writeText(b, p.Input("promotions"), promotions)}
			b.Run("promotion", func(b *testing.B) { measure(b, promotion, files) })
			b.Run("narrow", func(b *testing.B) { measure(b, narrow, files) })
		})
	}
}

func measure(b *testing.B, o replay.Options, files []replay.File) {
	for b.Loop() {
		recording := must(replay.ReadFiles(b.Context(), o, files, false))
		if err := must(recording.Play(b.Context(), replay.Cast{Triggers: o.Triggers})).Report(io.Discard); err != nil {
			b.Fatal(err)
		}
		recording.Close()
	}
	b.ReportMetric(float64(b.N**benchEvents)/b.Elapsed().Seconds(), "events/s")
}
