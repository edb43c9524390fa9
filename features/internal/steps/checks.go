package steps

import (
	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/features/internal/world"
)

// takers gives, for each fate of a notification, those since the last check on it.
var takers = map[string]func(*world.World) ([]engine.Notification, error){
	"sent":      (*world.World).TakeSent,
	"withheld":  (*world.World).TakeWithheld,
	"delivered": (*world.World).TakeDelivered,
}

const fate = `(sent|withheld|delivered)`

var notificationChecks = []Step{
	{
		Pattern: `these notifications are ` + fate + `:?`, Takes: Table, Check: true,
		Examples: []string{`these notifications are sent:`, `these notifications are withheld:`, `these notifications are delivered:`},
		Below: `| to          | time  | total  |
| 77010000001 | 11:30 | 700.50 |`,
		Summary: "Settles, then checks all those since the last such check: no more and no fewer, in any order, on the columns given. " +
			"The columns are `id`, `trigger`, `version`, `channel`, `to`, `time`, `text`, `reason` and the triggers' fields.",
		Run: func(w *world.World, c Call) error {
			w.Expecting(int64(len(c.Table.Rows)))
			got, err := takers[c.Args[0]](w)
			if err != nil {
				return err
			}
			return w.ExpectTable(got, c.Table)
		},
	},
	{
		Pattern: `{n} notifications? (?:is|are) ` + fate, Check: true,
		Examples: []string{`3 notifications are sent`, `1 notification is sent`, `no notification is sent`, `no notification is withheld`, `2 notifications are delivered`},
		Summary:  "Settles, then counts those since the last such check.",
		Run: func(w *world.World, c Call) error {
			w.Expecting(c.Count(0))
			got, err := takers[c.Args[1]](w)
			if err != nil {
				return err
			}
			return w.ExpectCount(got, c.Count(0))
		},
	},
	{
		Pattern: `nothing is waiting`, Check: true,
		Examples: []string{`nothing is waiting`},
		Summary:  "Settles, then checks that no delay, window or pattern is still open, and that nothing waits for its time or for a channel's hours.",
		Run:      func(w *world.World, _ Call) error { return w.ExpectNothingWaiting() },
	},
	{
		Pattern: `these notifications have been sent by now:?`, Takes: Table, Check: true,
		Examples: []string{`these notifications have been sent by now:`},
		Below: `| to          | trigger |
| 77010000001 | thanks  |`,
		Summary: "Checks those since the last check, without settling. So it tests how long a notification really takes, and works while a trigger is held back.",
		Run: func(w *world.World, c Call) error {
			got, err := w.TakeSentSoFar()
			if err != nil {
				return err
			}
			return w.ExpectTable(got, c.Table)
		},
	},
	{
		Pattern: `no notification has been sent yet`, Check: true,
		Examples: []string{`no notification has been sent yet`},
		Summary:  "Likewise checks that none was sent since the last check.",
		Run: func(w *world.World, _ Call) error {
			got, err := w.TakeSentSoFar()
			if err != nil {
				return err
			}
			return w.ExpectCount(got, 0)
		},
	},
}

var platformChecks = []Step{
	{
		Pattern: `{n} events? (?:is|are) late`, Check: true,
		Examples: []string{`2 events are late`, `1 event is late`},
		Summary:  "Counts the late events since the last such check. A late event that no step expects fails the scenario.",
		Run:      func(w *world.World, c Call) error { return w.ExpectLate(c.Count(0)) },
	},
	{
		Pattern: `{n} events? (?:has|have) failed(?: with {text})?`, Check: true,
		Examples: []string{`2 events have failed`, `1 event has failed`, `1 event has failed with "division by zero"`},
		Summary: "Likewise for failed events, each of which must have the text in its reason. It moves no watermark, " +
			"so an event that fails in a trigger that waits is seen only after a check on notifications, or after the lateness has passed.",
		Run: func(w *world.World, c Call) error { return w.ExpectFailed(c.Count(0), c.Unescaped(1)) },
	},
	{
		Pattern: `the watermark is held by {name}`, Check: true, IsVirtual: true,
		Examples: []string{`the watermark is held by "billing"`},
		Summary:  "Checks that this source has the least watermark, either alone or because it has fallen behind the clock minus its lateness.",
		Run:      func(w *world.World, c Call) error { return w.ExpectWatermarkHeldBy(c.Args[0]) },
	},
}
