package monitor

import (
	"cmp"
	"log/slog"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/weirlab/weir/engine/audit"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/yamldoc"
)

// The interval between writes to InfluxDB. Alerts need a point every minute.
const (
	defaultInterval = 10 * time.Second
	longestInterval = time.Minute
)

// Settings are the metrics and logs sections of weir.yaml.
type Settings struct {
	// Listen is a further host:port at which the caller serves /metrics, or empty.
	Listen   string
	Interval time.Duration
	InfluxDB InfluxDB
	Level    slog.Level
	Search   Search
}

// InfluxDB says where metrics go. URL is empty if they go to none.
type InfluxDB struct{ URL, Token, Org, Bucket string }

// Search says which Elasticsearch or OpenSearch keeps the log. URL is empty if none does.
type Search struct {
	URL, Username, Password, APIKey string
	// Index begins the name of each day's index.
	Index string
}

// ReadSettings checks a project's metrics, logs and audit settings, and leaves
// their ${VARIABLES} as they are. Errors are diag.Problems.
func ReadSettings(p *project.Project) (Settings, error) {
	var r settingsReader
	r.metrics(p)
	r.logs(p)
	for _, in := range p.Inputs {
		_, err := audit.Entity(in)
		r.Problems.Include(in.Place, err)
	}
	return r.Settings, r.Problems.Err()
}

// Expand fills in the ${VARIABLES} of the servers that a Monitor writes to.
func (s *Settings) Expand() error {
	db := &s.InfluxDB
	var problems diag.Problems
	problems.Include(diag.Place{}, project.ExpandAll(&db.URL, &db.Token, &db.Org, &db.Bucket))
	problems.Include(diag.Place{}, s.Search.Expand())
	if len(problems) == 0 && !isServer(db.URL) {
		problems.Add(diag.Place{}, "metrics.influxdb.url in weir.yaml: "+badServer)
	}
	return problems.Err()
}

// Expand fills in the ${VARIABLES}.
func (s *Search) Expand() error {
	if err := project.ExpandAll(&s.URL, &s.Username, &s.Password, &s.APIKey); err != nil || isServer(s.URL) {
		return err
	}
	return diag.Problem{Message: "logs.elasticsearch.url in weir.yaml: " + badServer}
}

const badServer = "expected a URL like https://host:port, with no login in it"

// isServer accepts no address at all, and refuses one that an error could leak a password with.
func isServer(url string) bool {
	return url == "" || project.IsAddress(url) && !strings.ContainsAny(url, "@?#")
}

type settingsReader struct {
	yamldoc.Reader
	Settings
}

func (r *settingsReader) server(n *yamldoc.Node) string {
	node := r.Require(n, "url")
	url := r.Text(node)
	if !strings.Contains(url, "${") && !isServer(url) {
		r.Fail(node, badServer+", or a ${VARIABLE}")
	}
	return url
}

func (r *settingsReader) metrics(p *project.Project) {
	n := p.Metrics
	r.Keys(n, "listen", "interval", "influxdb")
	r.Listen = r.Text(n.Get("listen"))
	if _, _, err := net.SplitHostPort(r.Listen); err != nil && r.Listen != "" && !strings.Contains(r.Listen, "${") {
		r.Fail(n.Get("listen"), "expected host:port, like 127.0.0.1:9464, found "+diag.Quote(r.Listen))
	}
	r.Interval = defaultInterval
	if interval, before := n.Get("interval"), len(r.Problems); interval != nil {
		r.Interval = time.Duration(r.Duration(interval)) * time.Millisecond
		if len(r.Problems) == before && (r.Interval < time.Second || r.Interval > longestInterval) {
			r.Fail(interval, "expected from 1s to 1m: the alerts need a point every minute")
		}
	}
	if db := n.Get("influxdb"); r.Keys(db, "url", "token", "org", "bucket") {
		r.InfluxDB = InfluxDB{r.server(db), r.Text(db.Get("token")), r.Text(db.Get("org")), cmp.Or(r.Text(db.Get("bucket")), "weir")}
	}
}

var indexForm = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,199}$`)

func (r *settingsReader) logs(p *project.Project) {
	n := p.Logs
	r.Keys(n, "level", "elasticsearch", "opensearch")
	if level := r.Text(n.Get("level")); level != "" && r.Level.UnmarshalText([]byte(level)) != nil {
		r.Fail(n.Get("level"), "unknown level "+diag.Quote(level)+diag.Suggest(level, []string{"debug", "info", "warn", "error"}))
	}
	if n.Get("elasticsearch") != nil && n.Get("opensearch") != nil {
		r.Fail(n.Get("opensearch"), `the log goes to one server; keep either "elasticsearch" or "opensearch"`)
	}
	server := cmp.Or(n.Get("elasticsearch"), n.Get("opensearch"))
	if !r.Keys(server, "url", "index", "username", "password", "api_key") {
		return
	}
	r.Search = Search{
		URL: r.server(server), APIKey: r.Text(server.Get("api_key")),
		Username: r.Text(server.Get("username")), Password: r.Text(server.Get("password")),
		Index: cmp.Or(r.Text(server.Get("index")), strings.TrimLeft(strings.ToLower(p.Name)+"-logs", "_.-")),
	}
	if !indexForm.MatchString(r.Search.Index) {
		r.Fail(server.Get("index"), `an index starts with a small letter or a digit, and has only those, "_", "-" and "."`)
	}
}
