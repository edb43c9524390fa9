package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/calendar"
)

const startOfDay = 1_740_960_000_000

func callAt(offset int, time, stamp int64) engine.Record {
	return engine.Record{Offset: int64(offset), Timestamp: stamp, Value: fmt.Appendf(nil, `{"who": "ann", "at": %d, "seconds": 1}`, time)}
}

// fastLog returns a log in which a minority is fast, and when each record really came.
func fastLog(random *rand.Rand, delay int64) (records []engine.Record, came []int64, isGood []bool) {
	skew := []int64{10 * calendar.Second, calendar.Minute, 20 * calendar.Minute, 50 * calendar.Minute}[random.IntN(4)]
	now := int64(startOfDay)
	add := func(record engine.Record, good bool) {
		records, came, isGood = append(records, record), append(came, now), append(isGood, good)
	}
	for range 30 {
		for range 5 + random.IntN(30) {
			now += random.Int64N(200)
			// Good events use up most of the lateness of 30 s.
			add(callAt(len(records), now-delay-random.Int64N(28_000), now), true)
		}
		for range random.IntN(5) {
			fast := callAt(len(records), now+skew, now+skew)
			if random.IntN(3) == 0 {
				fast.Headers = []engine.Header{{Key: engine.PingHeader, Value: strconv.AppendInt(nil, now+skew-30_000, 10)}}
			}
			add(fast, false)
		}
	}
	return records, came, isGood
}

func TestAMinorityOfFastProducersMakesNoGoodEventLate(t *testing.T) {
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 0))
		downtime := []int64{0, 70 * calendar.Second, 3 * calendar.Hour}[seed%3]
		// Some sources hand over their events minutes after they have happened.
		records, came, isGood := fastLog(random, int64(seed/3%2)*5*calendar.Minute)
		c := clusterOf(t, "shards: 2"+twoSources+plainChannel, "", "")
		calls := c.library.Project().Input("calls")
		w := c.workers[engine.ReaderOf(calls, 0, 2)]
		for from := 0; from < len(records); {
			to := min(from+1+random.IntN(20), len(records))
			clock, isEnd := came[to-1], true
			if downtime > 0 {
				clock, isEnd = came[len(came)-1]+downtime, to == len(records)
			}
			w.SetClock(clock)
			w.Take(calls, 0, engine.Fetched{Records: records[from:to], Next: int64(to), IsEnd: isEnd})
			from = to
		}
		checkpoint, err := w.Checkpoint()
		mustSucceed(t, err)
		for _, output := range checkpoint.Outputs {
			if output.Topic != engine.RejectsTopic {
				continue
			}
			if reject := decodeEach[engine.Reject](t, []engine.Record{{Value: output.Value}})[0]; isGood[reject.Offset] {
				t.Fatalf("seed %d: record %d: %s", seed, reject.Offset, reject.Reason)
			}
		}
		offset, _ := w.Offset(calls, 0)
		if watermark := w.Status().Watermarks["calls"]; offset != int64(len(records)) || watermark < came[len(came)-1]-7*calendar.Minute {
			t.Fatalf("seed %d: it stopped at offset %d of %d, with the watermark at %d", seed, offset, len(records), watermark)
		}
	}
}

func TestAProducerThatIsFastAndAloneStillMovesTheWatermark(t *testing.T) {
	c := clusterOf(t, twoSources+plainChannel, "", "")
	calls := c.library.Project().Input("calls")
	w := c.workers[engine.ReaderOf(calls, 0, 2)]
	fast := c.clock + 20*calendar.Minute
	w.Take(calls, 0, engine.Fetched{Records: []engine.Record{callAt(0, fast, fast)}, Next: 1, IsEnd: true})
	if got := w.Status().Watermarks["calls"]; got != c.clock-calls.Lateness {
		t.Errorf("the watermark is %d ms behind the clock", c.clock-got)
	}
}
