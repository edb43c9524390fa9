// Package broker runs a Kafka broker inside the process, on loopback.
//
// It is franz-go's kfake: it has transactions, groups and compaction, but one
// node, no replication and no check of timestamps, and it holds its topics in
// memory unless it has a data folder.
package broker

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// Options set up a Broker. The zero value is a free port and no data folder.
type Options struct {
	Port int
	// DataDir keeps topics, offsets and transactions from one start to the next.
	DataDir string
}

// A Broker is a running broker. The cluster's methods inject faults and close it.
type Broker struct{ *kfake.Cluster }

// Start returns once the broker takes connections.
func Start(o Options) (*Broker, error) {
	// Java's admin client crashes on kfake's answer to this request, and can do without it.
	versions := kversion.Tip()
	versions.SetMaxKeyVersion(kmsg.DescribeTopicPartitions.Int16(), -1)
	options := []kfake.Opt{
		kfake.MaxVersions(versions),
		kfake.Ports(o.Port),
		// kfake applies retention to compacted topics too, and by the records'
		// timestamps, so the usual 7 days would drop state and a scenario's events.
		// It also frees whole segments only, and keeps a file open for each.
		kfake.BrokerConfigs(map[string]string{"log.retention.ms": "-1", "log.segment.bytes": "1048576"}),
	}
	if o.DataDir != "" {
		options = append(options, kfake.DataDir(o.DataDir))
	}
	cluster, err := kfake.NewCluster(options...)
	if err != nil {
		return nil, fmt.Errorf("starting the embedded Kafka broker: %w", err)
	}
	return &Broker{cluster}, nil
}

// Addr returns the broker's host:port.
func (b *Broker) Addr() string { return b.ListenAddrs()[0] }
