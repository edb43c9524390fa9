package preprod

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
)

// DefaultRetention is that of Options.
const DefaultRetention = 5 * time.Minute

const (
	// sweepsKept is how many sweeps go by in one Retention.
	sweepsKept = 20
	// auditRetentions makes the default the hour that a worker reads when it starts.
	auditRetentions = 12
	// keptOutputs is how many offsets each partition of results keeps.
	keptOutputs = 20_000
)

// A janitor bounds what the embedded broker holds. The broker's own retention
// would also delete what nobody has read, and its compaction keeps the marker of
// every transaction for ever.
type janitor struct {
	*Environment
	admin *kadm.Client
	// ends holds where the partitions ended at each sweep, the latest last.
	ends      []kadm.ListedOffsets
	auditEnds []int64

	fetcher *kafka.Fetcher
	cursors []*kafka.Cursor
	// blocks holds, for each shard, the offsets of the state's blocks that have no tombstone.
	blocks []map[string]int64
}

func newJanitor(e *Environment) *janitor {
	j := &janitor{Environment: e, admin: kadm.NewClient(e.Control.Client), fetcher: kafka.NewFetcher(e.Control.Client)}
	for shard := range e.Project.Shards {
		j.cursors = append(j.cursors, &kafka.Cursor{Topic: j.own(engine.StateTopic), Partition: shard})
		j.blocks = append(j.blocks, map[string]int64{})
	}
	return j
}

func (j *janitor) own(topic engine.Topic) string { return j.Control.Topics.Own(topic) }

func (j *janitor) sweep(ctx context.Context) error {
	// The status is older than the ends, so it errs on the side of keeping.
	status := cmp.Or(j.worker.status.Load(), &engine.Status{})
	topics := []string{j.own(engine.AuditTopic), j.own(engine.NotificationsTopic), j.own(engine.WithheldTopic), j.own(engine.RejectsTopic)}
	for _, in := range j.Project.Inputs {
		topics = append(topics, in.Topic)
	}
	ends, err := j.admin.ListCommittedOffsets(ctx, topics...)
	if err = cmp.Or(err, ends.Error()); err != nil {
		return err
	}
	j.ends = append(j.ends[max(len(j.ends)-sweepsKept, 0):], ends)
	cuts := kadm.Offsets{}
	if j.auditEnds = append(j.auditEnds, j.endBefore(0, j.own(engine.AuditTopic), 0)); len(j.auditEnds) > sweepsKept*auditRetentions {
		cuts.AddOffset(j.own(engine.AuditTopic), 0, j.auditEnds[0], -1)
		j.auditEnds = j.auditEnds[1:]
	}
	j.cutInputs(cuts, status)
	if err := cmp.Or(j.cutOutputs(ctx, cuts, ends), j.cutState(ctx, cuts)); err != nil {
		return err
	}
	// A partition that has been cut further already refuses, which is as good.
	_, err = j.admin.DeleteRecords(ctx, cuts)
	return err
}

func (j *janitor) endBefore(sweeps int, topic string, partition int) int64 {
	if sweeps >= len(j.ends) {
		return 0
	}
	return j.ends[len(j.ends)-1-sweeps][topic][int32(partition)].Offset
}

// cutInputs compacts the tables once the engine has read them to their ends.
func (j *janitor) cutInputs(cuts kadm.Offsets, status *engine.Status) {
	hasNewRows, areTablesRead := false, true
	for _, p := range status.Partitions {
		if in := j.Project.Input(p.Input); in.IsTable {
			end := j.endBefore(0, in.Topic, p.Partition)
			hasNewRows, areTablesRead = hasNewRows || end > j.endBefore(1, in.Topic, p.Partition), areTablesRead && p.Offset >= end
		} else {
			cuts.AddOffset(in.Topic, int32(p.Partition), min(p.Offset, j.endBefore(sweepsKept, in.Topic, p.Partition)), -1)
		}
	}
	if hasNewRows && areTablesRead {
		j.embedded.Compact()
	}
}

// cutOutputs keeps every notification that some channel has yet to look at.
func (j *janitor) cutOutputs(ctx context.Context, cuts kadm.Offsets, ends kadm.ListedOffsets) error {
	var groups []string
	for _, channel := range j.Project.Channels {
		groups = append(groups, j.Project.DeliveryGroup(channel.Name))
	}
	delivered := j.admin.FetchManyOffsets(ctx, groups...)
	for _, role := range []engine.Topic{engine.NotificationsTopic, engine.WithheldTopic, engine.RejectsTopic} {
		for partition, end := range ends[j.own(role)] {
			cut := end.Offset - keptOutputs
			for _, group := range groups {
				if role == engine.NotificationsTopic {
					cut = min(cut, delivered[group].Fetched[end.Topic][partition].At)
				}
			}
			cuts.AddOffset(end.Topic, partition, max(cut, 0), -1)
		}
	}
	return ctx.Err()
}

// cutState finds each shard's oldest block that is still needed. Snapshots replace
// blocks from the oldest on, so nothing but tombstones and markers is before it.
func (j *janitor) cutState(ctx context.Context, cuts kadm.Offsets) error {
	if err := j.fetcher.Await(ctx, j.own(engine.StateTopic)); err != nil {
		return err
	}
	for shard, cursor := range j.cursors {
		blocks := j.blocks[shard]
		err := j.fetcher.ReadToEnd(ctx, cursor, false, func(batch kafka.Batch) error {
			for _, record := range batch.Records {
				if blocks[string(record.Key)] = record.Offset; record.Value == nil {
					delete(blocks, string(record.Key))
				}
			}
			return nil
		})
		if err != nil {
			return err
		} else if len(blocks) > 0 {
			cuts.AddOffset(cursor.Topic, int32(shard), slices.Min(slices.Collect(maps.Values(blocks))), -1)
		}
	}
	return nil
}
