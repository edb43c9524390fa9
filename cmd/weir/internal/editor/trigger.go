package editor

func triggerSchema() *Schema {
	return object("A trigger: events go through its steps, and what passes them notifies.", keys{
		"id":          scalar("The trigger's name. Submitting it again replaces the trigger and keeps its state."),
		"description": scalar("What the trigger is for."),
		"source":      scalars("The source whose events start it, or a list of them."),
		"steps":       steps("The steps, in order."),
		"shadow":      boolean("Withhold every notification."),
		"active": object("When it notifies. State builds up before.", keys{
			"from": scalar("The start, included.", "2025-03-01 10:00"), "until": scalar("The end, not included.", "2025-04-01"),
		}),
		"notify": object("The notification.", keys{
			"channel": scalar("A channel of weir.yaml."),
			"to":      scalar("An expression for the recipient. Default: the event's key."),
			"text":    scalar("Text with expressions in {{ }}."),
			"fields":  named("Further fields, as expressions.", scalar("")),
			"expires": duration("The age at which it is withheld."),
		}, "channel"),
	}, "id", "source", "notify")
}

func steps(description string) *Schema {
	by := scalars("The key: an expression or a list of them. Default: the event's key.")
	starts := scalar("With 1mo, an expression for the day of the month on which the period starts.")
	period := func(description string) *Schema { return scalar(description, "1h", "1d", "1w", "1mo") }
	set := func(description string) *Schema { return named(description, scalar("")) }
	pattern := func(description string) *Schema {
		return object(description, keys{
			"source": scalar("The source of the awaited event."),
			"within": duration("How long to wait."),
			"where":  scalar("A condition on both events."),
			"as":     scalar("The name of the awaited event. Default: next."),
			"match":  scalars("What of the awaited event must equal `by`. Default: its key."),
			"by":     by,
		}, "source", "within")
	}
	return list(description, object("One step.", keys{
		"filter": scalar("Goes on only if this condition is true."),
		"set":    set("Adds values."),
		"delay":  duration("Goes on this much later."),
		"previous": object("Adds the values of the key's last event.", keys{
			"set": set("The values to remember."), "within": duration("The age at which they are forgotten."), "by": by,
		}, "set"),
		"lookup": object("Adds a table's row or a service's answer.", keys{
			"from": scalar("A table or a service."), "as": scalar("The name of the row."), "by": by,
		}, "from"),
		"window": object("Adds aggregates.", keys{
			"sliding":  duration("Covers this event and those less than this old."),
			"tumbling": period("Covers a calendar period."),
			"hopping":  duration("Covers this long from the start of each period of `every`."),
			"every":    period("How often a hopping window starts."),
			"session":  duration("Ends this long after its last event."),
			"set":      set("Aggregates: count, sum, avg, min, max, first, last, distinct, list, median, stddev."),
			"emit":     choice("Whether each event goes on, or the last one when the window closes.", "each", "close"),
			"starts":   starts, "by": by,
		}),
		"followed_by":     pattern("Goes on when a matching event follows."),
		"not_followed_by": pattern("Goes on when no matching event has followed in time."),
		"limit": object("Passes the first events of each period.", keys{
			"count": integer("How many."), "per": period("A calendar period. Default: ever."), "starts": starts, "by": by,
		}, "count"),
		"cooldown": object("Passes one event, then none for a while.", keys{"for": duration("How long."), "by": by}, "for"),
		"holdout": object("Withholds the notifications of a control group.", keys{
			"percent": scalar("The group's share, from 0 to 100."), "salt": scalar("Picks the group. Default: the trigger's id."), "by": by,
		}, "percent"),
	}))
}
