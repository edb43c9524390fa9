package trigger

import (
	"github.com/weirlab/weir/engine/diag"
	"github.com/weirlab/weir/engine/expr"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/schema"
	"github.com/weirlab/weir/engine/value"
)

var notification = &schema.Schema{Type: &value.Type{Kind: value.Record, Fields: []*value.Field{
	{Name: "id", Type: &value.Type{Kind: value.String}},
	{Name: "trigger", Type: &value.Type{Kind: value.String}},
	{Name: "version", Type: &value.Type{Kind: value.Int}},
	{Name: "channel", Type: &value.Type{Kind: value.String}},
	{Name: "to", Type: &value.Type{Kind: value.String}},
	{Name: "time", Type: &value.Type{Kind: value.Timestamp}},
	{Name: "text", Type: &value.Type{Kind: value.String}},
}}}

// NotificationSchema describes the events of a channel's policy. It is the same
// on every call.
func NotificationSchema() *schema.Schema { return notification }

// CompilePolicy compiles a channel's steps, which are keyed by the recipient.
// The error is a diag.Problems.
func CompilePolicy(p *project.Project, channel *project.Channel) (*Program, error) {
	c := newCompiler(p)
	_, to := notification.Type.Field("to")
	c.isPolicy, c.program.ID = true, channel.Name
	c.scope.Inputs = []expr.Input{{Name: "notifications", Row: notification.Type, Key: []int{to}}}
	c.scope.Sources = []int{0}
	c.steps(channel.Steps)
	return c.finish()
}

// Check compiles every channel's policy. The error is a diag.Problems.
func Check(p *project.Project) error {
	var problems diag.Problems
	for _, channel := range p.Channels {
		_, err := CompilePolicy(p, channel)
		problems.Include(diag.Place{}, err)
	}
	return problems.Err()
}
