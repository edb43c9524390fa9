package alerts

import (
	"fmt"
	"strings"

	"github.com/weirlab/weir/engine/telemetry"
)

type (
	prometheusFile struct {
		Groups []prometheusGroup `json:"groups"`
	}
	prometheusGroup struct {
		Name     string           `json:"name"`
		Interval string           `json:"interval"`
		Rules    []prometheusRule `json:"rules"`
	}
	prometheusRule struct {
		Alert       string            `json:"alert"`
		Expr        string            `json:"expr"`
		For         string            `json:"for"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	}
)

// PrometheusFile returns the rules as a file for Prometheus's rule_files.
func (s *Set) PrometheusFile() ([]byte, error) {
	group := prometheusGroup{Name: s.Group(), Interval: telemetry.Span(Interval), Rules: []prometheusRule{}}
	for _, r := range s.Rules {
		labels := s.labels(r)
		// Prometheus's linter takes rules with one name and the same labels for duplicates.
		if r.Only != "" {
			labels[r.subject] = r.Only
		}
		group.Rules = append(group.Rules, prometheusRule{r.Name, r.promQL(), telemetry.Span(r.For), labels, s.annotations(r)})
	}
	return toYAML(prometheusFile{[]prometheusGroup{group}})
}

func (r Rule) promQL() string {
	var dialect telemetry.PromQL
	if r.absent {
		t := r.Tests[0].Left
		return fmt.Sprintf("absent_over_time(%s[%s])", dialect.Selector(t.Metric, t.Where), telemetry.Span(t.Window))
	}
	var tests []string
	for _, t := range r.Tests {
		join := ""
		if t.hasRight() && len(t.Right.By) < len(t.Left.By) {
			join = fmt.Sprintf("on (%s) group_left () ", strings.Join(t.Right.By, ", "))
		}
		tests = append(tests, t.text(func(t Term) string { return dialect.Total(t.Query, t.Window) }, join))
	}
	if r.either {
		return strings.Join(tests, "\nor ")
	}
	return strings.Join(tests, "\nand ")
}
