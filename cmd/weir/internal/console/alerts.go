package console

import (
	"net/http"
	"slices"
	"strings"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/telemetry"
)

type alertState string

const (
	quiet   alertState = "ok"
	pending alertState = "pending"
	firing  alertState = "firing"
	off     alertState = "off"
	// unknown is an alert that one of several workers cannot judge.
	unknown alertState = "unknown"
)

type alertView struct {
	Name      string     `json:"name"`
	Severity  string     `json:"severity"`
	State     alertState `json:"state"`
	Dashboard string     `json:"dashboard"`
	Instances []instance `json:"instances"`
	Runbook   runbook    `json:"runbook"`
}

type instance struct {
	Summary  string `json:"summary"`
	Since    int64  `json:"since"`
	IsFiring bool   `json:"firing"`
}

type runbook struct {
	Fires  string `json:"fires"`
	Impact string `json:"impact"`
	Check  string `json:"check"`
	Fix    string `json:"fix"`
}

func (c *Console) listAlerts(r *http.Request) ([]alertView, error) {
	return c.metrics.alertStates(c.countWorkers(r.Context()).Workers), nil
}

func (m *metrics) alertStates(workers int) (views []alertView) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, d := range alerts.Definitions() {
		view := alertView{d.Name, d.Severity, quiet, d.Dashboard, nil, runbook(d.Runbook())}
		switch {
		case slices.Contains(m.rules.Off, d.Name):
			view.State = off
		case workers > 1 && m.comparesWithPlatform(d):
			view.State = unknown
		default:
			view.include(d, m.active)
		}
		views = append(views, view)
	}
	return views
}

func (v *alertView) include(d *alerts.Definition, active []alerts.Alert) {
	for _, alert := range active {
		if alert.Name != d.Name {
			continue
		}
		summary := d.Summary
		for label := range strings.FieldsSeq(alert.Labels) {
			name, value, _ := strings.Cut(label, "=")
			summary = strings.ReplaceAll(summary, "{{ $labels."+name+" }}", value)
		}
		v.Instances = append(v.Instances, instance{summary, alert.Since, alert.Firing})
		if alert.Firing {
			v.State = firing
		} else if v.State == quiet {
			v.State = pending
		}
	}
}

// comparesWithPlatform reports whether an alert would set one worker's rate
// against the usual rate of all.
func (m *metrics) comparesWithPlatform(d *alerts.Definition) bool {
	return slices.ContainsFunc(m.rules.Rules, func(rule alerts.Rule) bool {
		return rule.Name == d.Name && slices.ContainsFunc(rule.Tests, func(t alerts.Test) bool {
			return t.Right.Metric == telemetry.UsualEvents || t.Right.Metric == telemetry.UsualNotifications
		})
	})
}
