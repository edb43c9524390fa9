package kafka

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A broker that is cut off from the controllers goes on describing the cluster as it
// was. So a second one is asked too, and of two leaders the one with the later epoch counts.

const (
	metadataAge = 2 * time.Second
	// secondOpinionWait is how long a silent broker may hold up an answer that another has given.
	secondOpinionWait = 500 * time.Millisecond
	metadataTimeout   = 10 * time.Second
)

type topicInfo struct {
	id [16]byte
	// leaders is by partition.
	leaders []leader
}

type leader struct{ broker, epoch int32 }

// with returns what is known of a topic after another description of it.
func (t topicInfo) with(news topicInfo) topicInfo {
	merged := topicInfo{id: news.id, leaders: slices.Clone(t.leaders)}
	for partition, l := range news.leaders {
		if partition == len(merged.leaders) {
			merged.leaders = append(merged.leaders, l)
		} else if l.epoch >= merged.leaders[partition].epoch {
			merged.leaders[partition] = l
		}
	}
	return merged
}

// describe leaves out the topics that do not exist.
func describe(ctx context.Context, client *kgo.Client, names []string) (map[string]topicInfo, error) {
	return describeBy(ctx, client, names, 2)
}

// describeBy is describe with the word of some number of brokers, if there are that many.
func describeBy(ctx context.Context, client *kgo.Client, names []string, brokers int) (map[string]topicInfo, error) {
	responses := askBrokers(ctx, client, names, brokers)
	if len(responses) == 0 {
		// This also finds the brokers, if the client knows none yet.
		response, err := metadataRequest(names).RequestWith(ctx, client)
		if err != nil {
			return nil, err
		}
		responses = append(askBrokers(ctx, client, names, brokers), response)
	}
	topics := map[string]topicInfo{}
	for _, response := range responses {
		for _, topic := range response.Topics {
			if err := kerr.ErrorForCode(topic.ErrorCode); err != nil && !kerr.IsRetriable(err) {
				return nil, fatal(fmt.Errorf("the topic %q: %w", *topic.Topic, err))
			}
			info := topicInfo{id: topic.TopicID, leaders: make([]leader, len(topic.Partitions))}
			for _, partition := range topic.Partitions {
				info.leaders[partition.Partition] = leader{partition.Leader, partition.LeaderEpoch}
			}
			known, isKnown := topics[*topic.Topic]
			if len(info.leaders) > 0 && (!isKnown || known.id == info.id) {
				topics[*topic.Topic] = known.with(info)
			}
		}
	}
	return topics, nil
}

func metadataRequest(names []string) *kmsg.MetadataRequest {
	request := kmsg.NewPtrMetadataRequest()
	// A nil list would ask for every topic.
	request.Topics = []kmsg.MetadataRequestTopic{}
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: new(name)})
	}
	return request
}

// askBrokers asks one more broker than it wants answers. It asks none of a cluster of one.
func askBrokers(ctx context.Context, client *kgo.Client, names []string, wanted int) (responses []*kmsg.MetadataResponse) {
	brokers := client.DiscoveredBrokers()
	if len(brokers) < 2 {
		return nil
	}
	asked := rand.Perm(len(brokers))[:min(wanted+1, len(brokers))]
	answers := make(chan *kmsg.MetadataResponse, len(asked))
	for _, i := range asked {
		go func() {
			// Cancelling a request would close a connection that others use.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), metadataTimeout)
			defer cancel()
			response, err := metadataRequest(names).RequestWith(ctx, brokers[i])
			if err != nil {
				response = nil
			}
			answers <- response
		}()
	}
	var enough <-chan time.Time
	for open := len(asked); open > 0 && len(responses) < wanted; open-- {
		select {
		case response := <-answers:
			if response != nil {
				responses, enough = append(responses, response), time.After(secondOpinionWait)
			}
		case <-enough:
			return responses
		case <-ctx.Done():
			return nil
		}
	}
	return responses
}

// Await makes topics known to the Fetcher, waiting for any that are being created.
func (f *Fetcher) Await(ctx context.Context, names ...string) error {
	f.follow(names)
	for {
		if err := f.refresh(ctx); err != nil {
			return err
		}
		missing := slices.IndexFunc(names, func(name string) bool { return f.Partitions(name) == 0 })
		if missing < 0 {
			return nil
		}
		if err := pause(ctx, retryPause); err != nil {
			return fmt.Errorf("waiting for the topic %q: %w", names[missing], err)
		}
	}
}

func (f *Fetcher) follow(names []string) {
	for _, name := range names {
		if f.Partitions(name) == 0 {
			f.topics[name] = topicInfo{}
		}
	}
}

// Partitions returns how many partitions a topic had a moment ago.
func (f *Fetcher) Partitions(topic string) int { return len(f.topics[topic].leaders) }

func (f *Fetcher) refresh(ctx context.Context) error {
	topics, err := describe(ctx, f.client, slices.Collect(maps.Keys(f.topics)))
	for name, topic := range topics {
		known := f.topics[name]
		if areOtherTopics(known.id, topic.id) {
			return madeAgain(name)
		}
		f.topics[name] = known.with(topic)
	}
	if err == nil {
		f.refreshed = time.Now()
	}
	return err
}

// areOtherTopics allows for ids that are not known, and for brokers too old to give any.
func areOtherTopics(a, b [16]byte) bool { return a != b && a != [16]byte{} && b != [16]byte{} }
