//go:build servers

package deliver_test

import (
	"testing"

	"github.com/weirlab/weir/fakes/servers"
)

func TestOnApacheKafka(t *testing.T) { testDelivery(t, servers.Address(t, "kafka")) }
