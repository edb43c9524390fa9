//go:build servers

package preprod_test

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/moby/moby/client"

	"github.com/weirlab/weir/fakes/preprod"
	"github.com/weirlab/weir/fakes/preprod/containers"
	"github.com/weirlab/weir/fakes/servers"
)

var localImages = map[containers.Part]string{containers.Kafka: "weir-test/kafka", containers.InfluxDB: "weir-test/influxdb"}

// useDocker points testcontainers at the tests' own engine, and checks that the test leaves it empty.
func useDocker(t *testing.T) {
	t.Setenv("DOCKER_HOST", servers.Address(t, "docker"))
	t.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true")
	t.Setenv("TESTCONTAINERS_HOST_OVERRIDE", "127.0.0.1")
	docker, err := client.New(client.FromEnv)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer docker.Close()
		left, err := docker.ContainerList(context.Background(), client.ContainerListOptions{All: true})
		networks, networksErr := docker.NetworkList(context.Background(), client.NetworkListOptions{Filters: client.Filters{}.Add("type", "custom")})
		if err != nil || networksErr != nil || len(left.Items)+len(networks.Items) > 0 {
			t.Errorf("left behind: %v %v (%v, %v)", left.Items, networks.Items, err, networksErr)
		}
	})
}

func (r *rig) get(address string) string {
	response, err := http.Get(address)
	r.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.must(err)
	return string(body)
}

func TestContainersTurnAnEventIntoANotificationAndMetrics(t *testing.T) {
	useDocker(t)
	r := start(t, preprod.Options{Containers: &containers.Options{
		Images: localImages, Without: []containers.Part{containers.Grafana, containers.OpenSearch}, Progress: t.Output(),
	}})
	r.push("orders", `{"id": "ann", "amount": 1000}`)
	r.awaitText("Ann 1")
	query := url.Values{"db": {r.Servers.InfluxDB.Bucket}, "q": {`SELECT sum("value") FROM "weir_notifications" WHERE "trigger" = 'counter'`}}
	one := regexp.MustCompile(`"values":\[\["[^"]+",1\]\]`)
	r.await("the notification in InfluxDB", func() bool { return one.MatchString(r.get(r.Servers.InfluxDB.URL + "/query?" + query.Encode())) })
}

func TestAContainerThatFailsShowsItsOutputAndLeavesNothing(t *testing.T) {
	useDocker(t)
	// Without its variables, the InfluxDB image is a Kafka that ends at once.
	_, err := containers.Start(t.Context(), containers.Options{
		Images: map[containers.Part]string{containers.Kafka: localImages[containers.InfluxDB]}, Without: []containers.Part{containers.InfluxDB, containers.OpenSearch},
	})
	if err == nil || !strings.Contains(err.Error(), "kafka did not start") || !strings.Contains(err.Error(), "unbound variable") {
		t.Errorf("got %v", err)
	}
}
