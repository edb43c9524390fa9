package broker

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestOldRecordsOutliveCompactionAndRestart(t *testing.T) {
	options := Options{DataDir: t.TempDir()}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	with := func(use func(*kgo.Client)) {
		b, err := Start(options)
		check(err)
		defer b.Close()
		client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr()))
		check(err)
		defer client.Close()
		use(client)
		b.Compact()
	}
	with(func(client *kgo.Client) {
		_, err := kadm.NewClient(client).CreateTopic(t.Context(), 1, 1, nil, "events")
		check(err)
		check(client.ProduceSync(t.Context(), &kgo.Record{Topic: "events", Value: []byte("old"), Timestamp: time.Now().AddDate(-1, 0, 0)}).FirstErr())
	})
	with(func(client *kgo.Client) {
		first, err := kadm.NewClient(client).ListStartOffsets(t.Context(), "events")
		check(err)
		end, err := kadm.NewClient(client).ListEndOffsets(t.Context(), "events")
		check(err)
		if from, until := first["events"][0].Offset, end["events"][0].Offset; from != 0 || until != 1 {
			t.Errorf("the topic holds offsets from %d until %d", from, until)
		}
	})
}
