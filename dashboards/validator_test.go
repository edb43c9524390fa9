package dashboards

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"go.yaml.in/yaml/v4"
)

// The validator stands in for Grafana. It knows the files only as text, refuses
// keys that Grafana would silently ignore, and applies Grafana's rules for
// dashboards, provisioning and alerting.

func init() { plugins.RegisterDefaultPlugins() }

type reference struct{ Type, UID string }

// A model is the query of a panel or an alert.
type model struct {
	RefID                     string `yaml:"refId"`
	Datasource                reference
	Query, Alias, Expr        string
	RawQuery                  bool   `yaml:"rawQuery"`
	ResultFormat              string `yaml:"resultFormat"`
	EditorMode                string `yaml:"editorMode"`
	LegendFormat              string
	Instant, Range            bool
	Type, Expression, Reducer string
	Settings                  struct{ Mode string }
}

func (m model) text() string { return m.Query + m.Expr }

type boardFile struct {
	ID         *int
	UID, Title string
	Templating struct {
		List []struct {
			Name, Type, Query, AllValue string
			Multi                       bool
		}
	}
	Panels []struct {
		ID                                         int
		Type, Title, Description, Repeat, TimeFrom string
		Datasource                                 reference
		Targets                                    []model
		Links                                      []struct{ URL string }
		GridPos                                    struct{ X, Y, W, H int }
		FieldConfig                                struct{ Defaults struct{ Unit string } }
	}
}

type alertRule struct {
	UID, Title, Condition, For string
	NoDataState                string `yaml:"noDataState"`
	ExecErrState               string `yaml:"execErrState"`
	DashboardUID               string `yaml:"dashboardUid"`
	PanelID                    int    `yaml:"panelId"`
	Labels, Annotations        map[string]string
	Notification               struct {
		Receiver string
		GroupBy  []string `yaml:"group_by"`
	} `yaml:"notification_settings"`
	Data []struct {
		RefID         string                 `yaml:"refId"`
		DatasourceUID string                 `yaml:"datasourceUid"`
		Range         struct{ From, To int } `yaml:"relativeTimeRange"`
		Model         model
	}
}

// provisioning is all the files under provisioning/ together.
type provisioning struct {
	APIVersion int `yaml:"apiVersion"`
	Groups     []struct {
		OrgID                  int `yaml:"orgId"`
		Name, Folder, Interval string
		Rules                  []alertRule
	}
	DeleteRules []struct {
		OrgID int `yaml:"orgId"`
		UID   string
	} `yaml:"deleteRules"`
	Providers []struct {
		Name, Type, Folder string
		OrgID              int  `yaml:"orgId"`
		AllowUIUpdates     bool `yaml:"allowUiUpdates"`
		Options            struct{ Path string }
	}
	Datasources []struct {
		Name, UID, Type, Access, URL string
		OrgID                        int               `yaml:"orgId"`
		JSONData                     map[string]string `yaml:"jsonData"`
		Secure                       map[string]string `yaml:"secureJsonData"`
	}
}

type validator struct {
	problems []string
	boards   map[string]boardFile
	provisioning
}

func (v *validator) require(holds bool, format string, args ...any) {
	if !holds {
		v.problems = append(v.problems, fmt.Sprintf(format, args...))
	}
}

var (
	validUID    = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,40}$`)
	variableUse = regexp.MustCompile(`\$\{(\w+)(?::regex)?\}|\$(\w+)`)
	panelLink   = regexp.MustCompile(`/d/([^/?]+)(?:\?viewPanel=(\d+))?`)
	macros      = []string{"timeFilter", "__interval", "__rate_interval", "__range"}
)

// problems is empty on success, which the SDK reports as an empty list of errors.
func problems(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func variablesIn(text string) (names []string) {
	for _, use := range variableUse.FindAllStringSubmatch(text, -1) {
		names = append(names, use[1]+use[2])
	}
	return names
}

func validate(files map[string][]byte) *validator {
	v := &validator{boards: map[string]boardFile{}}
	titles := map[string]bool{}
	for path, content := range files {
		switch {
		case strings.HasPrefix(path, "dashboards/"):
			var board boardFile
			wrong := problems(new(Dashboard).UnmarshalJSONStrict(content))
			v.require(json.Unmarshal(content, &board) == nil && wrong == "", "%s: %s", path, wrong)
			v.require(validUID.MatchString(board.UID) && v.boards[board.UID].UID == "", "%s: bad uid", path)
			v.require(board.ID == nil && !titles[board.Title], "%s: a numeric id, or a title that is taken", path)
			v.boards[board.UID], titles[board.Title] = board, true
		case strings.HasPrefix(path, "provisioning/"):
			v.APIVersion = 0
			err := yaml.Load(content, &v.provisioning, yaml.WithKnownFields())
			v.require(err == nil && v.APIVersion == 1, "%s: apiVersion %d, %v", path, v.APIVersion, err)
		}
	}
	for _, board := range v.boards {
		v.board(board)
	}
	v.alerting()
	for _, p := range v.Providers {
		v.require(p.Name != "" && p.Type == "file" && p.Options.Path != "", "provider %q is incomplete", p.Name)
		v.literal(p.Folder, p.Options.Path)
	}
	for _, ds := range v.Datasources {
		v.require(validUID.MatchString(ds.UID) && ds.Access == "proxy" && ds.URL != "", "data source %q is incomplete", ds.Name)
		v.require(ds.Type != "influxdb" || ds.JSONData["dbName"] != "", "data source %q has no dbName", ds.Name)
	}
	return v
}

// literal checks fields in which Grafana expands the environment.
func (v *validator) literal(texts ...string) {
	for _, text := range texts {
		v.require(!strings.Contains(strings.ReplaceAll(text, "$$", ""), "$"), "%q would be expanded", text)
	}
}

func (v *validator) link(url string) {
	target := panelLink.FindStringSubmatch(url)
	found := target != nil && v.boards[target[1]].UID != "" && target[2] == ""
	if target != nil {
		for _, p := range v.boards[target[1]].Panels {
			found = found || fmt.Sprint(p.ID) == target[2]
		}
	}
	v.require(found, "the link %s leads nowhere", url)
}

func (v *validator) board(b boardFile) {
	known := slices.Clone(macros)
	uses := func(text string) {
		for _, name := range variablesIn(text) {
			v.require(slices.Contains(known, name), "%s: unknown variable %s", b.UID, name)
		}
	}
	for _, variable := range b.Templating.List {
		uses(variable.Query)
		v.require(!variable.Multi || variable.AllValue == ".*", "%s: %s has no allValue", b.UID, variable.Name)
		known = append(known, variable.Name)
	}
	ids, cells := map[int]bool{0: true}, map[[2]int]bool{}
	for _, p := range b.Panels {
		v.require(!ids[p.ID], "%s: panel id %d is missing or taken", b.UID, p.ID)
		ids[p.ID] = true
		for i := range p.GridPos.W * p.GridPos.H {
			cell := [2]int{p.GridPos.X + i%p.GridPos.W, p.GridPos.Y + i/p.GridPos.W}
			if cells[cell] || cell[0] >= 24 {
				v.require(false, "%s overlaps another panel or the edge", p.Title)
				break
			}
			cells[cell] = true
		}
		if p.Type == "text" {
			continue
		}
		v.require(p.Description != "" && p.FieldConfig.Defaults.Unit != "" && len(p.Targets) > 0, "%s lacks a description, unit or query", p.Title)
		v.require(p.Repeat == "" || slices.Contains(known, p.Repeat), "%s repeats over nothing", p.Title)
		uses(p.Title + p.Datasource.UID)
		for _, link := range p.Links {
			v.link(link.URL)
		}
		refs := map[string]bool{"": true}
		for _, target := range p.Targets {
			v.require(!refs[target.RefID] && target.Datasource == p.Datasource && p.Datasource.UID == "${datasource}", "%s: bad refId or data source", p.Title)
			refs[target.RefID] = true
			uses(target.text())
			v.query(target)
		}
	}
}

func (v *validator) query(m model) {
	if m.Datasource.Type == "influxdb" {
		v.require(m.RawQuery && m.ResultFormat == "time_series", "not a raw time series: %s", m.Query)
		v.require(strings.Contains(m.Query, "$timeFilter") && !strings.Contains(m.Query, ";"), "not one statement over the range: %s", m.Query)
	} else {
		v.require(m.Expr != "" && m.Instant != m.Range, "neither instant nor range: %s", m.Expr)
	}
}

func (v *validator) alerting() {
	taken := map[string]bool{"": true}
	for _, group := range v.Groups {
		interval, err := time.ParseDuration(group.Interval)
		v.require(err == nil && interval > 0 && interval%(10*time.Second) == 0, "bad interval %q", group.Interval)
		v.require(group.Name != "" && len(group.Name) <= 190 && group.Folder != "", "the group lacks a name or folder")
		v.literal(group.Name, group.Folder)
		for _, rule := range group.Rules {
			v.require(validUID.MatchString(rule.UID) && !taken[rule.UID], "bad uid %q", rule.UID)
			v.require(len(rule.Title) <= 190 && !taken[rule.Title], "bad title %q", rule.Title)
			taken[rule.UID], taken[rule.Title] = true, true
			v.rule(rule)
		}
	}
	for _, deleted := range v.DeleteRules {
		v.require(!taken[deleted.UID], "%q is both kept and deleted", deleted.UID)
	}
}

func (v *validator) rule(r alertRule) {
	_, err := time.ParseDuration(r.For)
	v.require(err == nil, "%s: bad for", r.Title)
	v.require(slices.Contains([]string{"NoData", "Alerting", "OK", "KeepLast"}, r.NoDataState), "%s: bad noDataState", r.Title)
	v.require(slices.Contains([]string{"Error", "Alerting", "OK", "KeepLast"}, r.ExecErrState), "%s: bad execErrState", r.Title)
	v.require(r.Annotations["__dashboardUid__"] == r.DashboardUID && r.Annotations["__panelId__"] == fmt.Sprint(r.PanelID), "%s names two panels", r.Title)
	v.link(fmt.Sprintf("/d/%s?viewPanel=%d", r.DashboardUID, r.PanelID))
	v.link(r.Annotations["runbook_url"])
	v.link(r.Annotations["dashboard_url"])
	v.literal(r.Title, r.Notification.Receiver)
	for _, text := range r.Labels {
		v.literal(text)
	}
	// kinds holds "series" or "number" for each refId so far.
	kinds := map[string]string{}
	for _, node := range r.Data {
		m := node.Model
		v.require(kinds[node.RefID] == "" && m.RefID == node.RefID && m.Datasource.UID == node.DatasourceUID, "%s: %s is inconsistent", r.Title, node.RefID)
		kinds[node.RefID] = "number"
		switch {
		case node.DatasourceUID != "__expr__":
			kinds[node.RefID] = "series"
			v.require(validUID.MatchString(node.DatasourceUID), "%s: bad datasourceUid", r.Title)
			v.require(len(v.Datasources) == 0 || v.Datasources[0].UID == node.DatasourceUID, "%s: unknown data source", r.Title)
			v.require(node.Range.From > node.Range.To, "%s: empty relativeTimeRange", r.Title)
			v.require(len(variablesIn(strings.ReplaceAll(m.text(), "$timeFilter", ""))) == 0, "%s: the server knows no variables", r.Title)
			v.query(m)
		case m.Type == "reduce":
			v.require(kinds[m.Expression] == "series" && m.Reducer == "last" && m.Settings.Mode == "dropNN", "%s: bad reduction", r.Title)
		default:
			v.require(m.Type == "math" && !strings.Contains(m.Expression, "/"), "%s: not math, or 0/0 would fire", r.Title)
			for _, name := range variablesIn(m.Expression) {
				v.require(kinds[name] == "number" && name != node.RefID, "%s: %s is not reduced", r.Title, name)
			}
		}
	}
	v.require(kinds[r.Condition] == "number", "%s: the condition is no number", r.Title)
}
