//go:build servers

package kafka_test

import (
	"testing"

	"github.com/weirlab/weir/fakes/servers"
)

func brokerAddress(t *testing.T) string { return servers.Address(t, "kafka") }
