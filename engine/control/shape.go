package control

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weirlab/weir/engine/project"
)

// A Shape is the part of weir.yaml on which all of a platform's workers must agree,
// because stored state depends on it, or because it says whose platform this is.
type Shape struct {
	Timezone string         `avro:"timezone"`
	Inputs   []InputShape   `avro:"inputs"`
	Channels []ChannelShape `avro:"channels"`
}

// An InputShape describes a source or a table, under its stored name.
type InputShape struct {
	Name    string `avro:"name"`
	IsTable bool   `avro:"isTable"`
	Topic   string `avro:"topic"`
	Key     string `avro:"key"`
	// Time is empty for the record's timestamp.
	Time string `avro:"time"`
}

// A ChannelShape describes a channel that has a webhook.
type ChannelShape struct {
	Name string `avro:"name"`
	// Webhook is a hash of the address, which may hold a secret.
	Webhook string `avro:"webhook"`
	// DeliversFrom is where the partitions of the notifications topic ended when the
	// channel got its webhook.
	DeliversFrom []int64 `avro:"deliversFrom"`
}

// ShapeOf returns a project's shape. webhooks holds their hashes, by channel.
func ShapeOf(p *project.Project, webhooks map[string]string) Shape {
	shape := Shape{Timezone: p.Zone.String()}
	for _, in := range p.Inputs {
		row := in.Schema.Type
		shape.Inputs = append(shape.Inputs, InputShape{in.StoredName, in.IsTable, in.Topic, in.Key.Name(row), in.Time.Name(row)})
	}
	for _, channel := range p.Channels {
		if hash := webhooks[channel.Name]; hash != "" {
			shape.Channels = append(shape.Channels, ChannelShape{Name: channel.Name, Webhook: hash})
		}
	}
	return shape
}

// Input returns the one with a stored name, or nil.
func (s *Shape) Input(name string) *InputShape {
	if i := slices.IndexFunc(s.Inputs, func(in InputShape) bool { return in.Name == name }); i >= 0 {
		return &s.Inputs[i]
	}
	return nil
}

// Channel returns the named one, or nil.
func (s *Shape) Channel(name string) *ChannelShape {
	if i := slices.IndexFunc(s.Channels, func(c ChannelShape) bool { return c.Name == name }); i >= 0 {
		return &s.Channels[i]
	}
	return nil
}

// An Aspect is a way in which two shapes can differ.
type Aspect int

// The aspects. Only an addition takes nothing from what the platform has done so far.
const (
	Addition Aspect = iota
	Removal
	// Renaming is an input that has gone, and whose topic another name reads.
	Renaming
	OtherTopic
	OtherKey
	OtherSetting
)

// A Difference is one way in which weir.yaml departs from a recorded shape.
type Difference struct {
	Aspect Aspect
	// Input, which is a stored name, or Channel says what it is about. Both may be empty.
	Input, Channel string
	Text           string
}

// Differences compares the recorded shape with that of a weir.yaml.
func (s *Shape) Differences(own Shape) []Difference {
	var all []Difference
	if s.Timezone != own.Timezone {
		all = append(all, Difference{OtherSetting, "", "", fmt.Sprintf("the time zone is %s, and was %s", own.Timezone, s.Timezone)})
	}
	for _, recorded := range s.Inputs {
		all = append(all, recorded.differences(own)...)
	}
	for _, in := range own.Inputs {
		if s.Input(in.Name) == nil {
			all = append(all, Difference{Addition, in.Name, "", in.title() + " is new"})
		}
	}
	for _, recorded := range s.Channels {
		switch channel := own.Channel(recorded.Name); {
		case channel == nil:
			all = append(all, Difference{Removal, "", recorded.Name, fmt.Sprintf("the webhook of the channel %q is gone", recorded.Name)})
		case channel.Webhook != recorded.Webhook:
			all = append(all, Difference{OtherSetting, "", recorded.Name, fmt.Sprintf("the webhook of the channel %q has another address", recorded.Name)})
		}
	}
	for _, channel := range own.Channels {
		if s.Channel(channel.Name) == nil {
			all = append(all, Difference{Addition, "", channel.Name, fmt.Sprintf("the webhook of the channel %q is new", channel.Name)})
		}
	}
	return all
}

func (in InputShape) kind() string {
	if in.IsTable {
		return "table"
	}
	return "source"
}

func (in InputShape) title() string { return fmt.Sprintf("the %s %q", in.kind(), in.Name) }

func (in InputShape) differences(own Shape) (all []Difference) {
	note := func(aspect Aspect, text string) {
		all = append(all, Difference{aspect, in.Name, "", in.title() + " " + text})
	}
	now := own.Input(in.Name)
	if now == nil {
		if i := slices.IndexFunc(own.Inputs, func(other InputShape) bool { return other.Topic == in.Topic }); i >= 0 {
			note(Renaming, fmt.Sprintf("is gone, and %q would read its topic again from the start; to rename it, give that one `was: %s`", own.Inputs[i].Name, in.Name))
		} else {
			note(Removal, "is gone")
		}
		return all
	}
	if now.IsTable != in.IsTable {
		note(OtherSetting, "has become a "+now.kind())
	}
	if now.Topic != in.Topic {
		note(OtherTopic, fmt.Sprintf("reads the topic %q, and has read %q", now.Topic, in.Topic))
	}
	if now.Key != in.Key {
		note(OtherKey, fmt.Sprintf("has the key %q, and had %q", now.Key, in.Key))
	}
	if now.Time != in.Time {
		const fallback = "the record's timestamp"
		note(OtherSetting, fmt.Sprintf("takes its time from %s, and took it from %s", cmp.Or(now.Time, fallback), cmp.Or(in.Time, fallback)))
	}
	return all
}
