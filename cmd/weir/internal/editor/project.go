package editor

import (
	"maps"

	"github.com/weirlab/weir/alerts"
)

func projectSchema() *Schema {
	s := object("A Weir project: what comes in, and how people are reached.", keys{
		"name":     scalar("Prefixes Weir's own topics. Default: weir."),
		"timezone": scalar("An IANA zone. Default: UTC.", "Europe/Warsaw"),
		"shards":   integer("The parts that keys are hashed to. It is fixed once the platform has state. Default: 16."),
		"sources":  named("The streams of events, by name.", input(nil)),
		"tables":   named("The streams whose latest row for each key can be looked up.", input(keys{"ttl": duration("When a row expires. Default: never.")})),
		"services": named("What can be asked about a key.", service()),
		"channels": named("Where notifications go.", object("", merged(callKeys(), keys{
			"webhook": scalar("The URL that takes each notification."),
			"hours":   scalar("The local hours outside which notifications wait.", "08:00-21:00"),
			"wait":    duration("How far the policy waits for a trigger that is behind the others. Default: 1m."),
			"steps":   steps("The contact policy, over every trigger's notifications, keyed by the recipient."),
		}))),
		"kafka": object("How to reach the brokers.", keys{
			"brokers":            scalars("Each broker's host:port."),
			"replication_factor": integer("That of Weir's own topics. Default: the brokers'."),
			"tls":                tls(),
			"sasl": object("The login.", merged(login(), keys{"mechanism": choice("", "plain", "scram-sha-256", "scram-sha-512")}),
				"mechanism", "username", "password"),
		}),
		"registry": object("How to reach the schema registry.", merged(login(), keys{
			"url": scalar("Its address."), "kind": choice("Default: confluent.", "confluent", "hortonworks"), "tls": tls(),
		})),
		"engine": object("An engine other than Weir's, for `weir test --on live`.", keys{
			"notifications": scalar("The topic of its notifications."), "wait": duration("How long a check waits for it."),
		}, "notifications"),
		"metrics": metrics(), "logs": logs(), "alerts": alertSettings(),
	}, "sources")
	s.Definitions = keys{"traffic": traffic(), "field": fieldTraffic()}
	return s
}

func merged(first, second keys) keys {
	maps.Copy(first, second)
	return first
}

func recordKeys() keys {
	return keys{
		"fields": named("The fields and their types. A ? makes one nullable.", scalar("", "string", "int", "float", "decimal", "bool", "timestamp", "duration")),
		"schema": scalar("The path of an .avsc file, instead of fields."),
	}
}

func callKeys() keys {
	return keys{
		"headers":     named("HTTP headers.", scalar("")),
		"timeout":     duration("For one call."),
		"concurrency": integer("The calls in flight for each worker. Default: 16."),
	}
}

func login() keys {
	return keys{"username": scalar(""), "password": scalar("Best given as a ${VARIABLE}.")}
}

func tls() *Schema {
	return object("true, or the PEM files.", keys{
		"ca": scalar("The authorities to trust."), "cert": scalar("The client's certificate."), "key": scalar("The client's key."),
	}).or("boolean")
}

func input(own keys) *Schema {
	return object("", merged(merged(recordKeys(), own), keys{
		"key":        scalar("The key field."),
		"was":        scalars("Its earlier names, oldest first. With them it keeps its state and its place in the topic."),
		"time":       scalar("The field with the event time. Default: the record's timestamp."),
		"lateness":   duration("How far out of order events may come. Default for a source: 30s."),
		"topic":      scalar("Default: the name."),
		"format":     choice("Default: avro.", "avro", "json"),
		"partitions": integer("Where Weir creates the topic."),
		"max_ahead":  duration("How far past its arrival an event may be dated. Default: 1h."),
		"idle_after": duration("Moves the watermark of a partition that is quiet for this long. Default: off."),
		"audit":      object("The audit of completeness.", keys{"by": scalar("A field by which to count.")}),
		"traffic":    definition("traffic"),
	}), "key")
}

func service() *Schema {
	return object("", merged(merged(recordKeys(), callKeys()), keys{
		"url":      scalar("The address, with {key} in it."),
		"sql":      object("A PostgreSQL query, instead of url.", keys{"dsn": scalar("Best given as a ${VARIABLE}."), "query": scalar("With $1 for the key.")}, "dsn", "query"),
		"on_error": choice("What becomes of an event while the service is down. Default: wait.", "wait", "fail", "miss"),
		"cache":    duration("For how much event time an answer is reused. Default: 0s."),
		"answers":  named(`What the fake answers, by key. "*" stands for any other.`, named("", nil)),
	}))
}

func metrics() *Schema {
	return object("Where measurements go.", keys{
		"listen":   scalar("A further host:port for /metrics."),
		"interval": duration("Between writes to InfluxDB, from 1s to 1m. Default: 10s."),
		"influxdb": object("", keys{
			"url": scalar("Its address."), "token": scalar("Best given as a ${VARIABLE}."), "org": scalar("For 2.x only."), "bucket": scalar("Default: weir."),
		}, "url"),
	})
}

func logs() *Schema {
	search := object("The server that keeps the log.", merged(login(), keys{
		"url": scalar("Its address."), "index": scalar("The start of each day's index. Default: <name>-logs."), "api_key": scalar("Instead of a username and a password."),
	}), "url")
	return object("Where the log goes.", keys{"level": choice("Default: info.", "debug", "info", "warn", "error"), "elasticsearch": search, "opensearch": search})
}

func alertSettings() *Schema {
	all := keys{
		"grafana":  scalar("Where links lead."),
		"receiver": scalar("A contact point that Grafana has."),
		"labels":   named("Labels for every alert.", scalar("")),
	}
	known := keys{
		"for":       duration("How long the fault must last."),
		"threshold": scalar("A percentage, a duration or a count, as the alert needs."),
		"minimum":   scalar("The rate per minute below which the alert stays quiet."),
	}
	for name, settings := range alerts.Settings() {
		own := keys{}
		for _, key := range settings {
			if own[key] = known[key]; own[key] == nil {
				own[key] = named("Thresholds of their own, or off.", scalar(""))
			}
		}
		all[name] = object("The alert's settings, or off.", own).or("string", "boolean")
	}
	return object("The alerts' thresholds and routing.", all)
}
