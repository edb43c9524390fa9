package dashboards

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
)

// Options say where in Grafana the dashboards and alerts go.
type Options struct {
	// Datasource's UID is that of one that exists. If it is empty, an export
	// provisions one and a push looks for one.
	Datasource alerts.Datasource
	// Folder is a title.
	Folder string
	// DatabaseURL is where Grafana reaches a data source that an export provisions,
	// and Bucket is InfluxDB's. Both have defaults, and may hold ${VARIABLES} of
	// Grafana's environment.
	DatabaseURL, Bucket string
	// Path is where Grafana will find the exported dashboards.
	Path string
}

// What Options default to on the command line.
const (
	DefaultFolder = "Weir"
	DefaultPath   = "/etc/grafana/dashboards"
)

// TokenVariable is where Grafana finds the token of a provisioned InfluxDB data source.
const TokenVariable = "INFLUXDB_TOKEN"

var uidForm = regexp.MustCompile(`^[A-Za-z0-9_-]{1,40}$`)

// check refuses what would keep Grafana from starting.
func (o Options) check() error {
	var problems []error
	databases := []string{string(alerts.InfluxDB), string(alerts.Prometheus)}
	if name := string(o.Datasource.Database); name != databases[0] && name != databases[1] {
		problems = append(problems, fmt.Errorf("unknown data source %q%s", name, diag.Suggest(name, databases)))
	}
	if o.Datasource.UID != "" && !uidForm.MatchString(o.Datasource.UID) {
		problems = append(problems, errors.New(`a data source's uid has up to 40 letters, digits, "-" and "_"`))
	}
	if o.Folder == "" || o.Folder != strings.TrimSpace(o.Folder) || len(o.Folder) > 189 ||
		strings.Contains(o.Folder, "/") || strings.EqualFold(o.Folder, "General") {
		problems = append(problems, fmt.Errorf(`%s cannot be the folder; give a title of up to 189 bytes, other than "General", with no "/" and no space at its ends`, diag.Quote(o.Folder)))
	}
	if o.DatabaseURL != "" && (strings.Contains(o.DatabaseURL, "@") || !project.IsAddress(o.DatabaseURL) && !strings.Contains(o.DatabaseURL, "${")) {
		problems = append(problems, errors.New("the data source's address must be a URL like http://host:8086, with no login in it"))
	}
	return errors.Join(problems...)
}

// Files returns an export's files by their paths, which have slashes.
func Files(set *alerts.Set, o Options) (map[string][]byte, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	name := set.Group() + ".yaml"
	files := map[string][]byte{"provisioning/dashboards/" + name: provider(set, o)}
	if o.Datasource.UID == "" {
		o.Datasource.UID = alerts.UID(set.Project, string(o.Datasource.Database), "")
		files["provisioning/datasources/"+name] = datasource(o)
	}
	built, err := Build(set, o.Datasource)
	if err != nil {
		return nil, err
	}
	for _, d := range built {
		text, err := json.MarshalIndent(d, "", "  ")
		if err != nil {
			return nil, err
		}
		files["dashboards/"+*d.Uid+".json"] = append(text, '\n')
	}
	if files["provisioning/alerting/"+name], err = set.GrafanaFile(o.Datasource, o.Folder); err != nil {
		return nil, err
	}
	if o.Datasource.Database == alerts.Prometheus {
		files["prometheus/"+name], err = set.PrometheusFile()
	}
	return files, err
}

// Write puts files under a folder, readable by Grafana's user.
func Write(dir string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// The provider names its folder by title alone, as the alerts must, so that both find the same one.
func provider(set *alerts.Set, o Options) []byte {
	return fmt.Appendf(nil, `%sapiVersion: 1
providers:
  - name: %q
    orgId: 1
    type: file
    folder: %q
    allowUiUpdates: false
    options:
      path: %q
`, alerts.Generated, alerts.UID(set.Project, "dashboards", ""), alerts.Literal(o.Folder), alerts.Literal(o.Path))
}

func datasource(o Options) []byte {
	url, rest := cmp.Or(o.DatabaseURL, "http://localhost:9090"), `
      httpMethod: POST`
	if o.Datasource.Database == alerts.InfluxDB {
		url, rest = cmp.Or(o.DatabaseURL, "http://localhost:8086"), `
      dbName: `+strconv.Quote(cmp.Or(o.Bucket, "weir"))+`
      httpMode: GET
      httpHeaderName1: Authorization
    secureJsonData:
      httpHeaderValue1: Token $`+TokenVariable
	}
	return fmt.Appendf(nil, `%sapiVersion: 1
datasources:
  - name: %[2]s
    uid: %[2]s
    orgId: 1
    type: %s
    access: proxy
    url: %q
    jsonData:
      timeInterval: 15s%s
`, alerts.Generated, o.Datasource.UID, o.Datasource.Database, url, rest)
}
