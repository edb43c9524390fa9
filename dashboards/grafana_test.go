//go:build servers

package dashboards

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/weirlab/weir/alerts"
)

// TestRealGrafana needs Docker and an image, so it may skip in CI too.
func TestRealGrafana(t *testing.T) {
	image := os.Getenv("WEIR_TEST_GRAFANA_IMAGE")
	if image == "" {
		t.Skip("set WEIR_TEST_GRAFANA_IMAGE, for example to grafana/grafana:12.2.0")
	}
	var files []testcontainers.ContainerFile
	for path, content := range export(t, alerts.Defaults(), defaultOptions(alerts.InfluxDB)) {
		files = append(files, testcontainers.ContainerFile{Reader: strings.NewReader(string(content)), ContainerFilePath: "/etc/grafana/" + path, FileMode: 0o644})
	}
	container, err := testcontainers.Run(t.Context(), image, testcontainers.WithExposedPorts("3000/tcp"), testcontainers.WithFiles(files...),
		testcontainers.WithWaitStrategy(wait.ForHTTP("/api/health")))
	testcontainers.CleanupContainer(t, container)
	check(t, err)
	address, err := container.PortEndpoint(t.Context(), "3000/tcp", "http")
	check(t, err)

	asAdmin := func(path, body string, answer any) {
		request, err := http.NewRequest(http.MethodPost, address+path, strings.NewReader(body))
		check(t, err)
		request.SetBasicAuth("admin", "admin")
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		check(t, json.NewDecoder(response.Body).Decode(answer))
	}
	var account struct {
		ID  json.Number
		Key string
	}
	asAdmin("/api/serviceaccounts", `{"name": "weir", "role": "Editor"}`, &account)
	asAdmin("/api/serviceaccounts/"+account.ID.String()+"/tokens", `{"name": "test"}`, &account)
	grafana := Grafana{address, account.Key}
	has := func(dashboards, rules int) func() bool {
		return func() bool {
			foundDashboards, _ := grafana.list(t.Context(), "/api/search?type=dash-db")
			foundRules, _ := grafana.list(t.Context(), "/api/v1/provisioning/alert-rules")
			return len(foundDashboards) == dashboards && len(foundRules) == rules
		}
	}
	eventually(t, "Grafana has loaded the files", has(7, 11))
	for range 2 {
		_, err := grafana.Push(t.Context(), alertsOf(t, "name: shop\nsources: {calls: {key: id, fields: {id: string}}}"), defaultOptions(alerts.InfluxDB))
		check(t, err)
	}
	eventually(t, "Grafana has the pushed project beside them", has(14, 22))
}
