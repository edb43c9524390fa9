//go:build !servers

package kafka_test

import (
	"testing"

	"github.com/weirlab/weir/fakes/broker"
)

func brokerAddress(t *testing.T) string {
	b, err := broker.Start(broker.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b.Addr()
}
