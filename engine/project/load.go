package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirlab/weir/engine/calendar"
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/yamldoc"
)

// FileName is the name of a project's file.
const FileName = "weir.yaml"

// The number of shards, unless weir.yaml states it, and its limit.
const (
	DefaultShards = 16
	MaxShards     = 1024
)

const defaultChannelWait = calendar.Minute

// Find returns the folder of the nearest weir.yaml at or above dir. It is
// relative if dir is.
func Find(dir string) (string, bool) {
	for dir = filepath.Clean(dir); ; dir = filepath.Join(dir, "..") {
		if info, err := os.Stat(filepath.Join(dir, FileName)); err == nil && !info.IsDir() {
			return dir, true
		}
		if absolute, err := filepath.Abs(dir); err != nil || filepath.Dir(absolute) == absolute {
			return "", false
		}
	}
}

// Load reads the weir.yaml in dir.
func Load(dir string) (*Project, error) {
	path := filepath.Join(dir, FileName)
	text, err := diag.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; name a project's folder, or start one with \"weir init\"", err)
	} else if err != nil {
		return nil, err
	}
	return Parse(text, diag.Place{File: path}, dir)
}

// Parse reads the text of a weir.yaml that begins at start, and whose paths are
// relative to dir. The error is a diag.Problems.
func Parse(text string, start diag.Place, dir string) (*Project, error) {
	root, err := yamldoc.Parse(text, start)
	if err != nil {
		return nil, err
	}
	l := loader{Project: &Project{Dir: dir}}
	if l.Keys(root, "name", "timezone", "shards", "sources", "tables", "services", "channels", "kafka", "registry", "metrics", "logs", "alerts", "engine") {
		l.readProject(root)
	}
	if err := l.Problems.Err(); err != nil {
		return nil, err
	}
	return l.Project, nil
}

type loader struct {
	yamldoc.Reader
	*Project
}

func (l *loader) readProject(root *yamldoc.Node) {
	l.Name = cmp.Or(l.name(root.Get("name")), "weir")
	l.Zone = l.zone(root.Get("timezone"))
	l.Shards = cmp.Or(l.count(root.Get("shards"), MaxShards), DefaultShards)
	l.Metrics, l.Logs, l.Alerts = root.Get("metrics"), root.Get("logs"), root.Get("alerts")
	l.Kafka, l.Registry = l.kafka(root.Get("kafka")), l.registry(root.Get("registry"))
	l.Engine = l.engine(root.Get("engine"))

	// A trigger names sources, tables and services in the same places.
	taken := map[string]string{}
	section := func(kind string) []yamldoc.Entry {
		entries := l.Entries(root.Get(kind + "s"))
		for _, entry := range entries {
			if other := taken[l.name(entry.Key)]; other != "" {
				l.Fail(entry.Key, fmt.Sprintf("a %s is already named %q; rename one of them", other, entry.Key.Text))
			}
			taken[entry.Key.Text] = kind
		}
		return entries
	}
	for _, entry := range section("source") {
		l.addInput(entry, false)
	}
	if len(l.Inputs) == 0 {
		l.Fail(cmp.Or(root.Get("sources"), root), `the project has no source; add one under "sources"`)
	}
	for _, entry := range section("table") {
		l.addInput(entry, true)
	}
	slices.SortFunc(l.Inputs, func(a, b *Input) int { return strings.Compare(a.Name, b.Name) })
	for i, in := range l.Inputs {
		in.Index = i
	}
	for _, entry := range section("service") {
		l.Services = append(l.Services, l.service(entry))
	}
	l.checkEarlierNames()
	for _, entry := range l.Entries(root.Get("channels")) {
		l.Channels = append(l.Channels, l.channel(entry))
	}
}

func (l *loader) channel(entry yamldoc.Entry) *Channel {
	c, n := &Channel{Name: l.name(entry.Key)}, entry.Value
	l.Keys(n, "webhook", "hours", "steps", "headers", "timeout", "concurrency", "wait")
	c.Wait = cmp.Or(l.positive(n.Get("wait")), defaultChannelWait)
	c.Headers = l.headers(n.Get("headers"))
	c.Timeout = cmp.Or(l.positive(n.Get("timeout")), DefaultWebhookTimeout)
	c.Concurrency = cmp.Or(l.count(n.Get("concurrency"), maxConcurrency), DefaultConcurrency)
	c.Webhook = l.address(n.Get("webhook"))
	if hours := n.Get("hours"); l.filled(hours) != "" {
		var err error
		c.Hours, err = calendar.ParseHours(hours.Text, l.Zone)
		l.Problems.Include(hours.Place, err)
	}
	if steps := n.Get("steps"); steps != nil && steps.Kind != yamldoc.Null {
		c.Steps = steps
	}
	return c
}

// filled returns a scalar that must not be empty if it is there.
func (l *loader) filled(n *yamldoc.Node) string {
	text := l.Text(n)
	if text == "" && n != nil && n.Kind == yamldoc.Scalar {
		l.Fail(n, "this is empty; give it a value or leave the key out")
	}
	return text
}

// Names become parts of topic names, so they keep to Kafka's letters.
var nameForm = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$`)

func (l *loader) name(n *yamldoc.Node) string {
	name := l.filled(n)
	if name != "" && !nameForm.MatchString(name) {
		l.Fail(n, fmt.Sprintf(`%s cannot be a name; use at most 100 of A-Z, a-z, 0-9, "_", "-" and ".", and start with none of the last two`, diag.Quote(name)))
	}
	return name
}

// count returns a number from 1 to most, or 0 if it is left out.
func (l *loader) count(n *yamldoc.Node, most int64) int {
	before := len(l.Problems)
	count := l.Int(n)
	if n != nil && len(l.Problems) == before && (count < 1 || count > most) {
		l.Fail(n, fmt.Sprintf("expected a number from 1 to %d, found %d", most, count))
	}
	return int(count)
}

// oneOf returns one of the choices, or the first if it is left out.
func (l *loader) oneOf(n *yamldoc.Node, what string, choices ...string) string {
	text := cmp.Or(strings.ToLower(l.filled(n)), choices[0])
	if !slices.Contains(choices, text) {
		l.Fail(n, "unknown "+what+" "+diag.Quote(n.Text)+diag.Suggest(text, choices))
	}
	return text
}

// pathIn returns the path of a file whose name may be relative to dir.
func pathIn(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// zones spares each scenario that states a platform the reading of its zone.
var zones sync.Map

func (l *loader) zone(n *yamldoc.Node) *time.Location {
	name := l.filled(n)
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	// "Local" would make results depend on the host.
	if err != nil || name == "Local" {
		l.Fail(n, "unknown time zone "+diag.Quote(name)+"; use an IANA name, like Europe/Warsaw or UTC")
		return time.UTC
	}
	zones.Store(name, zone)
	return zone
}
