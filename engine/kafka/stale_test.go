package kafka_test

import (
	"cmp"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
)

const staleNode = 0

type partitionID struct {
	topic     string
	partition int32
}

// A past is what the stale node knew when it was cut off, as the leader of everything.
type past struct {
	metadata *kmsg.MetadataResponse
	logs     map[partitionID]kmsg.FetchResponseTopicPartition
	names    map[[16]byte]string
}

func newClusterRig(t *testing.T) (*rig, *kfake.Cluster) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return newRigAt(t, platform, cluster.ListenAddrs()[staleNode]), cluster
}

func (r *rig) metadata() *kmsg.MetadataResponse {
	response, err := kmsg.NewPtrMetadataRequest().RequestWith(r.ctx, r.client)
	r.must(err)
	return response
}

func (r *rig) moveAll(cluster *kfake.Cluster, node int32) {
	for _, topic := range r.metadata().Topics {
		for _, p := range topic.Partitions {
			r.must(cluster.MoveTopicPartition(*topic.Topic, p.Partition, node))
		}
	}
}

func (r *rig) remember() past {
	p := past{r.metadata(), map[partitionID]kmsg.FetchResponseTopicPartition{}, map[[16]byte]string{}}
	for _, topic := range p.metadata.Topics {
		p.names[topic.TopicID] = *topic.Topic
		for _, partition := range topic.Partitions {
			asked := kmsg.NewFetchRequestTopicPartition()
			asked.Partition, asked.PartitionMaxBytes = partition.Partition, 1<<24
			request := kmsg.NewPtrFetchRequest()
			request.IsolationLevel, request.SessionEpoch = 1, -1
			request.Topics = []kmsg.FetchRequestTopic{{Topic: *topic.Topic, TopicID: topic.TopicID, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
			response, err := request.RequestWith(r.ctx, r.client.Broker(staleNode))
			r.must(err)
			p.logs[partitionID{*topic.Topic, partition.Partition}] = response.Topics[0].Partitions[0]
		}
	}
	return p
}

func (p past) answer(request kmsg.Request) kmsg.Response {
	switch request := request.(type) {
	case *kmsg.MetadataRequest:
		response := *p.metadata
		response.Version, response.Topics = request.Version, nil
		for _, topic := range p.metadata.Topics {
			for _, asked := range request.Topics {
				if asked.Topic != nil && *asked.Topic == *topic.Topic {
					response.Topics = append(response.Topics, topic)
				}
			}
		}
		return &response
	case *kmsg.FetchRequest:
		response := request.ResponseKind().(*kmsg.FetchResponse)
		for _, topic := range request.Topics {
			answered := kmsg.FetchResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, asked := range topic.Partitions {
				log := p.logs[partitionID{cmp.Or(topic.Topic, p.names[topic.TopicID]), asked.Partition}]
				if asked.FetchOffset > log.HighWatermark {
					log.ErrorCode, log.RecordBatches = kerr.OffsetOutOfRange.Code, nil
				}
				answered.Partitions = append(answered.Partitions, log)
			}
			response.Topics = append(response.Topics, answered)
		}
		return response
	}
	return nil
}

// outliveLeader counts three events under the stale node and three more under another.
func outliveLeader(r *rig, cluster *kfake.Cluster) past {
	w := r.worker("w")
	r.moveAll(cluster, staleNode)
	r.request("window: {sliding: 1h, set: {c: count()}}", "{{ n }}:{{ c }}")
	r.settle(w)
	var before past
	for n := 1; n <= 6; n++ {
		r.produce(r.record("calls", 0, int64(n)*1000, "ann", n))
		r.ping("calls", int64(n)*1000+1, 0, 1)
		r.settle(w)
		if n == 3 {
			before = r.remember()
			r.moveAll(cluster, 1)
		}
	}
	w.Kill()
	return before
}

func countOn(r *rig) {
	r.produce(r.record("calls", 0, 7000, "ann", 7))
	r.ping("calls", 7001, 0, 1)
	r.settle(r.worker("w"))
}

var sevenCounted = []string{"1:1", "2:2", "3:3", "4:4", "5:5", "6:6", "7:7"}

func TestABrokerThatAnswersFromThePastChangesNothing(t *testing.T) {
	r, cluster := newClusterRig(t)
	before := outliveLeader(r, cluster)
	var lies atomic.Int64
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := before.answer(request)
		if cluster.CurrentNode() != staleNode || response == nil {
			return nil, nil, false
		}
		lies.Add(1)
		return response, nil, true
	})
	countOn(r)
	r.expect(0, sevenCounted...)
	if lies.Load() == 0 {
		t.Error("the stale broker was never asked")
	}
}

// Here the metadata gives nothing away, as when only stale brokers can be asked for it.
func TestARestoreReachesWhatWasCommittedWhateverEndItIsTold(t *testing.T) {
	r, cluster := newClusterRig(t)
	before := outliveLeader(r, cluster)
	lies := map[int32]int{}
	cluster.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		topic := request.(*kmsg.FetchRequest).Topics[0]
		shard := topic.Partitions[0].Partition
		if cmp.Or(topic.Topic, before.names[topic.TopicID]) != r.topics.Own(engine.StateTopic) || lies[shard] == 3 {
			return nil, nil, false
		}
		lies[shard]++
		return before.answer(request), nil, true
	})
	countOn(r)
	r.expect(0, sevenCounted...)
}

func TestARestoreDoesNotBelieveACoordinatorFromThePast(t *testing.T) {
	r, cluster := newClusterRig(t)
	outliveLeader(r, cluster)
	// Its answers say that no transaction is open, and know of no later commit.
	var lies, claimsMeanwhile atomic.Int64
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		if _, isClaim := request.(*kmsg.EndTxnRequest); isClaim && lies.Load() > 0 && lies.Load() < 8 {
			claimsMeanwhile.Add(1)
		}
		asked, isOffsetFetch := request.(*kmsg.OffsetFetchRequest)
		if !isOffsetFetch || lies.Load() == 8 {
			return nil, nil, false
		}
		lies.Add(1)
		response := asked.ResponseKind().(*kmsg.OffsetFetchResponse)
		for _, group := range asked.Groups {
			answered := kmsg.OffsetFetchResponseGroup{Group: group.Group}
			for _, topic := range group.Topics {
				offsets := kmsg.OffsetFetchResponseGroupTopic{Topic: topic.Topic}
				for _, partition := range topic.Partitions {
					offsets.Partitions = append(offsets.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{Partition: partition})
				}
				answered.Topics = append(answered.Topics, offsets)
			}
			response.Groups = append(response.Groups, answered)
		}
		return response, nil, true
	})
	countOn(r)
	r.expect(0, sevenCounted...)
	if lies.Load() < 8 || claimsMeanwhile.Load() > 0 {
		t.Errorf("the worker went on after %d answers from the past", lies.Load())
	}
}

func TestALogThatANewLeaderHasCutOffStopsTheWorkerUntilItIsToldWhereToGoOn(t *testing.T) {
	r, cluster := newClusterRig(t)
	w := r.worker("w")
	r.request("", "{{ n }}")
	for n := 1; n <= 3; n++ {
		r.produce(r.record("calls", 1, 0, "ann", n))
	}
	r.settle(w)
	w.Kill()
	// The log has grown past the worker's offset again, so only the epochs can tell.
	topic := r.config.Prefix + "calls"
	r.must(cluster.MoveTopicPartition(topic, 1, (cluster.LeaderFor(topic, 1)+1)%3))
	r.produce(r.record("calls", 1, 0, "ann", 4), r.record("calls", 0, 0, "ann", 5))
	cluster.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		asked := request.(*kmsg.OffsetForLeaderEpochRequest).Topics[0]
		end := kmsg.OffsetForLeaderEpochResponseTopicPartition{Partition: 1, LeaderEpoch: asked.Partitions[0].LeaderEpoch, EndOffset: 2}
		response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
		response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{Topic: asked.Topic, Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{end}}}
		return response, nil, true
	})
	r.failure(w, "was read up to offset 3, and a new leader has cut it off at 2", "weir resume calls --partition 1 --from")

	calls := r.topics.Project.Input("calls")
	_, err := r.control().Resume(r.ctx, calls, 1, kafka.AtOffset(9))
	r.mentions(err, "they go from 0 to 4")
	_, err = r.control().Resume(r.ctx, calls, 1, kafka.AtOffset(3))
	r.must(err)
	r.settle(w)
	r.expect(0, "1", "2", "3", "4", "5")
}
