package kafka

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// startProducer ends whatever an earlier run of the worker has left open.
func (s *session) startProducer(ctx context.Context) error {
	admin := kadm.NewClient(s.client)
	// Starting the producer makes the coordinator forget the last outcome.
	last, err := s.lastTransaction(ctx, admin)
	if kerr.IsRetriable(err) {
		return err
	}
	id, _, startErr := s.client.ProducerID(ctx)
	// Without a known outcome, or from brokers too old to tell one, there is nothing to repeat.
	if startErr != nil || err != nil || last.State == "Empty" || last.ProducerID != id {
		return startErr
	}
	hanging, err := s.partitionsLeftOpen(ctx, admin, id)
	if err != nil || len(hanging) == 0 {
		return err
	}
	commits := strings.HasSuffix(last.State, "Commit")
	s.config.Log.Warn("the brokers left the last transaction without markers; writing them", "committed", commits)
	return s.writeMarkers(ctx, hanging, commits)
}

// lastTransaction waits for the coordinator, which a new cluster starts on first use.
func (s *session) lastTransaction(ctx context.Context, admin *kadm.Client) (kadm.DescribedTransaction, error) {
	for {
		described, err := admin.DescribeTransactions(ctx, s.transactionalID())
		last := described[s.transactionalID()]
		if err = cmp.Or(err, last.Err); !kerr.IsRetriable(err) || pause(ctx, retryPause) != nil {
			return last, err
		}
	}
}

func (s *session) partitionsLeftOpen(ctx context.Context, admin *kadm.Client, producer int64) (kadm.TopicsSet, error) {
	topics, err := describe(ctx, s.client, namesOf(slices.DeleteFunc(s.topics.Specs(s.config.Shards), func(spec TopicSpec) bool { return spec.IsInput })))
	if err != nil {
		return nil, err
	}
	own, hanging := kadm.TopicsSet{}, kadm.TopicsSet{}
	for name, topic := range topics {
		for number := range topic.leaders {
			own.Add(name, int32(number))
		}
	}
	described, err := admin.DescribeProducers(ctx, own)
	described.EachProducer(func(p kadm.DescribedProducer) {
		if p.ProducerID == producer && p.CurrentTxnStartOffset >= 0 {
			hanging.Add(p.Topic, p.Partition)
		}
	})
	described.EachPartition(func(p kadm.DescribedProducersPartition) { err = cmp.Or(err, p.Err) })
	return hanging, err
}

// writeMarkers ends an empty transaction over some partitions and the group. A
// marker closes whatever its producer has open in a partition.
func (s *session) writeMarkers(ctx context.Context, partitions kadm.TopicsSet, commits bool) error {
	id, epoch, err := s.addOffsets(ctx)
	if err != nil {
		return err
	}
	add, end := kmsg.NewPtrAddPartitionsToTxnRequest(), kmsg.NewPtrEndTxnRequest()
	add.TransactionalID, add.ProducerID, add.ProducerEpoch = s.transactionalID(), id, epoch
	end.TransactionalID, end.ProducerID, end.ProducerEpoch, end.Commit = add.TransactionalID, id, epoch, commits
	for topic, numbers := range partitions {
		add.Topics = append(add.Topics, kmsg.AddPartitionsToTxnRequestTopic{Topic: topic, Partitions: slices.Collect(maps.Keys(numbers))})
	}
	err = retry(ctx, func() (code int16, _ error) {
		response, err := add.RequestWith(ctx, s.client)
		if err != nil {
			return 0, err
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				code = cmp.Or(code, partition.ErrorCode)
			}
		}
		return code, nil
	})
	if err != nil {
		return err
	}
	return retry(ctx, func() (int16, error) {
		response, err := end.RequestWith(ctx, s.client)
		if err != nil {
			return 0, err
		}
		return response.ErrorCode, nil
	})
}
