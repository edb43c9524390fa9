package console

import (
	"net/http"

	"github.com/weirlab/weir/dashboards"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

type projectView struct {
	Name       string            `json:"name"`
	Timezone   string            `json:"timezone"`
	Worker     string            `json:"worker,omitempty"`
	IsPreprod  bool              `json:"preproduction"`
	Inputs     []input           `json:"inputs"`
	Channels   []string          `json:"channels"`
	Dashboards []dashboards.Page `json:"dashboards"`
}

// An input is a source, a table or a service.
type input struct {
	Name     string  `json:"name"`
	Kind     string  `json:"kind"`
	Key      string  `json:"key,omitempty"`
	Time     string  `json:"time,omitempty"`
	Lateness int64   `json:"lateness"`
	Fields   []field `json:"fields"`
}

type field struct {
	// Name has dots if the field is in a record.
	Name       string   `json:"name"`
	Type       string   `json:"type"`
	IsRequired bool     `json:"required"`
	Symbols    []string `json:"symbols,omitempty"`
}

func (c *Console) describeProject(*http.Request) (projectView, error) {
	p := c.project
	view := projectView{
		Name: p.Name, Timezone: p.Zone.String(), Worker: c.worker, IsPreprod: c.preprod != nil,
		Dashboards: dashboards.Pages(),
	}
	for _, in := range p.Inputs {
		row := in.Schema.Type
		view.Inputs = append(view.Inputs, input{in.Name, kindOf(in), in.Key.Name(row), in.Time.Name(row), in.Lateness, fieldsOf(row, "", true)})
	}
	for _, service := range p.Services {
		view.Inputs = append(view.Inputs, input{Name: service.Name, Kind: "service", Fields: fieldsOf(service.Schema.Type, "", true)})
	}
	for _, channel := range p.Channels {
		view.Channels = append(view.Channels, channel.Name)
	}
	return view, nil
}

func kindOf(in *project.Input) string {
	if in.IsTable {
		return "table"
	}
	return "source"
}

func fieldsOf(record *value.Type, prefix string, isRequired bool) []field {
	var fields []field
	for _, f := range record.Fields {
		own := field{prefix + f.Name, f.Type.String(), isRequired && schema.IsRequired(f), f.Type.Symbols}
		fields = append(append(fields, own), fieldsOf(f.Type, own.Name+".", own.IsRequired)...)
	}
	return fields
}
