package alerts

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry"
	"github.com/weirlab/weir/engine/yamldoc"
)

// DefaultGrafana is where links lead unless weir.yaml says otherwise.
const DefaultGrafana = "http://localhost:3000"

// off switches an alert off, as a whole or for one subject.
const off = "off"

// A Set is the alerts of one project, or of all that share a database.
type Set struct {
	// Project is empty if the rules cover every project.
	Project string
	Rules   []Rule
	// Off names the alerts that weir.yaml switches off.
	Off []string
	// Receiver is one of Grafana's contact points, or empty for its routing tree.
	Receiver string
	// Grafana is where links lead.
	Grafana string
	// Labels are added to every rule.
	Labels map[string]string

	thresholds map[string]float64
}

// Threshold returns the threshold that an alert has unless its subject has its own.
func (s *Set) Threshold(name string) float64 { return s.thresholds[name] }

// Defaults returns the alerts with their default thresholds, for any project.
func Defaults() *Set {
	s, _ := For(&project.Project{}) // there is nothing to be wrong
	return s
}

// For returns a project's alerts, as its weir.yaml adjusts them. Errors are diag.Problems.
func For(p *project.Project) (*Set, error) {
	r := settingsReader{project: p, set: &Set{
		Project: p.Name, Grafana: DefaultGrafana,
		Labels: map[string]string{}, thresholds: map[string]float64{},
	}}
	r.Keys(p.Alerts, append([]string{"receiver", "grafana", "labels"}, Names()...)...)
	r.routing(p.Alerts)
	for _, d := range definitions {
		r.alert(d, p.Alerts.Get(d.Name))
	}
	if err := r.Problems.Err(); err != nil {
		return nil, err
	}
	return r.set, nil
}

type settingsReader struct {
	yamldoc.Reader
	project *project.Project
	set     *Set
}

var labelName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

func (r *settingsReader) routing(n *yamldoc.Node) {
	r.set.Receiver = r.Text(n.Get("receiver"))
	if address := n.Get("grafana"); address != nil {
		r.set.Grafana = r.Text(address)
		if !project.IsAddress(r.set.Grafana) || strings.ContainsAny(r.set.Grafana, "{}@?#") {
			r.Fail(address, "expected Grafana's address, like https://grafana.example.com, with no login and no ${VARIABLE}")
		}
	}
	taken := []string{"severity", "alertname", telemetry.ProjectLabel, telemetry.WorkerLabel, telemetry.SourceLabel,
		telemetry.PartitionLabel, telemetry.TriggerLabel, telemetry.ChannelLabel, telemetry.ServiceLabel}
	for _, entry := range r.Entries(n.Get("labels")) {
		name, text := entry.Key.Text, r.Text(entry.Value)
		switch {
		case !labelName.MatchString(name):
			r.Fail(entry.Key, `a label's name starts with a letter and has only letters, digits and "_"`)
		case slices.Contains(taken, name):
			r.Fail(entry.Key, fmt.Sprintf("Weir sets the label %q itself; choose another name", name))
		case strings.Contains(text, "{{"):
			r.Fail(entry.Value, `"{{" would start a template; leave it out`)
		}
		r.set.Labels[name] = text
	}
}

// Settings returns, by alert, the keys with which weir.yaml adjusts it.
func Settings() map[string][]string {
	all := map[string][]string{}
	for _, d := range definitions {
		all[d.Name] = d.keys()
	}
	return all
}

func (d *Definition) keys() []string {
	known := []string{"for"}
	if d.scale != "" {
		known = append(known, "threshold")
	}
	if d.defaults.minimum > 0 {
		known = append(known, "minimum")
	}
	if d.subject != "" {
		known = append(known, d.subject+"s")
	}
	return known
}

func (r *settingsReader) alert(d *Definition, n *yamldoc.Node) {
	l := d.defaults
	r.set.thresholds[d.Name] = l.threshold
	if isOff(n) {
		r.set.Off = append(r.set.Off, d.Name)
		return
	}
	r.Keys(n, d.keys()...)
	if wait := n.Get("for"); wait != nil {
		if l.wait = r.Duration(wait); l.wait < 0 || l.wait%1000 != 0 {
			r.Fail(wait, "expected whole seconds, like 90s or 5m")
		}
	}
	if threshold := n.Get("threshold"); threshold != nil {
		l.threshold = r.amount(threshold, d.scale)
		r.set.thresholds[d.Name] = l.threshold
	}
	if minimum := n.Get("minimum"); minimum != nil {
		l.minimum = r.amount(minimum, count)
	}
	r.addRules(d, l, r.Entries(n.Get(d.subject+"s")))
}

// addRules adds a rule for each subject with a threshold of its own, and one for the rest.
func (r *settingsReader) addRules(d *Definition, l limits, exceptions []yamldoc.Entry) {
	add := func(only string, l limits, where telemetry.Match) {
		rule := Rule{Definition: d, Only: only, For: l.wait, Tests: d.tests(l)}
		if r.set.Project != "" {
			rule.narrow(telemetry.Is(telemetry.ProjectLabel, r.set.Project))
		}
		if len(where.Values) > 0 {
			rule.narrow(where)
		}
		r.set.Rules = append(r.set.Rules, rule)
	}
	rest := telemetry.Match{Label: d.subject, Not: true}
	for _, e := range exceptions {
		rest.Values = append(rest.Values, r.subject(d.subject, e.Key))
	}
	add("", l, rest)
	for _, e := range exceptions {
		if !isOff(e.Value) {
			l.threshold = r.amount(e.Value, d.scale)
			add(e.Key.Text, l, telemetry.Is(d.subject, e.Key.Text))
		}
	}
}

var triggerID = regexp.MustCompile(`^[\pL\pN._-]+$`)

// subject checks a name. Triggers come and go, so any well-formed id will do.
func (r *settingsReader) subject(label string, n *yamldoc.Node) string {
	known := map[string]bool{}
	switch label {
	case telemetry.SourceLabel:
		for _, in := range r.project.Inputs {
			known[in.Name] = true
		}
	case telemetry.ChannelLabel:
		for _, c := range r.project.Channels {
			known[c.Name] = true
		}
	case telemetry.ServiceLabel:
		for _, s := range r.project.Services {
			known[s.Name] = true
		}
	default:
		if !triggerID.MatchString(n.Text) {
			r.Fail(n, diag.Quote(n.Text)+" cannot be a trigger's id")
		}
		return n.Text
	}
	if !known[n.Text] {
		r.Fail(n, "there is no "+label+" "+diag.Quote(n.Text)+diag.Suggest(n.Text, slices.Sorted(maps.Keys(known))))
	}
	return n.Text
}

func isOff(n *yamldoc.Node) bool {
	return n != nil && n.Kind == yamldoc.Scalar && (strings.EqualFold(n.Text, off) || strings.EqualFold(n.Text, "false"))
}

func (r *settingsReader) amount(n *yamldoc.Node, s scale) float64 {
	if s == duration {
		return float64(r.Duration(n)) / 1000
	}
	text, isPercent := strings.CutSuffix(r.Text(n), "%")
	amount, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	valid := err == nil && amount >= 0 && !math.IsInf(amount, 0)
	switch {
	case n.Kind != yamldoc.Scalar:
	case s == share && (!valid || !isPercent):
		// A bare 5 could mean 5% or five times.
		r.Fail(n, "expected a percentage like 50%, found "+diag.Quote(n.Text))
	case s == count && (!valid || isPercent):
		r.Fail(n, "expected a number that is not negative, found "+diag.Quote(n.Text))
	}
	if isPercent {
		return amount / 100
	}
	return amount
}
