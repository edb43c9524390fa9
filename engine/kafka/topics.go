package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry/monitor"
)

// maxRecordBytes leaves room for a batch's own bytes.
const maxRecordBytes = engine.MaxOutputBytes + 1<<20

// Topics names a platform's topics and its consumer group.
type Topics struct {
	Project *project.Project
	// Prefix goes in front of every name, so that platforms can share brokers.
	Prefix string
}

// Own returns the name of one of Weir's own topics.
func (t Topics) Own(topic engine.Topic) string { return t.Prefix + t.Project.Topic(string(topic)) }

// Input returns the topic of a source or table.
func (t Topics) Input(in *project.Input) string { return t.Prefix + in.Topic }

func (t Topics) inputs() []string {
	names := make([]string, len(t.Project.Inputs))
	for i, in := range t.Project.Inputs {
		names[i] = t.Input(in)
	}
	return names
}

// Group returns the consumer group of the workers.
func (t Topics) Group() string { return t.Own("workers") }

// A TopicSpec is a topic as Weir would create it.
type TopicSpec struct {
	Name string
	// Partitions is -1 for the brokers' default.
	Partitions int32
	Configs    map[string]string
	// IsInput marks a topic that is the users' to configure.
	IsInput bool
	// needs is what an existing topic must satisfy.
	needs requirement
}

type requirement uint8

const (
	exactPartitions requirement = 1 << iota
	// keepsAll forbids retention, and everyRecord compaction.
	keepsAll
	everyRecord
	largeRecords
	// stamped has the brokers date each record.
	stamped
)

// Specs describes the topics of a platform with the given number of shards.
func (t Topics) Specs(shards int) []TopicSpec {
	const week, eightDays, forever = "604800000", "691200000", "-1"
	own := func(topic engine.Topic, partitions int, retention string, needs requirement) TopicSpec {
		configs := map[string]string{"cleanup.policy": "delete", "retention.ms": retention, "retention.bytes": "-1", "unclean.leader.election.enable": "false"}
		if needs&largeRecords != 0 {
			configs["max.message.bytes"] = strconv.Itoa(maxRecordBytes)
		}
		return TopicSpec{Name: t.Own(topic), Partitions: int32(partitions), Configs: configs, needs: needs}
	}
	state := own(engine.StateTopic, shards, forever, exactPartitions|keepsAll|largeRecords)
	exchange := own(engine.ExchangeTopic, shards, forever, exactPartitions|keepsAll|everyRecord|largeRecords)
	// Brokers free whole segments only, and most of these two topics is soon obsolete.
	state.Configs["cleanup.policy"], state.Configs["segment.bytes"], exchange.Configs["segment.bytes"] = "compact", "67108864", "67108864"
	specs := []TopicSpec{
		state, exchange,
		own(engine.ControlTopic, 1, forever, exactPartitions|keepsAll|everyRecord),
		own(engine.NotificationsTopic, min(shards, 4), week, everyRecord),
		own(engine.WithheldTopic, 1, week, everyRecord),
		own(engine.RejectsTopic, 1, week, everyRecord|largeRecords),
		own(engine.AuditTopic, 1, eightDays, exactPartitions|everyRecord),
		own(monitor.RatesTopic, 1, eightDays, exactPartitions|everyRecord),
	}
	for _, in := range t.Project.Inputs {
		spec := TopicSpec{Name: t.Input(in), Partitions: int32(cmp.Or(in.Partitions, -1)), Configs: map[string]string{}, IsInput: true}
		if in.IsTable {
			spec.Configs["cleanup.policy"] = "compact"
		}
		specs = append(specs, spec)
	}
	return specs
}

// EnsureTopics creates the topics that are missing, and refuses existing ones
// whose settings would lose data. replication is 0 for the brokers' default.
func EnsureTopics(ctx context.Context, client *kgo.Client, specs []TopicSpec, replication int, log *slog.Logger) error {
	existing, err := describe(ctx, client, namesOf(specs))
	if err != nil {
		return err
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	for _, spec := range specs {
		if len(existing[spec.Name].leaders) > 0 {
			continue
		}
		topic := kmsg.NewCreateTopicsRequestTopic()
		topic.Topic, topic.NumPartitions, topic.ReplicationFactor = spec.Name, spec.Partitions, int16(cmp.Or(replication, -1))
		for _, name := range slices.Sorted(maps.Keys(spec.Configs)) {
			topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: new(spec.Configs[name])})
		}
		if request.Topics = append(request.Topics, topic); spec.IsInput {
			log.Warn("creating the missing topic of a source or table", "topic", spec.Name)
		}
	}
	if len(request.Topics) > 0 {
		response, err := request.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		for _, topic := range response.Topics {
			// Another worker may have been quicker.
			if err := kerr.ErrorForCode(topic.ErrorCode); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
				return fatal(fmt.Errorf("creating the topic %q: %w %s", topic.Topic, err, *cmp.Or(topic.ErrorMessage, new(""))))
			}
		}
	}
	// Brokers answer before they serve a new topic.
	if err := NewFetcher(client).Await(ctx, namesOf(specs)...); err != nil {
		return err
	}
	return checkTopics(ctx, client, specs, existing)
}

func namesOf(specs []TopicSpec) []string {
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = spec.Name
	}
	return names
}

func checkTopics(ctx context.Context, client *kgo.Client, specs []TopicSpec, existing map[string]topicInfo) error {
	specs = slices.DeleteFunc(slices.Clone(specs), func(spec TopicSpec) bool { return spec.IsInput || len(existing[spec.Name].leaders) == 0 })
	described, err := kadm.NewClient(client).DescribeTopicConfigs(ctx, namesOf(specs)...)
	if err != nil {
		return err
	}
	var refusals []error
	for _, spec := range specs {
		topic, err := described.On(spec.Name, nil)
		if err = cmp.Or(err, topic.Err); err != nil {
			return fmt.Errorf("reading the settings of the topic %q: %w", spec.Name, err)
		}
		configs := map[string]string{}
		for _, config := range topic.Configs {
			configs[config.Key] = config.MaybeValue()
		}
		for _, fault := range spec.faults(len(existing[spec.Name].leaders), configs) {
			refusals = append(refusals, fmt.Errorf("the topic %q %s", spec.Name, fault))
		}
	}
	return fatal(errors.Join(refusals...))
}

func (spec TopicSpec) faults(partitions int, configs map[string]string) (faults []string) {
	refuse := func(name, harm string) {
		faults = append(faults, fmt.Sprintf("has %s=%s, which %s; set it to %s", name, configs[name], harm, spec.Configs[name]))
	}
	if spec.needs&exactPartitions != 0 && partitions != int(spec.Partitions) {
		faults = append(faults, fmt.Sprintf("has %d partitions and needs %d; `shards` in weir.yaml cannot change once a platform has run", partitions, spec.Partitions))
	}
	policy := configs["cleanup.policy"]
	if spec.needs&everyRecord != 0 && strings.Contains(policy, "compact") {
		refuse("cleanup.policy", "keeps only the last record of each key")
	}
	if spec.needs&keepsAll != 0 {
		for _, name := range []string{"retention.ms", "retention.bytes"} {
			if strings.Contains(policy, "delete") && configs[name] != "-1" {
				refuse(name, "deletes records that Weir still needs")
			}
		}
		if configs["unclean.leader.election.enable"] == "true" {
			refuse("unclean.leader.election.enable", "can undo a commit")
		}
	}
	if size, _ := strconv.Atoi(configs["max.message.bytes"]); spec.needs&largeRecords != 0 && size < maxRecordBytes {
		refuse("max.message.bytes", "is too small for the largest event")
	}
	if spec.needs&stamped != 0 && configs["message.timestamp.type"] != spec.Configs["message.timestamp.type"] {
		refuse("message.timestamp.type", "hides the brokers' clock")
	}
	return faults
}
