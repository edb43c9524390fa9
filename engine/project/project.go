// Package project reads weir.yaml, which describes a platform: its sources,
// tables, services and channels. All durations and times are in milliseconds.
package project

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/yamldoc"
)

// A Project is a checked weir.yaml. It is never changed after loading, so
// scenarios that run at once can share it.
type Project struct {
	// Name prefixes Weir's own topics.
	Name string
	// Dir is the folder that paths are relative to.
	Dir  string
	Zone *time.Location
	// Inputs holds the sources and the tables, sorted by name.
	Inputs   []*Input
	Services []*Service
	Channels []*Channel
	// Shards is the fixed number of parts that keys are hashed to.
	Shards   int
	Kafka    Kafka
	Registry Registry
	// Metrics, Logs and Alerts are those sections as written, or nil. The
	// packages that use them read them.
	Metrics, Logs, Alerts *yamldoc.Node
	// Engine is nil unless live scenarios may test an engine that is not Weir.
	Engine *Engine
}

// An Engine is one that is not Weir.
type Engine struct {
	// Notifications is the topic that it writes, as JSON objects.
	Notifications string
	// Wait is the longest that a check waits for it.
	Wait int64
}

// Topic returns the name of one of Weir's own topics, such as "notifications".
func (p *Project) Topic(role string) string { return p.Name + "." + role }

// DeliveryGroup returns the consumer group that takes a channel's notifications to its webhook.
func (p *Project) DeliveryGroup(channel string) string { return p.Topic("deliver." + channel) }

// ownRoles end the names of the topics that Weir writes.
var ownRoles = []string{"audit", "clock", "control", "exchange", "notifications", "rates", "rejects", "state", "withheld"}

// IsOwnTopic reports whether Weir itself writes a topic.
func (p *Project) IsOwnTopic(topic string) bool {
	return slices.ContainsFunc(ownRoles, func(role string) bool { return p.Topic(role) == topic })
}

// Format is how an input's records are encoded.
type Format string

// The formats of an input.
const (
	Avro Format = "avro"
	JSON Format = "json"
)

// An Input is a source or a table.
type Input struct {
	Name string
	// Was holds its earlier names, oldest first.
	Was []string
	// StoredName is the first name that it had. All that is stored goes by that one.
	StoredName string
	// Place is where weir.yaml names it.
	Place diag.Place
	// Index is the position in Project.Inputs.
	Index   int
	IsTable bool
	Topic   string
	Format  Format
	// Partitions is 0 unless weir.yaml states it.
	Partitions int
	Schema     *schema.Schema
	// Key locates the key field: its position in the schema, then in each
	// nested record on the way.
	Key schema.Path
	// Time locates the event time. If it is empty, the record's timestamp is.
	Time schema.Path
	// HasWatermark is true for every source, and for a table with a lateness.
	HasWatermark bool
	Lateness     int64
	// MaxAhead is 0, for no limit, only on a table that has no watermark.
	MaxAhead int64
	// IdleAfter is 0 when it is off.
	IdleAfter int64
	// TTL is 0 when a table's rows never expire.
	TTL int64
	// Traffic and Audit are those sections as written, or nil.
	Traffic, Audit *yamldoc.Node
}

// A Service answers lookups from outside the platform, in JSON.
type Service struct {
	Name   string
	Schema *schema.Schema
	// Cache is for how much event time an answer is reused.
	Cache int64
	// URL, or DSN and Query, say where to ask. ${VARIABLES} are not yet expanded.
	URL, DSN, Query string
	// Headers go with each HTTP request. ${VARIABLES} are not yet expanded.
	Headers map[string]string
	// Timeout bounds one attempt, and Concurrency the attempts in flight.
	Timeout     int64
	Concurrency int
	OnError     OnError
	// Answers is that section as written, or nil. Only fakes read it.
	Answers *yamldoc.Node
}

// OnError says what becomes of an event whose service is down.
type OnError string

// The values of OnError.
const (
	WaitOnError OnError = "wait"
	FailOnError OnError = "fail"
	MissOnError OnError = "miss"
)

// A Channel is a way to reach people, with its contact policy.
type Channel struct {
	Name string
	// Webhook is empty if there is none. ${VARIABLES} are not yet expanded.
	Webhook string
	// Headers go with each call of the webhook. ${VARIABLES} are not yet expanded.
	Headers map[string]string
	// Timeout bounds one call, and Concurrency the calls in flight.
	Timeout     int64
	Concurrency int
	// Hours is nil when the channel is always open.
	Hours *calendar.Hours
	// Wait is how far in event time the policy waits for a trigger that is behind the others.
	Wait int64
	// Steps is the policy as written, or nil. The trigger package compiles it.
	Steps *yamldoc.Node
}

// Input returns the named source or table, or nil.
func (p *Project) Input(name string) *Input {
	return named(p.Inputs, name, func(in *Input) string { return in.Name })
}

// InputOnceNamed returns the source or table that has a name, or has had it, or nil.
func (p *Project) InputOnceNamed(name string) *Input {
	for _, in := range p.Inputs {
		if in.Name == name || slices.Contains(in.Was, name) {
			return in
		}
	}
	return nil
}

// ErrNoInput reports a name that is neither a source's nor a table's.
var ErrNoInput = errors.New("there is no source or table")

// FindInput is Input for a name that a user gave.
func (p *Project) FindInput(name string) (*Input, error) {
	var names []string
	for _, in := range p.Inputs {
		if names = append(names, in.Name); in.Name == name {
			return in, nil
		}
	}
	return nil, fmt.Errorf("%w %s%s", ErrNoInput, diag.Quote(name), diag.Suggest(name, names))
}

// Service returns the named service, or nil.
func (p *Project) Service(name string) *Service {
	return named(p.Services, name, func(s *Service) string { return s.Name })
}

// Channel returns the named channel, or nil.
func (p *Project) Channel(name string) *Channel {
	return named(p.Channels, name, func(c *Channel) string { return c.Name })
}

func named[T Input | Service | Channel](all []*T, name string, nameOf func(*T) string) *T {
	for _, each := range all {
		if nameOf(each) == name {
			return each
		}
	}
	return nil
}
