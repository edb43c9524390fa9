package steps

import "github.com/weirlab/weir/features/internal/world"

var faultSteps = []Step{
	{
		Pattern: `the generator for {name} (stops|starts)`, IsVirtual: true,
		Examples: []string{`the generator for "billing" stops`, `the generator for "billing" starts`},
		Summary:  "Stops or starts a source's pings and generated traffic. Its rows still go through.",
		Run:      func(w *world.World, c Call) error { return w.SetGeneratorStopped(c.Args[0], c.Args[1] == "stops") },
	},
	{
		Pattern: `the engine crashes`, IsVirtual: true,
		Examples: []string{`the engine crashes`},
		Summary:  "Loses all that is not checkpointed, then restarts.",
		Run:      func(w *world.World, _ Call) error { return w.Crash() },
	},
	{
		Pattern: `the engine is scaled to {n} workers?`, IsVirtual: true,
		Examples: []string{`the engine is scaled to 3 workers`},
		Summary:  "Changes the number of workers, which moves partitions and state between them.",
		Run:      func(w *world.World, c Call) error { return w.Scale(c.Count(0)) },
	},
	{
		Pattern: `the engine (stops|starts)`, IsVirtual: true,
		Examples: []string{`the engine stops`, `the engine starts`},
		Summary:  "Stops every worker, or starts them from the last checkpoint.",
		Run:      func(w *world.World, c Call) error { return w.SetStopped(c.Args[0] == "stops") },
	},
	{
		Pattern: `the engine is (paused|resumed)`, IsVirtual: true,
		Examples: []string{`the engine is paused`, `the engine is resumed`},
		Summary:  "Keeps a living engine from reading, so that lag builds up, or lets it go on.",
		Run:      func(w *world.World, c Call) error { return w.SetPaused(c.Args[0] == "paused") },
	},
	{
		Pattern: `checkpoints (start|stop) failing`, IsVirtual: true,
		Examples: []string{`checkpoints start failing`, `checkpoints stop failing`},
		Summary:  "Makes every commit fail, so that nothing is sent, or lets commits succeed again.",
		Run:      func(w *world.World, c Call) error { return w.SetCheckpointsFailing(c.Args[0] == "start") },
	},
	{
		Pattern: `the channel {name} (goes down|comes back)`, IsVirtual: true,
		Examples: []string{`the channel "sms" goes down`, `the channel "sms" comes back`},
		Summary:  "While a channel is down its webhook takes nothing. Its notifications are still sent, and are delivered once it is back, within its hours and unless they have expired.",
		Run:      func(w *world.World, c Call) error { return w.SetChannelDown(c.Args[0], c.Args[1] == "goes down") },
	},
	{
		Pattern: `the service {name} (goes down|comes back)`, IsVirtual: true,
		Examples: []string{`the service "profiles" goes down`, `the service "profiles" comes back`},
		Summary:  "While a service is down, the triggers that ask it wait, unless its `on_error` says otherwise.",
		Run:      func(w *world.World, c Call) error { return w.SetServiceDown(c.Args[0], c.Args[1] == "goes down") },
	},
	{
		Pattern: `{name} loses the next (?:{n} )?events?`, IsVirtual: true,
		Examples: []string{`"billing" loses the next 3 events`, `"billing" loses the next event`},
		Summary:  "The producer counts these events as sent, and Kafka never gets them.",
		Run: func(w *world.World, c Call) error {
			if c.Args[1] == "" {
				return w.Lose(c.Args[0], 1)
			}
			return w.Lose(c.Args[0], c.Count(1))
		},
	},
}
