package main

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirlab/weir/cmd/weir/internal/guard"
	"github.com/weirlab/weir/engine/project"
	"github.com/weirlab/weir/engine/telemetry/monitor"
)

// webFlags are those of the commands that serve the console.
type webFlags struct{ listen, usual, token string }

func (f *webFlags) addTo(cmd *cobra.Command, usual string) {
	f.usual = usual
	cmd.Flags().StringVar(&f.listen, "listen", "", "the `host:port` of the console, /healthz, /readyz and /metrics (default "+usual+", or a free port)")
	cmd.Flags().StringVar(&f.token, "token", "", "the `secret` that requests must present; needed unless all addresses are loopback (default $"+guard.TokenVariable+")")
}

// chosenToken ignores the line break with which a token from a file ends.
func chosenToken(flag string) string {
	return strings.TrimSpace(cmp.Or(flag, os.Getenv(guard.TokenVariable)))
}

func (f *webFlags) open() (*guard.Site, error) {
	site, err := guard.Open(cmp.Or(f.listen, f.usual), chosenToken(f.token))
	// Systems differ in the error for a port that is taken.
	if f.listen == "" && err != nil {
		site, err = guard.Open("127.0.0.1:0", chosenToken(f.token))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w", err)
	}
	return site, nil
}

// serveMetrics serves /metrics at weir.yaml's metrics.listen, if it has one.
func (f *webFlags) serveMetrics(p *project.Project, metrics http.Handler) (stop func(), err error) {
	settings, err := monitor.ReadSettings(p)
	if err = cmp.Or(err, project.ExpandAll(&settings.Listen)); err != nil || settings.Listen == "" {
		return func() {}, err
	}
	site, err := guard.Open(settings.Listen, chosenToken(f.token))
	if err != nil {
		return nil, fmt.Errorf("metrics.listen in weir.yaml: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	site.Serve(mux)
	return site.Close, nil
}
