package alerts

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/alerting"
	"github.com/grafana/grafana-foundation-sdk/go/expr"

	"github.com/weirlab/weir/engine/telemetry"
)

// expressions is the data source of Grafana's own reductions and arithmetic.
var expressions = Datasource{Database: "__expr__", UID: "__expr__"}

// Group returns the name of the rule group.
func (s *Set) Group() string {
	if s.Project == "" {
		return "weir"
	}
	return s.Project
}

// GrafanaGroup returns the rules in the form of Grafana's HTTP API.
func (s *Set) GrafanaGroup(ds Datasource, folderUID string) (alerting.RuleGroup, error) {
	group := alerting.NewRuleGroupBuilder(s.Group()).FolderUid(folderUID).Interval(alerting.Duration(Interval / 1000))
	for _, rule := range s.Rules {
		group.WithRule(s.grafanaRule(rule, ds).FolderUID(folderUID))
	}
	return group.Build()
}

func (s *Set) grafanaRule(r Rule, ds Datasource) *alerting.RuleBuilder {
	annotations := s.annotations(r)
	annotations["__dashboardUid__"] = UID(s.Project, r.Dashboard, "")
	annotations["__panelId__"] = strconv.Itoa(PanelID(r.Name))
	title := r.Title()
	// Titles must differ within a folder, which projects may share.
	if s.Group() != "weir" {
		title = fmt.Sprintf("%.60s: %s", s.Project, title)
	}
	rule := alerting.NewRuleBuilder(title).Uid(UID(s.Project, r.Name, r.Only)).OrgID(1).RuleGroup(s.Group()).
		For(telemetry.Span(r.For)).Labels(s.labels(r)).Annotations(annotations).
		NoDataState(alerting.RuleNoDataStateOK).ExecErrState(alerting.RuleExecErrStateError)
	if r.absent {
		rule.NoDataState(alerting.RuleNoDataStateAlerting)
	}
	if s.Receiver != "" {
		rule.NotificationSettings(alerting.NewNotificationSettingsBuilder().Receiver(s.Receiver))
	}

	// Each term is a query and its reduction, since Grafana compares only numbers.
	reduced := map[string]string{}
	term := func(t Term) string {
		text := ds.Database.Dialect().Total(t.Query, t.Window)
		key := fmt.Sprint(text, t.Window)
		if reduced[key] == "" {
			query := string(rune('A' + len(reduced)))
			reduced[key] = t.Metric.Name
			rule.WithQuery(alerting.NewQueryBuilder(query).DatasourceUid(ds.UID).
				RelativeTimeRange(alerting.Duration(t.Window/1000), 0).
				Model(ds.Model(Target{RefID: query, Text: text, Instant: true})))
			reduce := expr.NewTypeReduceBuilder().RefId(t.Metric.Name).Datasource(expressions.Ref()).
				Expression(query).Reducer(expr.TypeReduceReducerLast).
				Settings(expr.NewExprTypeReduceSettingsBuilder().Mode(expr.ExprTypeReduceSettingsModeDropNN))
			rule.WithQuery(expression(t.Metric.Name, expr.NewExprBuilder().TypeReduce(reduce)))
		}
		return "${" + reduced[key] + "}"
	}
	var tests []string
	for _, t := range r.Tests {
		tests = append(tests, t.text(term, ""))
	}
	join := " && "
	if r.either {
		join = " || "
	}
	const condition = "condition"
	math := expr.NewTypeMathBuilder().RefId(condition).Datasource(expressions.Ref()).Expression(strings.Join(tests, join))
	return rule.Condition(condition).WithQuery(expression(condition, expr.NewExprBuilder().TypeMath(math)))
}

func expression(refID string, model *expr.ExprBuilder) *alerting.QueryBuilder {
	return alerting.NewQueryBuilder(refID).DatasourceUid(expressions.UID).Model(model)
}

func (s *Set) labels(r Rule) map[string]string {
	labels := maps.Clone(s.Labels)
	labels["severity"] = r.Severity
	return labels
}

func (s *Set) annotations(r Rule) map[string]string {
	link := func(dashboard string) string {
		return fmt.Sprintf("%s/d/%s?viewPanel=%d", strings.TrimRight(s.Grafana, "/"), UID(s.Project, dashboard, ""), PanelID(r.Name))
	}
	entry := r.Runbook()
	return map[string]string{
		"summary":       r.Summary,
		"description":   fmt.Sprintf("Impact: %s\nCheck: %s\nFix: %s", entry.Impact, entry.Check, entry.Fix),
		"dashboard_url": link(r.Dashboard),
		"runbook_url":   link("runbook"),
	}
}

// The SDK models only the HTTP API. These are the provisioning file's forms.
type (
	provisioningFile struct {
		APIVersion  int           `json:"apiVersion"`
		Groups      []fileGroup   `json:"groups,omitempty"`
		DeleteRules []deletedRule `json:"deleteRules,omitempty"`
	}
	fileGroup struct {
		OrgID    int        `json:"orgId"`
		Name     string     `json:"name"`
		Folder   string     `json:"folder"`
		Interval string     `json:"interval"`
		Rules    []fileRule `json:"rules"`
	}
	fileRule struct {
		UID          string                         `json:"uid"`
		Title        string                         `json:"title"`
		Condition    string                         `json:"condition"`
		For          string                         `json:"for"`
		NoDataState  alerting.RuleNoDataState       `json:"noDataState"`
		ExecErrState alerting.RuleExecErrState      `json:"execErrState"`
		DashboardUID string                         `json:"dashboardUid"`
		PanelID      int                            `json:"panelId"`
		Labels       map[string]string              `json:"labels"`
		Annotations  map[string]string              `json:"annotations"`
		Notification *alerting.NotificationSettings `json:"notification_settings,omitempty"`
		Data         []alerting.Query               `json:"data"`
	}
	deletedRule struct {
		OrgID int    `json:"orgId"`
		UID   string `json:"uid"`
	}
)

// GrafanaFile returns the rules as a file for Grafana's provisioning/alerting.
func (s *Set) GrafanaFile(ds Datasource, folder string) ([]byte, error) {
	file := provisioningFile{APIVersion: 1}
	group := fileGroup{OrgID: 1, Name: s.Group(), Folder: Literal(folder), Interval: telemetry.Span(Interval)}
	for _, r := range s.Rules {
		// The file names its folder by title, so this uid goes nowhere.
		rule, err := s.grafanaRule(r, ds).FolderUID("unused").Build()
		if err != nil {
			return nil, err
		}
		for name, text := range rule.Labels {
			rule.Labels[name] = Literal(text)
		}
		if rule.NotificationSettings != nil {
			rule.NotificationSettings.Receiver = Literal(s.Receiver)
		}
		group.Rules = append(group.Rules, fileRule{
			*rule.Uid, rule.Title, rule.Condition, rule.For, rule.NoDataState, rule.ExecErrState,
			UID(s.Project, r.Dashboard, ""), PanelID(r.Name), rule.Labels, rule.Annotations, rule.NotificationSettings, rule.Data,
		})
	}
	if len(group.Rules) > 0 {
		file.Groups = []fileGroup{group}
	}
	// Grafana keeps a rule that is merely left out.
	for _, name := range slices.Sorted(slices.Values(s.Off)) {
		file.DeleteRules = append(file.DeleteRules, deletedRule{1, UID(s.Project, name, "")})
	}
	return toYAML(file)
}

// Literal keeps Grafana from reading a text in a provisioning file as a variable.
func Literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }
