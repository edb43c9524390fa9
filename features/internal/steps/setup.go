package steps

import "github.com/weirlab/weir/features/internal/world"

const thePlatform = "the platform"

var setupSteps = []Step{
	{
		Pattern: thePlatform + `:?`, Takes: Doc, IsVirtual: true,
		Examples: []string{`the platform:`},
		Below: `"""
sources:
  topups: {key: msisdn, fields: {msisdn: string, amount: decimal}}
channels:
  sms: {}
"""`,
		Summary: "Uses this instead of the nearest weir.yaml. Paths in it start at the feature's folder, or else at the project's.",
		Run:     func(w *world.World, c Call) error { return w.UsePlatform(c.Doc) },
	},
	{
		Pattern: `the time is {name}`, IsVirtual: true,
		Examples: []string{`the time is "2025-03-01 10:00"`, `the time is "10:00:05.250"`, `the time is "2025-03-01T09:00:00Z"`},
		Summary:  "Sets the clock, which starts at 2025-01-06 00:00 local time. Once an event is in, it only goes forward.",
		Run:      func(w *world.World, c Call) error { return w.SetTime(c.Args[0]) },
	},
	{
		Pattern:  `(\d+(?:\.\d+)?) (millisecond|second|minute|hour|day|week)s? pass(?:es)?`,
		Examples: []string{`10 minutes pass`, `1 hour passes`, `250 milliseconds pass`, `30 seconds pass`, `30 days pass`},
		Summary:  "Moves the clock. Time costs only what happens in it. A day is 24 hours here.",
		Run: func(w *world.World, c Call) error {
			duration, err := scale(c.Args[0], c.Args[1])
			if err != nil {
				return err
			}
			return w.Pass(duration)
		},
	},
}

var triggerSteps = []Step{
	{
		Pattern:  `I submit the trigger {name}`,
		Examples: []string{`I submit the trigger "auto-pay"`},
		Summary:  "Submits the trigger with this id from triggers/. Earlier events are settled first, and see the old version.",
		Run:      func(w *world.World, c Call) error { return w.SubmitFile(c.Args[0]) },
	},
	{
		Pattern: `I submit the trigger:?`, Takes: Doc,
		Examples: []string{`I submit the trigger:`},
		Below: `"""
id: thanks
source: topups
notify: {channel: sms}
"""`,
		Summary: "Submits a trigger that is written in the scenario. An id that is already there is replaced, and keeps its state.",
		Run:     func(w *world.World, c Call) error { return w.Submit(c.Doc) },
	},
	{
		Pattern: `I submit the trigger, dropping its unpaired state:?`, Takes: Doc,
		Examples: []string{`I submit the trigger, dropping its unpaired state:`},
		Below: `"""
id: thanks
source: topups
notify: {channel: sms}
"""`,
		Summary: "Replaces a trigger with a version that lacks some of its stateful steps, as `--drop-state` does. The other steps keep their state.",
		Run:     func(w *world.World, c Call) error { return w.SubmitDropping(c.Doc) },
	},
	{
		Pattern:  `I reset the trigger {name}`,
		Examples: []string{`I reset the trigger "auto-pay"`},
		Summary:  "Starts a submitted trigger empty, as `--reset` does. Earlier events are settled first.",
		Run:      func(w *world.World, c Call) error { return w.Reset(c.Args[0]) },
	},
	{
		Pattern:  `I submit all triggers`,
		Examples: []string{`I submit all triggers`},
		Summary:  "Submits every file in triggers/. A scenario starts with none.",
		Run:      func(w *world.World, _ Call) error { return w.SubmitAll() },
	},
	{
		Pattern:  `I withdraw the trigger {name}`,
		Examples: []string{`I withdraw the trigger "auto-pay"`},
		Summary:  "Withdraws a trigger, with its state and whatever waits in it. Earlier events are settled first.",
		Run:      func(w *world.World, c Call) error { return w.Withdraw(c.Args[0]) },
	},
	{
		Pattern: `this trigger is rejected with {text}:?`, Takes: Doc, Check: true,
		Examples: []string{`this trigger is rejected with "amount":`},
		Below: `"""
id: typo
source: topups
steps:
  - filter: amout > 100
notify: {channel: sms}
"""`,
		Summary: "Checks that the engine rejects the trigger, with this text in the reason.",
		Run:     func(w *world.World, c Call) error { return w.ExpectRejection(c.Unescaped(0), c.Doc) },
	},
}
