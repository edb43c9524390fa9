package editor

func traffic() *Schema {
	share := func(description string) *Schema { return scalar(description, "1%") }
	fields := named("How to make each field.", definition("field"))
	weekly := keys{}
	for _, day := range []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"} {
		weekly[day] = scalar("")
	}
	return object("The traffic that generators make.", keys{
		"rate":   scalar("How many events.", "50/s", "300/m"),
		"daily":  named(`Factors on the rate by time of day, such as "19:30".`, scalar("")),
		"weekly": object("Factors on the rate by day.", weekly),
		"bursts": list("Regular peaks.", object("", keys{
			"every": duration("How often."), "for": duration("How long."), "times": scalar("The factor on the rate."),
		}, "every", "for", "times")),
		"keys": object("Whose events they are.", keys{
			"population": scalar("A name under which inputs share keys."),
			"size":       scalar("How many keys. Default: 1000."),
			"hot":        object("Keys with more than their share.", keys{"count": scalar("How many."), "share": share("Their share of the events.")}, "count", "share"),
		}),
		"fields": fields,
		"journeys": list("Events that follow from one another.", object("", keys{
			"share": share("The events that start this journey."), "fields": fields,
			"then": list("What follows, in order.", object("", keys{
				"source": scalar("Default: the same."), "after": scalars("A duration, or the shortest and the longest."),
				"repeat": scalar("How many times."), "share": share("The journeys that get this far and go on."), "fields": fields,
			}, "after")),
		}, "share")),
		"out_of_order": share("Events that are delayed within the lateness."),
		"late":         share("Events that are delayed beyond it."),
		"duplicate":    share("Events that are sent twice."),
		"malformed":    share("Records that are no event."),
	})
}

func fieldTraffic() *Schema {
	bounded := func(own keys, required ...string) *Schema {
		return object("", merged(own, keys{"min": scalar("The least value."), "max": scalar("The greatest value.")}), required...)
	}
	return object("A value, a list to choose from, or a distribution.", keys{
		"weights":     named("Values with their weights.", scalar("")),
		"uniform":     list("The least and the greatest value.", scalar("")),
		"normal":      bounded(keys{"mean": scalar(""), "stddev": scalar("")}, "mean", "stddev"),
		"lognormal":   bounded(keys{"median": scalar(""), "sigma": scalar("")}, "median"),
		"exponential": bounded(keys{"mean": scalar("")}, "mean"),
		"population":  scalar("A key of this population."),
		"sequence":    scalar("A serial number behind this prefix."),
		"same":        scalar("This field of the event that started the journey."),
		"nil":         scalar("The share of events in which it is nil.", "10%"),
	}).or("string", "number", "boolean", "array")
}
