package dashboards

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/telemetry"
)

var update = flag.Bool("update", false, "rewrite the generated files")

var databases = []alerts.Database{alerts.InfluxDB, alerts.Prometheus}

func defaultOptions(db alerts.Database) Options {
	return Options{Datasource: alerts.Datasource{Database: db}, Folder: DefaultFolder, Path: DefaultPath}
}

func export(t *testing.T, set *alerts.Set, o Options) map[string][]byte {
	t.Helper()
	files, err := Files(set, o)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// generated returns the committed files by their paths from the repository's root.
func generated(t *testing.T) map[string][]byte {
	files := map[string][]byte{
		"docs/metrics.md": []byte(telemetry.ReferencePage()),
		"docs/runbook.md": []byte(alerts.RunbookPage()),
	}
	for _, db := range databases {
		for path, content := range export(t, alerts.Defaults(), defaultOptions(db)) {
			switch path {
			case "provisioning/alerting/weir.yaml":
				files["alerts/"+string(db)+"/grafana.yaml"] = content
			case "prometheus/weir.yaml":
				files["alerts/prometheus/rules.yaml"] = content
			default:
				files["dashboards/"+string(db)+"/"+strings.TrimPrefix(path, "dashboards/")] = content
			}
		}
	}
	return files
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files := generated(t)
	if *update {
		if err := Write("..", files); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range files {
		got, _ := os.ReadFile(filepath.Join("..", path))
		if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
			t.Errorf("%s is stale; run: go generate ./dashboards", path)
		}
	}
	for _, pattern := range []string{"../dashboards/*/*.json", "../alerts/*/*.yaml"} {
		committed, _ := filepath.Glob(pattern)
		for _, path := range committed {
			if files[strings.TrimPrefix(filepath.ToSlash(path), "../")] == nil {
				t.Errorf("%s is no longer generated; delete it", path)
			}
		}
	}
}
