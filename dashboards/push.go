package dashboards

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/grafana/grafana-foundation-sdk/go/alerting"

	"github.com/weirlab/weir/alerts"
	"github.com/weirlab/weir/engine/project"
)

// Grafana is a server's address and a service account's token.
type Grafana struct{ URL, Token string }

// Pushed says what a push left in Grafana.
type Pushed struct {
	Dashboards, Rules int
	// Overview is the address of the first dashboard.
	Overview string
}

type (
	// named is a folder or a data source.
	named struct {
		UID   string `json:"uid"`
		Title string `json:"title,omitempty"`
		Type  string `json:"type,omitempty"`
	}
	savedDashboard struct {
		Dashboard Dashboard `json:"dashboard"`
		FolderUID string    `json:"folderUid"`
		Overwrite bool      `json:"overwrite"`
	}
)

// Push creates or replaces the folder, the dashboards and the group of alerts.
// Pushing again changes only what differs.
func (g Grafana) Push(ctx context.Context, set *alerts.Set, o Options) (Pushed, error) {
	g.URL, g.Token = strings.TrimRight(g.URL, "/"), strings.TrimSpace(g.Token)
	if err := errors.Join(g.check(), o.check()); err != nil {
		return Pushed{}, err
	}
	ds, err := g.datasource(ctx, o.Datasource)
	if err != nil {
		return Pushed{}, err
	}
	built, err := Build(set, ds)
	if err != nil {
		return Pushed{}, err
	}
	folder, err := g.folder(ctx, o.Folder)
	if err != nil {
		return Pushed{}, err
	}
	for _, d := range built {
		if err := send(ctx, g, http.MethodPost, "/api/dashboards/db", savedDashboard{d, folder, true}); err != nil {
			return Pushed{}, err
		}
	}
	return Pushed{len(built), len(set.Rules), g.URL + "/d/" + *built[0].Uid}, g.pushRules(ctx, set, ds, folder)
}

func (g Grafana) check() error {
	if !project.IsAddress(g.URL) || strings.Contains(g.URL, "@") {
		return errors.New("the address of Grafana must be a URL like https://grafana.example.com, with no login in it")
	}
	if g.Token == "" {
		return errors.New("no token for Grafana; set GRAFANA_TOKEN to that of a service account with the Editor role")
	}
	return nil
}

// datasource checks the one that was named, or finds the only one of its kind.
func (g Grafana) datasource(ctx context.Context, wanted alerts.Datasource) (alerts.Datasource, error) {
	all, err := g.list(ctx, "/api/datasources")
	if err != nil {
		return wanted, err
	}
	var candidates []string
	for _, each := range all {
		if each.Type != string(wanted.Database) {
			continue
		}
		if each.UID == wanted.UID {
			return wanted, nil
		}
		candidates = append(candidates, each.UID)
	}
	switch {
	case len(candidates) == 0:
		return wanted, fmt.Errorf("there is no %s data source in Grafana; add one, or choose another kind with --datasource", wanted.Database)
	case len(candidates) > 1 || wanted.UID != "":
		return wanted, fmt.Errorf("choose one of Grafana's %s data sources with --datasource-uid: %s", wanted.Database, strings.Join(candidates, ", "))
	}
	wanted.UID = candidates[0]
	return wanted, nil
}

// folder returns the uid of the folder with a title, which it creates if need be.
func (g Grafana) folder(ctx context.Context, title string) (string, error) {
	all, err := g.list(ctx, "/api/folders?limit=10000")
	if err != nil {
		return "", err
	}
	for _, each := range all {
		if each.Title == title {
			return each.UID, nil
		}
	}
	folder := named{UID: alerts.UID("", "folder", title), Title: title}
	return folder.UID, send(ctx, g, http.MethodPost, "/api/folders", folder)
}

func (g Grafana) pushRules(ctx context.Context, set *alerts.Set, ds alerts.Datasource, folder string) error {
	const rules = "/api/v1/provisioning/alert-rules"
	group, err := set.GrafanaGroup(ds, folder)
	if err != nil {
		return err
	}
	existing, err := g.list(ctx, rules)
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, each := range existing {
		known[each.UID] = true
	}
	// Before 11.5.2, putting a group cannot create a rule with a chosen uid.
	for _, rule := range group.Rules {
		if !known[*rule.Uid] {
			if err := send(ctx, g, http.MethodPost, rules, rule); err != nil {
				return err
			}
		}
	}
	// A group without rules would leave the old ones in place.
	if len(group.Rules) == 0 {
		return errors.New("weir.yaml switches every alert off; delete the group " + set.Group() + " in Grafana instead")
	}
	path := "/api/v1/provisioning/folder/" + url.PathEscape(folder) + "/rule-groups/" + url.PathEscape(set.Group())
	return send(ctx, g, http.MethodPut, path, group)
}

func (g Grafana) list(ctx context.Context, path string) ([]named, error) {
	answer, err := g.call(ctx, http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	var all []named
	if err := json.Unmarshal(answer, &all); err != nil {
		return nil, fmt.Errorf("%s does not answer as Grafana does: %w", g.URL, err)
	}
	return all, nil
}

func send[Body named | savedDashboard | alerting.Rule | alerting.RuleGroup](ctx context.Context, g Grafana, method, path string, body Body) error {
	text, err := json.Marshal(body)
	if err == nil {
		_, err = g.call(ctx, method, path, text)
	}
	return err
}

// client follows no redirect: one to a login page would end in 200 with nothing stored.
var client = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (g Grafana) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, g.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+g.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Grafana: %w", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode/100 == 2 {
		return answer, err
	}
	var refusal struct {
		Message string `json:"message"`
	}
	_ = json.Unmarshal(answer, &refusal) // a proxy's page has no message
	refusal.Message = strings.ReplaceAll(refusal.Message, g.Token, "[token]")
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		refusal.Message += "; check the token, and that its account may read data sources and write dashboards and alerts"
	}
	return nil, fmt.Errorf("%s %s: Grafana answered %s: %s", method, path, response.Status, refusal.Message)
}
