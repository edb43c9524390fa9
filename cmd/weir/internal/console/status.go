package console

import (
	"context"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// groupPatience is short, since alerts matter most while the brokers do not answer.
const groupPatience = 2 * time.Second

type statusView struct {
	// Workers counts the members of the platform's group, as last seen.
	Workers int `json:"workers"`
	// Trouble says why the brokers could not be asked just now.
	Trouble string `json:"trouble,omitempty"`
	Firing  int    `json:"firing"`
	// Holds says which quiet partitions hold triggers back.
	Holds []string `json:"holds"`
}

func (c *Console) status(r *http.Request) (statusView, error) {
	status := c.countWorkers(r.Context())
	if d := c.daemon(); d != nil {
		status.Holds = d.Holds()
	}
	for _, alert := range c.metrics.alertStates(status.Workers) {
		if alert.State == firing {
			status.Firing++
		}
	}
	return status, nil
}

func (c *Console) countWorkers(ctx context.Context) (status statusView) {
	ctx, cancel := context.WithTimeout(ctx, groupPatience)
	defer cancel()
	group := c.control.Topics.Group()
	if described, err := kadm.NewClient(c.control.Client).DescribeGroups(ctx, group); err != nil {
		status.Trouble = err.Error()
	} else {
		c.workers.Store(int64(len(described[group].Members)))
	}
	status.Workers = int(c.workers.Load())
	return status
}
