//go:build servers && unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirlab/weir/engine"
	"github.com/weirlab/weir/engine/kafka"
	"github.com/weirlab/weir/engine/registry"
	"github.com/weirlab/weir/fakes/servers"
)

// A cluster is a deployment on three brokers and Apicurio. Its workers use TLS and SCRAM.
// Brokers are numbered from 1, in the order of the workers' bootstrap list.
type cluster struct {
	*deployment
	// public connects as the workers do, so it also reaches a broker that is cut off.
	public *kgo.Client
	// prefix names the source's schema in the registry.
	prefix []byte
}

func deployOnCluster(t *testing.T, deadline time.Duration, platform string, triggers []string) *cluster {
	folder := servers.Address(t, "cluster")
	addresses := func(listener string) []string {
		text, err := os.ReadFile(filepath.Join(folder, listener))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Fields(string(text))
	}
	connections := fmt.Sprintf(`kafka:
  brokers: %s
  tls: {ca: %q}
  sasl: {mechanism: scram-sha-512, username: weir, password: weir-secret}
registry: {url: %q}
`, strings.Join(addresses("public"), ","), filepath.Join(folder, "ca.pem"), servers.Address(t, "apicurio"))
	// Six seconds are the least that brokers accept by default.
	at := site{brokers: addresses("internal"), connections: connections, workerTimeout: 6 * time.Second, deadline: deadline}
	c := &cluster{deployment: deploy(t, at, platform, triggers)}

	p := c.topics.Project
	options, err := kafka.ClientOptions(p.Kafka)
	c.must(err)
	c.public, err = kgo.NewClient(options...)
	c.must(err)
	t.Cleanup(c.public.Close)
	schemas, err := registry.New(p.Registry)
	c.must(err)
	defer schemas.Close()
	c.prefix, err = schemas.Register(c.ctx, p.Inputs[0].Topic, p.Inputs[0].Schema)
	c.must(err)
	return c
}

// grantDocumentedRights gives the workers' user what docs/operations.md lists, and no more.
func (c *cluster) grantDocumentedRights() {
	own, source := c.topics.Own(""), c.topics.Project.Inputs[0].Topic
	allow := func(pattern kadm.ACLPattern, operations ...kadm.ACLOperation) *kadm.ACLBuilder {
		return kadm.NewACLs().Allow("User:weir").ResourcePatternType(pattern).Operations(operations...)
	}
	for _, rights := range []*kadm.ACLBuilder{
		allow(kadm.ACLPatternPrefixed, kadm.OpCreate, kadm.OpDescribeConfigs, kadm.OpRead, kadm.OpWrite).Topics(own),
		allow(kadm.ACLPatternLiteral, kadm.OpDelete).Topics(c.topics.Own(engine.ExchangeTopic)),
		allow(kadm.ACLPatternPrefixed, kadm.OpRead).Groups(own),
		allow(kadm.ACLPatternPrefixed, kadm.OpWrite).TransactionalIDs(own),
		allow(kadm.ACLPatternLiteral, kadm.OpRead).Topics(source),
	} {
		results, err := c.admin.CreateACLs(c.ctx, rights)
		c.must(err)
		for _, result := range results {
			c.must(result.Err)
		}
	}
	// Brokers learn of the rights in order, so the last one stands for all.
	for i := range c.brokers {
		c.until("each broker knows the rights", func() bool { return len(c.leadersAccordingTo(i+1, source)) > 0 })
	}
}

// leadersAccordingTo returns the leaders of a topic's partitions, as one broker tells them to a worker.
func (c *cluster) leadersAccordingTo(broker int, topic string) (leaders []int) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	response, err := request.RequestWith(c.ctx, c.public.SeedBrokers()[broker-1])
	if err != nil {
		return nil
	}
	for _, partition := range response.Topics[0].Partitions {
		leaders = append(leaders, int(partition.Leader))
	}
	return leaders
}

// claimsState reports whether a broker believes that it leads some of the state topic.
func (c *cluster) claimsState(broker int) bool {
	return slices.Contains(c.leadersAccordingTo(broker, c.topics.Own(engine.StateTopic)), broker)
}

// takeAway kills a broker's "link", which cuts it off, or the "broker" itself, and waits
// until the controller has given it up. It returns what undoes that.
func (c *cluster) takeAway(part string, broker int) (bringBack func()) {
	target := fmt.Sprint("cluster/", part, broker)
	isAway := true
	bringBack = func() {
		if isAway {
			isAway = false
			c.servers("restart", target)
		}
	}
	// A test that fails must leave the cluster whole for the next.
	c.Cleanup(bringBack)
	c.servers("kill", target)
	c.until(fmt.Sprint("broker ", broker, " was given up"), func() bool {
		metadata, err := c.admin.BrokerMetadata(c.ctx)
		return err == nil && !slices.Contains(metadata.Brokers.NodeIDs(), int32(broker))
	})
	return bringBack
}

// awaitWhole waits until all replicas are in sync, and each broker leads its share again.
func (c *cluster) awaitWhole() {
	c.until("the cluster was whole", func() bool {
		_, electionErr := c.admin.ElectLeaders(c.ctx, kadm.ElectPreferredReplica, nil)
		topics, err := c.admin.ListTopicsWithInternal(c.ctx)
		isWhole := cmp.Or(electionErr, err) == nil
		topics.EachPartition(func(p kadm.PartitionDetail) {
			isWhole = isWhole && len(p.ISR) == len(c.brokers) && p.Leader == p.Replicas[0]
		})
		return isWhole
	})
}
