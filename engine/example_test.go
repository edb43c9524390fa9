package engine_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/control"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/state"
)

const examplePlatform = `
sources:
  topups: {key: msisdn, time: at, format: json, lateness: 0s, fields: {msisdn: string, at: timestamp, amount: decimal}}
channels:
  sms: {}`

const exampleTrigger = `
id: big-spender
source: topups
steps:
  - window: {sliding: 1h, set: {total: sum(amount)}}
  - filter: total > 30
notify: {channel: sms, text: "You topped up {{ total }} within an hour"}`

func orExit[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

// A Worker needs no broker: records and the clock go in, and checkpoints come out.
func ExampleWorker() {
	p := orExit(project.Parse(examplePlatform, diag.Place{File: "weir.yaml"}, "."))
	library := orExit(engine.NewLibrary(p))
	worker := orExit(engine.NewWorker(engine.Config{Library: library, Shards: 1, MemoryBudget: 64 << 20}))
	worker.Own(0, orExit(state.Open(&state.MemoryDisk{})))
	for offset, record := range orExit(control.Transcript(library.Compile, control.Request{Action: control.Submit, Text: exampleTrigger})) {
		worker.Control(engine.Record{Offset: int64(offset), Value: record})
	}

	topups, now := p.Input("topups"), time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC).UnixMilli()
	worker.SetClock(now)
	worker.SetPartitions(topups, 1)
	worker.Read(topups, 0, []engine.Record{
		{Offset: 0, Timestamp: now, Value: []byte(`{"msisdn": "+48500100200", "at": "2025-03-01 10:00", "amount": 20.00}`)},
		{Offset: 1, Timestamp: now, Value: []byte(`{"msisdn": "+48500100200", "at": "2025-03-01 10:40", "amount": 12.50}`)},
		// This one moves the watermark past the others.
		{Offset: 2, Timestamp: now, Value: []byte(`{"msisdn": "+48500100300", "at": "2025-03-01 11:00", "amount": 5.00}`)},
	})
	for worker.Advance(1000) {
	}

	for _, output := range orExit(worker.Checkpoint()).Outputs {
		var n engine.Notification
		if output.Topic == engine.NotificationsTopic && json.Unmarshal(output.Value, &n) == nil {
			fmt.Println(n.Time.UTC().Format(time.TimeOnly), n.To, n.Text)
		}
	}
	// Output: 10:40:00 +48500100200 You topped up 32.50 within an hour
}
